# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The whole plan: every slot's track, the shared ones, and the order between them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..._core.errors import Code
from ..life.slot import plan_slot
from ..life.update import plan_member
from ..model.context import Context
from ..model.group import Cause, State
from ..model.phases import Scheduler, Shared
from ..model.plan import (
    AFTER_ITS_PEERS,
    HOOKS,
    ROLLOUT,
    Amend,
    Item,
    Notice,
    On,
    Plan,
    Problem,
    Question,
    Track,
    Wait,
    Write,
)
from ..model.snapshot import Resource
from ..policy.actions import rollout_of
from ..policy.budget import budgets
from ..policy.health import probes_say_nothing
from ..policy.rollout import Rollout
from . import gate, warming
from .availability import NO_ROOM
from .waves import gather

Ask = Callable[[Sequence[Question[Any]]], None]
Planner = Callable[[], Iterable[Item]]
_SAME_QUESTIONS = 8


def plan_group(context: Context) -> Plan:
    """What can be done now. The rollout's later batches are only counted; `forecast` has their steps."""
    return plan_with(context, rollout_to_plan(context), None)


def rollout_to_plan(context: Context) -> Rollout | None:
    return None if context.memory.failed or context.memory.put_back else rollout_of(context)


def plan_with(context: Context, rollout: Rollout | None, ask: Ask | None, *, forecasts: bool = False) -> Plan:
    world, memory = context.world, context.memory
    due, rehearsal = (rollout.going_down | rollout.may_cure, rollout.rehearsal) if rollout else (frozenset(), None)
    if world.group.refusal:  # they may well stay as they are
        due = frozenset()
    shared = () if context.intent.only_restores else world.kinds.of(Shared)
    planners: dict[int, Planner] = {-n: partial(kind.shared, context, -n) for n, kind in enumerate(shared, 1)}
    for n, member in world.members.items():
        planners[n] = partial(plan_member, context, member, due=n in due, rehearse=n == rehearsal)
    notices: list[str] = []
    tracks = [Track(number, items) for number, items in planned(context, planners, notices, ask).items() if items]
    tracks = warming.after_the_members(context, tracks, rolls=forecasts or rollout is not None)
    tracks = gather(context, _take_turns(context, _unmet(context, gate.guard(context, _within_surge(context, tracks)))))
    plan = Plan(tuple(tracks), notices=tuple(notices))
    if not (rollout or tracks or memory.in_flight or forecasts):
        step, remark = warming.next_step(context, partial(tracks_of, None))
        return replace(plan, tracks=tuple(step), remark=remark)
    if rollout is None or any(not problem.refuses for track, problem in plan.problems):
        return plan
    busy = memory.in_flight or any(_holds_up_the_rollout(rollout, context, track) for track in tracks)
    if busy:
        problem = rollout.problem()
        refuses = problem is not None and _refuses_at_once(context, problem, tracks)
        ahead = [Track(ROLLOUT, (Wait(On.OTHERS), replace(problem, refuses=refuses)))] if problem else []
    else:
        ahead = [Track(ROLLOUT, (it,)) for it in rollout.obstacles() or [Amend(rollout.admit(), needs_fresh_look=True)]]
    stopped = any(isinstance(track.items[-1], Problem) for track in ahead)
    batches = () if stopped else tuple(batch.slots for batch in rollout.schedule.batches)
    return replace(plan, tracks=(*tracks, *ahead), batches=batches)


def _refuses_at_once(context: Context, problem: Problem, before: list[Track]) -> bool:
    """The work before a rollout may mend its problem, and is worth doing if not, unless it cannot be taken back.

    A call that goes on after hooks finishes what its run has begun.
    """
    world = context.world
    if not problem.refuses or context.intent.resumes or (problem.code is Code.UNHEALTHY and probes_say_nothing(world)):
        return False
    removes = any(not world.members[it.number].stays for it in before if it.number > 0)
    return removes or any(write.irreversible for it in before for write in it.writes)


def tracks_of(ask: Ask | None, context: Context, numbers: Collection[int]) -> list[Track]:
    planners: dict[int, Planner] = {n: partial(plan_slot, context, context.world.members[n]) for n in numbers}
    return [Track(number, items) for number, items in planned(context, planners, [], ask).items() if items]


def planned(
    context: Context, planners: Mapping[int, Planner], notices: list[str], ask: Ask | None
) -> dict[int, tuple[Item, ...]]:
    """By track. With `ask`, questions are answered on the way, and only the tracks that had one are planned again."""
    found: dict[int, tuple[Item, ...]] = dict.fromkeys(planners, ())
    left, asking = deque(planners), list[int]()
    questions: dict[Question[Any], None] = {}
    while left:
        number = left.popleft()
        found[number] = items = viable(context, planners[number](), notices)
        if ask and items and isinstance(items[-1], Question):
            questions[items[-1]] = None
            asking.append(number)
        # Most slots ask the same. Once they do, planning further ones without the answers would be wasted.
        if ask and asking and (not left or len(asking) > len(questions) + _SAME_QUESTIONS):
            ask(list(questions))
            left.extendleft(reversed(asking))
            asking, questions = [], {}
    return found


