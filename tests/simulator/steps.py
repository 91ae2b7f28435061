# SPDX-License-Identifier: GPL-3.0-or-later
"""Short names for the stories that are written out in tests."""

import pytest

any_trouble = pytest.mark.parametrize(
    "kind",
    [
        "kill",
        "lose_reply",
        *(pytest.param(it, marks=pytest.mark.soak) for it in ("interrupt", "lose_request", "refuse")),
    ],
)
_ONE_WAY = {"method": "replace", "rollback": False}
IN_PLACE, SURGE = {"max_unavailable": 1, "max_surge": 0, **_ONE_WAY}, {"max_unavailable": 0, "max_surge": 1, **_ONE_WAY}
BEGIN, AGAIN, SHRINK, HEAL = {"do": "begin"}, {"do": "again"}, {"do": "adjust", "by": -1}, {"do": "heal"}
TWO_POOLS = [{"do": "group", "names": ["web", "other"]}, {"do": "by_hand", "action": "wait"}, HEAL]
STOP, START = {"do": "group", "power": "stopped"}, {"do": "group", "power": "running"}
HOOKS = ("added", "removing")
FILL_QUOTA = {"do": "by_hand", "action": "fill_quota"}
SHUT_OUT = {"do": "by_hand", "action": "shut_out_monitor"}


def deploy(change, kill=None, **options):
    return {"do": "deploy", "change": change, **({"trouble": ("kill", kill)} if kill else {}), **options}


def undo(**terms):
    return {"do": "undo", "terms": terms}


def act(action, **options):
    return {"do": "act", "action": action, **options}


def targets(result, action):
    return [target for done, target in result.plan if done == action]


def by_hand(action, slot):
    return {"do": "by_hand", "action": action, "slot": slot}


def check(**options):
    return {"type": "http", "port": 8080, "grace_period": 0, "interval": 5, "unhealthy_threshold": 2, **options}


def serving(simulation):
    simulation.play({"do": "by_hand", "action": "wait"})
    return sorted(simulation.oracle.serving())


def seconds_down(story, step, each_second=lambda: None):
    """For how long nobody serves during the step."""
    down = []

    def look():
        each_second()
        down.append(not story.oracle.serving())
        story.project.later(1, look)

    story.project.later(1, look)
    story.take(step)
    return sum(down)
