# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Refusing, before the first write, a run that provably cannot work."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._core.errors import Code, FlotillaError, Refused
from ..model.context import Context
from ..model.group import Cause, Group, Slot
from ..model.plan import Item, Plan, Problem, Question
from ..policy import blindness, put_back, releases, verdicts, warm
from . import expiry, gate
from .forecasting import forecast
from .planning import Ask

_PROBLEMS_SHOWN = 5


def check(context: Context, stored: Group | None, ask: Ask) -> tuple[Context, Plan]:
    """The whole plan, or a refusal. `ask` puts the answers to questions into the run's memory.

    A healing that cannot work is no reason to refuse the rest. It is taken out of the context, and reported.
    """
    if (rolled_back := releases.failure(context)) and rolled_back.refuses:
        raise _refusal([rolled_back])
    while True:
        plan = forecast(context, ask)
        if plan.questions:
            ask(plan.questions)
            continue
        singled_out = {slot.number: slot for slot in context.group.slots if _is_singled_out(context, slot.number)}
        refusing = {
            track.number: verdicts.with_way_out(context, track.number, problem)
            for track, problem in plan.problems
            if problem.refuses or track.batch or track.number in singled_out
            if not put_back.is_possible(context, track.number)
        }
        stuck = {track.number for track, problem in plan.problems}
        kept = [(it, was) for it in context.group.slots if it.number in stuck and (was := it.replacement) and was.keeps]
        if kept:  # the version that it ran can no longer boot, which leaves the group's
            context = context.with_group(
                context.group.with_slots(replace(it, replacement=replace(was, keeps=None)) for it, was in kept)
            )
            continue
        if dropped := [slot for number, slot in singled_out.items() if number in refusing and _may_wait(stored, slot)]:
            for slot in dropped:
                problem, name = refusing[slot.number], context.group.member_name(slot.number)
                context.memory.report(replace(problem, message=f"{name} was not replaced. {problem.message}"))
            context = context.with_group(context.group.with_slots(replace(it, replacement=None) for it in dropped))
            continue
        obstacle = _obstacle(context, plan) if not refusing else None
        while isinstance(obstacle, Question):
            ask([obstacle])
            obstacle = _obstacle(context, plan)
        if isinstance(obstacle, Problem) and obstacle.code is Code.QUOTA:
            roomier = (warm.discarding(context.world, [it]) for it in reversed(warm.pool(context.world)))
            if group := next((it for it in roomier if it != context.group), None):  # the members come first
                context = context.with_group(group)
                continue
        problems = [*refusing.values(), *([obstacle] if isinstance(obstacle, Problem) else [])]
        if all(it.code is not Code.HOOKS_REQUIRED for it in problems):  # with its roles the run would not be blind
            requested = [number for number, slot in singled_out.items() if not _may_wait(stored, slot)]
            problems += filter(None, [blindness.problem(context, stored, requested)])
        if unjudgeable := verdicts.refusal(context):  # first, for its code: no other work could mend it
            problems.insert(0, unjudgeable)
        if problems:
            raise _refusal(problems)
        return context, plan


def _obstacle(context: Context, plan: Plan) -> Item | None:
    """The warm servers that are planned were chosen to fit."""
    of_members = [it for it in plan.tracks if not it.of_warm_pool]
    return (
        gate.quota_obstacle(context, of_members)
        or expiry.before_rollout(context, plan)
        or expiry.before_watches(context)
    )


def _refusal(problems: Sequence[Problem]) -> Refused:
    return Refused(failure(problems).cause, code=problems[0].code, unchanged=True)


def failure(problems: Sequence[Problem]) -> FlotillaError:
    messages = list(dict.fromkeys(problem.message for problem in problems))
    more = len(messages) - _PROBLEMS_SHOWN
    text = " ".join(messages[:_PROBLEMS_SHOWN]) + f" ({more} more problems are not shown.)" * (more > 0)
    return FlotillaError(text, code=problems[0].code)


def _is_singled_out(context: Context, number: int) -> bool:
    """Whether the slot's server still runs, and is to be healed or replaced on request."""
    asked = context.world.members[number].replacement
    return asked is not None and asked.cause is not Cause.ROLLOUT and context.goes_on_with(asked)


def _may_wait(stored: Group | None, slot: Slot) -> bool:
    """Whether the replacement is not what this task asked for."""
    earlier = {(it.server_id, it.cause) for each in (stored.slots if stored else ()) if (it := each.replacement)}
    asked = slot.replacement
    return asked is not None and (asked.cause is Cause.HEAL or (asked.server_id, asked.cause) in earlier)
