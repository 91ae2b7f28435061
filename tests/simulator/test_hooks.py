# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs that lack the group's hooks, and servers on which the roles have failed."""

import pytest

from .stage import replay
from .steps import AGAIN, BEGIN, HEAL, HOOKS, IN_PLACE, SHRINK, SURGE, by_hand, deploy, serving
from .story import Setup

GROW = {"do": "adjust", "by": 1}
NEW_SERVER = {
    "an adjustment": [GROW],
    "a size": [{"do": "group", "desired_capacity": 3}],
    "autoscaling": [{"do": "autoscale", "load": 3}],
    "a server that is gone": [by_hand("delete", 1), HEAL],
    "a server that has crashed": [by_hand("crash", 1), HEAL],
    "a request": [{"do": "member", "slots": [1], "state": "replaced"}],
}
REMOVAL = {
    "an adjustment": [SHRINK],
    "a size": [{"do": "group", "desired_capacity": 1}],
    "autoscaling": [{"do": "autoscale", "load": 1}],
    "healing": [by_hand("crash", 1), HEAL],
    "a request": [{"do": "member", "slots": [1], "state": "absent"}],
    "a teardown": [{"do": "group", "state": "absent"}],
}


@pytest.mark.parametrize(
    ("hook", "steps"),
    [
        pytest.param(hook, steps, id=f"{hook}: {name}")
        for hook, cases in (("added", NEW_SERVER), ("removing", REMOVAL))
        for name, steps in cases.items()
    ],
)
def test_no_server_comes_or_goes_without_its_hook(hook, steps):
    """Field report 130."""
    story = replay(Setup(check="http", hooks=(hook,), brisk=True), [BEGIN, *steps[:-1]])
    servers = set(story.project.servers)

    result = story.take({**steps[-1], "hooks": "lacking"})

    assert (result.code, "`skip_hooks: true`" in result.msg) == ("hooks_required", True)
    assert (result.plan, set(story.project.servers)) == ([], servers)


@pytest.mark.parametrize(("size", "hook"), [(3, "added"), (1, "removing")])
def test_skip_hooks_is_the_consent(size, hook):
    """Field report 130."""
    step = {"do": "group", "desired_capacity": size, "skip_hooks": True, "hooks": "lacking"}
    assert len(replay(Setup(hooks=(hook,)), [BEGIN, step]).project.servers) == size


@pytest.mark.parametrize("volumes", [None, "boot", "data"])
@pytest.mark.parametrize("later", [AGAIN, HEAL])
def test_a_new_server_whose_roles_failed_is_made_afresh(later, volumes):
    """Field report 131."""
    story = replay(Setup(hooks=HOOKS, pool="plain", volumes=volumes), [BEGIN, {**GROW, "hooks": "added"}])
    before = [story.server_id(slot) for slot in (1, 2, 3)]

    assert story.take(later).code is None

    assert [story.server_id(slot) in before for slot in (1, 2, 3)] == [True, True, False]
    assert serving(story) == [1, 2, 3]


@pytest.mark.parametrize("terms", [IN_PLACE, SURGE])
def test_a_rollout_goes_on_with_a_fresh_server(terms):
    """Field report 131."""
    story = replay(Setup(hooks=HOOKS, rolling={**terms, "rollback": False}), [BEGIN, deploy("good", hooks="added")])
    before = set(story.project.servers)

    assert story.take(AGAIN).code is None

    assert before.isdisjoint(story.project.servers) and serving(story) == [1, 2]


def test_replacing_it_needs_no_room_in_the_budget():
    """Field report 131. The only other member is down, and nothing tells that the roles have not worked."""
    story = replay(Setup(size=1, hooks=HOOKS), [BEGIN, by_hand("delete", 1), {**HEAL, "hooks": "added"}])
    broken = story.server_id(1)

    result = story.take({"do": "member", "slots": [1], "state": "replaced"})

    assert (result.code, story.server_id(1) != broken, serving(story)) == (None, True, [1])


@pytest.mark.parametrize(
    "keep", [{"do": "member", "slots": [3], "protected": True}, {"do": "group", "skip_hooks": True}]
)
def test_a_server_that_somebody_keeps_gets_its_roles_again(keep):
    story = replay(Setup(hooks=HOOKS), [BEGIN, {**GROW, "hooks": "added"}])
    broken = story.server_id(3)

    for step in ({**keep, "hooks": "lacking"}, HEAL):
        story.take(step)

    assert (story.server_id(3), serving(story)) == (broken, [1, 2, 3])


def test_a_server_that_has_served_is_never_made_afresh():
    """Its roles run again because a scale-in was taken back."""
    steps = [BEGIN, {**SHRINK, "hooks": "removing"}]
    story = replay(Setup(hooks=HOOKS), steps)
    before = set(story.project.servers)

    for step in ({**GROW, "hooks": "added"}, HEAL):
        story.take(step)

    assert (set(story.project.servers), serving(story)) == (before, [1, 2])
