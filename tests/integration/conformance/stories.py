# SPDX-License-Identifier: GPL-3.0-or-later
"""Drawing stories that the sandbox can stage, with the simulator's strategies, and playing one on either stage."""

import random
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.integration.conformance import state
from tests.simulator import machine
from tests.simulator.stage import Simulation

LEFT_OUT = {
    "slow": "a slow monitor takes over a minute to prove each server",
    "ovn": "the stage makes the load balancers of amphora; tests/integration/backends/test_ovn.py has OVN's",
    "mute": "the sandbox cannot have guests refuse connections by their image",
    "shut": "its security groups filter nothing",
    "shut_out_monitor": "nor can they shut one monitor out",
    "fill_zone": "its hosts are every project's",
    "migrate": "the next task would wait for minutes",
    "roll_back": "it takes an admin's migration; tests/integration/backends/test_rollbacks.py has those",
    "age": "the sandbox's clock cannot be moved",
    **dict.fromkeys(
        ("interrupt", "lose_reply", "lose_request", "refuse"),
        "the outcome depends on which write is the nth, and the stages order parallel writes differently",
    ),
    "wait": "what a task leaves that does not wait depends on the cloud's speed; and waiting by hand does nothing",
    "check": "check mode leaves nothing to compare",
}
"""Nor is there a guest's lag, a grace period, or a task that waits until its timeout."""
_LONGEST_TASK = 100
"""In simulated seconds, of which 46 may go to the lease of a killed run."""
_VARIANTS = [(1, 0, 30), (2, -1, 30), (3, 1, 300), (4, -2, 30), (5, 2, 30), (6, 0, 300), (7, 0, 30)]
"""Another order of parallel writes, by how many writes a kill is moved, and the seconds between two steps."""
_MOST_DRAWS, _MOST_STORIES = 10_000, 100

_SETUPS = machine.setups()
_STEPS = st.sampled_from([machine.by_hand, *[machine.task, machine.new_image, machine.any_change] * 2]).flatmap(
    lambda it: it
)
_RELEASES = st.one_of(machine.release, machine.undo)
_ON_REQUEST = {"snapshot": machine.snapshot, "act": st.one_of(machine.action, machine.restore)}


@dataclass(frozen=True)
class Wish:
    """What a story has to have. All else is left to chance. A function stands for the values that it accepts."""

    setup: dict = field(default_factory=dict)
    steps: tuple = ({}, {}, {})
    shows: tuple = ()
    """Actions that the simulated tasks have to take."""
    application: bool = False
    """Its roles have variables and files, and its steps release or undo those."""


@dataclass(frozen=True)
class Story:
    setup: object
    steps: list

    @property
    def pools(self):
        named = {name for step in self.steps for name in step.get("names", ())}
        return sorted({"web", *named}) if self.setup.pool else []


@dataclass(frozen=True)
class Outcome:
    code: str | None
    cloud: list | None
    """None after a kill: which other writes were under way is a matter of chance until the rerun."""


def play(story, stage):
    """Yields the outcome of each step."""
    reader = state.Reader(story.setup)
    for number, step in enumerate(story.steps):
        stage.diary.append(f"{number}: {step}")
        result = stage.user.take(step) if number else stage.user.begin()
        code = result.code if result else None
        stage.settle()
        yield Outcome(code, None if code == "interrupted" else reader.read(stage.listings(), number))


class SimulatedStage(Simulation):
    """With the two things that `play` asks beyond what a story does. It also notes what the tasks did."""

    def __init__(self, setup, pause=30):
        super().__init__(setup)
        self.actions, self.longest, self._pause = set(), 0, pause

    def _call(self, module, options, *, check=False):
        began = self.project.now
        result = super()._call(module, options, check=check)
        self.actions |= {action for action, target in result.plan}
        self.longest = max(self.longest, self.project.now - began)
        return result

    def snapshot(self, options, trouble=None):
        result = super().snapshot(options, trouble)
        self.actions |= {action for action, target in result.plan}
        return result

    def settle(self):
        self.project.sleep(self._pause)

    def listings(self):
        return state.simulated(self.project)


