# SPDX-License-Identifier: GPL-3.0-or-later
"""Drawing stories with Hypothesis, which shrinks one that breaks a promise."""

from collections import ChainMap
from dataclasses import asdict, replace
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from .metrics import FLAWED, PROMETHEUS, VERIFY
from .oracle import Broken
from .seam import Trouble
from .stage import Simulation
from .story import CHANGES, KILLS, Setup

STEPS = 6


def either(*values):
    return st.sampled_from(values)


def step(do, **parts):
    return st.fixed_dictionaries({"do": st.just(do), **parts})


def together(*parts):
    return st.tuples(*parts).map(lambda drawn: dict(ChainMap(*drawn)))


_BUDGETS = [
    {"max_unavailable": unavailable, "max_surge": surge}
    for unavailable, surge in ((1, 0), (0, 1), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), ("50%", 0))
]
_EXTRAS = [
    {**canary, **rollback, **method}
    for canary in ({}, {}, {"canary": 1})
    for rollback in ({"rollback": False}, {"rollback": True})
    for method in ({"method": "replace"}, {"method": "auto"})
]
terms = st.one_of(
    either(*(budget | extras for extras in _EXTRAS for budget in _BUDGETS)),
    either({}, {}, {}, {"canary": 1}, {"max_surge": 1}, {"max_unavailable": 1}),
)
stepped = together(
    either(
        {"steps": [1]}, {"steps": [1, "50%"], "verify": VERIFY}, {"steps": [1], "verify": VERIFY}, {"verify": VERIFY}
    ),
    terms,
)
slot = either(1, 2, 1, 2, 3, 4)
slots = either([1], [2], [1], [2], [3], [1, 2], [1, 2, 3, 4])
manner = st.one_of(
    either({}, {}, {"check": True}),
    either(*({"trouble": ("kill", at)} for at in range(1, 13))),
    either(*({"trouble": (kind, at)} for at in range(1, 13) for kind in Trouble.KINDS)),
    either({}, {"wait": False}, {"hooks": "lacking"}, {"hooks": "added"}, {"hooks": "removing"}),
)

new_image = step("deploy", change=either("good", "sick", "good", "sick", "mute", "dead"))
power = either({"power": "stopped"}, {"power": "running"})
size = either(*({"desired_capacity": it} for it in range(5)), {"min_size": 1}, {"min_size": 2}, {"min_size": 0})
pools = either({"names": ["other"]}, {"names": ["web", "other"]}, {"names": ["web"]})
any_change = together(
    step("deploy", change=either(*CHANGES), rollout=st.one_of(st.none(), terms)), st.one_of(st.just({}), size, pools)
)
_NAMES = ("second", "sick", "broken", "third", "first")
variables = either(*({"vars": {"release": f"the-{it}-release"}} for it in ("second", *_NAMES)), {"vars": {}})
files = either(*({"files": it} for it in _NAMES))
release = together(
    st.one_of(step("deploy"), step("deploy"), any_change),
    st.one_of(variables, variables, files, together(variables, files)),
)
manner_of_roles = st.one_of(st.just({}), manner, either(*({"hooks": it} for it in KILLS)))
scaling = st.one_of(step("adjust", by=either(-1, -1, 1, -2)), step("autoscale", load=either(1, 2, 3)))
healing = step("heal", limit=either(None, "50%", "100%"))
naming = st.one_of(
    step("member", slots=slots, standby=either(True, False)),
    step("member", slots=slots, protected=either(True, False)),
    step("member", slots=slots, state=either("replaced", "replaced", "absent", "detached")),
)
setting = st.one_of(
    together(step("group"), power, st.one_of(st.just({}), size)),
    together(step("group"), size),
    together(step("group"), pools),
    step("terms", rolling=terms),
    step("adopt"),
    step("group"),
)
undo = step("undo", terms=either({}, {}, {}, *_BUDGETS))
snapshot = together(
    step("snapshot", name=either("nightly", "nightly", "nightly", "weekly")),
    st.one_of(
        together(
            either({}, {"keep": 1}, {"keep": 1}, {"keep": 2}),
            either({}, {}, {"slots": [1]}, {"slots": [2]}),
            either({}, {"request_id": "monday"}, {"request_id": "tuesday"}),
        ),
        either({"keep": 1}, {"keep": 2}, {"state": "absent"}),
    ),
)
action = together(
    st.one_of(
        step("act", action=either("reboot", "reboot", "configure"), roles=st.booleans()),
        step("act", action=st.just("replace")),
    ),
    whom := together(
        either({}, {}, {}, {"slots": [1]}, {"slots": [2, 1]}, {"last": [1]}),
        either({}, {}, {"request_id": "monday"}),
        either({}, {"terms": {"max_unavailable": 1}}, *({"terms": it} for it in _BUDGETS[:1] + _BUDGETS[-5:])),
    ),
)
restore = together(step("act", action=st.just("restore"), snapshot=st.just("nightly")), whom)
cancel = step("act", action=st.just("cancel"))
manner_of_action = st.one_of(
    manner_of_roles,
    either({"hooks": "acting"}, *({"trouble": ("kill", at)} for at in range(3, 25))),
)
move = together(
    step("move", slots=slots, by=either("operator", "owner")),
    st.one_of(st.just({}), either(*({"trouble": (kind, at)} for at in range(1, 7) for kind in Trouble.KINDS))),
)
task = st.one_of(scaling, healing, naming, setting, step("again"))
next_task = either(step("again"), new_image, scaling, task).flatmap(lambda it: it)
by_hand = st.one_of(
    step("by_hand", slot=slot, action=either("sicken", "delete", "stop", "crash")),
    step("publish"),
    step("by_hand", slot=slot, action=st.just("age")),
    step("by_hand", slot=slot, action=either("cure", "start", "lock", "shelve", "migrate", "disable", "roll_back")),
    step(
        "by_hand", action=either("wait", "delete_zone", "delete_image", "fill_zone", "fill_quota", "shut_out_monitor")
    ),
)


