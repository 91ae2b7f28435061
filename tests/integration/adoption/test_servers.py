# SPDX-License-Identifier: GPL-3.0-or-later
"""Adopting servers that something else made, and detaching members. Promises 1, 2, 4, 6 and 7."""

import pytest

from tests.integration.adoption.fleets import (
    MEMBER,
    boot_on_own_port,
    everything,
    give_address,
    give_volume,
    handovers,
    marked,
    nova_actions,
    port_of,
    public_id,
    wiring,
)
from tests.integration.scaling.support import (
    BY_STATUS,
    NEXT,
    RULES,
    SPEC,
    addresses,
    assert_idle,
    counts,
    delete_server,
    ids,
    images,
    plain,
    polling,
    refused,
    run_as_forecast,
    web,
)

DATA = {"data_volumes": [{"name": "data", "size": 1, "retain": False}]}


def adopt(*members, **options):
    return {"group": "web", "members": members, "state": "adopted", **options}


def detach(*members):
    return {"group": "web", "members": members, "state": "detached"}


def test_three_servers_come_in_with_no_lost_request_and_keep_their_addresses_through_a_rollout(project, wait_until):
    old = [project.boot("old-a"), boot_on_own_port(project, "old-b"), project.boot("old-c")]
    own = [give_address(project, it, description="in DNS") for it in old]
    volume = give_volume(project, old[0], "old-a-data")
    project.module("scaling_group", **web(0, launch_spec={**SPEC, **DATA}, health_check=BY_STATUS))
    wired, done, found = wiring(project), nova_actions(project), everything(project)
    wait_until(lambda: all(map(project.guest, own)))
    task = adopt("old-a", old[1]["id"], " old-c")

    with polling(project, own) as seen:
        result = run_as_forecast(project, MEMBER, **task)

    assert [{answer and answer["id"] for when, answer in seen[it]} for it in own] == [{it["id"]} for it in old]
    assert (wiring(project), nova_actions(project), marked(project)) == (wired, done, found)
    assert (result["adopted"], result["added"]) == (["web-1", "web-2", "web-3"], [])
    assert "adopt old-a as web-1" in result["summary"]
    members = result["scaling_group"]["members"]
    assert [(it["server_name"], it["floating_ip"], it["protected"]) for it in members] == [
        (server["name"], address, True) for server, address in zip(old, own, strict=True)
    ]
    assert [it["outdated"] for it in members] == [False, True, True]  # they lack the data volume
    assert project.server("old-a")["os-extended-volumes:volumes_attached"] == [
        {"id": volume, "delete_on_termination": False}
    ]
    assert "adopted" in handovers(project)
    assert_idle(project, MEMBER, **task)

    project.module(MEMBER, group="web", members=["old-a", "old-b", "web-3"], protected=False)
    roll = {"name": "web", "launch_spec": {**NEXT, **DATA}, "rolling_update": {"max_unavailable": 2}}
    run_as_forecast(project, "scaling_group", **roll)

    assert images(project) == dict.fromkeys(("web-1", "web-2", "web-3"), "cirros-next")
    assert wiring(project) == wired
    assert [project.guest(it)["id"] for it in own] == list(ids(project).values())
    assert [it["id"] for it in project.server("web-1")["os-extended-volumes:volumes_attached"]] == [volume]
    assert "adopted" not in handovers(project)
    assert_idle(project, "scaling_group", **roll)

    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {"floating_ips": 3, "volumes": 1, "images": 3, "records": 1}


def test_a_member_leaves_with_all_that_it_has_and_can_come_back(project):
    project.module("scaling_group", **web(2, launch_spec={**SPEC, **DATA}))
    wired, done, leaver, address = (
        wiring(project),
        nova_actions(project),
        project.server("web-2"),
        addresses(project)["web-2"],
    )

    result = run_as_forecast(project, MEMBER, **detach("web-2"))

    assert (result["detached"], result["removed"], result["scaling_group"]["desired_capacity"]) == (["web-2"], [], 1)
    assert (wiring(project), nova_actions(project), handovers(project)) == (wired, done, set())
    assert_idle(project, MEMBER, **detach("web-2"))
    purged = project.module("scaling_group", name="web", state="absent", purge=True)
    assert purged["summary"][-1] == "delete for good the data on web-1-data"
    assert (counts(project), marked(project)) == ({"servers": 1, "ports": 1, "floating_ips": 1, "volumes": 1}, set())
    assert project.guest(address)["id"] == leaver["id"]

    back = project.module("scaling_group_adopt", group="web", servers=["web-2"])
    assert [(it["name"], it["outdated"], it["drift"]) for it in back["scaling_group"]["members"]] == [
        ("web-2", False, [])
    ]
    assert marked(project) == everything(project)


