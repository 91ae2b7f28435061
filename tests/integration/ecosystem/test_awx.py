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

from tests.harness.runner import BIN
from tests.integration.ecosystem.support import SPEC, answering, checkout, deploy_by_hand, drift, motd, without_a_key
from tests.sandbox.layout import REPOSITORY, Layout
from tests.unit.collection.support import PLAYBOOKS, configure_awx, execute, install


class Controller:
    """Its project is a copy of examples/awx/project, which installs the collection from a git URL.

    Its templates are those that configure.yml would make.
    """

    def __init__(self, project):
        self.project, self.launched, self.revision = project, set(), "first"
        (project.folder / "awx").mkdir()
        calls = configure_awx(BIN, project.folder / "awx", awx_machine_credential="ssh", awx_admin_credential="admin")
        self.templates = {options["name"]: options for module, options in calls if module.endswith("job_template")}
        self.repository = project.folder / "repository"
        generated = shutil.ignore_patterns(".git", ".venv", ".sandbox", ".*cache", ".ansible", "__pycache__", "build")
        shutil.copytree(REPOSITORY, self.repository, symlinks=True, ignore=generated)
        git = ("git", "-c", "user.name=tests", "-c", "user.email=tests@localhost", "-c", "commit.gpgsign=false")
        for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--no-verify", "--message=All"]):
            execute(*git, *command, cwd=self.repository)

        self.checkout = checkout(project, "checkout")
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
        env = {
            **self.project.warm_env(role),
            **self.collections,
            **without_a_key(self.project),
            "OS_CLIENT_CONFIG_FILE": str(path),
        }
        del env["ANSIBLE_PYTHON_INTERPRETER"]
        return env

    def launch(self, name, answers, *, check=False, from_repository=False, artifacts=()):
        """Returns the job's status, its artifacts and its output. A workflow's step has the workflow's survey."""
        template, survey = self.templates[name], self.templates[name.partition(" (")[0]]["survey_spec"]["spec"]
        self.launched.add(Path(template["playbook"]).stem)
        unanswered = {question["variable"]: question.get("default", "") for question in survey}
        assert set(answers) <= set(unanswered)
        folder = Path(tempfile.mkdtemp(dir=self.project.folder))
        (folder / "env").mkdir()
        # AWX lets only the template's own variables be evaluated.
        given = unanswered | answers | dict(artifacts) | {"awx_project_revision": self.revision}
        tags = {name: "!unsafe" * isinstance(it, str | dict) for name, it in given.items()}
        lines = (
            f"{key}: {tags.get(key, '')} {json.dumps(it)}\n" for key, it in (template["extra_vars"] | given).items()
        )
        (folder / "env/extravars").write_text("".join(lines))
        env = self.environment("admin" if "admin" in template["credentials"] else "member")
        machine = "ssh" in template["credentials"]  # AWX puts its key into an agent, and names its user
        if from_repository:  # AWX copies this setting into the environment, by either of its names
            config = ConfigParser()
            config.read(self.repository / "ansible.cfg")
            (env["ANSIBLE_COLLECTIONS_PATH"],) = {config["defaults"][f"collections_{it}"] for it in ("path", "paths")}
        job = ansible_runner.run(
            private_data_dir=str(folder),
            project_dir=str(self.repository if from_repository else self.checkout),
            playbook="playbooks/" * from_repository + template["playbook"],
            inventory={"all": {"hosts": {}}},
            cmdline="--diff" + " --check" * (check or template["job_type"] == "check") + " -u ubuntu" * machine,
            ssh_key=Layout().ssh_key.read_text() if machine else None,
            envvars=env,
            quiet=True,
        )
        (stats,) = (event["event_data"] for event in job.events if event["event"] == "playbook_on_stats")
        with job.stdout as output:
            return job.status, stats["artifact_data"], output.read()

    def publish(self, name, answers, **options):
        """Returns the artifacts of a job that must succeed."""
        status, artifacts, output = self.launch(name, answers, **options)
        assert status == "successful", output
        return artifacts

    def succeed(self, name, answers, **options):
        """Returns the one result that the playbook published."""
        artifacts = self.publish(name, answers, **options)
        (result,) = (it for key, it in artifacts.items() if key not in ("scaled_services", "planned_revision"))
        return result


@pytest.fixture
def controller(project, monkeypatch):
    for name in ("OS_CLOUD", "ANSIBLE_COLLECTIONS_PATH"):  # ansible-runner adds to this process's environment
        monkeypatch.delenv(name, raising=False)
    return Controller(project)


