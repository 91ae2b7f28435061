# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The loop's decisions: given what is known, what happens next. It sends nothing and waits for nothing.

`Loop.step` returns an order. The run carries it out, tells the loop how that went, and asks again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from ..._core.errors import CloudError, Code, FlotillaError, OutcomeUnknown
from ..._core.frozen import frozen
from ..model.context import Context
from ..model.group import Group
from ..model.plan import HOOKS, Amend, On, Plan, Problem, Question, Track, Wait, Write
from ..model.snapshot import Effect, Server, Snapshot
from ..policy import put_back
from ..policy.status import Service, is_bounded, known_sick, status_of
from . import expiry, gate, warming
from .planning import plan_group
from .wording import explain, is_explained

FRESH_FOR = 5
"""Seconds for which a snapshot is good enough to take servers down on."""
TRIES = 5


@frozen
class Look:
    """List the cloud afresh."""


@frozen
class Ask:
    questions: Sequence[Question[Any]]


@frozen
class Save:
    group: Group
    changes = True


@frozen
class Work:
    """Start as many of the writes as there is room for, and wait until anything has happened."""

    writes: Sequence[Write]
    waits: Sequence[tuple[int, Wait]]

    @property
    def changes(self) -> bool:
        return bool(self.writes)


@frozen
class Done:
    left: Plan
    """Tracks that wait for the caller's hooks, or for the wait that was not wanted."""


Order = Look | Ask | Save | Work | Done


