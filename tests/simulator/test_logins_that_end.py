# SPDX-License-Identifier: GPL-3.0-or-later
"""Field report 160: a login that ends in the middle of a task."""

import pytest

from .login import Login
from .modules import TIMEOUT
from .stage import replay
from .steps import BEGIN, HEAL, HOOKS, IN_PLACE, SHRINK, START, STOP, SURGE, by_hand, deploy, serving
from .story import Setup

CHANGES = {
    "in place": ({"rolling": IN_PLACE, "floating_ip": True}, deploy("good")),
    "with a disk": ({"rolling": IN_PLACE, "volumes": "data"}, deploy("good")),
    "drained": ({"rolling": IN_PLACE, "pool": "quick", "dns": True}, deploy("good")),
    "with roles": ({"rolling": IN_PLACE, "hooks": HOOKS, "pool": "plain"}, deploy("good")),
    "a surge": ({"rolling": SURGE, "floating_ip": True, "pool": "plain"}, deploy("good")),
    "a resize": ({"rolling": {"max_unavailable": 1, "max_surge": 0}, "pool": "plain"}, deploy("larger")),
    "on request": ({"volumes": "data"}, {"do": "member", "slots": [1], "state": "replaced"}),
}


def story_with(seconds, *, renews=False, **setup):
    story = replay(Setup(size=3, check="http", grace=60, lag=20, **setup), [BEGIN])
    story.project.login = Login(story.project.now + seconds, renews=renews)
    return story


@pytest.mark.parametrize("renews", [False, True], ids=["a token", "an application credential"])
@pytest.mark.parametrize("change", CHANGES)
def test_no_member_goes_with_too_little_time_left(change, renews):
    setup, step = CHANGES[change]
    story = story_with(TIMEOUT, renews=renews, **setup)
    result = story.take(step)
    assert (result.code, result.writes, "the login ends at" in result.msg) == ("unauthorized", [], True), result.msg


@pytest.mark.parametrize("change", CHANGES)
def test_wherever_the_time_runs_short_every_member_serves_and_a_fresh_login_goes_on(change):
    setup, step = CHANGES[change]
    least, codes = TIMEOUT * (3 if "hooks" in setup else 2), []
    for more in (-1, 2, 10, 35, 70, 600):
        story = story_with(least + more, **setup)
        result = story.take(step)
        codes.append(result.code)
        assert serving(story) == [1, 2, 3], (more, result.msg)
        story.project.login = Login()
        assert story.take({"do": "again"} if step["do"] == "deploy" else HEAL).code is None
    assert (set(codes), codes[-1]) == ({"unauthorized", None}, None)


def test_a_login_whose_tokens_are_all_short_is_not_held_up():
    story = story_with(0, rolling=IN_PLACE)
    story.project.login = Login(token_seconds=150)
    result = story.take(deploy("good"))
    assert (result.code, result.values["replaced"]) == (None, ["web-1", "web-2", "web-3"])


@pytest.mark.parametrize("steps", [[SHRINK], [STOP, START], [deploy("metadata")], [by_hand("delete", 1), HEAL]])
def test_what_brings_no_server_down_and_back_needs_no_time_to_spare(steps):
    story = story_with(TIMEOUT * 0.9, rolling={})
    assert [result.code for step in steps if (result := story.take(step)) and result.code] == []


def test_a_login_that_ends_all_the_same_is_named():
    result = story_with(0.3).take({"do": "adjust", "by": 1})
    assert (result.code, "The login has ended" in result.msg, "Nova" in result.msg) == ("unauthorized", True, False)
