# SPDX-License-Identifier: GPL-3.0-or-later
"""What outlives a member: whatever either setting retains, and its address for as long as its name is cached."""

import pytest

from .stage import replay
from .steps import BEGIN, HEAL, HOOKS, IN_PLACE, SHRINK, SURGE, deploy
from .story import Setup

ROOT = {"boot_from_volume": True, "volume_size": 1}
TTL = 300


def settings(story, *, retain):
    disks = {**ROOT, "terminate_volume": not retain, "data_volumes": [{"name": "data", "size": 1, "retain": retain}]}
    return {"launch_spec": story.user.recipes[0] | disks, "floating_ip": {"network": "public", "retain": retain}}


def group_of_one(*, retain):
    story = replay(Setup(), [])
    assert not story.user.take({"do": "group", "desired_capacity": 1, **settings(story, retain=retain)}).code
    return story


def belongings(story):
    story.project.sleep(5)
    things = (*story.project.volumes.values(), *story.project.floating_ips.values())
    return {it["id"] for it in things if "flotilla" in str(it)}


@pytest.mark.parametrize("going", [{"state": "absent"}, {"desired_capacity": 0}])
@pytest.mark.parametrize(("stored", "given"), [(False, True), (True, False), (False, False)])
def test_what_either_setting_retains_is_kept(going, stored, given):
    """Field report 125."""
    story = group_of_one(retain=stored)
    had = belongings(story)

    result = story.user.take({"do": "group", **going, **settings(story, retain=given)})

    kept = had if stored or given else set()
    assert (result.code, len(had), story.project.servers) == (None, 3, {})
    assert belongings(story) == {it["id"] for it in result.values["retained"]} == kept
    assert not story.user.take({"do": "again"}).writes
    story.user.take({"do": "group", "state": "absent", "purge": True})
    assert belongings(story) == set()


@pytest.mark.parametrize("kill", range(3, 12))
def test_a_bare_deletion_after_a_kill_keeps_what_the_killed_one_retained(kill):
    story = group_of_one(retain=False)
    had = belongings(story)
    story.user.take({"do": "group", "state": "absent", **settings(story, retain=True), "trouble": ("kill", kill)})
    story.user.take({"do": "group", "state": "absent"})
    assert (belongings(story), story.project.servers) == (had, {})


def test_a_deletion_keeps_what_its_launch_configuration_retains():
    story = group_of_one(retain=False)
    story.publish({"name": "web", **settings(story, retain=True)["launch_spec"]})
    story.user.take({"do": "group", "state": "absent", "launch_config": "web"})
    assert sorted(story.project.volumes[it]["name"] for it in belongings(story)) == ["web-1-boot", "web-1-data"]


def test_retain_that_was_turned_off_in_an_earlier_task_is_off():
    story = group_of_one(retain=True)
    story.user.take({"do": "group", **settings(story, retain=False)})
    story.user.take({"do": "group", "desired_capacity": 0})
    assert [story.project.volumes[it]["name"] for it in belongings(story)] == ["web-1-boot"]


def test_a_task_that_omits_retain_does_not_turn_it_off():
    story = group_of_one(retain=True)
    had = belongings(story)
    story.user.take({"do": "group", "floating_ip": {"network": "public"}})
    story.user.take({"do": "group", "desired_capacity": 0})
    assert belongings(story) == had


def test_addresses_are_turned_off_and_retained_in_one_task():
    story = group_of_one(retain=False)
    had = belongings(story)
    for options in ({"floating_ip": {"enabled": False, "retain": True}}, {}):
        result = story.user.take({"do": "group", **options})
        assert (belongings(story), [it["type"] for it in result.values["retained"]]) == (had, ["floating_ip"])


@pytest.mark.parametrize("terminate", [False, True])
def test_terminate_volume_outdates_nobody(terminate):
    """Field report 125."""
    story = replay(Setup(volumes="boot", check="http", rolling=IN_PLACE), [BEGIN])
    servers = set(story.project.servers)
    for value in (not terminate, terminate):
        result = story.take({"do": "group", "launch_spec": {**story.user.recipes[0], "terminate_volume": value}})
        assert [it["outdated"] for it in result.values["scaling_group"]["members"]] == [False, False]
    assert set(story.project.servers) == servers
    assert [list(it["volumes"].values()) for it in story.project.servers.values()] == [[False], [False]]


@pytest.mark.parametrize("size", [{"virtual_size": 2**30 + 1, "size": 1000}, {"size": 2**31}])
@pytest.mark.parametrize("named", [False, True])
def test_an_image_that_is_larger_than_the_boot_volume_is_refused_first(size, named):
    """Field report 136, also for a version that was published before its size was known."""
    story = replay(Setup(volumes="boot", check="http", rolling=IN_PLACE), [BEGIN])
    recipe = {**story.user.recipes[0], "image": story.image("good")}
    story.publish({"name": "web", **recipe})
    next(it for it in story.project.images.values() if it["name"] == recipe["image"]).update(size)

    result = story.take({"do": "group", **({"launch_config": "web"} if named else {"launch_spec": recipe})})

    assert (bool(result.code), result.writes) == (True, [])
    assert "2 GiB" in result.msg and "`volume_size`" in result.msg


def named_group(**setup):
    return replay(Setup(dns=True, check="http", **setup), [BEGIN, {"do": "group", "dns": {"ttl": TTL}}])


def seconds_outlived(story, steps):
    """For each address that loses its name: how long it then went on leading to the same server."""
    project, named, reached = story.project, {}, {}
    servers = {it["records"][0]: project.server_at(it["records"][0]) for it in project.recordsets.values()}

    def look():
        named.update({it["records"][0]: project.now for it in project.recordsets.values()})
        reached.update({ip: project.now for ip, it in servers.items() if project.server_at(ip) is it})
        project.later(1, look)

    look()
    for step in steps:
        story.user.take(step)
    project.sleep(3)
    return [reached[ip] - named[ip] for ip, it in servers.items() if project.server_at(ip) is not it]


@pytest.mark.parametrize("floating_ip", [True, False])
@pytest.mark.parametrize(
    "steps",
    [
        [SHRINK],
        [{"do": "group", "state": "absent"}],
        [{"do": "group", "desired_capacity": 1, "dns": {"enabled": False}}],
        [{"do": "group", "dns": {"ttl": 5}}, SHRINK],
        [{"do": "group", "power": "stopped"}, {"do": "group", "state": "absent"}],
        *([{**SHRINK, "trouble": (how, n)}, HEAL] for how in ("kill", "interrupt") for n in (3, 4, 5)),
    ],
)
def test_an_address_is_released_only_after_the_ttl_of_its_name(floating_ip, steps):
    """Field report 135."""
    outlived = seconds_outlived(named_group(floating_ip=floating_ip), steps)
    assert outlived and all(TTL - 5 <= it < TTL + 60 for it in outlived)


def test_the_ttl_is_waited_for_once_although_hooks_interrupt_the_task():
    [outlived] = seconds_outlived(named_group(hooks=HOOKS), [SHRINK])
    assert TTL - 1 <= outlived < TTL + 60


@pytest.mark.parametrize(
    ("floating_ip", "step"),
    [(False, deploy("good", rollout=SURGE)), (True, {"do": "group", "floating_ip": {"enabled": False}})],
)
def test_an_address_that_a_name_moves_away_from_lasts_for_the_ttl(floating_ip, step):
    outlived = seconds_outlived(named_group(size=1, floating_ip=floating_ip), [step])
    assert outlived and all(it >= TTL - 1 for it in outlived)
