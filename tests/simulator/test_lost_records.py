# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 126: somebody deletes a group's record."""

import pytest

from .stage import replay
from .steps import AGAIN, BEGIN, HOOKS, START, STOP, by_hand, deploy, serving
from .story import Setup
from .test_adopted_disks import call, saved

FULL = {"size": 3, "pool": "quick", "check": "http", "floating_ip": True, "dns": True, "volumes": "data"}
FREE = {"do": "member", "slots": [1, 2, 3], "protected": False}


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


def test_a_member_on_standby_gets_no_traffic():
    story = lost({"do": "member", "slots": [2], "standby": True})
    story.take(deploy("none"))
    assert serving(story) == [1, 3]


def test_a_stopped_group_stays_stopped_and_can_be_started():
    story = lost(STOP, pool=None)
    assert story.take(deploy("none")).values["scaling_group"]["power"] == "stopped"
    story.take(START)
    assert serving(story) == [1, 2, 3]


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
