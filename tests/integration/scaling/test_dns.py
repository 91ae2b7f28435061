# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `dns`, on Designate."""

import pytest

from tests.integration.faults.test_kills import kill_after
from tests.integration.scaling.support import (
    BY_STATUS,
    HTTP,
    NEXT,
    SHORT_LEASE,
    SPEC,
    addresses,
    allocate_address,
    assert_idle,
    counts,
    kill_at,
    plain,
    refused,
    run_as_forecast,
    web,
)
from tests.sandbox.settings import REGION

pytestmark = pytest.mark.traffic

DNS_WRITE = {"service": "designate", "match": "^(POST|PUT|PATCH|DELETE) "}


def fixed(project):
    return {it["name"]: [it["addresses"]["private"][0]["addr"]] for it in project.servers()}


def assert_named(project, zone):
    """Each member has its name and its PTR, and there are no others."""
    own = addresses(project)
    assert zone.records() == {name: [address] for name, address in own.items()}
    assert project.ptrs() == {address: f"{name}.{zone.name}" for name, address in own.items()}


def order(log, *calls):
    """The writes that begin with one of these, as those beginnings."""
    return [call for request in log.writes for call in calls if request.call.startswith(call)]


def set_ptr(project, address, name):
    (found,) = (it for it in project.floating_ips() if it["floating_ip_address"] == address)
    body = {"ptrdname": name, "description": ""}
    project.client().call("PATCH", "designate", f"/reverse/floatingips/{REGION}:{found['id']}", body)


def test_a_name_comes_and_goes_with_its_member(project):
    """Promises 2, 6 and 7, and field report 135."""
    zone = project.zone()
    wanted = web(2, dns={"zone": f" {zone.name.upper().rstrip('.')} ", "ttl": 5, "ptr": True})
    with project.recording() as log:
        result = run_as_forecast(project, "scaling_group", **wanted)
    assert_named(project, zone)
    assert order(log, "POST /v2.1/servers", "POST /v2/zones")[0] == "POST /v2.1/servers"
    assert {it["ttl"] for it in zone.recordsets()} == {5}
    assert [f"{it['dns_name']}." for it in result["scaling_group"]["members"]] == [
        it["name"] for it in zone.recordsets()
    ]

    with project.recording() as log:
        assert_idle(project, "scaling_group", **wanted)
    assert [it.path for it in log.requests if it.service == "designate" and len(it.path) > 4] == [
        "/v2/recordsets",
        "/v2/reverse/floatingips",
    ]

    with project.recording() as log:
        run_as_forecast(project, "scaling_group", name="web", desired_capacity=1)
    assert_named(project, zone)
    calls = ["PATCH /v2/reverse", "DELETE /v2/zones", "DELETE /v2.1/servers", "DELETE /v2.0/floatingips"]
    assert order(log, *calls) == calls
    unnamed, deleted = (next(it.time for it in log.writes if it.call.startswith(call)) for call in calls[1:3])
    assert deleted - unnamed >= 5

    copy = zone.add("copy", "127.9.0.1", description=zone.recordsets()[0]["description"])
    zone.add("web-1", '"hello"', type="TXT")
    project.run("scaling_group", name="web", state="absent")
    assert (zone.records(), project.ptrs()) == ({"copy": copy["records"], "web-1": ['"hello"']}, {})


@pytest.mark.more
def test_what_cannot_work_is_refused_before_any_write(project):
    """Promises 2, 7 and 8."""
    zone = project.zone()
    dns = {"zone": zone.name}
    theirs = zone.add("web-2", "elsewhere.test.", type="CNAME")
    assert f"web-2 cannot have the name 'web-2.{zone.name}'" in refused(project, "scaling_group", **plain(2, dns=dns))
    assert zone.records() == {"web-2": ["elsewhere.test."]}
    zone.remove(theirs["id"])

    address = allocate_address(project)
    set_ptr(project, address, "mail.example.test.")
    own = web(1, floating_ip={"addresses": [address]}, dns={**dns, "ptr": True})
    assert "mail.example.test." in refused(project, "scaling_group", **own)

    def failure(size=2, **given):
        with project.recording() as log:
            result = project.fail("scaling_group", **plain(size, dns=given))
        assert log.writes == []
        return f"{result['code']}: {result['msg']}"

    assert f"no DNS zone 'nope.test.'. Its zones are {zone.name}" in failure(zone="nope.test")
    assert "invalid_input: `dns.zone` must be" in failure(zone="*.test")
    assert "invalid_input: `dns.ttl` must be" in failure(**dns, ttl=-1)
    assert "invalid_input: `dns.ptr` needs `floating_ip`" in failure(**dns, ptr=True)
    project.faults(http=[{"service": "designate", "match": "/zones", "status": 403}])
    assert failure(**dns).startswith("forbidden: `dns` needs Designate, which does not let")
    project.quota(zone_recordsets=3)
    assert "quota: Group 'web' does not fit the quota of zone_recordsets (limit 3, 4 needed)" in failure(**dns)
    project.hide("designate")
    assert "invalid_input: `dns` needs Designate, but" in failure(**dns)


