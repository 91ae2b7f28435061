# SPDX-License-Identifier: GPL-3.0-or-later
"""A version that has failed spreads by no other way, and one that has not is not blamed."""

import pytest

from .stage import replay
from .steps import BEGIN, HEAL, IN_PLACE, SHRINK, START, STOP, SURGE, by_hand, deploy, serving
from .story import Setup

WATCHED, RERUN = {"pool": "quick", "check": "http"}, deploy("none")
LIVE = {**IN_PLACE, "method": "auto"}


def member(slot, **options):
    return {"do": "member", "slots": [slot], **options}


@pytest.mark.parametrize(
    "removal",
    [
        [SHRINK],
        [by_hand("lock", 2), SHRINK, by_hand("unlock", 2)],
        [member(2, protected=True), SHRINK, member(2, protected=False)],
        [by_hand("delete", 1), SHRINK],
        [member(1, state="absent")],
    ],
)
def test_a_rollout_stays_stopped_once_the_member_on_which_it_failed_is_gone(removal):
    story = replay(Setup(**WATCHED, rolling=IN_PLACE), [BEGIN, deploy("sick"), *removal])
    assert story.take(RERUN).code == "blocked"
    assert serving(story) == [2]


def test_so_does_a_live_update():
    story = replay(Setup(check="http", rolling=LIVE), [BEGIN, deploy("shut"), SHRINK])
    assert story.take(RERUN).code == "blocked"
    assert serving(story) == [2]


@pytest.mark.parametrize(
    "steps",
    [
        [STOP, by_hand("delete", 2), START],
        [by_hand("delete", 2), STOP, START],
        [member(2, standby=True), by_hand("delete", 2), HEAL, member(2, standby=False)],
    ],
)
def test_a_member_that_vanishes_while_it_is_out_of_service_gets_its_own_version(steps):
    assert serving(replay(Setup(**WATCHED, rolling=IN_PLACE), [BEGIN, deploy("sick"), *steps])) == [2]


@pytest.mark.parametrize("steps", [[STOP, START, by_hand("sicken", 1)], [by_hand("delete", 1)]])
def test_healing_after_a_failed_surge_boots_the_version_that_served(steps):
    assert serving(replay(Setup(size=1, **WATCHED), [BEGIN, deploy("sick", rollout=SURGE), *steps, HEAL])) == [1]


@pytest.mark.parametrize(
    ("setup", "steps"),
    [
        (Setup(size=4, check="http", rolling={**IN_PLACE, "canary": 2}), [deploy("good"), by_hand("crash", 4)]),
        (Setup(size=3, **WATCHED, rolling=IN_PLACE), [deploy("sick"), by_hand("sicken", 3)]),
    ],
)
def test_a_sick_member_that_the_rollout_never_touched_does_not_block_the_way_back(setup, steps):
    story = replay(setup, [BEGIN, *steps])
    assert story.take(deploy("earlier", desired_capacity=setup.size - 1)).code is None
    assert len(serving(story)) == setup.size - 1


@pytest.mark.parametrize("evidence", [{"check": "http"}, {"pool": "quick"}])
def test_a_start_gives_a_member_its_security_groups_back_before_it_insists_on_its_health(evidence):
    story = replay(Setup(**evidence, rolling=LIVE), [BEGIN, deploy("shut"), STOP])
    assert story.take(deploy("earlier", power="running")).code is None
    assert serving(story) == [1, 2]


def test_a_member_that_a_live_update_has_cured_is_not_healed_on_the_monitors_old_word():
    story = replay(Setup(pool="quick", rolling=LIVE, heals=True), [BEGIN, deploy("shut")])
    cured = story.server_id(1)
    for step in (deploy("earlier"), RERUN):
        assert story.take(step).code is None
    assert (serving(story), story.server_id(1)) == ([1, 2], cured)