@pytest.mark.more
def test_what_cannot_be_adopted_is_refused_before_any_write(project, new_project):
    elsewhere = new_project(router=False).boot("theirs", network=False)
    project.module("scaling_group", **plain(1, name="other"))
    project.module("scaling_group", **plain(0, max_size=1))
    free, busy, member = project.boot("free"), project.boot("busy"), project.server("other-1")
    project.boot("bare", network=False)

    assert "`max_size` allows 1" in refused(project, MEMBER, **adopt("free", "busy"))
    assert "member of group 'other'" in refused(project, MEMBER, **adopt("other-1"))
    project.client().delete("nova", f"/servers/{member['id']}/metadata/flotilla")
    assert "member of group 'other'" in refused(project, MEMBER, **adopt("other-1"))
    assert "another project" in refused(project, MEMBER, role="admin", **adopt(elsewhere["id"]))
    assert "visible to this project" in refused(project, MEMBER, **adopt(elsewhere["id"]))
    assert "No server with the name or id 'fre'" in refused(project, MEMBER, **adopt("fre"))
    assert "no network" in refused(project, MEMBER, **adopt("bare"))
    project.act(busy["id"], "rescue", {})
    assert "busy (RESCUE)" in refused(project, MEMBER, **adopt("busy"))
    project.act(free["id"], "lock")
    assert "locked" in refused(project, MEMBER, **adopt("free"))
    assert "not a member" in refused(project, MEMBER, **detach("fre"))
    project.module("scaling_group", name="other", min_size=1)
    assert "`min_size` (1)" in refused(project, MEMBER, **{**detach("other-1"), "group": "other"})


@pytest.mark.more
def test_the_playbook_works_out_a_group_that_makes_more_of_the_same(project):
    apart = project.server_group("apart", "soft-anti-affinity")
    old = [project.boot(f"db-{it}", group=apart, metadata={"tier": "db", "id": it}, volume_size=1) for it in "ab"]
    own = [give_address(project, it) for it in old]
    answers = {"adopt_group": "db", "adopt_servers": "db-a\ndb-b", "adopt_max_size": "3", "adopt_protected": ""}

    forecast = project.playbook("adopt", answers, check=True)
    assert (forecast.rc, project.records()) == (0, []), forecast
    outcome = project.playbook("adopt", answers)

    assert outcome.rc == 0, outcome
    result = outcome.stats["adopt"]
    assert result["summary"] == forecast.stats["adopt"]["summary"]
    assert [it.split(",")[0] for it in result["not_carried"]] == [
        "The metadata id differs between the servers",
        "The userdata",
    ]
    assert [(it["outdated"], it["drift"]) for it in result["scaling_group"]["members"]] == [(False, [])] * 2
    assert_idle(project, "scaling_group_adopt", group="db", servers="db-a, db-b", max_size=3)

    project.module("scaling_group", name="db", launch_spec=result["scaling_group"]["launch_spec"], desired_capacity=3)
    new = project.server("db-3")
    assert (new["image"], new["flavor"], new["metadata"]["tier"]) == ("", old[0]["flavor"], "db")
    assert set(project.server_groups()[0]["members"]) == set(ids(project).values())
    assert [addresses(project).get(it) for it in ("db-a", "db-b")] == own
    assert project.guest(addresses(project)["db-3"])["id"] == new["id"]


@pytest.mark.soak
def test_a_slot_gets_its_addresses_back_when_its_adopted_server_is_deleted_by_hand(project, wait_until):
    """The group has no `floating_ip`, and Nova deletes the port."""
    old = project.boot("old", volume_size=1)
    address, fixed, (disk,) = give_address(project, old), port_of(project, old)["fixed_ips"], project.volumes()
    project.module("scaling_group", **plain(1, security_group_rules=RULES))
    project.module(MEMBER, **adopt("old"))
    assert_idle(project, "scaling_group", name="web")
    assert addresses(project) == {"old": address}

    delete_server(project, wait_until, "old")
    run_as_forecast(project, "scaling_group", name="web")

    assert (addresses(project), port_of(project, project.server("web-2"))["fixed_ips"]) == ({"web-2": address}, fixed)
    assert [it["id"] for it in project.volumes()] == [disk["id"]]
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.soak
def test_an_adopted_server_is_put_back_on_its_own_disk_and_port(project):
    old = project.boot("old", volume_size=1)
    project.module("scaling_group", **plain(0, health_check=BY_STATUS))
    project.module(MEMBER, **adopt("old", protected=False))
    wired, (disk,) = wiring(project), project.volumes()
    project.faults(http=[{"match": "POST /v2.1/servers$", "status": 400}])

    result = project.fail("scaling_group", name="web", rollout={"max_unavailable": 1, "rollback": False})

    assert "put back" in result["msg"]
    now = project.server("web-1")
    assert (now["status"], now["os-extended-volumes:volumes_attached"][0]["id"]) == ("ACTIVE", disk["id"])
    assert (wiring(project), now["id"] != old["id"]) == (wired, True)


