# SPDX-License-Identifier: GPL-3.0-or-later
"""A floating IP that moves during a run, and a Designate that is down."""

import pytest

from tests.integration.scaling.support import assert_idle, delete_server, ids, plain, web

pytestmark = pytest.mark.more


@pytest.mark.parametrize("addresses", [1, pytest.param(2, marks=pytest.mark.soak)])
def test_marking_a_floating_ip_leaves_it_where_it_is_by_then(project, wait_until, addresses):
    """Field report 161. On a port with two addresses, Neutron wants to be told which."""
    project.run("scaling_group", **web(1))
    client, [floating] = project.client(), project.floating_ips()
    fixed_ips = [{"subnet_id": project.subnet_id}] * addresses
    port = client.create("neutron", "/ports", network_id=project.network_id, fixed_ips=fixed_ips)
    moved = {"port_id": port["id"], "fixed_ip_address": port["fixed_ips"][-1]["ip_address"]}

    project.faults(http=[{"match": "PUT .*/floatingips/", "hang": 600}])
    with project.recording() as log:
        run = project.spawn("scaling_group", name="web", floating_ip={"network": "public", "retain": True})
        wait_until(lambda: log.faulted)
        client.call("PUT", "neutron", f"/floatingips/{floating['id']}", {"floatingip": moved})
        project.faults()
        run.result()

    [after] = project.floating_ips()
    assert {name: after[name] for name in moved} == moved
    assert after["description"] != floating["description"]


@pytest.mark.traffic
def test_healing_goes_on_while_designate_is_down(project, wait_until):
    zone = project.zone()
    project.run("scaling_group", **plain(1, dns={"zone": zone.name}))
    records = zone.recordsets()
    delete_server(project, wait_until, "web-1")
    project.faults(http=[{"service": "designate", "status": 503, "times": -1}])

    result = project.module("scaling_group_heal", group="web")

    assert "neither checked nor mended" in str(result["warnings"])
    assert list(ids(project)) == ["web-1"]
    project.faults()
    assert_idle(project, "scaling_group_heal", group="web")
    assert [(it["id"], it["records"]) for it in zone.recordsets()] == [(it["id"], it["records"]) for it in records]
