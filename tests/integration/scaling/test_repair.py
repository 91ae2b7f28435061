# SPDX-License-Identifier: GPL-3.0-or-later
"""A rerun mends what broke, and a failure leaves no debris."""

import pytest

from tests.integration.scaling.support import (
    SPEC,
    actions,
    addresses,
    assert_idle,
    counts,
    delete_server,
    ids,
    plain,
    refused,
    run_as_forecast,
    web,
    without_records,
)


def test_a_rerun_repairs_servers_addresses_ports_and_marks(project, wait_until):
    project.module("scaling_group", **web(4))
    servers, before = ids(project), addresses(project)
    by_ip = {it["floating_ip_address"]: it for it in project.floating_ips()}
    delete_server(project, wait_until, "web-1")
    project.api.call(
        "PUT", "neutron", f"/floatingips/{by_ip[before['web-2']]['id']}", {"floatingip": {"port_id": None}}
    )
    project.api.call("PUT", "nova", f"/servers/{servers['web-2']}/tags", {"tags": ["mine"]})
    project.api.call("PUT", "nova", f"/servers/{servers['web-2']}/metadata", {"metadata": {}})
    project.api.call("DELETE", "neutron", f"/floatingips/{by_ip[before['web-3']]['id']}")
    project.api.call("DELETE", "nova", f"/servers/{servers['web-4']}/os-interface/{by_ip[before['web-4']]['port_id']}")
    wait_until(lambda: "web-4" not in addresses(project))

    result = run_as_forecast(project, "scaling_group", name="web")

    assert addresses(project).keys() == {"web-1", "web-3"}, "what was detached by hand stays so until it is named"
    run_as_forecast(project, "scaling_group_member", group="web", members=["web-2", "web-4"])
    after, now = addresses(project), ids(project)
    assert [name for name in servers if now[name] != servers[name]] == result["replaced"] == ["web-1"]
    assert [after[name] for name in ("web-1", "web-2", "web-4")] == [
        before[name] for name in ("web-1", "web-2", "web-4")
    ]
    assert {name: project.guest(address)["id"] for name, address in after.items()} == now
    assert set(project.server("web-2")["tags"]) == {"mine", "flotilla", "flotilla:web"}
    assert not any(member["outdated"] for member in result["scaling_group"]["members"])
    assert counts(project) == {"servers": 4, "ports": 4, "floating_ips": 4, "records": 1}
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.more
def test_a_failing_boot_accumulates_nothing(project):
    """Field report 5, and promise 8."""
    spec = {**SPEC, "boot_from_volume": True, "volume_size": 1, "data_volumes": [{"name": "data", "size": 1}]}
    project.faults(fail_boot="web-2")
    seen = []
    for _ in range(3):
        result = project.fail("scaling_group", **web(2, launch_spec=spec))
        assert "web-2 failed to boot" in result["msg"] and "injected boot failure" in result["msg"]
        assert result["changed"] and actions(result)["delete_server", "web-2"] == 1
        assert [member["name"] for member in result["scaling_group"]["members"]] == ["web-1"]
        seen.append(without_records(project))
    assert seen[0] == seen[1] == seen[2]
    assert counts(project) == {"servers": 1, "ports": 1, "floating_ips": 1, "volumes": 2, "records": 1}

    project.faults()
    assert project.run("scaling_group", name="web")["added"] == ["web-2"]
    assert [server["status"] for server in project.servers()] == ["ACTIVE"] * 2
    project.module("scaling_group", name="web", state="absent")
    assert [volume["name"] for volume in project.volumes()] == ["web-1-data", "web-2-data"]


@pytest.mark.more
def test_a_slot_keeps_its_address_through_a_failed_refill(project, wait_until):
    project.module("scaling_group", **web(1))
    before = addresses(project)
    delete_server(project, wait_until, "web-1")
    project.faults(fail_boot="web-1")
    project.module("scaling_group", name="web", wait=False)
    wait_until(lambda: project.server("web-1")["status"] == "ERROR")
    assert project.fail("scaling_group", name="web")["scaling_group"]["vacant"] == ["web-1"]

    project.faults()
    project.run("scaling_group", name="web")
    assert addresses(project) == before


def test_a_missing_router_is_explained(new_project):
    """Field report 2."""
    project = new_project(router=False)
    for _ in range(3):
        assert "no router joins the network 'private' to public" in project.fail("scaling_group", **web(1))["msg"]
    assert counts(project) == {}

    project.add_router()
    project.run("scaling_group", **web(1))
    assert project.guest(addresses(project)["web-1"])["name"] == "web-1"


def test_quotas_are_named_before_any_write(project):
    """Field report 4."""
    project.quota(instances=3, floating_ips=4, gigabytes=9)
    spec = {**SPEC, "data_volumes": [{"name": "data", "size": 2}]}
    message = refused(project, "scaling_group", **web(5, launch_spec=spec))
    assert "instances (limit 3, 0 used, 5 more needed)" in message
    assert "floating_ips (limit 4" in message and "gigabytes (limit 9" in message

    project.module("scaling_group", **plain(3))
    project.act(ids(project)["web-1"], "os-resetState", {"state": "error"})
    project.quota(instances=1)
    assert "instances" in refused(project, "scaling_group", name="web", desired_capacity=4)
    project.run("scaling_group", name="web", desired_capacity=2)
    assert sorted(ids(project)) == ["web-2", "web-3"]
    project.act(ids(project)["web-2"], "os-resetState", {"state": "error"})
    project.run("scaling_group", name="web", state="absent")
    assert counts(project) == {}


def test_other_peoples_things_are_left_alone(project, wait_until):
    """Promise 2: a slot's free port is plugged into an older server, and a member is locked."""
    theirs = project.boot("database", network=False)["id"]
    project.module("scaling_group", **plain(2))
    project.act(ids(project)["web-1"], "lock")
    assert "locked" in refused(project, "scaling_group", name="web", state="absent", role="admin")
    delete_server(project, wait_until, "web-2")
    port = project.ports()[1]["id"]
    project.api.call("POST", "nova", f"/servers/{theirs}/os-interface", {"interfaceAttachment": {"port_id": port}})

    result = project.fail("scaling_group", name="web", desired_capacity=0, role="admin")

    assert theirs in result["msg"]
    assert sorted(ids(project)) == ["database", "web-1"]
    assert project.ports()[1]["device_id"] == theirs