@pytest.mark.parametrize(("hold", "lift"), [(STOP, START), (member(1, protected=True), member(1, protected=False))])
def test_a_canary_that_is_aborted_while_it_cannot_be_replaced_goes_afterwards(hold, lift):
    steps = [BEGIN, deploy("good"), hold, deploy("earlier"), RERUN, lift, RERUN]
    story = replay(Setup(rolling={**IN_PLACE, "canary": 1}), steps)
    assert len({story.project.servers[story.server_id(slot)]["image_id"] for slot in (1, 2)}) == 1


def test_a_member_whose_roles_are_due_is_cured_before_it_has_to_pass_its_monitor():
    steps = [deploy("shut"), deploy("good", hooks="added"), {"do": "recover", "fresh": False}]
    setup = Setup(pool="quick", hooks=("added",), rolling={**LIVE, "canary": 1})
    assert serving(replay(setup, [BEGIN, *steps])) == [1, 2]


def test_a_cure_that_was_cut_short_is_not_undone():
    steps = [deploy("shut"), by_hand("delete", 2), SHRINK, deploy("earlier", kill=3), {"do": "recover", "fresh": True}]
    assert serving(replay(Setup(check="tcp", rolling={**LIVE, "canary": 1}), [BEGIN, *steps])) == [1, 2]


def test_a_good_version_replaces_members_that_have_all_failed_on_different_ones():
    steps = [BEGIN, deploy("shut"), by_hand("delete", 2), deploy("good", trouble=("refuse", 4))]
    story = replay(Setup(check="tcp", rolling=IN_PLACE), [*steps, {"do": "recover", "fresh": True}])
    assert serving(story) == [1, 2]


@pytest.mark.parametrize("meanwhile", [[], [by_hand("lock", 2), SHRINK]])
def test_a_resize_is_finished_if_the_new_terms_have_no_room_to_revert_it(meanwhile):
    resize = deploy("larger", kill=11, rollout={**LIVE, "rollback": True})
    steps = [BEGIN, resize, *meanwhile, {"do": "recover", "fresh": True}]
    assert serving(replay(Setup(hooks=("added",), rolling=SURGE), steps)) == [1, 2]


def test_a_way_back_without_terms_of_its_own_surges_as_the_release_did():
    release = deploy("good", rollout={**SURGE, "rollback": True}, trouble=("interrupt", 12))
    assert serving(replay(Setup(floating_ip=True), [BEGIN, release, deploy("earlier", rollout={})])) == [1, 2]


def test_a_start_with_a_smaller_size_keeps_the_stopped_member_if_no_later_version_answers():
    steps = [BEGIN, deploy("shut"), {"do": "adjust", "by": 1}, STOP, {**START, "desired_capacity": 1}]
    assert serving(replay(Setup(check="http", rolling=IN_PLACE), steps)) == [2]


def test_an_aborted_canary_holds_no_later_version_back():
    steps = [deploy("good", rollout={"canary": 1}), member(1, protected=True), deploy("earlier"), deploy("good")]
    steps += [{"do": "by_hand", "action": "delete_first_image"}, by_hand("sicken", 2), HEAL]
    assert serving(replay(Setup(size=3, check="http"), [BEGIN, *steps])) == [1, 2, 3]


@pytest.mark.parametrize(("evidence", "kill"), [({"check": "http"}, 3), ({"pool": "quick"}, 5)])
def test_a_resize_that_does_not_serve_is_reverted_with_a_budget_of_0(evidence, kill):
    steps = [BEGIN, deploy("starved", kill, rollout=LIVE), {"do": "by_hand", "action": "wait"}]
    story = replay(Setup(**evidence, rolling=SURGE), steps)
    assert story.take(deploy("earlier")).code is None
    assert serving(story) == [1, 2]


def test_a_host_that_fails_says_nothing_against_a_version_that_has_served():
    steps = [member(3, protected=True), deploy("good"), by_hand("crash", 1), member(1, state="absent")]
    story = replay(Setup(size=3, check="http", rolling=IN_PLACE), [BEGIN, *steps, member(3, protected=False)])
    assert story.take(RERUN).code is None
