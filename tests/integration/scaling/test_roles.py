# SPDX-License-Identifier: GPL-3.0-or-later
"""The scaling roles and playbooks, and their hooks."""

import json

import pytest

from tests.integration.defaults.readers import keys
from tests.integration.scaling.support import BY_STATUS, HTTP, NEXT, SPEC, addresses, counts, ids, images, web

HOOK = """
- name: Log the hook, and fail or hang if the test says so
  ansible.builtin.shell: |
    echo '{kind} {{{{ scaled_service_member | to_json }}}}' >> {folder}/log
    while test -e {folder}/hang-{{{{ scaled_service_member.name }}}}; do sleep 0.2; done
    ! test -e {folder}/fail-{{{{ scaled_service_member.name }}}}
"""


class Hooks:
    def __init__(self, project):
        self.folder = project.folder
        self.vars = {}
        for kind, variable in (("added", "on_added"), ("removing", "before_removal")):
            (self.folder / f"{kind}.yml").write_text(HOOK.format(kind=kind, folder=self.folder))
            self.vars[f"scaled_service_{variable}"] = str(self.folder / f"{kind}.yml")
        (self.folder / "log").touch()

    def calls(self):
        lines = (line.split(" ", 1) for line in (self.folder / "log").read_text().splitlines())
        return [(kind, json.loads(member)) for kind, member in lines]

    def take(self):
        calls = [f"{kind} {member['name']}" for kind, member in self.calls()]
        (self.folder / "log").write_text("")
        return calls


@pytest.mark.parametrize(
    "scenario",
    [
        "scaled_service",
        *(pytest.param(name, marks=pytest.mark.more) for name in ("scale", "rollout", "heal", "member_roles")),
    ],
)
def test_molecule(project, scenario):
    project.faults(**({"sick_image": "cirros-next"} if scenario == "heal" else {}))
    with project.recording() as log:
        project.molecule(scenario)
    assert sum(it.call == "POST /v2.1/servers" for it in log.writes) == 2
    sealed = scenario == "member_roles"  # its variables need the project's key, which outlives the group
    assert (counts(project), len(keys(project))) == (({"records": 1}, 1) if sealed else ({}, 0))


@pytest.mark.more
def test_a_failed_or_interrupted_hook_runs_again(project, wait_until):
    hooks = Hooks(project)
    service = {
        "scaled_service_name": "web",
        "scaled_service_launch_config": SPEC,
        "scaled_service_initial_capacity": "2",
        **hooks.vars,
    }
    forecast = project.playbook("deploy", service, check=True)
    assert (forecast.rc, forecast.stats["scaled_service"]["added"], counts(project)) == (0, ["web-1", "web-2"], {})

    (project.folder / "fail-web-1").touch()
    outcome = project.playbook("deploy", service)
    assert outcome.rc and "added.yml failed for web-1" in outcome.output
    assert hooks.take() == ["added web-1", "added web-2"]
    (project.folder / "fail-web-1").rename(project.folder / "hang-web-1")
    running = project.spawn_playbook("deploy", service)
    wait_until(hooks.calls)
    running.kill()
    (project.folder / "hang-web-1").unlink()
    assert project.playbook("deploy", service).rc == 0
    assert hooks.take() == ["added web-1", "added web-1"]

    before = ids(project)
    shrink = {
        "scale_group": "web",
        "scale_adjustment": "-1",
        "scale_request_id": "alert",
        "scale_cooldown": "",
        **hooks.vars,
    }
    (project.folder / "fail-web-2").touch()
    assert project.playbook("scale", shrink).rc
    assert ids(project) == before
    (project.folder / "fail-web-2").unlink()
    assert project.playbook("scale", shrink).stats["scale"]["removed"] == ["web-2"]
    assert (hooks.take(), list(ids(project))) == (["removing web-2"] * 2, ["web-1"])

    assert project.playbook("teardown", service).rc == 0
    assert (hooks.take(), counts(project)) == (["removing web-1"], {})


