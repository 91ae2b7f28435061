# SPDX-License-Identifier: GPL-3.0-or-later
"""What an operator has changed stays, and what the group has left half done is finished."""

import pytest

from .services import cinder, neutron, nova, octavia
from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, IN_PLACE, START, STOP, SURGE, by_hand, deploy, serving
from .story import Setup

TIMER, BARE = {"do": "autoscale", "load": 2}, {"do": "group"}
NAMING = {"do": "member", "slots": [1]}
EVERYTHING = Setup(pool="plain", check="http", floating_ip=True, dns=True)


def entry(story):
    return next((it for it in story.project.entries.values() if it["name"] == "web-1" and it["tags"]), None)


def port(story):
    return next(it for it in story.project.ports.values() if "slot=1" in it.get("description", ""))


def address(story):
    return next(it for it in story.project.floating_ips.values() if "slot=1" in it.get("description", ""))


def record(story):
    return next((it for it in story.project.recordsets.values() if it["name"].startswith("web-1")), None)


def set_entry(story, **fields):
    octavia.put_entry(story.project, story.project.pools[entry(story)["pool_id"]], {**entry(story), **fields})


def state(story):
    return (
        entry(story) and (entry(story)["admin_state_up"], entry(story)["weight"]),
        record(story) and record(story)["records"],
        address(story)["port_id"],
        port(story)["device_id"],
    )


def drift(result):
    return {it["name"]: it["drift"] for it in result.values["scaling_group"]["members"] if it["drift"]}


CHANGES = {
    "disabled": ("load_balancers", lambda it: set_entry(it, admin_state_up=False)),
    "weight 0": ("load_balancers", lambda it: set_entry(it, weight=0)),
    "weight 9": ("load_balancers", lambda it: set_entry(it, weight=9)),
    "entry deleted": ("load_balancers", lambda it: it.project.entries.pop(entry(it)["id"])),
    "address detached": ("floating_ip", lambda it: address(it).update(port_id=None)),
    "record edited": ("dns", lambda it: record(it).update(records=["127.9.9.9"])),
    "record deleted": ("dns", lambda it: it.project.recordsets.pop(record(it)["id"])),
    "port unplugged": ("networks", lambda it: port(it).update(device_id="")),
}
GIVING = {
    "load_balancers": {"names": ["web"]},
    "floating_ip": {"floating_ip": {"network": "public"}},
    "dns": {"dns": {}},
    "networks": {"rollout": {"drifted": True}},
}


@pytest.mark.parametrize("how", ["setting", "member"])
@pytest.mark.parametrize("change", CHANGES)
def test_only_a_task_that_gives_the_setting_or_names_the_member_undoes_a_change(change, how):
    """Field report 129."""
    story, (setting, make) = replay(EVERYTHING, [BEGIN]), CHANGES[change]
    before = state(story)
    make(story)
    changed = state(story)

    others = [{**BARE, **it} for name, it in GIVING.items() if name not in (setting, "networks")]
    for step in (HEAL, BARE, *others, {**NAMING, "slots": [2]}, {"do": "adjust", "by": 1}, {**TIMER, "load": 3}):
        result = story.user.take(step)
        assert (result.code, state(story), drift(result)) == (None, changed, {"web-1": [setting]}), step
        assert any("web-1" in it and "by hand" in it for it in result.warnings)

    result = story.user.take(NAMING if how == "member" else {**BARE, **GIVING[setting]})
    assert (result.code, state(story), drift(result)) == (None, before, {})


@pytest.mark.parametrize("kill", range(1, 8))
def test_a_new_weight_is_finished_by_the_run_after_a_kill(kill):
    story = replay(Setup(pool="plain", check="http"), [BEGIN])
    story.take({**BARE, "load_balancers": [{"pool": "web", "port": 8080, "weight": 5}], "trouble": ("kill", kill)})
    result = story.take(TIMER)
    assert (entry(story)["weight"], drift(result)) == (story.oracle.wishes["load_balancers"][0].get("weight", 1), {})


@pytest.mark.parametrize("kill", range(1, 12))
@pytest.mark.parametrize("task", [deploy("good"), deploy("larger"), {"do": "adjust", "by": -1}])
def test_the_groups_own_drain_is_not_taken_for_an_operators(task, kill):
    setup = Setup(pool="plain", check="http", dns=True, rolling={**IN_PLACE, "method": "auto"})
    story = replay(setup, [BEGIN, {**task, "trouble": ("kill", kill)}])
    assert (drift(story.take(TIMER)), serving(story)) == ({}, [1, 2])


def test_a_member_that_was_cut_off_is_passed_over_and_not_counted_on():
    story = replay(Setup(size=3, pool="plain", check="http", rolling=IN_PLACE), [BEGIN, by_hand("disable", 1)])
    servers = set(story.project.servers)

    assert "cut off by hand" in story.take(deploy("good")).msg
    assert (set(story.project.servers), serving(story)) == (servers, [2, 3])

    for step in (by_hand("sicken", 1), {**HEAL, "limit": "100%"}, by_hand("cure", 1)):
        story.take(step)
    story.take(deploy("none", rollout={"max_unavailable": 2}))
    assert (servers & set(story.project.servers), serving(story)) == ({story.server_id(1)}, [2, 3])


