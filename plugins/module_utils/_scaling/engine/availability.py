# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The gate's second rule: the service stays up (promise 11).

A step that makes a member stop serving starts only while enough others serve, counting the steps in flight. Whether a
step does that is worked out from its effect, so no planner has to say it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from ..life.slot import start
from ..model.context import Context
from ..model.plan import ROLLOUT, Amend, Item, On, Problem, Track, Wait, Write, takes_down
from ..model.world import Member
from ..policy import budget
from ..policy.health import judge
from ..policy.holds import Act, held, is_shut_down, is_waking, was_shut_down_before
from ..policy.status import Reach, Service, Status, is_bounded, is_surplus, status_of, why_not_serving

_NAMED = 5


def guard(context: Context, tracks: list[Track]) -> list[Track]:
    """The tracks, with each that has no room in the budget held back, or replaced by the reason."""
    tally, blocked = _Tally(context), {}
    tracks = _after_repairs(context, tally, tracks)
    for number, item in context.memory.in_flight.items():
        if status := tally.at_stake(number, [item]):
            tally.spend(status)
    for track in tracks:
        if track.number not in context.memory.in_flight and (status := tally.at_stake(track.number, track.items)):
            if (lack := tally.lack(status)) > 0:
                blocked[track.number] = lack
            else:
                tally.spend(status)
    if not blocked:
        return tracks
    pending = tally.pending()
    hopeful = len(pending) >= min(blocked.values()) or not blocked.keys().isdisjoint(pending)
    if hopeful or context.memory.in_flight or any(_goes_on(it) for it in tracks if it.number not in blocked):
        waiting = (replace(it, items=(NO_ROOM, *it.items)) if it.number in blocked else it for it in tracks)
        return [*waiting, *(Track(ROLLOUT, (it,)) for it in pending.values() if hopeful)]
    return [replace(it, items=_instead(context, tally, it.number)) if it.number in blocked else it for it in tracks]


def room_for(context: Context, member: Member) -> int | None:
    """How many members like this one may be down at once. None if it costs the group nothing."""
    status = status_of(context, member)
    return 1 - _Tally(context).lack(status) if status.paths and is_bounded(context.world, member) else None


NO_ROOM = Wait(On.OTHERS, until="room in the budget")


def _after_repairs(context: Context, tally: _Tally, tracks: list[Track]) -> list[Track]:
    """What the user has asked for needs no room. If nobody else serves, it waits for those who are coming back."""
    world, members = context.world, context.world.members
    asked = {it.number for it in tracks if it.number in members and not is_bounded(world, members[it.number])}
    # Nor does the deletion of a server that was shut down for it, though that one could still be started.
    asked |= {number for number, it in members.items() if is_surplus(it.slot) and is_shut_down(it)}
    due = {it.number for it in tracks if it.number in asked and takes_down(it.items[:1])}

    def is_repair(track: Track) -> bool:
        member = members[track.number]
        # A boot may need the quota or the host that a removal frees.
        comes_back = member.server or (member.slot and member.slot.served and all(members[it].stays for it in due))
        return bool(member.stays and comes_back) and _goes_on(track) and not takes_down(track.items)

    if not (due and any(is_repair(it) for it in tracks if it.number > 0 and it.number not in asked)) or tally.serving:
        return tracks
    return [replace(it, items=(NO_ROOM, *it.items)) if it.number in due else it for it in tracks]


def _instead(context: Context, tally: _Tally, number: int) -> tuple[Item, ...]:
    """For a member that cannot go. One that is still stopped first has to show whether it is worth keeping."""
    member = context.world.members[number]
    if is_waking(member) and not held(context.world, member, Act.SCALE_IN):
        return tuple(it for it in start(context, context.site(member, member.serving)) if isinstance(it, Write | Wait))
    return (tally.problem(number),)


def _goes_on(track: Track) -> bool:
    return not (isinstance(head := track.items[0], Wait) and head.on is On.OTHERS)