@st.composite
def setups(draw):
    pool = draw(either(None, "plain", "quick", "slow"))
    checks = ("status", None, "tcp", "http", *(("load_balancer",) if pool in ("quick", "slow") else ()))
    check = draw(either(*checks))
    lag = draw(either(0, 0, 12)) if check not in ("status", None) or pool in ("quick", "slow") else 0
    hooks = [(), (), (), ("added",), ("added", "removing"), *([("removing",)] if pool else [])]
    volumes = draw(either(None, None, None, None, "data", "data", "boot", "kept"))
    terse = check is None or draw(either(False, False, True))
    return Setup(
        terse=terse,
        size=draw(either(2, 1, 3, 2)),
        pool=pool,
        provider=draw(either("amphora", "amphora", "ovn")) if pool else "amphora",
        check=check,
        lag=lag,
        grace=120 if terse else draw(either(50, 120) if lag else either(0, 0, 15, 120)),
        floating_ip=draw(st.booleans()),
        dns=draw(either(False, False, True)),
        volumes=volumes,
        fallback=draw(either(False, False, False, True)),
        hooks=draw(either(*hooks)),
        rolling=draw(st.one_of(terms, terms, terms, st.none())),
        heals=draw(either(False, False, False, True)),
        named=draw(either(False, False, True)),
        adopted=volumes in (None, "data") and draw(either(False, False, False, False, True)),
        userdata=draw(either(False, False, True)),
        warm=draw(either(0, 0, 0, 1, 2)),
        max_age=draw(either(False, False, True)),
        seed=draw(st.integers(0, 255)),
    )


def with_application(setup):
    """Adopted servers have to be given it, for which an only member or a surge would be refused."""
    adopted = setup.adopted and setup.size > 1 and not (setup.rolling or {}).get("max_surge")
    hooks = ("added", *(it for it in setup.hooks if it != "added"))
    return replace(setup, application=True, hooks=hooks, adopted=adopted)


def in_steps(setup):
    drawn = stepped.map(lambda it: replace(setup, rolling=it))
    return drawn.map(with_application) if setup.application else drawn


_SETUPS = (setups(), setups(), setups().map(with_application))