def draw(seed, wish):
    """The first story from that seed that fulfils the wish, and can end in only one way."""
    chance = random.Random(seed)
    for _ in range(_MOST_STORIES):
        setup = _draw_setup(chance, wish)
        steps = [{"do": "begin"}]
        for wanted in wish.steps:
            steps.append(_draw_step(chance, setup, wanted))
            steps += [{"do": "again"}] * ("trouble" in steps[-1])
        story = Story(replace(setup, brisk=True), steps)
        if steps[-1]["do"] != "by_hand" and _is_worth_staging(story, wish):
            return story
    raise AssertionError(f"The strategies give no story for {wish}")


def _draw_setup(chance, wish):
    """Its terms depend on nothing else in it, and are drawn apart to save most of the draws."""
    wanted = dict(wish.setup)
    terms = wanted.pop("rolling", None)

    def suits(setup):
        brief = not {setup.pool, setup.provider} & LEFT_OUT.keys() and not setup.lag and not setup.grace
        return brief and _fits(vars(setup), wanted) and all(map(setup.could_notice, wish.steps))

    setup = _first(_SETUPS.map(machine.with_application) if wish.application else _SETUPS, chance, suits)
    return replace(setup, rolling=_first(machine.terms, chance, lambda it: _fits(it, terms))) if terms else setup


def _draw_step(chance, setup, wanted):
    what = {key: it for key, it in wanted.items() if key not in ("trouble", "hooks")}
    steps = _ON_REQUEST.get(what.get("do"), _RELEASES if setup.application else _STEPS)
    step = _first(steps, chance, lambda it: _fits(it, what) and _can_be_staged(it) and setup.could_notice(it))
    if step["do"] == "by_hand":
        return step
    return step | _first(machine.manner, chance, lambda it: _fits(step | it, wanted) and _can_be_staged(it))


def _can_be_staged(step):
    return not {*step, step.get("change"), step.get("action"), *step.get("trouble", ())} & LEFT_OUT.keys()


def _fits(value, wanted):
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(_fits(value.get(key), it) for key, it in wanted.items())
    return wanted(value) if callable(wanted) else value == wanted


def _is_worth_staging(story, wish):
    """Something happens in most of its steps, its kills come in time, and neither order nor pace changes it."""
    stage = SimulatedStage(story.setup)
    outcomes = list(play(story, stage))
    idle = sum(now == replace(before, code=None) for before, now in pairwise(outcomes))
    killed = all(it.cloud is None for step, it in zip(story.steps, outcomes, strict=True) if "trouble" in step)
    if idle > 1 or not killed or stage.longest > _LONGEST_TASK or not stage.actions >= set(wish.shows):
        return False
    return all(outcomes == _varied(story, *variant) for variant in _VARIANTS)


def _varied(story, order, shift, pause):
    steps = [
        it | {"trouble": ("kill", max(it["trouble"][1] + shift, 1))} if "trouble" in it else it for it in story.steps
    ]
    setup = replace(story.setup, seed=story.setup.seed + order)
    return list(play(Story(setup, steps), SimulatedStage(setup, pause)))


def _first(strategy, chance, suits):
    example = _examples(strategy)
    for _ in range(_MOST_DRAWS):
        for value in filter(suits, example(chance.randbytes(256))):
            return value
    raise AssertionError("The strategy gives nothing that suits.")


@cache
def _examples(strategy):
    """From bytes to at most one value.

    Hypothesis's own search mixes in the constants of whichever modules are loaded, so there a seed would give
    another story in each worker, and after each change of the product.
    """
    found = []

    @settings(database=None, deadline=None)
    @given(strategy)
    def keep(value):
        found.append(value)

    def example(data):
        found.clear()
        keep.hypothesis.fuzz_one_input(data)
        return found

    return example
