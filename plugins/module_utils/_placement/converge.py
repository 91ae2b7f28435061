# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The loop behind every module that moves servers: observe, plan, act, and observe again until nothing is left."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from .._core import controller
from .._core.errors import Code, FlotillaError, Refused
from .._core.progress import say
from . import expiry, outages
from .act.coming_back import Foresight
from .act.dispatch import TaskEnd, dispatch
from .act.endings import Declined, Disturbed, Moved, MoveStatus, Raced, moved_as
from .act.mover import Mover
from .act.watch import OnTimeout
from .attempts import Attempts, title
from .causes import causes
from .codes import code_of_run
from .earlier import EarlierMoves
from .guard import Guard
from .jobs.job import Job
from .journal import Journal
from .model import Access, Blocked, Layout, Move, MovePlan
from .planners import evacuation
from .planners.audit import new_breaches
from .planners.order import prerequisites
from .reopening import disable_left_open

_RETRY_SECONDS = 5


@dataclass(frozen=True)
class Pace:
    check_mode: bool
    wait: bool
    timeout: float
    max_parallel: int
    allow_partial: bool
    on_timeout: OnTimeout = OnTimeout.LEAVE
    minds_login: bool = True
    """False for a caller that has seen to the login's time itself, and may have drained the server since."""


class MoveRun:
    def __init__(self, job: Job, pace: Pace, journal: Journal, guard: Guard) -> None:
        self._job, self._pace, self._journal, self._guard = job, pace, journal, guard
        self.outages = outages.Outages(guard, job, journal)
        self._mover = Mover(job, pace.timeout, pace.on_timeout)
        self._attempts = Attempts(job, self._mover, journal, allow_partial=pace.allow_partial)
        self._foresight = Foresight(job.observer.cloud, self._attempts.setbacks)
        self._earlier = EarlierMoves(job, self._mover, self._attempts, journal)

    def converge(self) -> None:
        disable_left_open(self._job.observer, self._journal, self._pace.timeout, check_mode=self._pace.check_mode)
        first = layout = self._job.observe()
        self._job.begin(check_mode=self._pace.check_mode)
        if self._pace.check_mode:
            self._predict(layout)
            return
        while True:
            self._attempts.release(layout)
            layout, plan = self._plan(layout)
            if first.partial:  # what comes into view later counts as it was then
                first = replace(
                    first, servers={**layout.servers, **first.servers}, groups={**layout.groups, **first.groups}
                )
            earlier = self._earlier
            if any(step(layout, plan) for step in (earlier.reset_errors, earlier.finish, earlier.wait_for_others)):
                layout = self._job.observe()
                continue
            if self.outages.end_earlier(layout, check_mode=False):
                layout = self._job.observe()
                continue
            if self._attempts.refuses(plan) or not self._slots:
                break
            _stop_if_orphaned()
            self._require_time(plan.moves)
            prepared = self._job.prepare(layout, self._journal, check_mode=False)
            if not plan.moves and not prepared:
                break
            if self._act(layout, plan) and any(entry.status is MoveStatus.STARTED for entry in self._journal.moved):
                break
            layout = self._job.observe()
        self._conclude(first, layout, plan)
        self._job.verify(self._journal)

    def _plan(self, layout: Layout) -> tuple[Layout, MovePlan]:
        """Also waits, where a refusal that may pass is all that stands before a better plan."""
        setbacks = self._attempts.setbacks
        made = len(self._journal.moved) + sum(len(move.servers) for move in self._attempts.under_way)
        while True:
            plan = self._job.plan(layout, setbacks.terms(self._job.terms, provisional=True), made)
            if fuller := self._fuller(layout, plan):
                layout = fuller
                continue
            if self._foresight.rules_out(self._job.considered(plan).moves):
                continue
            if setbacks.provisional:
                patient = self._job.plan(layout, setbacks.terms(self._job.terms, provisional=False), made)
                unnamed = any("" in hosts for hosts in setbacks.provisional.values())
                if unnamed or (len(patient.blocked), patient.length) < (len(plan.blocked), plan.length):
                    say("waiting for the scheduler to notice an earlier move")
                    time.sleep(_RETRY_SECONDS)
                    setbacks.provisional.clear()
                    continue
            if not setbacks.try_other_methods(plan.blocked):
                return layout, plan

    def _fuller(self, layout: Layout, plan: MovePlan) -> Layout | None:
        """With what the plan turns out to depend on: the other hosts' servers, or where its own cannot run.

        And with the budgets of the scaling groups whose members it interrupts.
        """
        job, plan = self._job, self._job.considered(plan)
        gives_way = any(source not in job.closed for move in plan.moves for source in move.sources)
        if layout.partial and job.terms.make_room and (gives_way or any(entry.crowded for entry in plan.blocked)):
            with job.observer.widened():
                return job.observe()
        interrupted = [*(server for move in plan.moves for server in move.interrupted), *job.to_stop]
        return self._mover.fitting.inform(layout, plan.moves) or outages.inform(self._guard, layout, interrupted)

    @property
    def _slots(self) -> int:
        return max(self._pace.max_parallel - len(self._attempts.under_way), 0)

    def _act(self, layout: Layout, plan: MovePlan) -> bool:
        self._attempts.expected = len(self._journal.moved) + plan.length
        moves = self._as_sent(layout, plan)
        self._job.observer.nearby.followed.update(move.servers[0].id for move in moves)

        def carry_out(index: int, last: bool) -> TaskEnd:
            self._may_begin(move := moves[index])
            any_host_will_do = move.sources[0] in self._job.closed and not (self._job.destination or move.forced)
            if any_host_will_do and not self._job.terms.confined and self._attempts.setbacks.is_schedulers_turn(move):
                move = replace(move, destination="")
            say(f"{title(move)}: started")
            return self._make(layout, move, wait=self._pace.wait or not last)

        return dispatch(prerequisites(moves), carry_out, self._slots, [move.sources[0] for move in moves])

    def _make(self, layout: Layout, move: Move, *, wait: bool) -> TaskEnd:
        """A member of a scaling group is always waited for, since it has to get its traffic back."""
        servers = move.interrupted

        def work(outage: outages.Outage) -> list[Moved]:
            try:
                return self._mover.carry_out(layout, move, wait=wait or any(server.duty for server in servers))
            except (Raced, Declined) as setback:
                outage.restarted = isinstance(setback, Disturbed)
                raise

        exempt = [it.id for it in servers if move.servers[1:]]
        try:
            with self.outages.of(layout, servers, exempt=exempt, last_check=partial(self._may_begin, move)) as outage:
                end = self._attempts.make(layout, move, partial(work, outage))
        except FlotillaError as refusal:
            return self._attempts.held_back(move, refusal)
        return self._attempts.harmed(outage.casualties) if outage.casualties else end

    def _may_begin(self, move: Move) -> None:
        _stop_if_orphaned()
        self._require_time([move])

    def _require_time(self, moves: Sequence[Move]) -> None:
        if self._pace.minds_login:
            expiry.require_time(self._job.observer.cloud, moves, self._pace.timeout)

    def _as_sent(self, layout: Layout, plan: MovePlan) -> list[Move]:
        moves = list(plan.moves) if self._job.terms.force else evacuation.one_by_one(layout, plan.moves)
        if any(move.forced and layout.peers(move.servers[0]) for move in moves):
            self._journal.report.warn(evacuation.ONLY_WITHOUT_LATE_CHECK)
        return moves

    def _predict(self, layout: Layout) -> None:
        """Check mode: report what a run would do from here, supposing that what is under way ends well."""
        layout, plan = self._plan(layout)
        if layout.partial and self._earlier.exist(layout, plan):
            with self._job.observer.widened():  # now, since a later look would undo what is supposed below
                layout, plan = self._plan(self._job.observe())
        for suppose in (self._earlier.suppose_reset, self._earlier.suppose_finished, self._earlier.suppose_at_rest):
            if supposed := suppose(layout, plan):
                layout, plan = self._plan(supposed)
        self.outages.end_earlier(layout, check_mode=True)
        if not self._attempts.refuses(plan):
            self._require_time(plan.moves)
            self._job.prepare(layout, self._journal, check_mode=True)
            for move in self._as_sent(layout, plan):
                record = partial(self._journal.record, moved_as(move, MoveStatus.PLANNED), self._job.flavor)
                self.outages.foresee(move.interrupted, record)
        arrived = (replace(entry.server, host=entry.destination) for entry in self._journal.moved if entry.destination)
        self._conclude(layout, layout.with_servers(arrived), plan)

    def _conclude(self, first: Layout, last: Layout, plan: MovePlan) -> None:
        blocked = list({**{entry.server.id: entry for entry in plan.blocked}, **self._attempts.incidents}.values())
        blocked += self._job.failed_earlier(last, {entry.server.id for entry in blocked})
        self._journal.block(blocked)
        moved = {entry.server.id for entry in self._journal.moved}
        self._job.review(last, new_breaches(first, last, moved), self._journal)
        if not blocked:
            return
        broken = any(entry.server.status == "ERROR" and entry.server.mark for entry in blocked)
        self._journal.report.values["intact"] = not (self._attempts.incidents or broken)
        observer = self._job.observer
        lines = causes(blocked, observer.cloud.project_id, observer.project_name)
        if plan.moves and not self._slots:
            lines.append(f"Moves held back: {plan.length}, since those under way take every slot of max_parallel.")
        elif plan.moves and not self._pace.allow_partial:
            lines.append(f"Moves held back: {plan.length}; allow_partial makes them all the same.")
        count = "1 server is" if len(blocked) == 1 else f"{len(blocked)} servers are"
        message = " ".join([f"{count} blocked.", *lines, self._job.aftermath(self._journal)]).rstrip()
        raise Refused(message, code=self._code(last, blocked))

    def _code(self, layout: Layout, blocked: Sequence[Blocked]) -> Code:
        codes = {entry.code for entry in blocked}
        for server in (entry.server for entry in blocked):
            if server.status == "ERROR" and server.mark and self._job.owns(server):
                codes.add(Code.MOVE_FAILED)
            elif server.busy and server.id in self._attempts.setbacks.outwaited:
                codes.add(Code.TIMEOUT)
        if layout.access >= Access.MANAGER or Code.FORBIDDEN not in codes:
            return code_of_run(codes)
        terms = self._attempts.setbacks.terms(self._job.terms, provisional=False)
        as_manager = self._job.plan(replace(layout, access=Access.MANAGER), terms, len(self._journal.moved))
        return code_of_run(codes, {entry.code for entry in as_manager.blocked})


def _stop_if_orphaned() -> None:
    """Unwind as after Ctrl-C: the moves under way are seen through, and no other is begun."""
    if controller.has_died():
        raise KeyboardInterrupt
