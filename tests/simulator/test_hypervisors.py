# SPDX-License-Identifier: GPL-3.0-or-later
"""What real hosts do: an ERROR on a server whose guest runs, and a resize that is refused after Nova accepted it."""

import pytest

from .project import SILENT
from .stage import replay
from .steps import BEGIN, HEAL, IN_PLACE, STOP, by_hand, deploy, serving
from .story import Setup

RESIZING = {"max_unavailable": 1, "max_surge": 0, "method": "auto"}
CHECKS = {"status": Setup(), "tcp": Setup(check="tcp"), "http": Setup(check="http", grace=120)}
CHECKS |= {"load_balancer": Setup(check="load_balancer", pool="quick"), "none": Setup(check=None, terse=True)}


def heal_after(setup, *actions):
    story = replay(setup, [BEGIN, *(by_hand(it, 1) for it in actions)])
    before, result = story.server_id(1), story.take(HEAL)
    assert (result.code, serving(story)) == (None, [1, 2])
    return story.server_id(1) != before, result


@pytest.mark.parametrize("check", CHECKS)
def test_healing_leaves_a_member_that_a_rollback_left_in_error(check):
    """Field report 148."""
    replaced, result = heal_after(CHECKS[check], "roll_back")
    assert not replaced
    assert "openstack server set --state active" in " ".join(result.warnings)


@pytest.mark.parametrize("check", CHECKS)
def test_any_other_error_is_healed_unless_the_guest_passes_a_probe(check):
    """Field report 148."""
    assert heal_after(CHECKS[check], "fail_request")[0] == (check in ("status", "none"))


def test_a_member_in_error_that_fails_its_probe_is_healed():
    assert heal_after(Setup(check="http", grace=120), "fail_request", "sicken")[0]
    assert heal_after(Setup(check="http"), "roll_back", "sicken")[0]


def test_the_only_member_is_healed_although_nothing_answers_the_prober():
    story = replay(Setup(size=1, check="http"), [BEGIN, by_hand("fail_request", 1)])
    sick, answer = story.server_id(1), story.project.guest
    story.project.guest = lambda server: SILENT if server["id"] == sick else answer(server)
    assert (story.take(HEAL).code, serving(story)) == (None, [1])


def test_a_rollout_counts_a_rolled_back_member_as_serving():
    """The oracle fails a rollout that takes it for one that is down, and replaces both at once."""
    story = replay(Setup(check="http", rolling=IN_PLACE), [BEGIN, by_hand("roll_back", 2)])
    before = set(story.project.servers)
    assert (story.take(deploy("good")).code, serving(story)) == (None, [1, 2])
    assert before.isdisjoint(story.project.servers)


def test_a_resize_passes_over_a_rolled_back_member():
    story = replay(Setup(check="http", rolling=RESIZING), [BEGIN, by_hand("roll_back", 2)])
    result = story.take(deploy("larger"))
    assert [story.project.servers[story.server_id(it)]["flavor"] for it in (1, 2)] == ["m1.small", "m1.tiny"]
    assert f"--state active {story.server_id(2)}" in " ".join(result.warnings)


def test_a_rolled_back_member_stops_with_its_group():
    story = replay(Setup(), [BEGIN, by_hand("roll_back", 1), STOP])
    assert {it["status"] for it in story.project.servers.values()} == {"SHUTOFF"}


@pytest.mark.parametrize("volumes", [None, "boot"])
def test_a_flavor_with_a_smaller_ephemeral_disk_takes_new_servers(volumes):
    """Field report 152."""
    story = replay(Setup(check="http", pool="plain", rolling=RESIZING, volumes=volumes), [BEGIN])
    first = set(story.project.servers)
    story.user.recipes.append({**story.user.recipes[-1], "flavor": "scratch"})
    assert (story.take(deploy("none")).code, set(story.project.servers)) == (None, first)
    result = story.take(deploy("smaller", check=True))
    assert (result.code, serving(story)) == (None, [1, 2])
    assert "resize_server" not in dict(result.plan)
    assert [it["flavor"] for it in story.project.servers.values()] == ["m1.tiny"] * 2


def test_a_member_serves_again_after_a_refusal_that_no_flavor_shows():
    """Field report 152."""
    story = replay(Setup(check="http", pool="plain", rolling=RESIZING), [BEGIN])
    before, story.project.refuses_resizes = set(story.project.servers), True
    assert "its host refused it" in story.take(deploy("larger")).msg
    assert (serving(story), set(story.project.servers)) == ([1, 2], before)
