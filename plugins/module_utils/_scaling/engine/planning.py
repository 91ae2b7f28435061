# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The whole plan: every slot's track, the shared ones, and the order between them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ..model.context import Context
from ..model.plan import ROLLOUT, Amend, Item, Notice, On, Plan, Problem, Question, Track, Wait, Write
from ..model.snapshot import Effect
from ..policy.rollout import Rollout
from ..slot import plan_slot, replace_member
from ..update import plan_member, update_member
from . import gate
from .waves import gather


def plan_group(context: Context) -> Plan:
    """What can be done now. The rollout's later batches are only counted; `forecast` has their steps."""
    world, memory = context.world, context.memory
    rollout = None if memory.failed or memory.put_back else Rollout.of(context)
    due, rehearsal = (rollout.going_down, rollout.rehearsal) if rollout else (frozenset(), None)
    if world.group.refusal:  # they may well stay as they are
        due = frozenset()
    planned = {-index: kind.shared(context, -index) for index, kind in enumerate(world.kinds.having("shared"), 1)}
    planned |= {n: plan_member(context, it, due=n in due, rehearse=n == rehearsal) for n, it in world.members.items()}
    notices: list[str] = []
    tracks = [Track(number, items) for number, it in planned.items() if (items := _viable(context, it, notices))]
    tracks = gather(context, _take_turns(context, _unmet(context, gate.guard(context, tracks))))
    plan = Plan(tuple(tracks), notices=tuple(notices))
    if rollout is None or any(not problem.refuses for track, problem in plan.problems):
        return plan
    busy = memory.in_flight or any(_holds_up_the_rollout(context, track) for track in tracks)
    if busy:
        ahead = [Track(ROLLOUT, (Wait(On.OTHERS), problem))] if (problem := rollout.problem()) else []
    else:
        ahead = [Track(ROLLOUT, (it,)) for it in rollout.obstacles() or [Amend(rollout.admit(), needs_fresh_look=True)]]
    stopped = any(isinstance(track.items[-1], Problem) for track in ahead)
    batches = () if stopped else tuple(batch.slots for batch in rollout.schedule.batches)
    return replace(plan, tracks=(*tracks, *ahead), batches=batches)


def forecast(context: Context) -> Plan:
    """The plan to its end, supposing that every step succeeds."""
    plan = plan_group(context)
    rollout = Rollout.of(context) if plan.batches and not plan.questions and not plan.problems else None
    if rollout is None:
        return plan
    later, notices = _supposing(context, plan), list(plan.notices)
    ahead: list[Track] = []
    if (number := rollout.rehearsal) is not None:  # its trial server goes before the first batch
        dropping = _viable(later, plan_slot(later, later.world.members[number], due=True), notices)
        ahead.append(Track(number, (Wait(On.OTHERS), *dropping), batch=1))
        later = _supposing(later, Plan(tuple(ahead)))
    if context.rolling and context.rolling.drifted:  # the repairs that come first may have mended some of it
        rollout = Rollout(later, context.rolling)
    for index, batch in enumerate(rollout.schedule.batches, start=len(ahead) + 1):
        for number, update in rollout.updates(batch).items():
            member = later.world.members[number]
            if member.server:
                items = _viable(later, update_member(later, member, member.server, update), notices)
                ahead.append(Track(number, (Wait(On.OTHERS), *items), batch=index))
        for number, replacement in rollout.replacements(batch).items():
            member = later.world.members[number]
            if member.server:
                items = _viable(later, replace_member(later, member, member.server, replacement), notices)
                ahead.append(Track(number, (Wait(On.OTHERS), *items), batch=index))
    # It is in no batch, so it does not refuse the batches before it. A call for one batch ends before it.
    if not context.intent.one_batch and (problem := rollout.dead_end()):
        ahead.append(Track(ROLLOUT, (Wait(On.OTHERS), problem)))
    return replace(plan, tracks=(*plan.tracks, *ahead), notices=tuple(notices))


def _supposing(context: Context, plan: Plan) -> Context:
    """The context once the plan's writes are done and its boots have ended."""
    snapshot = context.world.snapshot
    booting = (it.server for it in context.world.staying if it.server and it.server.status == "BUILD")
    booted = Effect(patch={it.id: {"status": "ACTIVE", "task": None, "launched": it.created or 1} for it in booting})
    snapshot = snapshot.after(*(write.expected() for write in plan.writes), booted)
    return replace(context, world=context.world.with_snapshot(snapshot))


def _viable(context: Context, items: Iterable[Item], notices: list[str]) -> tuple[Item, ...]:
    """A track, up to its first problem or question, or to where this run has already failed."""
    memory = context.memory
    kept: list[Item] = []
    for item in items:
        if isinstance(item, Notice):
            notices.append(item.message)
            continue
        if isinstance(item, Write) and memory.refused and item.key in memory.refused:
            if item.optional or item.independent:
                continue
            break
        if isinstance(item, Wait):
            if item in memory.abandoned:
                break
            # Without a subject it only follows a write, which may have been skipped.
            if item in memory.elapsed or (item.on is On.CLOUD and not item.ref and not kept):
                continue
        if isinstance(item, Problem) and not gate.bites(item, kept):
            continue
        kept.append(item)
        if isinstance(item, Problem | Question):
            break
    return tuple(kept)


def _unmet(context: Context, tracks: list[Track]) -> list[Track]:
    """Without the problems that have already failed their track."""
    memory = context.memory

    def cut(track: Track) -> Track:
        end = track.items[-1]
        met = isinstance(end, Problem) and track.number in memory.failed and memory.has_met(end)
        return replace(track, items=track.items[:-1]) if met else track

    return [track for track in map(cut, tracks) if track.items] if memory.failed else tracks


def _take_turns(context: Context, tracks: list[Track]) -> list[Track]:
    world, memory = context.world, context.memory
    founding = not memory.failed.isdisjoint(_founders(context)) or any(
        isinstance(item, Question) or (isinstance(item, Write) and item.founds)
        for track in tracks
        if track.number < 0
        for item in track.items
    )
    # What is being removed may hold the quota, or the host, that a new member needs.
    making_room = any(it.number > 0 and not world.members[it.number].stays and not _is_hook(it) for it in tracks)
    limits = (kind.boots_at_once(context) for kind in world.kinds.having("boots_at_once"))
    boots = min((limit for limit in limits if limit is not None), default=len(tracks))
    ordered = []
    for track in tracks:
        head = track.items[0]
        if track.number > 0 and world.members[track.number].stays and track.number not in memory.failed:
            write = head if isinstance(head, Write) and track.number not in memory.in_flight else None
            takes = making_room and write and (gate.is_wager(track) or any(it > 0 for it in write.quota().values()))
            if write and (founding or takes or (write.boots and boots < 1)):
                track = replace(track, items=(Wait(On.OTHERS), *track.items))
            elif write and write.boots:
                boots -= 1
        ordered.append(track)
    return ordered


def _founders(context: Context) -> set[int]:
    """The shared tracks that have yet to make something."""
    kinds = enumerate(context.world.kinds.having("shared"), 1) if context.memory.failed else ()
    found = set()
    for index, kind in kinds:
        for item in kind.shared(context, -index):
            found |= {-index} if isinstance(item, Write) and item.founds else set()
            if isinstance(item, Question):
                break
    return found


def _holds_up_the_rollout(context: Context, track: Track) -> bool:
    return track.number < 0 or context.world.members[track.number].stays or not _is_hook(track)


def _is_hook(track: Track) -> bool:
    return isinstance(track.items[0], Wait) and track.items[0].on is On.REMOVAL_HOOK
