# SPDX-License-Identifier: GPL-3.0-or-later
"""A group whose record somebody has deleted."""

import subprocess

import pytest

from tests.integration.harm.scenes import lose_record
from tests.integration.scaling.support import RULES, SPEC, assert_idle, refused, run_as_forecast, web

SETTINGS = ("desired_capacity", "floating_ip", "dns", "load_balancers", "security_group_rules", "placement")


def held(project):
    return {kind: found for kind, found in project.resources().items() if kind != "records"}


@pytest.mark.more
@pytest.mark.traffic
def test_a_task_with_only_the_recipe_rebuilds_the_record_and_costs_the_group_nothing(project):
    """Field report 126."""
    balancer, zone = project.balancer("web"), project.zone()
    spec = {**SPEC, "userdata": "#!/bin/sh\n", "data_volumes": [{"name": "data", "size": 1, "retain": False}]}
    settings = {
        "load_balancers": [{"pool": "web", "port": 8080}],
        "dns": {"zone": zone.name, "ptr": True},
        "security_group_rules": RULES,
        "placement": {"policy": "anti-affinity"},
    }
    made = project.module("scaling_group", **web(1, launch_spec=spec, **settings))["scaling_group"]
    before = held(project), [it["id"] for it in balancer.members()], zone.records(), project.ptrs()
    lose_record(project)

    info = project.module("scaling_group_info")
    assert "record of group 'web' is gone, but resources with its mark remain: server web-1" in str(info["warnings"])
    assert {it["type"] for it in info["orphans"]} >= {"server", "port", "floating_ip", "volume", "pool_member"}
    assert "rebuilds the record" in refused(project, "scaling_group", name="web", state="absent")

    rebuilt = run_as_forecast(project, "scaling_group", name="web", launch_spec=spec)["scaling_group"]

    assert (held(project), [it["id"] for it in balancer.members()], zone.records(), project.ptrs()) == before
    assert [rebuilt[key] for key in SETTINGS] == [made[key] for key in SETTINGS]
    assert [(it["protected"], it["outdated"], it["drift"]) for it in rebuilt["members"]] == [(True, False, [])]
    assert_idle(project, "scaling_group", name="web", launch_spec=spec)


@pytest.mark.soak
def test_status_and_the_inventory_name_the_orphans(project, tmp_path):
    project.module("scaling_group", **web(1))
    lose_record(project)
    (inventory := tmp_path / "flotilla.yml").write_text("plugin: flotilla.openstack.members\n")

    status = project.playbook("status", {})
    listed = subprocess.run(
        ["ansible-inventory", "-i", inventory, "--list"], env=project.env(), capture_output=True, text=True, check=True
    )

    for said in (str(status), listed.stderr):
        assert "remain: server web-1" in " ".join(said.split())
