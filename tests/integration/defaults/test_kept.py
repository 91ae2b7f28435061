# SPDX-License-Identifier: GPL-3.0-or-later
"""What a group keeps, and what it leaves alone, with no option that asks for it."""

import pytest

from tests.integration.harm.scenes import (
    add_volume,
    assert_refused,
    assert_warns,
    attach,
    members,
    replacing,
    with_data,
)
from tests.integration.scaling.support import NEXT, PUBLIC, RULES, SPEC, assert_idle, counts, ids, kill_at, plain, web

pytestmark = pytest.mark.more
ROLLING = {"rolling_update": {"max_unavailable": 1}, "health_check": {"type": "status"}}
ROOT = {**SPEC, "boot_from_volume": True, "volume_size": 1}


def open_ports(group):
    return sorted(it["port_range_min"] for it in group["security_group_rules"] if it["direction"] == "ingress")


def add_rule(project, group_id, port, **fields):
    rule = {"direction": "ingress", "protocol": "tcp", "port_range_min": port, "port_range_max": port, **fields}
    body = {"security_group_rule": {"security_group_id": group_id, **rule}}
    return project.client().call("POST", "neutron", "/security-group-rules", body)["security_group_rule"]["id"]


def test_a_deletion_keeps_what_its_own_options_retain(project):
    """Field report 125."""
    project.module("scaling_group", **web(1, launch_spec=with_data(ROOT, retain=False)))
    had = {it["id"] for it in (*project.volumes(), *project.floating_ips())}
    retaining = {
        "launch_spec": with_data({**ROOT, "terminate_volume": False}),
        "floating_ip": {**PUBLIC, "retain": True},
    }

    result = project.module("scaling_group", name="web", state="absent", **retaining)

    assert {it["id"] for it in (*project.volumes(), *project.floating_ips())} == had
    assert ({it["id"] for it in result["retained"]}, len(had), project.servers()) == (had, 3, [])


def test_rules_are_not_widened_and_those_made_by_hand_stay(new_project):
    """Field reports 127 and 129."""
    project = new_project(router=False)
    for empty in ("", None):
        rules = [{**RULES[0], "remote_ip_prefix": empty}]
        assert_refused(project, "scaling_group", "empty", code="invalid_input", **plain(1, security_group_rules=rules))
    project.module("scaling_group", **plain(1, security_group_rules=RULES))
    [group] = project.security_groups()
    [listed] = [it["id"] for it in group["security_group_rules"] if it["direction"] == "ingress"]
    project.client().delete("neutron", f"/security-group-rules/{listed}")
    add_rule(project, group["id"], 22)

    result = assert_idle(project, "scaling_group_heal", group="web")

    assert members(result, "drift") == {"web-1": ["security_group_rules"]}
    assert_warns(result, "added ingress IPv4 tcp 22-22", "deleted ingress IPv4 tcp 8080-8080")
    project.module("scaling_group", name="web", security_group_rules=RULES)
    assert open_ports(project.security_groups()[0]) == [8080]


@pytest.mark.soak
def test_rules_that_a_killed_run_left_half_made_are_finished_unattended(new_project, wait_until):
    project = new_project(router=False)
    project.module("scaling_group", **plain(0, security_group_rules=RULES))
    other = [{"protocol": "tcp", "port_range_min": 443}]
    kill_at(
        project,
        wait_until,
        {"match": "POST .*/security-group-rules"},
        "scaling_group",
        name="web",
        security_group_rules=other,
    )
    assert 8080 in open_ports(project.security_groups()[0])

    project.module("scaling_group_heal", group="web")

    assert open_ports(project.security_groups()[0]) == [443]


