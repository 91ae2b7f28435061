# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a role acts, how often, and what it says when it fails."""

import pytest
import yaml

from tests.integration.scaling.support import SPEC, counts, ids, plain

pytestmark = pytest.mark.more

ROLES = {
    "scaled_service": {"name": "web", "launch_config": SPEC},
    "scale": {"group": "web", "adjustment": 1},
    "autoscale": {"group": "web"},
    "rollout": {"group": "web"},
    "heal": {"group": "web"},
    "standby": {"group": "web", "members": "web-1"},
    "power": {"group": "web", "state": "Stopped"},
    "adopt": {"group": "old", "servers": "old-1"},
    "status": {"report": ""},
    "cloud_check": {},
    "policy_compliance": {"report": "", "fail_on": "Never"},
    "host_balance": {"report": "", "mode": "Spread"},
    "host_maintenance": {"hosts": "nowhere", "state": "Enabled"},
}


def role(name, /, **variables):
    variables = {f"{name}_{key}": it for key, it in variables.items()}
    return {"include_role": {"name": f"flotilla.openstack.{name}", "rolespec_validate": False}, "vars": variables}


def attempt(name, /, **variables):
    """Publishes the role's result, however it ends."""
    publish = {"set_stats": {"data": {name: f"{{{{ {name}_result }}}}"}, "aggregate": False}}
    return {"block": [role(name, **variables)], "rescue": [{"debug": {"msg": "failed"}}], "always": [publish]}


def write(project, name, content):
    (project.folder / name).write_text(yaml.safe_dump(content))
    return project.folder / name


def play(project, *tasks, **keywords):
    return write(project, "play.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": tasks, **keywords}])


@pytest.fixture
def stages(new_project):
    """Two projects, and an environment that selects production."""
    staging, production = new_project(router=False), new_project(router=False)
    clouds = {"staging": {"auth": staging.auth()}, "production": {"auth": production.auth()}}
    env = {"OS_CLIENT_CONFIG_FILE": str(write(staging, "both.yaml", {"clouds": clouds})), "OS_CLOUD": "production"}
    inventory = write(staging, "cloud.flotilla.yml", {"plugin": "flotilla.openstack.members", "cloud": "staging"})
    return staging, production, {"env": env, "args": ["-i", inventory]}


def test_a_playbook_acts_on_the_cloud_that_the_service_names(stages):
    """Field report 116."""
    staging, production, manner = stages
    for project in (staging, production):
        project.module("scaling_group", **plain(0))
    grow = {"scale_group": "web", "scale_adjustment": 1, "scale_cloud": "", "scaled_service_timeout": "5m"}

    with production.recording() as log:
        outcome = staging.playbook("scale", grow | {"scaled_service_cloud": "staging"}, **manner)
        refused = staging.playbook("scale", grow, **manner).stats["scale"]

    assert outcome.rc == 0, outcome
    assert (list(ids(staging)), log.writes) == (["web-1"], [])
    assert (outcome.stats["scale"]["project"], outcome.stats["scale"]["region"]) == (staging.name, "RegionOne")
    assert outcome.output.count(f"In project '{staging.name}' in region RegionOne") == 1
    assert refused["code"] == "invalid_input" and staging.name in refused["msg"] and production.name in refused["msg"]


@pytest.mark.soak
def test_every_role_keeps_to_the_cloud_of_the_service_and_the_inventory(stages):
    """Field reports 116 and 142."""
    staging, production, manner = stages
    playbook = play(staging, *(attempt(name, **variables) for name, variables in ROLES.items()))

    with production.recording() as log:
        unknown = staging.playbook(playbook, {"scaled_service_cloud": "misspelt"}, env=manner["env"]).stats
        undefined = staging.playbook(playbook, {"scaled_service_cloud": "{{ stage }}"}, env=manner["env"]).stats
        elsewhere = staging.playbook(playbook, **manner).stats

    assert (log.writes, counts(production), counts(staging)) == ([], {}, {})
    for results, word in ((unknown, "misspelt"), (undefined, "stage"), (elsewhere, "The inventory is of")):
        for name in ROLES:
            if results is elsewhere and name.startswith("host_"):  # the hosts are the same for both projects
                assert results[name]["code"] in ("forbidden", "invalid_input") and word not in results[name]["msg"]
            else:
                assert results[name]["code"] == "invalid_input" and word in results[name]["msg"], results[name]