@pytest.mark.soak
def test_a_surge_keeps_the_floating_ip_and_is_refused_where_the_fixed_address_is_the_only_one(project):
    first = project.boot("first")
    project.boot("second")
    address = give_address(project, first)
    project.module("scaling_group_adopt", group="web", servers=["first", "second"], protected=False)
    surge = {"name": "web", "launch_spec": NEXT, "rollout": {"max_surge": 1}, "health_check": BY_STATUS}

    assert "web-2 was adopted with the fixed address" in refused(project, "scaling_group", **surge)
    project.module(MEMBER, **detach("second"))
    project.module("scaling_group", **surge)

    assert addresses(project) == {"web-1": address}
    assert counts(project) == {"servers": 2, "ports": 2, "floating_ips": 1, "images": 1, "records": 1}
    assert_idle(project, "scaling_group", **surge)


@pytest.mark.soak
def test_adoption_says_how_each_server_stands_to_the_policy_and_no_replacement_gambles_on_it(project):
    hosts = {"a": "compute1", "b": "compute1", "c": "compute2"}
    old = [project.boot(name, host)["id"] for name, host in hosts.items()]
    project.module("scaling_group", **plain(0, placement={"policy": "anti-affinity"}, health_check=BY_STATUS))

    result = project.module(MEMBER, **adopt(*hosts, protected=False))

    said = str(result["warnings"])
    for name, verdict in (("a", "breaks"), ("b", "breaks"), ("c", "meets")):
        assert f"it {verdict} the" in said.partition(f"{name} cannot join the server group")[2][:150]
    assert "was adopted and is not in" in refused(project, "scaling_group", name="web", launch_spec=NEXT, rollout={})
    wired = wiring(project)
    project.module(MEMBER, group="web", members=old, state="replaced")
    assert (len({it["hostId"] for it in project.servers()}), wiring(project)) == (3, wired)
    assert set(project.server_groups()[0]["members"]) == set(ids(project).values())


@pytest.mark.soak
def test_servers_take_the_slots_of_their_listed_addresses(project):
    old = [project.boot(name) for name in ("a", "b", "c")]
    fixed = [port_of(project, it)["fixed_ips"][0]["ip_address"] for it in old]
    listed = [give_address(project, it) for it in old[:2]]
    project.module("scaling_group", **web(0, fixed_ips={"private": fixed[1::-1]}, floating_ip={"addresses": listed}))

    assert "`fixed_ips`" in refused(project, MEMBER, **adopt("c"))
    result = project.module(MEMBER, **adopt("a", "b"))

    members = result["scaling_group"]["members"]
    assert [(it["server_name"], it["floating_ip"], it["outdated"]) for it in members] == [
        ("b", listed[1], False),
        ("a", listed[0], False),
    ]
    assert [it["description"] for it in project.floating_ips()] == ["", ""]


@pytest.mark.soak
def test_the_nics_and_the_address_on_the_second_are_kept(project):
    client = project.client()
    back = client.create("neutron", "/networks", name="back")["id"]
    client.create("neutron", "/subnets", network_id=back, ip_version=4, cidr="127.250.0.0/24", enable_dhcp=False)
    old = project.boot("old", networks=[{"uuid": back}, {"uuid": project.network_id}])
    front = next(it for it in project.ports() if it["network_id"] == project.network_id)
    client.create("neutron", "/floatingips", floating_network_id=public_id(project), port_id=front["id"])
    wired = wiring(project)

    result = project.module("scaling_group_adopt", group="web", servers=["old"], protected=False)
    in_place = {"health_check": BY_STATUS, "rolling_update": {"max_unavailable": 1}}
    project.module("scaling_group", name="web", launch_spec=result["scaling_group"]["launch_spec"], **in_place)
    project.module(MEMBER, group="web", members=[old["id"]], state="replaced")

    assert [it["net-id"] for it in result["scaling_group"]["launch_spec"]["nics"]] == [back, project.network_id]
    assert wiring(project) == wired
    assert {it["device_id"] for it in project.ports()} == {project.server("web-1")["id"]}


@pytest.mark.soak
@pytest.mark.traffic
def test_an_adopted_server_joins_the_pool_and_dns_and_a_detached_one_leaves_them(project):
    balancer, zone, old = project.balancer("web"), project.zone(), project.boot("old")
    project.module(
        "scaling_group",
        **plain(
            0, load_balancers=[{"pool": "web", "port": 8080, "drain_seconds": 4}], dns={"zone": zone.name, "ttl": 1}
        ),
    )

    run_as_forecast(project, MEMBER, **adopt("old"))
    assert [it["address"] for it in balancer.members()] == [port_of(project, old)["fixed_ips"][0]["ip_address"]]
    assert zone.records()

    with project.recording() as log:
        run_as_forecast(project, MEMBER, **detach("old"))
    disabled, deleted = (it for it in log.writes if it.service == "octavia")
    assert (disabled.method, deleted.method, deleted.time - disabled.time >= 4) == ("PUT", "DELETE", True)
    assert not zone.records()
    assert (balancer.members(), marked(project), ids(project)) == ([], set(), {"old": old["id"]})
    assert_idle(project, MEMBER, **detach("old"))