@pytest.mark.more
def test_a_deployment_that_is_refused_publishes_no_version(new_project):
    project = new_project(router=False)
    service = {"scaled_service_name": "web", "scaled_service_launch_config": SPEC}
    cases = {
        "There is no hook file": {"scaled_service_on_added": "missing.yml"},
        "There is no role 'missing'": {"scaled_service_roles": ["missing"]},
        "is above `max_size`": {"scaled_service_min_size": 2, "scaled_service_max_size": 1},
        "No image with the name": {"scaled_service_image": "missing"},
    }
    with project.recording() as log:
        for words, mistake in cases.items():
            outcome = project.playbook("deploy", service | mistake)
            assert outcome.rc and words in outcome.output
            assert not outcome.stats["scaled_service"]["changed"]
    assert log.writes == []


@pytest.mark.more
def test_a_new_server_is_configured_before_it_takes_traffic(project):
    hooks = Hooks(project)
    project.module("scaling_group", **web(1, health_check=HTTP))
    project.module("scaling_group", name="web", launch_spec=NEXT)
    old, own = ids(project)["web-1"], addresses(project)["web-1"]
    rollout = {
        "rollout_group": "web",
        "rollout_max_surge": "1",
        "rollout_canary": "",
        "rollout_rollback": "false",
        **hooks.vars,
    }
    (project.folder / "fail-web-1").touch()

    assert project.playbook("rollout", rollout).rc
    assert project.guest(own)["id"] == old
    (project.folder / "fail-web-1").unlink()
    outcome = project.playbook("rollout", rollout)

    new = ids(project)["web-1"]
    assert (outcome.rc, outcome.stats["rollout"]["replaced"]) == (0, ["web-1"])
    assert [(kind, it["id"], it["address"] == own) for kind, it in hooks.calls()] == [
        ("added", new, False),
        ("added", new, False),
        ("removing", old, True),
        ("added", new, True),
    ]
    assert project.guest(own)["id"] == new
    assert outcome.stats["rollout"]["scaling_group"]["rolling_update"] is None


@pytest.mark.more
def test_a_rollout_of_three_prints_at_most_80_lines(project):
    project.module("scaling_group", **web(3, health_check=BY_STATUS))
    project.module("launch_config", name="app", **NEXT)

    outcome = project.playbook("rollout", {"rollout_group": "web", "rollout_launch_config": "app"})

    assert outcome.rc == 0 and len(outcome.output.splitlines()) <= 80, outcome
    assert list(images(project).values()) == ["cirros-next"] * 3


@pytest.mark.soak
def test_heal_restores_the_placement_where_the_credentials_allow(project, sandbox):
    def hosts():
        return {server["OS-EXT-SRV-ATTR:host"] for server in project.servers()}

    project.module(
        "scaling_group", name="web", launch_spec=SPEC, desired_capacity=2, placement={"policy": "anti-affinity"}
    )
    project.faults(late_policy_check=False)
    move = {"host": project.server("web-1")["OS-EXT-SRV-ATTR:host"], "block_migration": "auto", "force": True}
    project.admin.compute.post(
        f"/servers/{ids(project)['web-2']}/action", json={"os-migrateLive": move}, microversion="2.67"
    )
    project.settled(ids(project)["web-2"])
    project.faults()

    outcome = project.playbook("heal", {"heal_group": "web"})
    assert (outcome.rc, outcome.stats["heal"]["compliant"], len(hosts())) == (0, False, 1)
    project.faults(fail_migrate="web")  # field report 62
    outcome = project.playbook("heal", {"heal_group": "web"}, role=sandbox.settings.role_to_migrate)
    assert (outcome.rc, len(hosts())) == (2, 1)
    project.faults()
    outcome = project.playbook("heal", {"heal_group": "web"}, role="admin")
    assert (outcome.rc, outcome.stats["heal"]["compliant"], len(hosts())) == (0, True, 2)