def viable(context: Context, items: Iterable[Item], notices: list[str]) -> tuple[Item, ...]:
    """A track, up to its first problem or question, or to where this run has already failed."""
    memory = context.memory
    kept: list[Item] = []
    asked: set[Hashable] = set()
    for item in items:
        if isinstance(item, Notice):
            notices.append(item.message)
            continue
        if isinstance(item, Write) and memory.refused and item.key in memory.refused:
            if item.optional or item.independent:
                continue
            break
        if isinstance(item, Write):  # two phases may both see that the same is missing
            if (key := item.key) in asked:
                continue
            asked = set() if item.takes_down else {*asked, key}
        if isinstance(item, Wait):
            if item in memory.abandoned:
                break
            if server := _in_other_hands(context, item):
                notices.append(f"{server.name} is left alone for now, because another playbook is running its roles.")
                break
            # Without a subject it only follows a write, which may have been skipped.
            if item in memory.elapsed or (item.on is On.CLOUD and not item.ref and not kept):
                continue
        if isinstance(item, Problem) and not gate.stops_track(item, kept):
            continue
        kept.append(item)
        if isinstance(item, Problem | Question):
            break
    return tuple(kept)


def _in_other_hands(context: Context, wait: Wait) -> Resource | None:
    """The server of a hook that is not this run's to hand out. The deletion of a group leaves none behind."""
    taken = wait.on in HOOKS and wait.ref in context.memory.in_other_hands and context.group.state is State.PRESENT
    return context.world.owned.get(wait.ref) if taken else None


def _unmet(context: Context, tracks: list[Track]) -> list[Track]:
    """Without the problems that have already failed their track."""
    memory = context.memory

    def cut(track: Track) -> Track:
        end = track.items[-1]
        met = (
            isinstance(end, Problem)
            and track.number in memory.failed
            and (memory.has_met(end) or track.number in memory.of_warm_servers)
        )
        return replace(track, items=track.items[:-1]) if met else track

    return [track for track in map(cut, tracks) if track.items] if memory.failed else tracks


def _within_surge(context: Context, tracks: list[Track]) -> list[Track]:
    """A rollout admits its surges batch by batch. Those on request are all in the record at once, and take turns."""
    members = (it for it in context.world.staying if it.slot and it.slot.replacement)
    members = (it for it in members if it.number not in context.memory.failed)
    asked = [it for it in members if it.replacement and it.replacement.surge and it.replacement.cause is Cause.REQUEST]
    most = max(budgets(context)[1], 1)
    batch = {it.number: place // most for place, it in enumerate(sorted(asked, key=lambda it: not it.trial))}
    return [
        Track(it.number, (Wait(On.OTHERS), *it.items), batch[it.number]) if batch.get(it.number) else it
        for it in tracks
    ]


def _take_turns(context: Context, tracks: list[Track]) -> list[Track]:
    world, memory = context.world, context.memory
    founding = not memory.failed.isdisjoint(_unfinished_shared(context)) or any(
        isinstance(item, Question) or (isinstance(item, Write) and item.founds)
        for track in tracks
        if track.number < 0
        for item in track.items
    )
    # What is being removed may hold the quota, or the host, that a new member needs.
    leaving = (it for it in tracks if it.number > 0 and not world.members[it.number].stays)
    making_room = any(not _is_hook(it) and it.items[0] != NO_ROOM for it in leaving)
    limits = (kind.boots_at_once(context) for kind in world.kinds.of(Scheduler))
    boots = min((limit for limit in limits if limit is not None), default=len(tracks))
    ordered = []
    for track in tracks:
        head = track.items[0]
        if track.number > 0 and world.members[track.number].stays and track.number not in memory.failed:
            write = head if isinstance(head, Write) and track.number not in memory.in_flight else None
            takes = (
                making_room and write and (gate.deletes_first(track) or any(it > 0 for it in write.quota().values()))
            )
            if write and (founding or takes or (write.boots and boots < 1)):
                track = replace(track, items=(Wait(On.OTHERS), *track.items))
            elif write and write.boots:
                boots -= 1
        ordered.append(track)
    return ordered


def _unfinished_shared(context: Context) -> set[int]:
    """The shared tracks that have yet to make something."""
    kinds = enumerate(context.world.kinds.of(Shared), 1) if context.memory.failed else ()
    found = set()
    for index, kind in kinds:
        for item in kind.shared(context, -index):
            found |= {-index} if isinstance(item, Write) and item.founds else set()
            if isinstance(item, Question):
                break
    return found


def _holds_up_the_rollout(rollout: Rollout, context: Context, track: Track) -> bool:
    if track.items[0] == AFTER_ITS_PEERS:
        return not rollout.due or any(
            it.restore and context.world.members[it.number].server for it in context.group.slots
        )
    return track.number <= 0 or context.world.members[track.number].stays or not _is_hook(track)


def _is_hook(track: Track) -> bool:
    return isinstance(track.items[0], Wait) and track.items[0].on is On.REMOVAL_HOOK