@pytest.mark.soak
def test_a_member_that_was_taken_out_of_the_security_group_stays_out(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, security_group_rules=RULES))
    [port] = project.ports()
    project.client().call("PUT", "neutron", f"/ports/{port['id']}", {"port": {"security_groups": []}})

    assert_warns(assert_idle(project, "scaling_group_heal", group="web"), "web-1", "by hand")

    project.module("scaling_group_member", group="web", members=["web-1"])
    assert project.security_groups()[0]["id"] in project.ports()[0]["security_groups"]


def test_a_security_group_is_retained_while_another_names_it(new_project):
    """Field report 128."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(0, security_group_rules=RULES))
    [own] = project.security_groups()
    theirs = project.client().create("neutron", "/security-groups", name="db")["id"]
    rule = add_rule(project, theirs, 5432, remote_group_id=own["id"])

    result = project.module("scaling_group", name="web", state="absent")

    assert [(it["type"], it["id"]) for it in result["retained"]] == [("security_group", own["id"])]
    assert [open_ports(it) for it in project.security_groups() if it["id"] == theirs] == [[5432]]
    project.client().delete("neutron", f"/security-group-rules/{rule}")
    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {"security_groups": 1}


@pytest.mark.soak
def test_two_groups_that_name_each_other_can_both_be_deleted(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(0, security_group_rules=RULES))
    for name, other in (("db", "web"), ("web", "db")):
        project.module("scaling_group", **plain(0, name=name, security_group_rules=[{"remote_group": other}]))

    for name in ("web", "db", "web"):
        project.module("scaling_group", name=name, state="absent")

    assert counts(project) == {}


def test_a_rollout_passes_over_a_member_with_a_volume_attached_by_hand(new_project):
    """Field report 133."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(2, **ROLLING))
    before = ids(project)
    attach(project, before["web-1"], add_volume(project, "logs"))

    result = project.module("scaling_group", name="web", launch_spec=NEXT)

    assert_warns(result, "web-1", "logs", "Detach")
    assert_refused(project, "scaling_group_member", "logs", "Detach", **replacing(project, "web-1"))
    assert [name for name, key in ids(project).items() if before[name] == key] == ["web-1"]


@pytest.mark.soak
def test_an_image_that_is_larger_than_the_boot_volume_costs_no_member(new_project):
    """Field report 136."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, launch_spec=ROOT, **ROLLING))
    header = b"QFI\xfb" + (3).to_bytes(4) + bytes(12) + (16).to_bytes(4) + (3 * 2**30).to_bytes(8)
    fields = {"name": f"{project.name}-large", "disk_format": "qcow2", "container_format": "bare"}
    spec = {**ROOT, "image": project.client().call("POST", "glance", "/images", fields)["id"]}
    project.client().call("PUT", "glance", f"/images/{spec['image']}/file", header.ljust(4096, b"\0"))

    assert_refused(project, "scaling_group", "3 GiB", code="invalid_input", name="web", launch_spec=spec)


@pytest.mark.soak
def test_teardown_keeps_what_the_services_recipe_retains_although_that_was_never_deployed(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, launch_spec=with_data(retain=False)))
    [volume] = project.volumes()

    service = {"scaled_service_name": "web", "scaled_service_launch_config": with_data(retain=True)}
    assert project.playbook("teardown", service).rc == 0

    assert (project.servers(), [it["id"] for it in project.volumes()]) == ([], [volume["id"]])


@pytest.mark.soak
@pytest.mark.traffic
def test_a_pool_member_that_was_disabled_by_hand_stays_so_until_it_is_named(project):
    """Field report 129."""
    balancer = project.balancer()
    project.module("scaling_group", **plain(1, load_balancers=[{"pool": "web", "port": 8080}]))
    balancer.write("PUT", f"/members/{balancer.members()[0]['id']}", {"member": {"admin_state_up": False}})

    assert members(assert_idle(project, "scaling_group_heal", group="web"), "drift") == {"web-1": ["load_balancers"]}

    project.module("scaling_group_member", group="web", members=["web-1"])
    assert [it["admin_state_up"] for it in balancer.members()] == [True]
