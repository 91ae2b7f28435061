# SPDX-License-Identifier: GPL-3.0-or-later
"""The oldest and the newest Ansible and SDK, each with its openstack.cloud. Run by `make compat`."""

import json
import re
import shutil

import pytest
import yaml

from tests.integration.ecosystem.support import (
    SPEC,
    TEMPLATE,
    Workstation,
    answering,
    check_that_cloud_text_stays_text,
    motd,
)
from tests.integration.moves.scenes import disabled
from tests.integration.scaling.support import BY_STATUS
from tests.unit.collection.support import ENVS, EXAMPLES

pytestmark = pytest.mark.separate

HOOK = [{"ansible.builtin.import_tasks": "touch.yml"}]
TOUCH = [{"ansible.builtin.file": {"path": "{{ folder }}/{{ scaled_service_member.id }}", "state": "touch"}}]


@pytest.mark.parametrize("releases", ["oldest", "newest"])
def test_a_service_s_life(project, releases):
    station = Workstation(project, ENVS / releases / "bin")
    station.write("touch.yml", TOUCH)
    service = {
        "folder": str(project.folder),
        "scaled_service_name": "web",
        "scaled_service_launch_config": {**SPEC, "data_volumes": [{"name": "data", "size": 1, "retain": False}]},
        "scaled_service_initial_capacity": "1",
        "scaled_service_floating_ip_network": "public",
        "scaled_service_placement": {"policy": "anti-affinity"},
        "scaled_service_health_check": BY_STATUS,
        "scaled_service_on_added": station.write("hook.yml", HOOK),
    }
    station.playbook("flotilla.openstack.deploy", **service)
    assert "changed=0" in station.playbook("flotilla.openstack.deploy", **service)
    (address,) = answering(project).values()
    assert (project.folder / project.server("web-1")["id"]).exists()

    own = shutil.copytree(EXAMPLES / "awx/project", project.folder / "own")
    station.playbook(own / "scale.yml", scale_group="web", scale_adjustment="1")
    assert sorted(answering(project)) == ["web-1", "web-2"]
    assert motd(project, "web-2") == "Welcome to web-2 on Linux, version 1.0"
    forget = {"scaled_service_require_hooks": False, "scaled_service_skip_hooks": True}
    station.playbook("flotilla.openstack.scale", **forget, scale_group="web", scale_adjustment=0)
    project.module("launch_config", name="web", **SPEC, description=TEMPLATE)
    station.playbook("flotilla.openstack.rollout", rollout_group="web", rollout_canary="1", rollout_max_surge="0")
    assert [it["description"] for it in project.servers()].count(TEMPLATE) == 1
    assert answering(project)["web-1"] == address
    assert "changed=0" in station.playbook("flotilla.openstack.heal", heal_group="web")
    station.playbook("flotilla.openstack.compliance")
    assert "anti-affinity" in (project.folder / "policy-compliance.html").read_text()
    for _ in ("from the cloud", "from the cache"):
        check_that_cloud_text_stays_text(station, "web-1")

    # With no cloud in the environment, only the one block of defaults can log both collections in.
    source = project.server("web-1")["OS-EXT-SRV-ATTR:host"]
    play = {
        "hosts": "localhost",
        "gather_facts": False,
        "module_defaults": {"group/flotilla.openstack.openstack": {"auth": project.auth("admin")}},
        "tasks": [
            {"openstack.cloud.keypair": {"name": "beside"}},
            {"flotilla.openstack.server_migrate": {"server": "web-1", "away_from": source}},
        ],
    }
    nowhere = {"OS_CLIENT_CONFIG_FILE": station.write("none.yaml", {"clouds": {}})}
    (project.folder / "beside.yml").write_text(yaml.safe_dump([play]))
    station.run("ansible-playbook", "beside.yml", env=nowhere)
    assert project.server("web-1")["OS-EXT-SRV-ATTR:host"] != source
    assert [it["keypair"]["name"] for it in project.client("admin").find("nova", "/os-keypairs")] == ["beside"]

    wrong = {**project.auth(), "password": "{{ lookup('env', 'SECRET') }}"}
    tasks = [
        {"flotilla.openstack.scaling_group_info": {"auth": wrong, **more}, "ignore_errors": True}
        for more in ({}, {"no_such_option": 1})
    ]
    station.write("wrong.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])
    said = station.run("ansible-playbook", "-vvvv", "wrong.yml", env={"SECRET": "the-wrong-password"})
    assert "ignored=2" in said.stdout and "the-wrong-password" not in said.stdout + said.stderr

    station.playbook("flotilla.openstack.teardown", **service)
    assert {kind for kind, ids in project.resources().items() if ids} <= {"records"}


@pytest.mark.exclusive
@pytest.mark.parametrize("releases", ["oldest", "pinned", "newest"])
def test_a_maintenance_keeps_text_as_text(sandbox, project, releases):
    station = Workstation(project) if releases == "pinned" else Workstation(project, ENVS / releases / "bin")
    name, reason = "{{ 6 * 7 }}", "{{ 7 * 8 }}"
    project.boot(name, "compute2", network=False)
    project.boot(f"stuck {name}", "compute4", network=False, metadata={"flotilla:migration": "never"})
    sandbox.disable("compute4", reason=reason)
    hook = "<{{ host_maintenance_move.name }} {{ host_maintenance_move.status | default('due') }}>"
    look = "<{{ host_maintenance_host }} of {{ host_maintenance_result.hosts | length }}>"
    station.write("hook.yml", [{"debug": {"msg": hook}}])
    station.write("look.yml", [{"debug": {"msg": look}}])
    (project.folder / "reason.yml").write_text(f"host_maintenance_reason: !unsafe 'for {reason}'")
    role = {"include_role": {"name": "flotilla.openstack.host_maintenance"}}
    keep = {"copy": {"content": "{{ host_maintenance_result | to_json }}", "dest": str(project.folder / "result")}}
    login = {"auth": project.auth("admin")}
    play = {
        "hosts": "localhost",
        "gather_facts": False,
        "module_defaults": {
            "group/flotilla.openstack.openstack": login,
            "flotilla.openstack.host_drain": {"to_hosts": ["{{ 'compute' ~ 1 }}"]},
        },
        "vars": {"host_maintenance_to_hosts": ["{{ 'compute' ~ 5 }}"]},
        "tasks": [
            {"block": [role], "rescue": [{"debug": {"msg": "failed"}}], "always": [keep | {"check_mode": False}]}
        ],
    }
    station.write("play.yml", [play])
    nowhere = {"OS_CLIENT_CONFIG_FILE": station.write("none.yaml", {"clouds": {}})}

    def maintain(*arguments, **answers):
        answers = {f"host_maintenance_{key}": it for key, it in {"hosts": "compute2,compute4", **answers}.items()}
        said = station.playbook("play.yml", "-e", "@reason.yml", *arguments, env=nowhere, **answers)
        return said, json.loads((project.folder / "result").read_text())

    said, result = maintain("--check")
    assert (result["done"], result["failed"], result["code"]) == (["compute2"], ["compute4"], "blocked"), said
    assert f"{name}: live, compute2" in said and f"stuck {name}" in result["msg"]

    hooks = {"before_move": "hook.yml", "after_move": "hook.yml", "tasks": "look.yml"}
    said, result = maintain(on_blocked="skip", restore="yes", **hooks)
    assert (result["done"], result["failed"], result.get("msg")) == (["compute2"], ["compute4"], None), said
    assert re.findall('"<(.*)>"', said) == [
        f"{name} due",
        f"{name} done",
        "compute2 of 2",
        f"{name} due",
        f"{name} done",
    ]
    assert [(it["name"], it["destination"]) for it in result["moves"]] == [(name, "compute5"), (name, "compute2")]
    assert "Start maintenance of compute2" in said and f"Move {name}" in said

    said, result = maintain(hosts="compute6", state="drained")
    assert disabled(sandbox) == {"compute4": reason, "compute6": f"for {reason}"}
    said, result = maintain(batch_size="0")
    assert (result["code"], result["pending"]) == ("invalid_input", ["compute2", "compute4"]), said