@pytest.mark.more
def test_records_follow_the_settings_and_are_mended(project):
    """Promises 7 and 10."""
    first, second = project.zone(), project.zone()
    with project.recording() as log:
        project.run("scaling_group", **plain(2))
    assert not [it for it in log.requests if it.service == "designate"]
    run_as_forecast(project, "scaling_group", name="web", dns={"zone": first.id})
    assert first.records() == fixed(project)

    one, two = first.recordsets()
    first.remove(one["id"])
    path = f"/zones/{first.id}/recordsets/{two['id']}"
    project.client().call("PUT", "designate", path, {"description": "ask Operations"})
    project.faults(page_size=1)
    run_as_forecast(project, "scaling_group", name="web", dns={"ttl": 30})
    assert (first.records(), {it["ttl"] for it in first.recordsets()}) == (fixed(project), {30})
    assert first.recordsets()[1]["description"] == f"{two['description']} ask Operations"
    project.faults()

    run_as_forecast(project, "scaling_group", name="web", dns={"zone": second.name})
    assert (first.records(), second.records()) == ({}, fixed(project))
    run_as_forecast(project, "scaling_group", name="web", dns={"enabled": False})
    assert second.records() == {}
    with project.recording() as log:
        assert_idle(project, "scaling_group", name="web")
    assert not [it for it in log.requests if it.service == "designate"]


@pytest.mark.soak
def test_a_name_follows_its_member_through_rollouts(project):
    zone = project.zone()
    project.run("scaling_group", **plain(1, dns={"zone": zone.name, "ttl": 1}, health_check=HTTP))
    before = zone.recordsets()[0]

    with project.recording() as log:
        run_as_forecast(project, "scaling_group", name="web", launch_spec=NEXT, rolling_update={"max_unavailable": 1})
    assert (zone.records(), order(log, "PUT /v2/zones", "DELETE /v2/zones")) == (fixed(project), [])

    surge = {
        "name": "web",
        "launch_spec": SPEC,
        "rolling_update": {"max_surge": 1, "max_unavailable": 0, "rollback": False},
    }
    project.faults(sick_image="^cirros$")
    project.fail("scaling_group", **surge)
    assert zone.records() == {"web-1": before["records"]}
    project.faults()
    with project.recording() as log:
        run_as_forecast(project, "scaling_group", **surge)
    assert zone.records() == fixed(project) != {"web-1": before["records"]}
    calls = ["POST /v2.1/servers", "PUT /v2/zones", "DELETE /v2.1/servers"]
    assert (order(log, *calls), zone.recordsets()[0]["id"]) == (calls, before["id"])


@pytest.mark.soak
def test_a_name_leaves_an_address_before_it_is_released(project):
    zone = project.zone()
    project.run("scaling_group", **plain(1, dns={"zone": zone.name, "ttl": 1}, health_check=BY_STATUS))
    run_as_forecast(project, "scaling_group", **web(1, dns={"ttl": 1, "ptr": True}))
    assert_named(project, zone)
    with project.recording() as log:
        run_as_forecast(
            project, "scaling_group", name="web", floating_ip={"enabled": False}, dns={"ttl": 1, "ptr": False}
        )
    calls = ["PATCH /v2/reverse", "PUT /v2/zones", "DELETE /v2.0/floatingips"]
    assert (order(log, *calls), zone.records(), project.ptrs()) == (calls, fixed(project), {})

    network = project.client().create("neutron", "/networks", name="other")
    subnet = {"network_id": network["id"], "ip_version": 6, "cidr": "fd00:1::/64", "enable_dhcp": False}
    project.client().create("neutron", "/subnets", **subnet)
    with project.recording() as log:
        run_as_forecast(
            project,
            "scaling_group",
            name="web",
            launch_spec={**SPEC, "network": "other"},
            rollout={"max_unavailable": 1},
        )
    calls = ["DELETE /v2/zones", "DELETE /v2.0/ports", "POST /v2/zones"]
    assert order(log, *calls) == calls
    address = project.server("web-1")["addresses"]["other"][0]["addr"]
    assert [(it["type"], it["records"]) for it in zone.recordsets()] == [("AAAA", [address])]


