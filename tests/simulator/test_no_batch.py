# SPDX-License-Identifier: GPL-3.0-or-later
"""A release for which no batch can begin, in a task that has other work before it."""

import pytest

from .steps import STOP, by_hand, check, serving
from .test_applications import SECOND, begun, release, servers, versions

STANDBY, PROTECT = ({"do": "member", "slots": [1], it: True} for it in ("standby", "protected"))
SMALLER, OFF, WRONG_CHECK = {"desired_capacity": 2}, {"enabled": False}, {"health_check": check(port=9999)}


@pytest.mark.parametrize(
    ("setup", "before", "task", "said"),
    [
        ({}, [], {"desired_capacity": 1}, "only member"),
        ({}, [STANDBY], SMALLER, "on standby"),
        ({}, [PROTECT, by_hand("sicken", 1)], SMALLER, "answered 503"),
        ({"check": "status"}, [], SMALLER | WRONG_CHECK, "could not be checked"),
        ({"size": 1, "floating_ip": True}, [], {"floating_ip": OFF}, "only member"),
        ({"floating_ip": True}, [STANDBY], {"floating_ip": OFF}, "on standby"),
    ],
)
def test_it_is_refused_before_anything_goes_for_good(setup, before, task, said):
    story = begun(*before, **setup)
    had = servers(story)

    refused = story.take(release(SECOND, **task))

    assert said in refused.msg and (refused.writes, servers(story)) == ([], had)


def test_what_can_be_taken_back_is_still_done():
    story = begun(STANDBY)
    assert (story.take(release(SECOND, desired_capacity=4)).code, serving(story)) == ("blocked", [2, 3, 4])


def test_a_member_that_the_task_starts_is_no_obstacle():
    story = begun(release(SECOND, rollout={"canary": 1}), STOP)
    assert (story.take(release(SECOND, **SMALLER, power="running", rollout={})).code, versions(story)) == (None, [2, 2])


def test_a_wrong_check_is_not_held_against_a_version_that_no_member_got():
    story = begun(check="status", dns=True)

    assert "went back" not in story.take(release(SECOND, dns=OFF, **WRONG_CHECK)).msg

    assert (story.take(release(SECOND, health_check=check())).code, versions(story)) == (None, [2, 2, 2])