@pytest.mark.more
def test_a_service_s_life_from_surveys(project, controller):
    """Each job is given the group's name, and finds its roles in the project."""
    assert controller.succeed("Check the cloud", {}, from_repository=True)["probe"] == "passed"
    assert controller.succeed("Deploy a service", {"release": "v2.10"})["added"] == ["web-1"]
    assert motd(project, "web-1") == "Welcome to web-1 on Linux, version v2.10"
    addresses, first = answering(project), project.server("web-1")["id"]
    inventory = ("ansible-inventory", "--inventory=openstack.flotilla.yml", "--list", "--export")
    hosts = json.loads(execute(*inventory, env=controller.environment(), cwd=controller.checkout).stdout)
    assert hosts["web"]["hosts"] == list(addresses) == ["web-1"]

    release = {"scaled_service_name": "web", "release": "v3"}
    plan = controller.publish("Deploy with approval (plan)", release)
    assert (plan["scaled_service"]["configured"], motd(project, "web-1")[-5:]) == (["web-1"], "v2.10")
    controller.succeed("Deploy with approval (apply)", release, artifacts=plan)
    assert motd(project, "web-1") == "Welcome to web-1 on Linux, version v3"
    controller.succeed("Undo a release", {"rollout_group": "web"})
    assert (motd(project, "web-1"), project.server("web-1")["id"]) == (
        "Welcome to web-1 on Linux, version v2.10",
        first,
    )
    assert "changed=0" in deploy_by_hand(project, checkout(project, "laptop"))

    project.module("launch_config", name="web", **{**SPEC, "flavor": "m1.small"})
    rollout = {"rollout_group": "web", "rollout_method": "replace"}
    assert controller.succeed("Roll out a version", rollout)["replaced"] == ["web-1"]
    server = project.server("web-1")
    assert (server["flavor"]["original_name"], answering(project)) == ("m1.small", addresses)
    assert motd(project, "web-1") == "Welcome to web-1 on Linux, version v2.10"

    grow = {"scale_group": "web", "scale_adjustment": "1", "scale_cooldown": "0"}
    assert controller.succeed("Scale a group", grow)["added"] == ["web-2"]
    assert motd(project, "web-2") == "Welcome to web-2 on Linux, version v2.10"
    assert drift(project) == {"web-1": [], "web-2": []}
    action = {"rollout_group": "web", "rollout_action": "reboot", "rollout_members": "web-1, web-2"}
    action |= {"rollout_last": "web-1", "rollout_max_unavailable": "1"}
    assert controller.succeed("Run an action", action, check=True)["rebooted"] == ["web-2", "web-1"]

    assert not controller.succeed("Heal a group", {"heal_group": "web", "heal_restore_placement": "false"})["changed"]
    project.module("scaling_group", name="web", autoscale={"targets": [{"name": "cpu", "target": 60}], "warmup": 0})
    load = {"autoscale_group": "web", "autoscale_values": "cpu: 85\r\n"}
    found = controller.succeed("Follow the load", load, check=True)
    assert (found["recommendation"]["size"], found["added"]) == (3, ["web-3"])
    assert controller.succeed("Check the policies", {"policy_compliance_max_moves": "0"})["compliant"] is True
    status, _artifacts, output = controller.launch("Show the status", {"status_health": "false"})
    assert status == "successful" and addresses["web-1"] in output, output
    assert project.server("web-1")["id"] == server["id"]

    standby = {"standby_group": "web", "standby_members": "web-1\r\n"}
    assert controller.succeed("Put members on standby", standby, check=True)["changed"]
    controller.succeed("Stop or start a group", {"power_group": "web", "power_state": "stopped"})
    assert project.server("web-1")["status"] == "SHUTOFF"

    removed = controller.succeed("Tear a service down", {"scaled_service_name": "web"})["removed"]
    assert sorted(removed) == ["web-1", "web-2"]
    assert (project.servers(), project.ports(), project.floating_ips()) == ([], [], [])
    project.boot("old")
    found = controller.succeed(
        "Adopt servers", {"adopt_group": "old", "adopt_servers": "old\r\n", "adopt_max_size": "2"}, check=True
    )
    assert found["adopted"] == ["old-1"]
    assert sorted({*controller.launched, "maintenance", "balance"}) == PLAYBOOKS


@pytest.mark.soak
def test_a_workflow_applies_only_what_its_plan_showed(project, controller):
    def refused(name, answers, plan):
        with project.recording() as log:
            status, _artifacts, output = controller.launch(name, answers, artifacts=plan)
        assert (status, log.writes) == ("failed", []), output
        return output

    assert "arrived as the number 2.1." in refused("Deploy a service", {"release": "2.10"}, {})
    controller.succeed("Deploy a service", {"release": "v2"})
    plan = controller.publish("Deploy with approval (plan)", {"release": "v3"})
    controller.revision = "second"
    assert "The plan was for revision first" in refused("Deploy with approval (apply)", {"release": "v3"}, plan)

    web = {"rollout_group": "web"}
    project.module("launch_config", name="web", **SPEC | {"metadata": {"edition": "approved"}})
    plan = controller.publish("Roll out with approval (plan)", web)
    project.module("launch_config", name="web", **SPEC | {"metadata": {"edition": "later"}})
    assert "Look at the plan again" in refused("Roll out with approval (apply)", web, plan)

    plan = controller.publish("Roll out with approval (plan)", web)
    controller.succeed("Roll out with approval (apply)", web, artifacts=plan)
    assert (project.server("web-1")["metadata"]["edition"], motd(project, "web-1")[-2:]) == ("later", "v2")

    plan = controller.publish("Roll out with approval (plan)", web)
    controller.succeed("Deploy a service", {"release": "v4"})
    assert "Look at the plan again" in refused("Roll out with approval (apply)", web, plan)


@pytest.mark.soak
def test_the_repository_as_a_project_deploys_from_a_survey_alone(project, controller):
    service = {**SPEC, "name": "plain", "key_name": "ops", "floating_ip_network": "public", "initial_capacity": "1"}
    answers = {f"scaled_service_{key}": it for key, it in service.items()}
    controller.succeed("Deploy without a description", answers, from_repository=True)
    assert list(answering(project)) == ["plain-1"]


@pytest.mark.soak
@pytest.mark.exclusive
def test_maintenance_and_a_balance_from_their_surveys(sandbox, controller):
    """Alone, since its last audit would see a breach that another test has staged."""
    sandbox.disable("compute1")
    enable = {"host_maintenance_hosts": "compute1\r\n", "host_maintenance_state": "enabled"}

    result = controller.succeed("Maintain hosts", enable)

    assert (result["hosts"], result["moves"], sandbox.services()["compute1"]["status"]) == (["compute1"], [], "enabled")
    assert (
        controller.succeed("Balance hosts", {"host_balance_hosts": "compute1\r\ncompute3"}, check=True)["moves"] == []
    )
