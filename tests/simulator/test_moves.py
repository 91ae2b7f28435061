# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 11 for moves. The oracle checks the budget at each write."""

import pytest

from .steps import HEAL, any_trouble, by_hand, deploy, serving, targets
from .test_actions import ROLES, begun
from .test_rivals import ALIVE, ELSEWHERE, RELEASE, left_in_roles

POOLS = [
    {"pool": "plain"},
    {"pool": "quick"},
    {"pool": "slow", "check": "load_balancer"},
    {"pool": "plain", "provider": "ovn"},
    {"pool": "quick", "provider": "ovn"},
]
SLOW_GUESTS = {"lag": 30, "grace": 60}
anybody = pytest.mark.parametrize("by", ["operator", "owner"])


def move(*slots, by="operator", **options):
    return {"do": "move", "slots": slots, "by": by, **options}


def marked(story):
    servers, entries = story.project.servers.values(), story.project.entries.values()
    left = [it["name"] for it in servers if "flotilla:drained" in it["metadata"]]
    return left + [it["name"] for it in entries if "flotilla_move" in it["tags"]]


def watched(story, step):
    """The step's result, the fewest that served meanwhile, and for how long a pool led to a guest that was down."""
    project, counts, failing = story.project, [], []

    def look():
        counts.append(len(story.oracle.serving()))
        addresses = story.oracle.doors().get("pool web", ())
        failing.append(any(not story.oracle.is_well(project.server_at(it)) for it in addresses))
        project.later(1, look)

    project.later(1, look)
    return story.take(step), min(counts), sum(failing)


@anybody
@pytest.mark.parametrize("setup", POOLS, ids=str)
def test_members_are_moved_in_turn_and_no_request_meets_a_guest_that_is_down(setup, by):
    story = begun(**SLOW_GUESTS, **setup)
    record = story.oracle.wishes
    result, fewest, failing = watched(story, move(1, 2, 3, by=by))
    assert (result.code, fewest, failing, serving(story), marked(story)) == (None, 2, 0, [1, 2, 3], [])
    assert targets(result, "drain_from_pool") == targets(result, "enable_in_pool") == ["web-1", "web-2", "web-3"]
    assert story.oracle.wishes is record
    assert not story.take(HEAL).plan


@anybody
@pytest.mark.parametrize("check", ["http", "status", None])
def test_without_a_pool_each_member_is_back_before_the_next_goes(check, by):
    story = begun(pool=None, check=check, floating_ip=True, **SLOW_GUESTS)
    result, fewest, _failing = watched(story, move(1, 2, 3, by=by))
    assert (result.code, fewest, marked(story)) == (None, 2, [])


@anybody
@pytest.mark.parametrize(
    ("setup", "steps", "said"),
    [
        ({"size": 1}, [], "it is the only member"),
        ({"rolling": {"max_surge": 1, "max_unavailable": 0}}, [], "3 of its 3 members must serve"),
        ({}, [by_hand("stop", 2)], "web-2 (its status is SHUTOFF)"),
        ({"pool": "quick"}, [by_hand("sicken", 2)], "these do not: web-2"),
        ({}, [by_hand("disable", 2)], "web-2 (it was cut off by hand)"),
        ({}, [{"do": "member", "slots": [2], "standby": True}], "web-2 (it is on standby)"),
    ],
)
def test_a_group_with_no_room_blocks_the_move(setup, steps, said, by):
    result = begun(*steps, **setup).take(move(1, by=by))
    assert (result.code, result.writes) == ("blocked", [])
    assert "scaling group 'web' has no room" in result.msg and said in result.msg


def test_a_written_budget_lets_the_only_member_move():
    story = begun(size=1, rolling={"max_unavailable": 1})
    assert (story.take(move(1)).code, serving(story)) == (None, [1])


@pytest.mark.parametrize("provider", ["amphora", "ovn"])
def test_a_member_that_was_taken_out_by_hand_moves_freely_and_stays_out(provider):
    story = begun(by_hand("disable", 1), provider=provider)
    assert not story.take(move(1)).code
    story.take(HEAL)
    assert (serving(story), marked(story)) == ([2, 3], [])


@pytest.mark.parametrize(("setup", "by"), [({"pool": "quick"}, "operator"), ({"pool": "plain"}, "owner")])
def test_a_member_that_does_not_come_back_fails_the_task_and_spares_the_rest(setup, by):
    story = begun(**setup)
    first = story.project.servers[story.server_id(1)]
    story.project.later(15, lambda: first.update(ailing=True))
    result = story.take(move(1, 2, by=by))
    assert (result.code, serving(story)) == ("move_failed", [2, 3])
    assert story.take(move(2, by=by)).code == "blocked"


@any_trouble
@pytest.mark.parametrize("then", [move(), move(2), HEAL], ids=["the same job", "another move", "the group"])
@pytest.mark.parametrize("setup", [POOLS[1], POOLS[3]], ids=str)
def test_after_trouble_at_any_write_the_next_run_of_either_side_gives_the_traffic_back(setup, then, kind):
    for write in range(1, 20):
        story = begun(**SLOW_GUESTS, **setup)
        story.take(move(1, trouble=(kind, write)))
        if not story.was_troubled:
            break
        story.project.sleep(60)
        assert not story.take(then).code
        assert (serving(story), marked(story)) == ([1, 2, 3], []), write
    assert write > 4


def test_a_rollout_counts_a_member_that_a_killed_move_has_left_out():
    story = begun()
    story.take(move(2, trouble=("kill", 2)))
    assert serving(story) == [1, 3]
    assert not story.take(deploy("good")).code
    assert (serving(story), marked(story)) == ([1, 2, 3], [])


@pytest.mark.parametrize("process", [ALIVE, ELSEWHERE])
@pytest.mark.parametrize("slot", [1, 2])
def test_a_move_waits_for_a_playbook_that_has_a_member_in_its_roles(process, slot):
    story = left_in_roles(RELEASE, process)
    result = story.take(move(slot))
    assert (result.code, {it.name for it in result.writes}, serving(story)) == ("timeout", {"take_lease"}, [2, 3])


def test_a_group_with_roles_needs_none_for_a_move():
    story = begun(**ROLES)
    assert (story.take(move(1, 2, 3)).code, story.roles_run, serving(story)) == (None, [], [1, 2, 3])
