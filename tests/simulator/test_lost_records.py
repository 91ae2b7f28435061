# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 126: somebody deletes a group's record."""

import pytest

from .project import PORT
from .stage import replay
from .steps import AGAIN, BEGIN, HOOKS, START, STOP, by_hand, deploy, serving
from .story import Setup
from .test_adopted_disks import call, saved

FULL = {"size": 3, "pool": "quick", "check": "http", "floating_ip": True, "dns": True, "volumes": "data"}
FREE = {"do": "member", "slots": [1, 2, 3], "protected": False}
GROW = {"do": "group", "desired_capacity": 4}
POOL, ZONE = {"load_balancers": [{"pool": "web", "port": PORT}]}, {"dns": {"zone": "example.test"}}
NO_POOL, NO_ZONE = {"load_balancers": []}, {"dns": {"enabled": False}}


def standby(*slots, on=True):
    return {"do": "member", "slots": list(slots), "standby": on}


def in_pool_and_dns(story):
    """The slots that clients find, by the cloud alone. The oracle would go by the pools of the rebuilt record."""
    project = story.project
    entries = [it["address"] for it in project.entries.values() if it["admin_state_up"]]
    servers = [it for it in map(project.server_at, entries) if it and it["on"]]
    names = [it["name"].partition(".")[0] for it in project.recordsets.values()]
    return sorted(map(story.oracle.slot_of, servers)), sorted(int(it.removeprefix("web-")) for it in names)


def lost(*steps, **setup):
    story = replay(Setup(**FULL | setup), [BEGIN, *steps])
    story.project.records.clear()
    return story


def belongings(story):
    project = story.project
    return [set(it) for it in (project.floating_ips, project.volumes, project.entries, project.recordsets)]


@pytest.mark.parametrize("setup", [{}, {"named": True}, {"hooks": HOOKS}, {"adopted": True}, {"volumes": "boot"}])
@pytest.mark.parametrize("change", ["none", "good"])
def test_a_task_with_any_recipe_brings_back_every_member_protected(setup, change):
    story = lost(**setup)
    before = belongings(story), set(story.project.servers)

    result = story.take(deploy(change, check=True))

    members = result.values["scaling_group"]["members"]
    assert [(it["protected"], it["outdated"]) for it in members] == [(True, change == "good")] * 3
    assert ((belongings(story), set(story.project.servers)), serving(story)) == (before, [1, 2, 3])


@pytest.mark.parametrize("options", [{"desired_capacity": 1}, {"initial_capacity": 1}, {"max_size": 1}])
def test_a_smaller_size_in_that_task_removes_nobody(options):
    story = lost()
    servers = set(story.project.servers)

    assert call(story, "scaling_group", name="web", launch_spec=story.user.recipes[0], **options).code is None
    assert set(story.project.servers) == servers


@pytest.mark.parametrize("options", [{"state": "absent"}, {"state": "absent", "purge": True}, {"desired_capacity": 1}])
def test_no_other_task_writes_anything(options):
    result = call(lost(), "scaling_group", name="web", **options)
    assert ("rebuilds the record" in result.msg, result.writes) == (True, [])


def test_a_slot_without_its_server_keeps_its_address_and_its_volume():
    story = lost(by_hand("delete", 2))
    before = belongings(story)[:2]
    story.take(deploy("none"))
    assert (belongings(story)[:2], serving(story)) == (before, [1, 2, 3])


@pytest.mark.parametrize("setup", [{}, {"pool": None}, {"dns": False}])
def test_a_member_on_standby_gets_no_traffic(setup):
    story = lost(standby(2), **setup)

    result = story.take(deploy("none", **(NO_ZONE if "dns" in setup else {})))

    assert "now on standby: web-2. Nothing tells whether" in str(result.warnings)
    assert in_pool_and_dns(story) == ([1, 3] * ("pool" not in setup), [1, 3] * ("dns" not in setup))
    story.take(standby(2, on=False))
    assert [1, 2, 3] in in_pool_and_dns(story)


@pytest.mark.parametrize("out", [STOP, standby(1, 2, 3)])
@pytest.mark.parametrize("given", [{}, POOL, ZONE])
def test_with_nobody_in_service_the_task_has_to_give_the_pools_and_dns(out, given):
    result = lost(out).take(deploy("none", **given))

    asked = ["`load_balancers: []`" in result.msg, "`dns: {enabled: false}`" in result.msg]
    assert (result.code, asked, result.writes) == ("bad_record", [given != POOL, given != ZONE], [])


