# SPDX-License-Identifier: GPL-3.0-or-later
"""Every playbook through ansible-runner, AWX's engine, with the credential and the answers as AWX gives them."""

import json
import shutil
import tempfile
from configparser import ConfigParser
from pathlib import Path

import ansible_runner
import pytest
import yaml

from tests.integration.ecosystem.support import SPEC, answering
from tests.sandbox.layout import REPOSITORY
from tests.unit.collection.support import EXAMPLES, PLAYBOOKS, awx, execute, install


class Controller:
    """Its project is a copy of examples/awx/project, which installs the collection from a git URL."""

    def __init__(self, project):
        self.project, self.launched, self.job_vars = project, set(), {}
        self.repository = project.folder / "repository"
        generated = shutil.ignore_patterns(".git", ".venv", ".sandbox", ".*cache", ".ansible", "__pycache__", "build")
        shutil.copytree(REPOSITORY, self.repository, symlinks=True, ignore=generated)
        git = ("git", "-c", "user.name=tests", "-c", "user.email=tests@localhost", "-c", "commit.gpgsign=false")
        for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--no-verify", "--message=All"]):
            execute(*git, *command, cwd=self.repository)

        self.checkout = shutil.copytree(EXAMPLES / "awx/project", project.folder / "checkout")
        requirements = self.checkout / "collections/requirements.yml"
        wanted = yaml.safe_load(requirements.read_text())
        wanted["collections"][0]["name"] = f"git+{self.repository.as_uri()}"
        requirements.write_text(yaml.safe_dump(wanted))
        self.collections = install(project.folder, "--requirements-file", requirements)

    def environment(self, role="member"):
        """The OpenStack credential is a file with one cloud, `devstack`, that no variable selects."""
        auth = {key: it for key, it in self.project.auth(role).items() if "domain" not in key}
        path = self.project.folder / f"credential-{role}"
        cloud = {"auth": {**auth, "domain_name": "Default"}, "verify": True, "private": True}
        path.write_text(yaml.safe_dump({"clouds": {"devstack": cloud}}))
        env = {**self.project.warm_env(role), **self.collections, "OS_CLIENT_CONFIG_FILE": str(path)}
        del env["ANSIBLE_PYTHON_INTERPRETER"]
        return env

    def launch(self, playbook, answers, *, check=False, from_repository=False):
        """Returns the job's status, its artifacts and its output."""
        self.launched.add(playbook)
        template = next(it for it in awx("templates") if it["playbook"] == playbook)
        unanswered = {question["variable"]: question.get("default", "") for question in awx("surveys")[playbook]}
        assert set(answers) <= set(unanswered)
        folder = Path(tempfile.mkdtemp(dir=self.project.folder))
        (folder / "env").mkdir()
        variables = self.job_vars | template.get("vars", {}) | unanswered | answers
        lines = (f"{name}: {'!unsafe' * isinstance(it, str)} {json.dumps(it)}\n" for name, it in variables.items())
        (folder / "env/extravars").write_text("".join(lines))
        env = self.environment("admin" if template.get("admin") else "member")
        if from_repository:  # AWX copies this setting into the environment, by either of its names
            config = ConfigParser()
            config.read(self.repository / "ansible.cfg")
            (env["ANSIBLE_COLLECTIONS_PATH"],) = {config["defaults"][f"collections_{it}"] for it in ("path", "paths")}
        job = ansible_runner.run(
            private_data_dir=str(folder),
            project_dir=str(self.repository if from_repository else self.checkout),
            playbook=f"playbooks/{playbook}.yml",
            inventory={"all": {"hosts": {}}},
            cmdline="--diff" + " --check" * check,
            envvars=env,
            quiet=True,
        )
        (stats,) = (event["event_data"] for event in job.events if event["event"] == "playbook_on_stats")
        with job.stdout as output:
            return job.status, stats["artifact_data"], output.read()

    def succeed(self, playbook, answers, **options):
        """Returns the one result that the playbook published."""
        status, artifacts, output = self.launch(playbook, answers, **options)
        assert status == "successful", output
        (result,) = artifacts.values()
        return result


