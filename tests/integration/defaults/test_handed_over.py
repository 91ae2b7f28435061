# SPDX-License-Identifier: GPL-3.0-or-later
"""A DNS record or a pool member that leads to an adopted server passes to the group with no gap."""

import pytest

from tests.integration.adoption.fleets import MEMBER, give_address, port_of
from tests.integration.scaling.support import assert_idle, plain, refused, run_as_forecast, web

pytestmark = pytest.mark.traffic

POOL = {"pool": "web", "port": 8080, "drain_seconds": 0}


def adopt(name):
    return {"group": "web", "members": [name], "state": "adopted"}


def fixed_ip(project, server):
    return port_of(project, server)["fixed_ips"][0]


@pytest.mark.more
def test_a_record_that_is_right_already_is_handed_over(project):
    """Field report 145."""
    zone, address = project.zone(), fixed_ip(project, project.boot("web-1"))["ip_address"]
    record = zone.add("web-1", address, ttl=300)
    path = f"/zones/{zone.id}/recordsets/{record['id']}"
    project.module("scaling_group", **plain(0, dns={"zone": zone.name}))
    advice = f"`openstack recordset set --description flotilla:web {zone.id} {record['id']}`"
    assert advice in refused(project, MEMBER, **adopt("web-1"))

    project.client().call("PUT", "designate", path, {"description": "flotilla:web"})
    with project.recording() as log:
        run_as_forecast(project, MEMBER, **adopt("web-1"))

    (now,) = zone.recordsets()
    assert (now["id"], now["records"], now["ttl"]) == (record["id"], [address], 60)
    assert now["description"].startswith("flotilla/1 group=web")
    assert [it.method for it in log.writes if it.service == "designate"] == ["PUT"]
    assert_idle(project, MEMBER, **adopt("web-1"))
    project.module(MEMBER, **{**adopt("web-1"), "state": "detached"})
    assert zone.records() == {}


@pytest.mark.soak
def test_a_ptr_is_handed_over_and_a_record_with_another_address_is_not(project):
    zone, address = project.zone(), give_address(project, project.boot("web-1"))
    record = zone.add("web-1", "127.0.0.9", description="flotilla:web")
    path = f"/reverse/floatingips/RegionOne:{project.floating_ips()[0]['id']}"
    project.client().call("PATCH", "designate", path, {"ptrdname": f"old.{zone.name}", "description": "flotilla:web"})
    project.module("scaling_group", **web(0, dns={"zone": zone.name, "ptr": True}))

    assert "Delete that record" in refused(project, MEMBER, **adopt("web-1"))
    project.client().call("PUT", "designate", f"/zones/{zone.id}/recordsets/{record['id']}", {"records": [address]})
    project.module(MEMBER, **adopt("web-1"))

    assert (zone.records(), project.ptrs()) == ({"web-1": [address]}, {address: f"web-1.{zone.name}"})
    assert_idle(project, MEMBER, **adopt("web-1"))


def twin_subnet(project):
    """With the addresses of the project's own."""
    client, (own,) = project.client(), project.api.find("neutron", "/subnets", network_id=project.network_id)
    network_id = client.create("neutron", "/networks", name="twin")["id"]
    return client.create(
        "neutron", "/subnets", network_id=network_id, ip_version=4, cidr=own["cidr"], enable_dhcp=False
    )


@pytest.mark.soak
@pytest.mark.parametrize("same_subnet", [True, False])
def test_an_entry_passes_to_the_next_holder_of_its_address_only_on_the_same_subnet(project, wait_until, same_subnet):
    balancer, old = project.balancer("web"), project.boot("old")
    address = fixed_ip(project, old)["ip_address"]
    project.module("scaling_group", **plain(0, load_balancers=[POOL]))
    project.module(MEMBER, **adopt("old"))
    (entry,) = balancer.members()
    project.client().delete("nova", f"/servers/{old['id']}")
    wait_until(lambda: not any(it["device_id"] == old["id"] for it in project.ports()) and not project.servers())
    network_id = project.network_id if same_subnet else twin_subnet(project)["network_id"]
    if not same_subnet:  # or web-1 would get the address back, and a pool cannot have it twice
        project.client().create("neutron", "/ports", network_id=project.network_id, fixed_ips=[{"ip_address": address}])
    heir = project.boot("heir", networks=[{"uuid": network_id, "fixed_ip": address}])

    project.module(MEMBER, **adopt("heir"))

    (now,) = (it for it in balancer.members() if it["name"] == "web-2")
    assert (now["address"], now["subnet_id"]) == (address, fixed_ip(project, heir)["subnet_id"])
    assert (now["id"] == entry["id"], now["admin_state_up"]) == (same_subnet, True)


@pytest.mark.soak
def test_another_servers_entry_is_not_taken_although_it_has_the_tag_and_the_address(project):
    balancer, address = project.balancer("web"), fixed_ip(project, project.boot("old"))["ip_address"]
    theirs = balancer.add_member(address, subnet_id=twin_subnet(project)["id"], tags=["flotilla:web"])
    project.module("scaling_group", **plain(0, load_balancers=[POOL]))

    assert "on another subnet" in project.fail(MEMBER, **adopt("old"))["msg"]

    assert [(it["id"], it["tags"]) for it in balancer.members()] == [(theirs["id"], ["flotilla:web"])]
