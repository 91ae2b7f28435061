# SPDX-License-Identifier: GPL-3.0-or-later
"""Creating, scaling and deleting groups."""

from collections import Counter

import pytest

from tests.integration.scaling.support import (
    NEXT,
    PUBLIC,
    RULES,
    SPEC,
    actions,
    addresses,
    allocate_address,
    assert_idle,
    counts,
    ids,
    plain,
    refused,
    run_as_forecast,
    task,
    web,
)


def test_scaling_out_leaves_each_member_its_own_address(project):
    """Field report 1, and promises 1, 2, 6 and 7 over a whole life."""
    free = allocate_address(project)
    namesake = project.boot("web-2", network=False)["id"]
    before = project.resources()

    run_as_forecast(
        project, "scaling_group", **web(1, security_group_rules=RULES, placement={"policy": "soft-affinity"})
    )
    first = addresses(project)
    result = run_as_forecast(project, "scaling_group", name="web", desired_capacity=2)

    both = addresses(project)
    assert both["web-1"] == first["web-1"]
    assert len({both["web-1"], both["web-2"], free}) == 3
    assert [project.guest(both[name])["name"] for name in ("web-1", "web-2")] == ["web-1", "web-2"]
    [shared] = project.security_groups()
    assert all(shared["id"] in port["security_groups"] for port in project.ports())
    assert [rule["port_range_min"] for rule in shared["security_group_rules"] if rule["direction"] == "ingress"] == [
        8080
    ]
    [server_group] = project.server_groups()
    assert (server_group["policy"], len(server_group["members"])) == ("soft-affinity", 2)
    assert result["added"] == ["web-2"]
    assert {it["name"]: it["floating_ip"] for it in result["scaling_group"]["members"]} == both
    assert_idle(project, "scaling_group", **web(2, security_group_rules=RULES, placement={"policy": "soft-affinity"}))

    result = run_as_forecast(project, "scaling_group", name="web", state="absent")
    assert result["removed"] == ["web-1", "web-2"]
    assert project.resources() == before
    assert project.server(namesake)["status"] == "ACTIVE"
    assert_idle(project, "scaling_group", name="web", state="absent")


def test_an_omitted_size_is_kept_and_zero_means_zero(project):
    """Field report 9, with the bounds."""
    created = {"name": "web", "launch_spec": SPEC, "initial_capacity": 1}
    project.play(task("scaling_group", **created), task("scaling_group", name="web", desired_capacity=5))
    five = ids(project)
    assert len(five) == 5
    assert_idle(project, "scaling_group", **created)

    result = project.run("scaling_group", name="web", max_size=3, termination_policy="oldest", diff=True)
    assert ids(project) == {name: five[name] for name in ("web-3", "web-4", "web-5")}
    assert [result["diff"][side]["desired_capacity"] for side in ("before", "after")] == [5, 3]
    assert "max_size" in refused(project, "scaling_group", name="web", desired_capacity=4)

    project.run("scaling_group", name="web", desired_capacity=0)
    assert counts(project) == {"records": 1}


@pytest.mark.more
def test_scale_in_takes_broken_then_outdated_members_and_keeps_zones_level(project):
    def zones():
        return Counter(server["OS-EXT-AZ:availability_zone"] for server in project.servers())

    project.module("scaling_group", **plain(3, availability_zones=["az1", "az2"]))
    result = project.module("scaling_group", name="web", launch_spec=NEXT, desired_capacity=5)
    assert zones() == {"az1": 3, "az2": 2}
    assert [it["outdated"] for it in result["scaling_group"]["members"]] == [True, True, True, False, False]
    project.act(ids(project)["web-4"], "os-resetState", {"state": "error"})

    project.run("scaling_group", name="web", desired_capacity=3)

    assert sorted(ids(project)) == ["web-1", "web-2", "web-5"]
    assert zones() == {"az1": 2, "az2": 1}


@pytest.mark.more
def test_supplied_addresses_are_never_released(project):
    """Field report 3."""
    mine = [allocate_address(project) for _ in range(2)]
    options = web(2, floating_ip={"addresses": mine})
    assert "only 2" in refused(project, "scaling_group", **{**options, "desired_capacity": 3})
    project.run("scaling_group", **options)
    assert addresses(project) == {"web-1": mine[0], "web-2": mine[1]}
    assert "never leaves" in refused(project, "scaling_group", name="web", floating_ip={"addresses": mine[:1]})

    project.run("scaling_group", name="web", state="absent", purge=True)
    assert counts(project) == {"floating_ips": 2}

    project.run("scaling_group", **options)
    assert addresses(project) == {"web-1": mine[0], "web-2": mine[1]}


