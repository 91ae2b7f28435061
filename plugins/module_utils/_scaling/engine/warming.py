# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The warm pool's part of a plan. It comes after all that the members need, and what stands in its way fails no run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ..._core.errors import Refused
from ..._core.frozen import frozen
from ..model.context import Context
from ..model.group import Group
from ..model.plan import ROLLOUT, Amend, Item, On, Problem, Question, Track, Wait
from ..policy import releases, roster, unproven, verdicts, warm
from ..policy.status import status_of
from . import gate

PlanSlots = Callable[[Context, Collection[int]], list[Track]]


@frozen
class Refill:
    group: Group
    """With as many more warm slots as can be built."""
    tracks: Sequence[Track] = ()
    question: Item | None = None
    """It has to be answered first."""
    shortfall: str | None = None
    """A warning, if the pool stays short."""


def is_warm(context: Context, track: int) -> bool:
    member = context.world.members.get(track)
    return bool(member and member.stays and member.is_warm)


def has_a_turn(context: Context) -> bool:
    """Whether the run may see to the pool once its other work is done."""
    group, intent, memory = context.group, context.intent, context.memory
    concerned = warm.size_of(group) or any(it.warm or it.stands_in_for for it in group.slots)
    broken = intent.broken - warm.broken(group)
    failed = memory.failed or memory.put_back or intent.failed or intent.not_acted or intent.given_up or broken
    winds_up = intent.only_restores or intent.one_batch or intent.gives_way
    return bool(concerned) and not (failed or winds_up or group.stopped)


def after_the_members(context: Context, tracks: list[Track], *, rolls: bool) -> list[Track]:
    """Without those of warm servers, while a member has anything left to do."""
    others = [it for it in tracks if not is_warm(context, it.number)]
    waits = rolls or any(it.number > 0 for it in others) or not has_a_turn(context)
    return [*others, *(it for it in tracks if is_warm(context, it.number) and _goes_on(context, it, waits=waits))]


def _goes_on(context: Context, track: Track, *, waits: bool) -> bool:
    """What a failure has left is cleaned up in any case, and a failure of one holds up no other."""
    failed = context.memory.failed
    return track.number in failed or not waits or (bool(failed) and all(is_warm(context, it) for it in failed))


def next_step(context: Context, plan_slots: PlanSlots) -> tuple[list[Track], str | None]:
    """For a run that has nothing else to do. With the warning, if the pool stays short."""
    if not has_a_turn(context) or verdicts.is_pending(context):
        return [], None
    waits = (
        Wait(On.HEALTH, it.server.id, f"the health of {it.name} ({verdict.detail})")
        for it in warm.awaited(context)
        if it.server and (verdict := status_of(context, it).health).pending
    )
    if pending := [Track(ROLLOUT, (it,)) for it in waits]:
        return pending, None
    context = context.with_group(roster.settle(context))  # a release that is over no longer holds the stable version
    if (group := cleared(context)) != context.group:
        return [Track(ROLLOUT, (Amend(group, needs_fresh_look=True),))], None
    found = refill(context, context, [], plan_slots)
    step = found.question or (Amend(found.group, needs_fresh_look=True) if found.tracks else None)
    return [Track(ROLLOUT, (step,))] if step else [], found.shortfall


def as_after_the_rollout(context: Context) -> Group:
    """For a forecast, which supposes that every step passes."""
    group = unproven.noting_rollout(context)
    over = context.rolling and (not group.holds_canary or releases.all_are_canaries(context.world))
    return replace(group, release=None) if over else group


def cleared(context: Context, supposed: Collection[int] = ()) -> Group:
    """The record without the stand-ins and the warm servers that this run's work has made needless."""
    return roster.with_hooks_owed(
        context.with_group(warm.without_unfit(context.with_group(warm.without_stand_ins(context, supposed))))
    )


def refill(context: Context, now: Context, before: Sequence[Track], plan_slots: PlanSlots) -> Refill:
    """`context` is as it will be after the tracks `before`. The quotas are known as they are `now`."""
    group, has, size = context.group, len(warm.pool(context.world)), warm.size_of(context.group)
    short = f"The warm pool of group '{group.name}' has {{}} of {size} servers"
    if has < size and (why := warm.why_none_is_made(context)):
        return Refill(group, shortfall=f"{short.format(has)}, because {why}.")
    present = [it for it in group.slots if it.stays or context.world.members[it.number].resources]
    context, cause, stage = context.with_group(replace(group, slots=tuple(present))), "", stage_after(before)
    for count in range(size - has, 0, -1):
        try:
            later = context.with_group(warm.with_more(context, count))
            later = later.with_group(later.group.with_slots(roster.assigned(later, list(later.group.slots))[-count:]))
        except Refused as refusal:
            cause = cause or refusal.cause
            continue
        tracks = [
            replace(it, batch=stage) for it in plan_slots(later, [it.number for it in later.group.slots[-count:]])
        ]
        ends = (it.items[-1] for it in tracks if isinstance(it.items[-1], Problem | Question))
        obstacle = next(ends, None) or gate.quota_obstacle(_with_slots_of(now, later.group), [*before, *tracks])
        if isinstance(obstacle, Question):
            return Refill(group, question=obstacle)
        if not isinstance(obstacle, Problem):
            return Refill(later.group, tracks, shortfall=f"{short.format(has + count)}. {cause}" if cause else None)
        cause = cause or obstacle.message
    return Refill(group, shortfall=f"{short.format(has)}. {cause}" if cause else None)


def stage_after(tracks: Sequence[Track]) -> int:
    return max((it.batch for it in tracks), default=0) + 1


def _with_slots_of(now: Context, later: Group) -> Context:
    known = {it.number for it in now.group.slots}
    more = (it for it in later.slots if it.number not in known)
    return now.with_group(replace(now.group, slots=(*now.group.slots, *more)))
