# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Judging a step: whom a watch looks at, what it asks, and what its readings add up to."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..._core.errors import Code
from ..._core.frozen import frozen
from ..model.autoscale import Reading
from ..model.context import Context
from ..model.plan import On, Plan, Problem
from ..model.steps import Check, Judgement, Proof, Stage, Verify
from ..model.world import Member
from . import advice, queries, releases, steps
from .rollout import Rollout
from .status import Service, is_witness, status_of, why_not_serving

LONGEST_RANGE = 900
"""Seconds by which a query's range may draw a shorter watch out."""
OVERRIDE = (
    "To go on without a verdict, run with `rollout: {verify: {enabled: false}}` (for the playbook `rollout`, "
    "`-e rollout_verify=false`)."
)

_BREACHES = 2
"""One reading out of bounds may be one lost scrape."""
_LEAST_MISSES = 3


@dataclass
class Tally:
    """The readings of one check, or of the members' health. One without a good value is made up for."""

    first: int
    """The first round that counts."""
    needed: int
    good: int = 0
    misses: int = 0
    breaches: int = 0
    doubt: str = ""
    """What was wrong with the latest reading that was not good."""
    latest_breached: bool = False

    def count(self, *, miss: str = "", breach: str = "") -> None:
        self.good += not (miss or breach)
        self.misses += bool(miss)
        self.breaches += bool(breach)
        self.doubt, self.latest_breached = miss or breach or self.doubt, bool(breach or (miss and self.latest_breached))

    @property
    def failed(self) -> bool:
        return self.breaches >= _BREACHES

    @property
    def given_up(self) -> bool:
        return self.misses > max(self.needed // 2, _LEAST_MISSES)

    @property
    def open(self) -> bool:
        return not self.given_up and (self.good + self.breaches < self.needed or self.latest_breached)


@frozen
class Pace:
    """A watch is counted in rounds, so that time in which nobody looked does not count."""

    verify: Verify

    @property
    def interval(self) -> float:
        return self.verify.seconds / self._rounds

    @property
    def _rounds(self) -> int:
        return max(min(self.verify.seconds, 10), math.ceil(self.verify.seconds / 30))

    @property
    def seconds(self) -> int:
        """If no reading is lost."""
        tallies = (self.tally(it) for it in (None, *self.verify.checks))
        return round(max(it.first + it.needed - 1 for it in tallies) * self.interval)

    def tally(self, check: Check | None) -> Tally:
        """At first a query still shows the member's former version: for its range, or until the next scrape."""
        if check is None:
            return Tally(0, self._rounds + 1)
        seconds = self.verify.seconds
        stale = max(queries.lookback(check.query, max(seconds, LONGEST_RANGE)), min(seconds / 5, 60))
        first = math.ceil(round(stale / self.interval, 6))
        return Tally(first, max(self._rounds + 1 - first, _BREACHES))


@frozen
class Due:
    """A step that has its members, and has yet to pass."""

    stage: Stage
    verify: Verify
    earlier: Proof
    proof: Proof
    """What it will have shown."""


def is_pending(context: Context) -> bool:
    """Whether this run is to judge a step, now or once that has its members."""
    return bool(
        context.rolling
        and steps.verify(context.group)
        and not context.group.stopped
        and (Rollout.of(context) or releases.is_begun(context.world))
    )


def due(context: Context, left: Plan) -> Due | None:
    """For a run that has done what it can."""
    group, verify, stage = context.group, steps.verify(context.group), steps.current(context.world)
    hooks = (wait.on is On.ADDED_HOOK or context.intent.hold_removals for number, wait in left.hooks)
    if not (group.release and verify and stage and is_pending(context)) or any(hooks):
        return None
    rollout, canary = Rollout.of(context), group.release.terms.canary_size(len(group.staying))
    if rollout and not rollout.awaits_verdict:
        return None
    earlier, members = group.release.proof, max(stage.members, len(witnesses(context)))
    if rollout is None and canary is not None:
        members = max(members, canary)
    return Due(stage, verify, earlier, Proof(True, members, whole=rollout is None and canary is None))


def ahead(context: Context) -> list[int]:
    """The sizes of the steps that this run is to take."""
    group, stage = context.group, steps.current(context.world)
    if not (group.release and stage and context.rolling):
        return []
    size = len(group.staying)
    canary = group.release.terms.canary_size(size)
    last = size if canary is None else canary
    return [it for it in steps.sizes(group, size) if stage.members <= it <= last]


def refusal(context: Context) -> Problem | None:
    """Why no step could pass."""
    group, verify, stage = context.group, steps.verify(context.group), steps.current(context.world)
    if not (verify and verify.checks and stage and is_pending(context)) or context.intent.judgement:
        return None
    if not context.intent.has_prometheus:
        return Problem(
            f"Version {group.recipe.version} of group '{group.name}' is to be judged by the `checks` of `verify`, and "
            f"the task has no `prometheus` to ask. Give it that. {OVERRIDE}",
            Code.INCONCLUSIVE,
        )
    unproven = not (group.release and group.release.proof.members)
    if unproven and stage.of == 1 and all(queries.OLD in queries.sides(it.query) for it in verify.checks):
        return Problem(
            f"Group '{group.name}' would get version {group.recipe.version} in one step, which leaves no member for "
            f"%old% to match, and every check has that. Add a check without it, or a smaller step. {OVERRIDE}",
            Code.INCONCLUSIVE,
        )
    return None


def with_way_out(context: Context, number: int, problem: Problem) -> Problem:
    """For a track that is refused. An empty slot that cannot get the stable version must not bar every release."""
    group, member = context.group, context.world.members.get(number)
    empty = member and member.slot and member.stays and not member.server and group.gets_stable(member.slot)
    if not (empty and group.stable and group.stepping and context.rolling) or problem.code is not Code.BLOCKED:
        return problem
    return replace(
        problem,
        message=f"{problem.message} New members get version {group.stable.version} until the last step has passed. "
        "To release without steps and without a way back to it, run with "
        "`rollout: {rollback: false, steps: [], verify: {enabled: false}}`.",
    )


def witnesses(context: Context) -> list[Member]:
    """The members by which the new version is judged."""
    world = context.world
    return [it for it in world.staying if it.server and not world.outdated(it.server) and is_witness(context, it)]


def absent(context: Context, members: list[Member]) -> str:
    """Why one of them does not serve, if so."""
    for status in (status_of(context, it) for it in members):
        if not _serves(context, status.member):
            return f"{status.member.name} does not serve ({why_not_serving(context, status)})."
    return ""


def _serves(context: Context, member: Member) -> bool:
    status = status_of(context, member)
    return status.service >= Service.READY and status.is_reached


def questions(context: Context, new: list[Member], checks: tuple[Check, ...]) -> dict[Check, str]:
    """The query of each check. One that compares with the old members is left out once none of them serves."""
    world = context.world
    old = [it for it in world.staying if it.server and world.outdated(it.server) and _serves(context, it)]
    names = {queries.NEW: _names(new, old), queries.OLD: _names(old, new)}
    askable = (it for it in checks if old or queries.OLD not in queries.sides(it.query))
    return {it: queries.filled(it.query, names) for it in askable}


def _names(members: list[Member], others: list[Member]) -> set[str]:
    """An adopted server keeps its own name, which may be that of another slot."""
    own, taken = ({it.server.name for it in side if it.server} for side in (members, others))
    return own | ({it.name for it in members} - taken)


def count(tally: Tally, check: Check, reading: Reading) -> None:
    value = reading.value
    if reading.problem or value is None:
        tally.count(miss=f"Check '{check.name}' has no valid value. {reading.problem}")
    elif check.max is not None and value > check.max:
        tally.count(breach=f"Check '{check.name}' gave {value:g}, above its `max` of {check.max:g}.")
    elif check.min is not None and value < check.min:
        tally.count(breach=f"Check '{check.name}' gave {value:g}, below its `min` of {check.min:g}.")
    else:
        tally.count()


def judgement(step: Due, tallies: Mapping[Check | None, Tally]) -> Judgement | None:
    """None while the watch goes on. It does so beside a check without values, since another may yet fail."""
    if failure := next((it for it in tallies.values() if it.failed), None):
        return failed(step, failure.doubt)
    if any(it.open for it in tallies.values()):
        return None
    if doubts := [it.doubt for it in tallies.values() if it.given_up]:
        return held(step, " ".join(doubts[:3]))
    skipped = ", ".join(f"'{it.name}'" for it in step.verify.checks if it not in tallies)
    if skipped and len(tallies) == 1 and not step.earlier.members:
        return held(step, "Every check has %old%, and no member of an earlier version serves.")
    without = f", without {skipped}: no old member is left to compare with" * bool(skipped)
    return Judgement(step.proof, f"{step.stage} has passed{without}")


def failed(step: Due, why: str) -> Judgement:
    message = f"{str(step.stage).capitalize()} has failed. {why}"
    return Judgement(replace(step.earlier, held=why[:500]), message, Code.UNHEALTHY)


def held(step: Due, why: str) -> Judgement:
    message = f"{str(step.stage).capitalize()} could not be judged. {why}"
    return Judgement(replace(step.earlier, held=why[:500]), message, Code.INCONCLUSIVE)


def noted(context: Context) -> Context:
    """With the run's judgement in the record. One that stops the rollout is the run's failure."""
    group, found = context.group, context.intent.judgement
    if not (found and group.release):
        return context
    context.memory.condemned |= found.sick
    if found.code and not releases.known_fault(context):
        way_back = advice.roll_back(context)
        context.memory.report(
            Problem(
                f"{found.message} Group '{group.name}' is held there, on its way to version {group.recipe.version}. "
                f"Run again to watch that step anew{f', or {way_back}' if way_back else ''}. {OVERRIDE}",
                found.code,
            )
        )
    proof = replace(found.proof, members=max(found.proof.members, group.release.proof.members))  # another run's
    return context.with_group(replace(group, release=replace(group.release, proof=proof)))
