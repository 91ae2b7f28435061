# SPDX-License-Identifier: GPL-3.0-or-later
"""Check mode gives the run's plan also where half-done work comes first. The stage compares the two (promise 7)."""

import pytest

from .stage import replay
from .steps import BEGIN, IN_PLACE, SHRINK, SURGE, by_hand, deploy, serving
from .story import Setup

AUTO, CANARY = {**IN_PLACE, "method": "auto"}, {**IN_PLACE, "canary": 1}
STORIES = {
    "a refill on its own version, and a retry": (
        Setup(size=3, check="http", rolling=CANARY),
        [deploy("good"), by_hand("sicken", 1), SHRINK, {"do": "terms", "rolling": IN_PLACE}, by_hand("delete", 3)],
        deploy("none", rollout={}),
    ),
    "a refill on the stable version, which becomes the canary": (
        Setup(size=1, rolling=CANARY),
        [deploy("dead"), by_hand("delete", 1)],
        deploy("good"),
    ),
    "a resize that is reverted": (Setup(rolling=AUTO), [deploy("larger", trouble=("refuse", 4))], deploy("good")),
    "a resize that is finished": (Setup(rolling=AUTO), [deploy("larger", trouble=("interrupt", 8))], deploy("good")),
    "a resize that waits for its monitor": (
        Setup(pool="slow", check="load_balancer", rolling={**AUTO, "canary": 1}),
        [deploy("larger", trouble=("interrupt", 6))],
        deploy("none"),
    ),
    "a sick member that is not in a new pool": (
        Setup(pool="quick", check="http"),
        [by_hand("sicken", 2)],
        deploy("opened", names=["web", "other"]),
    ),
    "a trial whose old server has vanished": (
        Setup(pool="slow", floating_ip=True, rolling=SURGE),
        [deploy("good", kill=8), by_hand("delete", 1)],
        deploy("good"),
    ),
}


@pytest.mark.parametrize("name", STORIES)
def test_the_plan_is_the_runs(name):
    setup, before, task = STORIES[name]
    story = replay(setup, [BEGIN, *before])
    assert story.take({**task, "check": True}).code is None
    assert serving(story)


def test_a_live_update_that_is_taken_back_hides_no_replacement():
    story = replay(Setup(size=3, check="http", rolling={"max_unavailable": 1}), [BEGIN, deploy("metadata", kill=2)])
    assert story.take(deploy("good", check=True)).values["replaced"] == ["web-1", "web-2", "web-3"]