@pytest.mark.parametrize("change", ["none", "good"])
@pytest.mark.parametrize("aside", [[], [2]])
def test_a_stopped_group_stays_stopped_and_serves_once_it_is_started(change, aside):
    story = lost(*map(standby, aside), STOP)

    assert story.take(deploy(change, check=True, **POOL, **ZONE)).values["scaling_group"]["power"] == "stopped"
    assert in_pool_and_dns(story) == ([], [])
    assert story.take(START).code is None
    assert in_pool_and_dns(story) == ([it for it in (1, 2, 3) if it not in aside],) * 2


@pytest.mark.parametrize("at", [3, 5, 6, 8, 10])
@pytest.mark.parametrize("steps", [[STOP], [STOP, START]])
def test_a_stop_or_a_start_that_was_killed_costs_neither_the_pool_nor_dns(steps, at):
    """One that is shut off while others get traffic looks like a standby that was stopped by hand, and stays off."""
    story = lost(*steps[:-1], {**steps[-1], "trouble": ("kill", at)}, {"do": "by_hand", "action": "wait"})
    running = sorted(story.oracle.slot_of(it) for it in story.project.servers.values() if it["on"])
    expected = running if any(in_pool_and_dns(story)) else [1, 2, 3]

    if (result := story.take(deploy("none"))).code:
        result = story.take(deploy("none", **POOL, **ZONE))
    for step in (standby(1, 2, 3, on=False), STOP, START):
        story.take(step)

    assert in_pool_and_dns(story) == (expected, expected)
    named = str(result.warnings).partition("now on standby")[2]
    assert all(f"web-{it}" in named for it in {1, 2, 3} - {*expected})


@pytest.mark.parametrize("change", ["none", "good"])
def test_members_that_were_all_on_standby_stay_so_until_that_is_lifted(change):
    story = lost(standby(1, 2, 3))

    assert "now on standby: web-1, web-2, web-3" in str(story.take(deploy(change, **POOL, **ZONE)).warnings)
    assert in_pool_and_dns(story) == ([], [])
    story.take(standby(1, 2, 3, on=False))
    assert in_pool_and_dns(story) == ([1, 2, 3], [1, 2, 3])


def test_empty_values_do_for_a_group_that_had_neither():
    story = replay(Setup(pool="plain"), [BEGIN, {"do": "group", **NO_POOL}])
    story.project.records.clear()

    group = story.take(deploy("none", **NO_POOL, **NO_ZONE)).values["scaling_group"]

    assert [it["standby"] for it in group["members"]] == [False, False]
    assert (in_pool_and_dns(story), serving(story)) == (([], []), [1, 2])


@pytest.mark.parametrize("retain", [False, True])
@pytest.mark.parametrize("at", range(2, 6))
def test_growth_that_was_killed_does_not_cost_the_group_its_floating_ips(at, retain):
    setting = {"do": "group", "floating_ip": {"network": "public", "retain": retain}, "autoscale": {"enabled": False}}
    story = lost(setting, {**GROW, "trouble": ("kill", at)}, volumes=None)
    before = set(story.project.floating_ips)

    group = story.take(deploy("none", desired_capacity=4)).values["scaling_group"]

    assert (group["floating_ip"]["retain"], before <= story.project.floating_ips.keys()) == (retain, True)
    assert sum(bool(it["port_id"]) for it in story.project.floating_ips.values()) == 4


def test_addresses_that_are_only_retained_are_not_attached_unasked():
    off = {"floating_ip": {"enabled": False}}
    story = lost({"do": "group", "floating_ip": {"network": "public", "retain": True}}, {"do": "group", **off})
    before = set(story.project.floating_ips)

    result = story.take(deploy("none"))

    assert ("`floating_ip: {enabled: false}`" in result.msg, result.writes) == (True, [])
    assert story.take(deploy("none", **off)).code is None
    assert {key: it["port_id"] for key, it in story.project.floating_ips.items()} == dict.fromkeys(before)
    assert len(before) == 4  # one is somebody else's


def test_adopted_disks_are_still_saved():
    story = lost(adopted=True)
    old = sorted(story.project.servers)
    for step in (deploy("none"), FREE, deploy("good", rollout={"max_unavailable": 1})):
        assert story.take(step).code is None, story.diary
    assert saved(story) == old


@pytest.mark.parametrize("trouble", [(kind, at) for kind in ("kill", "lose_reply") for at in (1, 2)])
def test_trouble_while_it_is_rebuilt(trouble):
    story = lost()
    before = belongings(story)
    story.take({**deploy("none"), "trouble": trouble})
    assert (story.take(AGAIN).code, belongings(story), serving(story)) == (None, before, [1, 2, 3])


def test_a_listing_names_the_orphans():
    story = lost()
    result = call(story, "scaling_group_info")
    assert {it["id"] for it in result.values["orphans"] if it["type"] == "server"} == story.project.servers.keys()
    assert "server web-1, web-2, web-3" in result.warnings[0]