def test_retained_addresses_and_volumes_return_with_their_slot(project):
    """Promise 4."""
    disks = [{"name": "data", "size": 1, "volume_type": "fast"}, {"name": "scratch", "size": 1, "retain": False}]
    options = web(1, launch_spec={**SPEC, "data_volumes": disks}, floating_ip={**PUBLIC, "retain": True})
    run_as_forecast(project, "scaling_group", **options)
    address, [data, scratch] = addresses(project), project.volumes()
    assert (data["volume_type"], data["status"], scratch["status"]) == ("fast", "in-use", "in-use")

    result = run_as_forecast(project, "scaling_group", name="web", state="absent")
    assert {it["name"] for it in result["retained"]} == {address["web-1"], "web-1-data"}
    assert counts(project) == {"floating_ips": 1, "volumes": 1, "records": 1}
    assert assert_idle(project, "scaling_group", name="web", state="absent")["retained"] == result["retained"]

    project.module("scaling_group", **options)
    assert addresses(project) == address
    assert [it["server_id"] for it in project.volumes()[0]["attachments"]] == [ids(project)["web-1"]]
    assert project.volumes()[0]["id"] == data["id"]

    project.run("scaling_group", name="web", state="absent", purge=True)
    assert counts(project) == {}


@pytest.mark.more
def test_settings_converge_on_running_members(project):
    project.module("scaling_group", **plain(1))
    servers, [default] = ids(project), project.ports()[0]["security_groups"]
    rules = [
        *RULES,
        {"protocol": "icmp", "remote_group": "self"},
        {"direction": "egress", "protocol": "17", "port_range_min": 53},
    ]

    run_as_forecast(project, "scaling_group", name="web", floating_ip={}, security_group_rules=rules)
    [own], address = project.security_groups(), addresses(project)
    found = {
        (it["direction"], it["protocol"], it["port_range_max"], it["remote_group_id"])
        for it in own["security_group_rules"]
    }
    assert found == {("ingress", "tcp", 8080, None), ("ingress", "icmp", None, own["id"]), ("egress", "udp", 53, None)}
    assert set(project.ports()[0]["security_groups"]) == {default, own["id"]}
    assert_idle(project, "scaling_group", name="web", security_group_rules=rules)

    project.module("scaling_group", name="web", floating_ip={"retain": True})
    assert addresses(project) == address != {}
    assert "cannot change" in refused(project, "scaling_group", name="web", placement={"policy": "affinity"})

    result = project.run("scaling_group", name="web", floating_ip={"enabled": False}, security_group_rules=[])
    assert project.ports()[0]["security_groups"] == [default]
    assert counts(project) == {"servers": 1, "ports": 1, "floating_ips": 1, "records": 1}
    assert (addresses(project), [it["name"] for it in result["retained"]]) == ({}, [address["web-1"]])
    assert ids(project) == servers


@pytest.mark.more
def test_members_boot_in_parallel_and_wait_false_skips_only_the_boot(project, wait_until):
    project.faults(boot_seconds=600)
    result = project.run("scaling_group", **plain(3), wait=False)
    assert [server["status"] for server in project.servers()] == ["BUILD"] * 3
    assert actions(result)["create_server", "web-3"] == 1

    result = project.fail("scaling_group", name="web", timeout=1)
    assert "web-1" in result["msg"] and "`timeout`" in result["msg"]
    servers = ids(project)

    project.faults()
    assert_idle(project, "scaling_group", name="web")
    assert {(it["id"], it["status"]) for it in project.servers()} == {(key, "ACTIVE") for key in servers.values()}


@pytest.mark.more
@pytest.mark.exclusive
def test_a_run_that_changes_nothing_makes_the_same_few_requests_at_any_size(project):
    spec = {**SPEC, "security_groups": ["default"], "userdata": "#!/bin/sh"}
    options = web(2, launch_spec=spec, security_group_rules=RULES, placement={"policy": "soft-anti-affinity"})
    made = []
    for size in (2, 20):
        project.module("scaling_group", **{**options, "desired_capacity": size})
        with project.recording() as log:
            assert not project.run("scaling_group", **{**options, "desired_capacity": size})["changed"]
        assert log.writes == []
        assert all("flotilla/0." in request.agent for request in log.requests)
        made.append(len(log.requests))
    assert len(set(addresses(project).values())) == 20
    assert made[0] == made[1] <= 20