def test_a_member_stays_out_of_its_pool_through_a_night():
    story = replay(Setup(pool="plain", check="http"), [BEGIN, by_hand("disable", 1), STOP, START])
    assert serving(story) == [2]
    story.take(NAMING)
    assert serving(story) == [1, 2]


def test_a_server_of_a_stopped_group_that_is_started_by_hand_runs_until_power_is_given():
    story = replay(Setup(check="http"), [BEGIN, STOP, by_hand("start", 1)])
    server = story.project.servers[story.server_id(1)]
    assert (drift(story.take(TIMER)), drift(story.take(HEAL)), server["on"]) == (*[{"web-1": ["power"]}] * 2, True)
    story.take(STOP)
    assert not server["on"]


def soft_deleted():
    story = replay(EVERYTHING, [BEGIN])
    server = story.project.servers[story.server_id(1)]
    nova.change(story.project, server, status="SOFT_DELETED", on=False)
    for step in (HEAL, BARE, {**TIMER, "load": 1}):
        result = story.take(step)
        assert (result.code, server["id"] in story.project.servers, entry(story)) == (None, True, None)
        assert any(f"openstack server restore {server['id']}" in it for it in result.warnings)
    return story, server


def test_a_soft_deleted_member_can_be_restored_and_serves_again():
    """Field report 129."""
    story, server = soft_deleted()
    nova.change(story.project, server, status="ACTIVE", on=True)
    assert (drift(story.take(HEAL)), serving(story), story.server_id(1)) == ({}, [1, 2], server["id"])


def test_a_soft_deleted_member_goes_for_good_once_it_is_named():
    story, server = soft_deleted()
    story.take(NAMING)
    assert (server["id"] in story.project.servers, serving(story)) == (False, [1, 2])


def attach_volume(story, name="logs"):
    project, server = story.project, story.project.servers[story.server_id(1)]
    volume = cinder.create_volume(project, {}, {"volume": {"name": name, "size": 1, "metadata": {}}})["volume"]
    project.sleep(2)
    nova.attach_volume(project, {}, {"volumeAttachment": {"volumeId": volume["id"]}}, server["id"])
    return server, project.volumes[volume["id"]]


@pytest.mark.parametrize("rolling", [IN_PLACE, SURGE])
def test_a_member_with_a_volume_attached_by_hand_is_passed_over(rolling):
    """Field report 133."""
    story = replay(Setup(check="http", rolling=rolling), [BEGIN])
    (server, volume), other = attach_volume(story), story.server_id(2)

    said = [*story.take(deploy("good")).warnings, story.take({**NAMING, "state": "replaced"}).msg]
    story.take(by_hand("sicken", 1))
    said += story.take(HEAL).warnings

    assert (story.server_id(1), other in story.project.servers) == (server["id"], False)
    for start in ("web-1 is outdated", "web-1 is holding", "web-1 is unhealthy"):
        assert any(it.startswith(start) and "logs" in it and "Detach it first" in it for it in said), said

    del server["volumes"][volume["id"]]
    story.take(deploy("none"))
    assert (server["id"] in story.project.servers, serving(story)) == (False, [1, 2])


def test_a_volume_that_came_with_the_image_holds_nobody_back():
    story = replay(Setup(check="http", rolling=IN_PLACE), [BEGIN])
    server, volume = attach_volume(story, name="")
    volume["created_at"] = server["created_at"]
    story.take(deploy("good"))
    assert server["id"] not in story.project.servers


@pytest.mark.parametrize(("rollout", "replaced"), [(IN_PLACE, True), (SURGE, False)])
def test_an_address_attached_by_hand_holds_back_only_a_successor_that_would_lack_it(rollout, replaced):
    """Field report 133."""
    story = replay(Setup(check="http"), [BEGIN])
    mine, old = neutron.new_floating_ip(story.project, port_id=port(story)["id"]), story.server_id(1)

    result = story.take(deploy("good", rollout=rollout))

    assert (result.code, story.server_id(1) != old) == (None, replaced)
    assert story.project.server_at(mine["floating_ip_address"])["id"] == story.server_id(1)
    assert any(mine["floating_ip_address"] in it for it in result.warnings) is not replaced
    assert not story.take(AGAIN).writes


def test_a_scale_in_gives_no_traffic_to_the_member_that_it_chose_if_that_was_cut_off():
    setup = Setup(pool="quick", check="http", rolling={"max_unavailable": 2, "max_surge": 0})
    story = replay(setup, [BEGIN, by_hand("disable", 1), by_hand("disable", 2), deploy("larger")])
    result = story.take({"do": "adjust", "by": -1})
    assert (result.code, serving(story), len(story.project.servers)) == (None, [], 1)