@pytest.mark.soak
def test_an_inventory_that_cannot_be_read_sends_no_run_elsewhere(stages):
    """Field report 116."""
    staging, production, manner = stages
    write(staging, "cloud.flotilla.yml", {"plugin": "flotilla.openstack.members", "cloud": "misspelt"})
    service = {"scaled_service_name": "web", "scaled_service_launch_config": SPEC}

    result = staging.playbook("deploy", service, **manner).stats["scaled_service"]

    assert "could not be read" in result["msg"] and counts(production) == {}


@pytest.mark.parametrize("serial", [2, *(pytest.param(it, marks=pytest.mark.soak) for it in (0, 1))])
def test_a_role_acts_once_for_the_hosts_of_a_play(new_project, serial):
    """Field report 132. A loop asks twice, and a host that asks for something else gets that."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(0))
    inventory = write(
        project, "hosts.yml", {"all": {"hosts": {name: {"ansible_connection": "local"} for name in "abc"}}}
    )
    seen = "{{ {inventory_hostname: [scale_result.removed, scale_result.code | default('')]} }}"
    publish = {"set_stats": {"data": {"seen": seen}}}
    tasks = [
        role("scale", group="web", adjustment=1) | {"loop": [1, 2]},
        role("scale", group="web", adjustment="{{ 1 if inventory_hostname == 'b' else 0 }}"),
        role("scale", group="web", adjustment=-1),
        publish,
        {"block": [role("scale", group="none", adjustment=-1)], "rescue": [publish]},
    ]

    outcome = project.playbook(play(project, *tasks, hosts="all", serial=serial), args=["-i", inventory])

    assert outcome.rc == 0, outcome
    assert len(ids(project)) == 2
    said = [result["ansible_stats"]["data"]["seen"] for name, result in outcome.tasks if "ansible_stats" in result]
    by_host = [[it[host] for it in said if host in it] for host in "abc"]
    assert by_host[0] == by_host[1] == by_host[2]
    assert [(len(removed), code) for removed, code in by_host[0]] == [(1, ""), (0, "invalid_input")]


@pytest.mark.parametrize(
    ("playbook", "variables", "words"),
    [
        ("deploy", {"scaled_service_launch_config": SPEC | {"image": "missing"}}, "No image"),
        pytest.param(
            "deploy", {"scaled_service_launch_config": SPEC | {"colour": 1}}, "colour", marks=pytest.mark.soak
        ),
        pytest.param("deploy", {"scaled_service_min_size": "{{ nothing }}"}, "nothing", marks=pytest.mark.soak),
        pytest.param("scale", {}, "scale_group", marks=pytest.mark.soak),
    ],
)
def test_a_failure_is_published_as_one(new_project, playbook, variables, words):
    """Field report 142."""
    outcome = new_project(router=False).playbook(playbook, {"scaled_service_name": "web", **variables})

    result = outcome.stats["scaled_service" if playbook == "deploy" else playbook]
    assert (outcome.rc, result["code"]) == (2, "invalid_input") and words in result["msg"], outcome


@pytest.mark.soak
def test_a_crash_is_published_as_one(new_project):
    """Field report 142."""
    variables = {"scale_group": "web", "scale_adjustment": 1, "ansible_python_interpreter": "/bin/false"}

    result = new_project(router=False).playbook("scale", variables).stats["scale"]

    assert result["code"] == "defect" and result["msg"]