class Fleet(RuleBasedStateMachine):
    """Trouble that nothing in a group's set-up could notice is left out: promise 11 is about what is known."""

    @initialize(setup=st.one_of(*_SETUPS, st.one_of(_SETUPS).flatmap(in_steps)))
    def begin(self, setup):
        self.setup, self.steps = setup, []
        self.simulation = Simulation(setup)
        self.play({"do": "begin"})

    def play(self, drawn, how=None):
        if not self.setup.could_notice(drawn):
            return
        self.steps.append(drawn := {**drawn, **(how or {})})
        try:
            self.simulation.play(drawn)
        except (Broken, Exception) as error:
            fields = {key: value for key, value in asdict(self.setup).items() if value != getattr(Setup, key)}
            story = f"replay(Setup(**{fields}), {self.steps})"
            raise AssertionError("\n".join([f"{error}", story, *self.simulation.diary])) from error

    @rule(drawn=task, how=manner)
    def any_task(self, drawn, how):
        self.play(drawn, how)

    @rule(drawn=st.one_of(new_image, any_change), how=manner, then=next_task)
    def change_and_go_on(self, drawn, how, then):
        self.play(drawn, how)
        self.play(then)

    @rule(
        drawn=together(new_image, st.one_of(st.just({}), pools)),
        kind=either("kill", "interrupt"),
        at=st.integers(3, 9),
        meanwhile=st.one_of(st.none(), by_hand),
        then=next_task,
    )
    def cut_a_rollout_short(self, drawn, kind, at, meanwhile, then):
        self.play(drawn, {"trouble": (kind, at)})
        if meanwhile:
            self.play(meanwhile)
        self.play(then)

    @rule(
        drawn=any_change,
        how=manner,
        meanwhile=st.lists(st.one_of(by_hand, together(task, manner)), min_size=1, max_size=3),
        then=together(
            step("deploy", change=either("none", "earlier", "good")),
            either({}, {"rollout": {}}, {"power": "running"}),
            manner,
        ),
    )
    def come_back_to_a_change(self, drawn, how, meanwhile, then):
        self.play(drawn, how)
        for each in (*meanwhile, then):
            self.play(each)

    @rule(
        drawn=together(st.one_of(new_image, any_change), st.one_of(st.just({}), manner)),
        meanwhile=st.lists(st.one_of(by_hand, together(task, manner)), max_size=2),
        back=together(undo, manner),
        then=st.one_of(next_task, undo, step("deploy", rollout=either(None, {}))),
    )
    def undo_a_change(self, drawn, meanwhile, back, then):
        for each in (drawn, *meanwhile, back, then):
            self.play(each)

    @precondition(lambda self: self.setup.application)
    @rule(
        drawn=together(release, manner_of_roles),
        meanwhile=st.lists(st.one_of(by_hand, together(task, manner_of_roles), together(task, files)), max_size=2),
        then=together(st.one_of(next_task, undo, release), manner_of_roles),
    )
    def release_and_go_on(self, drawn, meanwhile, then):
        for each in (drawn, *meanwhile, then):
            self.play(each)

    @precondition(lambda self: self.setup.application)
    @rule(
        drawn=together(release, either({}, {"rollout": {"canary": 1}}, {"rollout": {"rollback": False}})),
        meanwhile=st.one_of(scaling, naming, by_hand),
        back=together(undo, manner_of_roles, either({}, {}, {"files": "first"})),
        then=st.one_of(next_task, release),
    )
    def undo_a_release(self, drawn, meanwhile, back, then):
        for each in (drawn, meanwhile, back, then):
            self.play(each)

    @precondition(lambda self: self.setup.userdata or self.setup.application)
    @rule(before=st.one_of(task, by_hand, together(any_change, manner)), then=together(next_task, manner))
    def lose_the_key(self, before, then):
        for drawn in (before, {"do": "by_hand", "action": "delete_key"}, then):
            self.play(drawn)

    @precondition(lambda self: self.setup.volumes in ("data", "kept"))
    @rule(
        slot=slot,
        action=either("deafen", "lose_host", "pause", "crash"),
        drawn=st.one_of(new_image, scaling, naming, step("heal", limit=st.just("100%"))),
        how=manner,
        then=next_task,
    )
    def hinder_a_shutdown(self, slot, action, drawn, how, then):
        self.play({"do": "by_hand", "slot": slot, "action": action})
        self.play(drawn, how)
        self.play(then)

    @rule(
        drawn=step("deploy", change=either(FLAWED, FLAWED, "good", "good", "sick", "larger"), rollout=stepped),
        how=manner,
        blind=st.booleans(),
        meanwhile=st.lists(st.one_of(by_hand, task), max_size=2),
        then=together(step("deploy", rollout=either(None, {})), either({}, {"prometheus": PROMETHEUS}), manner),
    )
    def release_in_steps(self, drawn, how, blind, meanwhile, then):
        self.play({"do": "by_hand", "action": "stop_prometheus" if blind else "wait"})
        self.play({**drawn, "prometheus": PROMETHEUS}, how)
        for each in ({"do": "by_hand", "action": "start_prometheus"}, *meanwhile, then):
            self.play(each)

    @precondition(lambda self: self.setup.volumes == "data")
    @rule(
        first=together(snapshot, manner),
        meanwhile=st.one_of(by_hand, together(st.one_of(task, any_change), manner)),
        then=st.lists(together(snapshot, manner), min_size=1, max_size=3),
    )
    def back_up(self, first, meanwhile, then):
        for each in ({"do": "snapshot"}, first, meanwhile, *then):
            self.play(each)

    def _act(self, drawn, how, meanwhile, then):
        for each in ({**drawn, **how}, *meanwhile, then or drawn):
            self.play(each)

    @rule(
        drawn=action,
        how=manner_of_action,
        meanwhile=st.lists(st.one_of(by_hand, task, new_image, action, cancel), max_size=2),
        then=st.one_of(st.none(), st.none(), next_task),
    )
    def act_and_go_on(self, drawn, how, meanwhile, then):
        self._act(drawn, how, meanwhile, then)

    @precondition(lambda self: self.setup.volumes == "data")
    @rule(
        before=st.one_of(by_hand, task, any_change),
        drawn=restore,
        how=manner_of_action,
        meanwhile=st.lists(st.one_of(by_hand, task, new_image, snapshot, cancel), max_size=2),
        then=st.one_of(st.none(), st.none(), next_task),
    )
    def restore_and_go_on(self, before, drawn, how, meanwhile, then):
        self.play({"do": "snapshot"})
        self.play(before)
        self._act(drawn, how, meanwhile, then)

    @rule(before=st.one_of(by_hand, together(new_image, manner), task), drawn=move, then=next_task)
    def move_members(self, before, drawn, then):
        for each in (before, drawn, then):
            self.play(each)

    @rule(drawn=by_hand, then=next_task)
    def change_by_hand(self, drawn, then):
        self.play(drawn)
        self.play(then)

    @rule(
        slot=slot,
        hold=either("standby", "protected"),
        action=either("wait", "delete", "stop", "sicken"),
        then=next_task,
    )
    def set_a_member_aside(self, slot, hold, action, then):
        self.play({"do": "member", "slots": [slot], hold: True})
        self.play({"do": "by_hand", "slot": slot, "action": action})
        self.play(then)

    @rule(before=st.one_of(new_image, by_hand), meanwhile=next_task, start=st.one_of(st.just({}), size), how=manner)
    def stop_and_start(self, before, meanwhile, start, how):
        for drawn in (before, {"do": "group", "power": "stopped"}, meanwhile):
            self.play(drawn)
        self.play({"do": "group", "power": "running", **start}, how)

    @rule(drawn=step("recover", fresh=st.booleans()))
    def end_trouble(self, drawn):
        self.play(drawn)


# Hypothesis would also draw the constants of whichever modules are loaded, so that any edit changed every story.
@patch.object(HypothesisProvider, "_maybe_draw_constant", lambda *args, **options: None)
def explore(tasks, first_seed, *, shrink=True):
    """Draw stories until that many tasks have run. Returns how many did."""
    began, number = Simulation.tasks, first_seed
    terms = settings(
        max_examples=25,
        stateful_step_count=STEPS,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, Phase.shrink][: 1 + shrink],
    )
    while Simulation.tasks - began < tasks:
        run_state_machine_as_test(seed(number)(lambda: Fleet()), settings=terms)
        number += 1
    return Simulation.tasks - began
