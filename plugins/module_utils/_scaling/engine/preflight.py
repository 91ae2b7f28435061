# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Refusing, before the first write, a run that provably cannot work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..._core.errors import FlotillaError, Refused
from ..model.context import Context
from ..model.group import Cause, Group, Slot
from ..model.plan import Plan, Problem, Question
from ..policy import put_back
from . import gate
from .planning import forecast

_PROBLEMS_SHOWN = 5


def check(
    context: Context, stored: Group | None, ask: Callable[[Sequence[Question[Any]]], None]
) -> tuple[Context, Plan]:
    """The whole plan, or a refusal. `ask` puts the answers to questions into the run's memory.

    A healing that cannot work is no reason to refuse the rest. It is taken out of the context, and reported.
    """
    while True:
        plan = forecast(context)
        if plan.questions:
            ask(plan.questions)
            continue
        refusing = {
            track.number: problem
            for track, problem in plan.problems
            if (problem.refuses or track.batch) and not put_back.is_possible(context, track.number)
        }
        if dropped := [
            slot for slot in context.group.slots if slot.number in refusing and _may_wait(context, stored, slot)
        ]:
            for slot in dropped:
                problem, name = refusing[slot.number], context.group.member_name(slot.number)
                context.memory.report(replace(problem, message=f"{name} was not replaced. {problem.message}"))
            context = context.with_group(context.group.with_slots(replace(it, replacement=None) for it in dropped))
            continue
        obstacle = gate.quota_obstacle(context, list(plan.tracks)) if not refusing else None
        if isinstance(obstacle, Question):
            ask([obstacle])
        elif problems := [*refusing.values(), *([obstacle] if isinstance(obstacle, Problem) else [])]:
            raise Refused(f"{failure(problems)} Nothing was changed.", code=problems[0].code)
        else:
            return context, plan


def failure(problems: Sequence[Problem]) -> FlotillaError:
    messages = list(dict.fromkeys(problem.message for problem in problems))
    more = len(messages) - _PROBLEMS_SHOWN
    text = " ".join(messages[:_PROBLEMS_SHOWN]) + f" ({more} more problems are not shown.)" * (more > 0)
    return FlotillaError(text, code=problems[0].code)


def _may_wait(context: Context, stored: Group | None, slot: Slot) -> bool:
    """Whether the slot's server still runs, and its replacement is not what this task asked for."""
    replacement, server = slot.replacement, context.world.members[slot.number].server
    if not replacement or not server or server.id != replacement.server_id or replacement.cause is Cause.ROLLOUT:
        return False
    return replacement.cause is Cause.HEAL or any(it == slot for it in (stored.slots if stored else ()))