class _Tally:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._spent: set[int] = set()
        self._known: dict[int, Status] = {}

    def _status(self, member: Member) -> Status:
        if member.number not in self._known:
            self._known[member.number] = status_of(self._context, member)
        return self._known[member.number]

    def _may_be_needed(self, member: Member) -> bool:
        """Whether an earlier run has shut it down, and nobody who stays is known to answer."""
        context = self._context
        if not was_shut_down_before(member, context.memory.started) or member.handle in context.intent.fenced:
            return False
        return all(service in (Service.DOWN, Service.UNSURE) for service, reach in +self._counts)

    def at_stake(self, number: int, items: Iterable[Item]) -> Status | None:
        """The member's status, if the first of these steps that bears on its service costs it some."""
        world = self._context.world
        member = world.members.get(number)
        if member is None or member.server is None or not is_bounded(world, member):
            return None
        if not member.stays and (is_waking(member) or self._may_be_needed(member)):  # it alone may come up well
            return self._status(member) if takes_down(items) else None
        if member.update and member.update.undone and not self._status(member).is_reached:
            return None  # it is out of service already, and this is its way back
        effects = []
        for item in items:
            if isinstance(item, Amend) and item.slot:  # it only announces the next step
                continue
            if isinstance(item, Wait) and item.takes_down:
                before = self._status(member)
                stands_in = member.trial and before.fitness.get(member.trial.number) is Service.READY
                return before if before.paths and not (stands_in and member.stays) else None
            effect = item.expected() if isinstance(item, Write) else None
            if effect is None or any(it.id not in world.snapshot.resources for it in effect.made):
                return None  # what follows is judged once that is there
            if not (before := self._status(member)).paths:
                return None
            effects.append(effect)
            after = before.after(world, *effects)
            if before.loses_service(after):
                return before
            if before.paths != after.paths:
                return None
        return None

    @cached_property
    def _counts(self) -> Counter[tuple[Service, Reach]]:
        return Counter((it.service, it.reach) for it in map(self._status, self._context.world.staying))

    @property
    def serving(self) -> int:
        return self._counts[Service.SERVING, Reach.EVERY_DOOR]

    @cached_property
    def _floors(self) -> tuple[int, int]:
        return budget.floor_of_scale_in(self._context), budget.floor(self._context)

    def lack(self, status: Status) -> int:
        """How many more would have to do as well as this one. If it gets no traffic, it is enough that they could."""
        stays, reached = status.member.stays, status.is_reached or is_waking(status.member)
        floor = self._floors[stays]
        well = Service.SERVING if reached else Service.READY
        least = status.service if Service.DOWN < status.service <= Service.AILING else well
        as_good = (
            it for it in self._counts if it[0] >= least and it[1] >= status.reach and it[0] is not Service.UNSURE
        )
        others = sum(self._counts[it] for it in as_good)
        return floor - others + (stays and status.service >= least)

    def spend(self, status: Status) -> None:
        self._spent.add(status.member.number)
        if status.member.stays:
            self._counts[status.service, status.reach] -= 1

    def pending(self) -> dict[int, Wait]:
        """By slot: the wait for a verdict that may yet make room."""
        found: dict[int, Wait] = {}
        for member in self._context.world.members.values():
            if (member.stays or member.number in self._known) and member.number not in self._spent:
                for turn in member.turns:
                    verdict = judge(self._context, member, turn)
                    if turn.server and turn.server.may_answer and verdict.pending:
                        what = f"the health of {member.name} ({verdict.detail})"
                        wait = Wait(On.HEALTH, turn.server.id, what, always=True)
                        found |= {} if wait in self._context.memory.abandoned else {member.number: wait}
        return found

    @cached_property
    def _not_serving(self) -> list[Status]:
        return [it for it in map(self._status, self._context.world.staying) if it.service < Service.SERVING]

    def problem(self, number: int) -> Problem:
        member, name = self._context.world.members[number], self._context.group.name
        if member.stays and len(self._context.world.staying) == 1:
            return Problem(budget.only_member(self._context, member), refuses=True)
        down = [it for it in self._not_serving[: _NAMED + 1] if it.member is not member][:_NAMED]
        named = ", ".join(f"{it.member.name} ({why_not_serving(self._context, it)})" for it in down)
        others = f", and these do not: {named}. Mend or remove them" if named else ". Add members"
        return Problem(
            f"{member.name} stays, because at least {self._floors[member.stays]} of group '{name}' must serve{others}"
            f"{', or raise `max_unavailable`' * member.stays}.",
            refuses=member.stays,
        )
