# SPDX-License-Identifier: GPL-3.0-or-later
"""Check mode gives the run's plan also where half-done work comes first. The stage compares the two (promise 7)."""

import pytest

from .metrics import VERIFY
from .stage import replay
from .steps import BEGIN, IN_PLACE, SHRINK, SURGE, by_hand, deploy, serving, targets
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
    "a growth on the stable version, beside a canary": (
        Setup(check="tcp", rolling={**SURGE, "canary": 1}),
        [],
        deploy("good", desired_capacity=3),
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


OVN, VERIFIED = {"pool": "quick", "provider": "ovn", "rolling": {}}, {"max_unavailable": 1, "verify": VERIFY}
KILLED_MOVE = {"do": "move", "slots": [1], "by": "operator", "trouble": ("kill", 2)}


@pytest.mark.parametrize(
    ("setup", "before", "step", "joins"),
    [
        ({"rolling": VERIFIED}, [], deploy("opened", names=["web", "other"]), 2),
        ({"rolling": VERIFIED}, [by_hand("delete", 1)], deploy("opened", names=["other"]), 3),
        (OVN, [], deploy("opened", names=["other"]), 2),
        (OVN, [KILLED_MOVE], deploy("metadata"), 1),
        (
            {"pool": "quick", "check": "load_balancer", "rolling": {"max_unavailable": 1, "canary": 1}},
            [by_hand("delete", 1)],
            deploy("opened"),
            1,
        ),
    ],
)
def test_check_mode_shows_the_pools_that_members_join_around_a_live_update(setup, before, step, joins):
    story = replay(Setup(**{"pool": "plain", "check": "http", **setup}), [BEGIN, *before])
    result = story.take({**step, "check": True})
    assert (result.code, len(targets(result, "join_pool"))) == (None, joins)
