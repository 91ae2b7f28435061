# SPDX-License-Identifier: GPL-3.0-or-later
"""The oracle lets a task be refused. On a healthy group that meets no trouble, none of these may be."""

import pytest

from .stage import replay
from .steps import BEGIN, HOOKS, IN_PLACE, SHRINK, START, STOP, SURGE, by_hand, deploy, serving
from .story import Setup

TASKS = {
    "a new image": [deploy("good")],
    "a resize": [deploy("larger", rollout={"method": "auto"})],
    "other security groups": [deploy("opened", rollout={"method": "auto"})],
    "a canary and its abort": [deploy("good", rollout={"canary": 1}), deploy("earlier")],
    "a replacement of one": [{"do": "member", "slots": [2], "state": "replaced"}],
    "a replacement of all": [{"do": "member", "slots": [1, 2], "state": "replaced"}],
    "a scale-in and back": [SHRINK, {"do": "adjust", "by": 1}],
    "a standby and back": [{"do": "member", "slots": [1], "standby": it} for it in (True, False)],
    "a stop and a start": [STOP, START],
    "healing": [by_hand("crash", 1), {"do": "heal"}],
}
DOORS = {
    "none": {},
    "an address": {"floating_ip": True, "dns": True, "check": "http"},
    "a pool": {"pool": "quick", "floating_ip": True, "check": "load_balancer"},
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("doors", DOORS)
@pytest.mark.parametrize("hooks", [(), HOOKS], ids=["bare", "hooks"])
@pytest.mark.parametrize("rolling", [IN_PLACE, SURGE, {}], ids=["in place", "surge", "defaults"])
def test_a_task_succeeds_on_a_healthy_group(task, doors, hooks, rolling):
    story = replay(Setup(**DOORS[doors], hooks=hooks, rolling=rolling, terse=not rolling), [BEGIN])
    for step in TASKS[task]:
        result = story.take(step)
        assert not (result and result.code), "\n".join(story.diary)
    assert serving(story) == [1, 2]