@pytest.fixture
def controller(project, monkeypatch):
    for name in ("OS_CLOUD", "ANSIBLE_COLLECTIONS_PATH"):  # ansible-runner adds to this process's environment
        monkeypatch.delenv(name, raising=False)
    return Controller(project)


@pytest.mark.more
def test_a_service_s_life_from_surveys(project, controller):
    assert controller.succeed("cloud_check", {})["probe"] == "passed"
    service = {**SPEC, "name": "web", "floating_ip_network": "public", "min_size": "0", "max_size": 3}
    service = {f"scaled_service_{key}": it for key, it in {**service, "initial_capacity": "0"}.items()}
    plan = controller.succeed("deploy", service | {"scaled_service_initial_capacity": 1}, check=True)
    assert (plan["added"], project.records()) == (["web-1"], [])
    controller.succeed("deploy", service)
    assert project.records() and not project.servers()

    grow = {"scale_group": "web", "scale_adjustment": "1", "scale_cooldown": "0"}
    assert controller.succeed("scale", grow, from_repository=True)["added"] == ["web-1"]
    addresses = answering(project)
    inventory = ("ansible-inventory", "--inventory=openstack.flotilla.yml", "--list", "--export")
    hosts = json.loads(execute(*inventory, env=controller.environment(), cwd=controller.checkout).stdout)
    assert hosts["web"]["hosts"] == list(addresses) == ["web-1"]

    controller.job_vars = {"scaled_service_roles": "motd"}
    project.module("launch_config", name="web", **{**SPEC, "flavor": "m1.small"})
    assert controller.succeed(
        "rollout", {"rollout_group": "web", "rollout_max_unavailable": "1", "rollout_method": "replace"}
    )["replaced"] == ["web-1"]
    server = project.server("web-1")
    assert (server["flavor"]["original_name"], answering(project)) == ("m1.small", addresses)
    assert (project.home(server["id"]) / "motd.shown").read_text() == "Welcome to web-1 on Linux\n"

    assert not controller.succeed("heal", {"heal_group": "web", "heal_restore_placement": "false"})["changed"]
    project.module("scaling_group", name="web", max_size=4, autoscale={"targets": [{"name": "cpu", "target": 60}]})
    found = controller.succeed("autoscale", {"autoscale_group": "web", "autoscale_values": "cpu: 85\r\n"}, check=True)
    assert (found["recommendation"]["size"], found["added"]) == (2, ["web-2"])
    assert controller.succeed("compliance", {"policy_compliance_max_moves": "0"})["compliant"] is True
    status, _artifacts, output = controller.launch("status", {"status_health": "false"})
    assert status == "successful" and addresses["web-1"] in output, output
    assert project.server("web-1")["id"] == server["id"]

    assert controller.succeed("standby", {"standby_group": "web", "standby_members": "web-1\r\n"}, check=True)[
        "changed"
    ]
    controller.succeed("power", {"power_group": "web", "power_state": "stopped"})
    assert project.server("web-1")["status"] == "SHUTOFF"

    assert controller.succeed("teardown", {"scaled_service_name": "web"})["removed"] == ["web-1"]
    assert (project.servers(), project.ports(), project.floating_ips()) == ([], [], [])
    project.boot("old")
    found = controller.succeed(
        "adopt", {"adopt_group": "old", "adopt_servers": "old\r\n", "adopt_max_size": "2"}, check=True
    )
    assert found["adopted"] == ["old-1"]
    assert sorted({*controller.launched, "maintenance", "balance"}) == PLAYBOOKS


@pytest.mark.more
@pytest.mark.exclusive
def test_maintenance_and_a_balance_from_their_surveys(sandbox, controller):
    """Alone, since its last audit would see a breach that another test has staged."""
    sandbox.disable("compute1")
    enable = {"host_maintenance_hosts": "compute1\r\n", "host_maintenance_state": "enabled"}

    result = controller.succeed("maintenance", enable)

    assert (result["hosts"], result["moves"], sandbox.services()["compute1"]["status"]) == (["compute1"], [], "enabled")
    assert controller.succeed("balance", {"host_balance_hosts": "compute1\r\ncompute3"}, check=True)["moves"] == []