class Loop:
    def __init__(self, context: Context, *, wait: bool, looked: float) -> None:
        """`looked` is when the snapshot was taken, on the clock that `step` is given."""
        self.context = context
        self.plan = Plan()
        self.done: list[Write] = []
        self._memory = context.memory
        self._wait = wait
        self._looked = looked
        self._patched = False
        """The snapshot has followed writes and waits since it was listed whole."""
        self._must_look = False
        self._in_flight: dict[int, Write] = {}
        self._tries: Counter[Hashable] = Counter()
        self._deleted: set[Hashable] = set()
        """A deletion is one step, however often it has to be asked for."""

    def step(self, now: float) -> Order:
        while True:
            if self._must_look:
                return Look()
            self._memory.in_flight = dict(self._in_flight)
            self.plan = plan_group(self.context)
            self._memory.warnings += [it for it in dict.fromkeys(self.plan.notices) if it not in self._memory.warnings]
            if order := self._order([it for it in self.plan.tracks if it.number not in self._in_flight], now):
                return order

    def _order(self, tracks: list[Track], now: float) -> Order | None:
        """None if the loop has learned something, and plans again."""
        heads = [(track.number, track.items[0]) for track in tracks]
        if questions := self.plan.questions:
            return Ask(questions)
        if problems := [(number, item) for number, item in heads if isinstance(item, Problem)]:
            # A refusal may stem from a quota or a resource that this run has freed since it looked.
            if self._patched and any(problem.refuses for number, problem in problems):
                return Work((), ()) if self._in_flight else Look()
            for number, problem in problems:
                self._meet(number, problem)
            return None
        stale = now - self._looked > FRESH_FOR
        if amend := next((item for number, item in heads if isinstance(item, Amend)), None):
            if self._in_flight:
                return Work((), ())
            if amend.needs_fresh_look and (stale or self._patched):
                return Look()
            slots = [item.slot for number, item in heads if amend.slot and isinstance(item, Amend) and item.slot]
            if (group := amend.group.with_slots(slots)) == self.context.group:
                raise RuntimeError("a plan would write the same record for ever")
            return Save(group)
        risky = {it.number for it in tracks if self._needs_fresh_look(it)} if stale else ()
        if risky and not self._in_flight:
            return Look()
        writes = [item for number, item in heads if isinstance(item, Write) and number not in risky]
        if futile := [write for write in writes if self._tries[write.key] >= TRIES]:
            for write in futile:
                error = FlotillaError("It was accepted several times but did not take effect.")
                self._refuse([write], error, write.ineffective())
            return None
        waits = [(number, item) for number, item in heads if isinstance(item, Wait) and self._awaits(item)]
        if writes or waits or self._in_flight:
            return Work(writes, waits)
        return Look() if self._patched else Done(self.plan)

    def _needs_fresh_look(self, track: Track) -> bool:
        """Whether its next write rests on what a successor needs, or on who else serves."""
        head, member = track.items[0], self.context.world.members.get(track.number)
        if not (isinstance(head, Write) and member):
            return False
        return gate.deletes_first(track) or (head.takes_down and is_bounded(self.context.world, member))

    def _awaits(self, wait: Wait) -> bool:
        if wait.on is On.OTHERS or wait.on in HOOKS:
            return False
        return bool(self._wait or wait.always or self.plan.batches or any(it.writes for it in self.plan.tracks))

    def looked(self, snapshot: Snapshot, now: float) -> None:
        self._show(snapshot)
        self.context = replace(self.context, world=self.context.world.remembered())
        self._memory.answers.clear()
        self._looked, self._patched, self._must_look = now, bool(self._in_flight), False

    def answered(self, answers: dict[Question[Any], Any], took: float) -> None:
        """`took` counts from the step. That is part of the look, or with a slow cloud no look would ever be fresh."""
        self._memory.answers |= answers
        self._looked += took

    def saved(self, group: Group) -> None:
        before, self.context = self.context, self.context.with_group(group)
        for member in (it for it in before.world.staying if it.succession):
            # Once it is replaced in its turn, the record no longer shows that it has never passed.
            after = self.context.world.members.get(member.number)
            if after and after.replacement and status_of(before, member).service is Service.DOWN:
                self._memory.condemned |= known_sick(before, member)

    def started(self, writes: Sequence[Write]) -> None:
        self._tries.update(write.key for write in writes)
        tracks = {write.label.track for write in writes}
        begun = (it for it in self.plan.tracks if it.number in tracks and expiry.comes_back(self.context, it))
        self._memory.going |= {it.number for it in begun}
        for write in writes:
            member = self.context.world.members.get(write.label.track)
            goes = member and (member.replacement or member.update or not member.stays)  # and not only from a pool
            if member and (member.trial or (write.takes_down and goes)):
                self._memory.condemned |= known_sick(self.context, member)
        self._in_flight |= {write.label.track: write for write in writes}

    def landed(self, writes: Sequence[Write], outcome: Effect | FlotillaError) -> None:
        self._patched = True
        for write in writes:
            del self._in_flight[write.label.track]
            for server_id in (*write.expected().interrupts, *[write.subject] * write.restarts):  # it may be the cure
                self._memory.condemned.pop(server_id, None)
        if any(it.takes_down or it.expected().interrupts for it in writes):  # what comes next needs verdicts of its own
            self._memory.forget_probes()
        keys = {write.key for write in writes}
        if isinstance(outcome, Effect | OutcomeUnknown):
            self.done += [it for it in writes if it.key not in self._memory.uncertain and it.key not in self._deleted]
            self._deleted |= {it.key for it in writes if it.subject in it.expected().drop}
        if isinstance(outcome, Effect):
            self._memory.uncertain -= keys
            self.changed(outcome)
            return
        tries, status = self._tries[writes[0].key], outcome.status if isinstance(outcome, CloudError) else 0
        if isinstance(outcome, OutcomeUnknown):
            self._memory.uncertain |= keys
            if tries >= TRIES:
                message = f"{outcome} Tried {tries} times; run again once it has recovered."
                self._refuse(writes, FlotillaError(message, code=outcome.code))
        elif status not in (404, 409) or is_explained(writes[0], outcome) or tries > 1:  # else the snapshot was stale
            self._refuse(writes, outcome)
        if status is None or status in (404, 409) or status >= 500 or writes[0].founds:
            # It may have taken effect, in whole or in part.
            lost = self.context.world.snapshot.notes.reply_lost or isinstance(outcome, OutcomeUnknown)
            self._show(self.context.world.snapshot.noting(complete=False, reply_lost=lost))
            self._must_look = True

    def changed(self, effect: Effect) -> None:
        if effect != Effect():
            self._patched = True
            self._show(self.context.world.snapshot.after(effect))

    def gave_up(self, track: int, wait: Wait, message: str) -> None:
        self._memory.abandoned.add(wait)
        if warming.is_warm(self.context, track):
            self._meet(track, Problem(message, Code.TIMEOUT, reject=wait.ref if wait.until in ("", "booted") else ""))
            return
        self._memory.failed.add(track)
        self._memory.report(problem := wait.overdue or Problem(message, Code.TIMEOUT))
        never_came_up = track > 0 and (wait.on is On.HEALTH or wait.until == "booted")
        self._memory.causes.setdefault(track, Problem(message, Code.UNHEALTHY) if never_came_up else problem)

    def _show(self, snapshot: Snapshot) -> None:
        gone = [it for it in self.context.world.snapshot.all(Server) if it.id not in snapshot.resources]
        if any(it.launched for it in gone):
            self._memory.vacated = self._memory.now
        if deleted := {it.id for it in gone if it.going}:  # or the next look would search the project for them
            snapshot = snapshot.noting(held={key: it for key, it in snapshot.notes.held.items() if key not in deleted})
        self.context = replace(self.context, world=self.context.world.with_snapshot(snapshot))

    def _refuse(self, writes: Sequence[Write], error: FlotillaError, problem: Problem | None = None) -> None:
        for write in writes:
            self._memory.refused.add(write.key)
            if write.optional:
                self._memory.warnings.append(explain(write, error))
            else:
                self._fail(write.label.track, problem or Problem(explain(write, error), error.code))

    def _meet(self, track: int, problem: Problem) -> None:
        memory, member = self._memory, self.context.world.members.get(track)
        memory.rejected |= {problem.reject} - {""}
        if problem.retry is not None:
            memory.retries[track] += 1
            if problem.full:
                memory.no_room.setdefault(track, []).append(problem.full)
            memory.delays[track] = Wait(On.TIME, problem.reject, "another try at a host", problem.retry)
            self._start_over(track)
            return
        if problem.code is Code.NO_HOST and member and not member.trial:
            memory.full_zones.add(self.context.site(member, member.serving).zone)
        self._fail(track, problem)

    def _fail(self, track: int, problem: Problem) -> None:
        memory = self._memory
        memory.causes.setdefault(track, problem)
        if warming.is_warm(self.context, track):
            memory.failed.add(track)
            memory.of_warm_servers.add(track)
            memory.warnings.append(f"The warm pool of group '{self.context.group.name}' stays short. {problem.message}")
            return
        if put_back.is_possible(self.context, track):
            memory.put_back[track] = problem.message
            memory.retries.pop(track, None)
            self._start_over(track)
        else:
            memory.failed.add(track)
        memory.report(problem)

    def _start_over(self, track: int) -> None:
        """The slot's writes are about to be sent again, and this time they may work."""
        keys = {key for key in self._tries if isinstance(key, tuple) and key[1] == track}
        self._memory.refused -= keys
        for key in keys:
            del self._tries[key]