@pytest.mark.soak
def test_a_member_that_is_out_of_service_is_out_of_dns(project):
    zone = project.zone()
    project.run("scaling_group", **web(2, dns={"zone": zone.name, "ttl": 1, "ptr": True}))
    run_as_forecast(project, "scaling_group_member", group="web", members=["web-1"], standby=True)
    assert (list(zone.records()), list(project.ptrs().values())) == (["web-2"], [f"web-2.{zone.name}"])
    assert_idle(project, "scaling_group", name="web")
    run_as_forecast(project, "scaling_group_member", group="web", members=["web-1"], standby=False)
    assert_named(project, zone)
    run_as_forecast(project, "scaling_group", name="web", power="stopped")
    assert (zone.records(), project.ptrs()) == ({}, {})
    run_as_forecast(project, "scaling_group", name="web", power="running")
    assert_named(project, zone)


@pytest.mark.soak
def test_a_name_that_somebody_takes_over_is_left_to_them(project):
    """Promise 2."""
    zone = project.zone()
    project.run("scaling_group", **web(3, dns={"zone": zone.name, "ttl": 1, "ptr": True}))
    own, path = addresses(project), f"/zones/{zone.id}/recordsets/{zone.recordsets()[0]['id']}"
    project.client().call("PUT", "designate", path, {"records": ["127.9.0.1"], "description": "mine"})
    set_ptr(project, own["web-1"], "mail.example.test.")
    assert "web-1 cannot have the name" in project.fail("scaling_group", **web(2, dns={"ttl": 1, "ptr": True}))["msg"]
    assert list(addresses(project).keys() & {"web-3"}) == []
    project.run("scaling_group", name="web", dns={"enabled": False})
    assert (zone.records(), project.ptrs()) == ({"web-1": ["127.9.0.1"]}, {own["web-1"]: "mail.example.test."})


@pytest.mark.soak
def test_a_zone_or_a_record_of_the_group_that_is_gone(project, wait_until):
    zone = project.zone()
    project.run("scaling_group", **plain(1, dns={"zone": zone.name, "ttl": 1}))
    project.client().delete("designate", f"/zones/{zone.id}")
    wait_until(lambda: not project.client().find("designate", "/zones", name=zone.name))
    for options in ({}, {"dns": {"zone": zone.name, "ttl": 1}}):
        result = project.module("scaling_group", name="web", **options)
        assert not result["changed"] and f"The DNS zone '{zone.name}' of group 'web' is gone" in str(result["warnings"])
    zone = type(zone)(project.client(), zone.name)
    project.run("scaling_group", name="web", dns={"zone": zone.name, "ttl": 1})
    assert zone.records() == fixed(project)

    project.run("scaling_group", name="web", state="absent")
    assert (zone.records(), counts(project)) == ({}, {})


def stages(project):
    """Each task, its number of writes to Designate, and the zone that has the member afterwards."""
    first, second = project.zone(), project.zone()
    yield web(1, dns={"zone": first.name, "ttl": 1, "ptr": True}), 2, first
    yield {"name": "web", "dns": {"ptr": True, "ttl": 2}}, 2, first
    yield {"name": "web", "dns": {"zone": second.name, "ttl": 1, "ptr": True}}, 3, second
    assert first.records() == {}
    yield {"name": "web", "state": "absent"}, 2, second
    assert counts(project) == {}


@pytest.mark.soak
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_kill_after_each_write(project, wait_until, record_property, number):
    """Promise 5."""
    kills = 0
    for options, writes, zone in stages(project):
        killed = kill_after(project, wait_until, DNS_WRITE, number, "scaling_group", env=SHORT_LEASE, **options)
        assert killed == (number <= writes)
        kills += killed
        project.run("scaling_group", **options)
        assert_named(project, zone)
    record_property("kills", kills)


@pytest.mark.soak
@pytest.mark.parametrize("change", [{"state": "absent"}, {"dns": {"enabled": False}}, {"desired_capacity": 0}])
def test_a_kill_and_a_change_of_mind(project, wait_until, change):
    """Promise 5: the group's record lists neither of the two."""
    zone = project.zone()
    wanted = web(1, dns={"zone": zone.name, "ttl": 1, "ptr": True})
    kill_at(project, wait_until, {"match": "PATCH /v2/reverse"}, "scaling_group", **wanted)
    assert_named(project, zone)
    project.run("scaling_group", name="web", **change)
    assert (zone.records(), project.ptrs()) == ({}, {})


@pytest.mark.soak
@pytest.mark.parametrize("fault", [{"drop": True, "after": True}, {"status": 504, "after": True}, {"status": 503}])
def test_a_lost_reply_to_each_write(project, fault):
    for options, _writes, zone in stages(project):
        methods = ("POST", "PUT", "PATCH", "DELETE")
        project.faults(http=[{"service": "designate", "match": f"^{method} ", **fault} for method in methods])
        with project.recording() as log:
            project.run("scaling_group", **options)
        assert log.faulted
        assert_named(project, zone)
        assert_idle(project, "scaling_group", **options)
