# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The loop behind every module that moves servers: observe, plan, act, and observe again until nothing is left."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from .._core import controller
from .._core.errors import Code, Refused, TimedOut
from .._core.polling import wait_for
from .._core.progress import say
from .act.claim import has_begun
from .act.dispatch import TaskEnd, dispatch
from .act.endings import Moved, MoveStatus, moved_as
from .act.mover import JOINED, RESUMED, Mover
from .act.servers import MARKABLE
from .act.watch import OnTimeout
from .attempts import Attempts, title
from .causes import causes
from .codes import code_of_run
from .jobs.job import Job
from .journal import Journal
from .model import MIGRATING, Access, Blocked, Layout, Method, Move, MoveMark, MovePlan, PlacedServer
from .observe import host_named
from .planners import evacuation
from .planners.audit import new_breaches
from .planners.explain import names
from .planners.order import prerequisites

_RETRY_SECONDS = 5
_MOST_WATCHED = 64


@dataclass(frozen=True)
class Pace:
    check_mode: bool
    wait: bool
    timeout: float
    max_parallel: int
    allow_partial: bool
    on_timeout: OnTimeout = OnTimeout.LEAVE


class MoveRun:
    def __init__(self, job: Job, pace: Pace, journal: Journal) -> None:
        self._job, self._pace, self._journal = job, pace, journal
        self._mover = Mover(job, pace.timeout, pace.on_timeout)
        self._attempts = Attempts(job, self._mover, journal, allow_partial=pace.allow_partial)
        self._outwaited: set[str] = set()
        self._joined: set[str] = set()

    def converge(self) -> None:
        first = layout = self._job.observe()
        if self._pace.check_mode:
            self._predict(layout)
            return
        while True:
            self._attempts.release(layout)
            layout, plan = self._plan(layout)
            if self._finish_earlier_moves(layout, plan) or self._wait_for_others(layout, plan):
                layout = self._job.observe()
                continue
            if self._refuses(plan) or not self._slots:
                break
            _stop_if_orphaned()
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
        setbacks, made = self._attempts.setbacks, len(self._journal.moved)
        while True:
            plan = self._job.plan(layout, setbacks.terms(self._job.terms, provisional=True), made)
            if fuller := self._fuller(layout, plan):
                layout = fuller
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
        """With what the plan turns out to depend on: the other hosts' servers, or where its own cannot run."""
        job, plan = self._job, self._job.considered(plan)
        gives_way = any(source not in job.closed for move in plan.moves for source in move.sources)
        if layout.partial and job.terms.make_room and (gives_way or any(entry.crowded for entry in plan.blocked)):
            with job.observer.widened():
                return job.observe()
        return self._mover.fitting.inform(layout, plan.moves)

    @property
    def _slots(self) -> int:
        return max(self._pace.max_parallel - len(self._attempts.under_way), 0)

    def _refuses(self, plan: MovePlan) -> bool:
        return bool(plan.blocked or self._attempts.incidents) and not self._pace.allow_partial

    def _concerned(self, layout: Layout, plan: MovePlan) -> list[PlacedServer]:
        """The servers that the plan moves or cannot move, and their peers."""
        own = [server for move in plan.moves for server in move.servers] + [entry.server for entry in plan.blocked]
        return list({s.id: s for server in own for s in (server, *layout.peers(server))}.values())

    def _unfinished(self, layout: Layout, plan: MovePlan) -> list[tuple[list[PlacedServer], MoveMark]]:
        """The marked moves that are this job's to finish, each with all its servers."""
        concerned = {server.id for server in self._concerned(layout, plan)}
        found: dict[tuple[str, str], tuple[list[PlacedServer], MoveMark]] = {}
        for server in layout.servers.values():
            if server.mark and self._mover.is_unfinished(server) and server.id not in self._attempts.incidents:
                together = server.mark.method is Method.SHELVE and layout.hard_group(server)
                key = (server.group if together else server.id, server.mark.source)
                found.setdefault(key, ([], server.mark))[0].append(server)
        return [entry for entry in found.values() if any(s.id in concerned or self._job.owns(s) for s in entry[0])]

    def _finish_earlier_moves(self, layout: Layout, plan: MovePlan) -> bool:
        unfinished = self._unfinished(layout, plan)
        joined = self._joinable(layout, plan)
        self._joined.update(server.id for server in joined)

        def finish(index: int, last: bool) -> TaskEnd:
            if index < len(joined):
                server = joined[index]
                say(f"taking up the move of {server.name}")
                return self._attempts.make(layout, _in_flight(server), lambda: self._mover.join(server))
            servers, mark = unfinished[index - len(joined)]
            say(f"taking up the move of {names(servers)}")
            source = host_named(layout.hosts, servers[0].project, mark.source)
            host = host_named(layout.hosts, servers[0].project, mark.destination)
            move = Move(tuple(servers), tuple(source or s.host for s in servers), host, mark.method, RESUMED)

            def work() -> list[Moved]:
                if not (entries := self._mover.finish(layout, servers, mark)):
                    self._cleared(servers)
                return entries

            return self._attempts.make(layout, move, work)

        def whatever_the_others_do(index: int, last: bool) -> TaskEnd:
            finish(index, last)
            return TaskEnd.DONE

        # They are under way already, so watching them takes no slot.
        if count := len(joined) + len(unfinished):
            dispatch([frozenset()] * count, whatever_the_others_do, min(count, _MOST_WATCHED))
        return bool(count)

    def _joinable(self, layout: Layout, plan: MovePlan) -> list[PlacedServer]:
        """Unmarked live migrations of the servers that this job has to move."""
        return [
            server
            for server in ([] if self._job.flavor else self._awaited(layout, plan))
            if server.task == MIGRATING and not server.mark and server.id not in self._joined
            if self._job.owns(server) or server.host in self._job.drained
        ]

    def _cleared(self, servers: Sequence[PlacedServer]) -> None:
        for server in servers:
            self._journal.step("clear_mark", server.name, "an earlier run left its mark on it")

    def _awaited(self, layout: Layout, plan: MovePlan) -> list[PlacedServer]:
        """Busy servers whose rest may change the plan. None if it is refused whatever they do."""
        blocked = {entry.server.id for entry in plan.blocked}
        awaited = [
            server
            for server in self._concerned(layout, plan)
            if (server.moving or (server.busy and server.id in blocked)) and server.id not in self._outwaited
            if not any(server.id == left.id for move in self._attempts.under_way for left in move.servers)
        ]
        excused = {s.id for server in awaited for s in (server, *layout.peers(server))}
        firm = tuple(entry for entry in plan.blocked if entry.server.id not in excused)
        return [] if self._refuses(replace(plan, blocked=firm)) else awaited

    def _wait_for_others(self, layout: Layout, plan: MovePlan) -> bool:
        if not (awaited := self._awaited(layout, plan)):
            return False
        in_the_way = any(peer.moving for move in plan.moves for peer in layout.peers(move.servers[0]))
        if self._pace.allow_partial and plan.moves and not in_the_way:
            return False  # the rest need not wait
        say(f"waiting for Nova to finish with {names(awaited)}")

        def look() -> bool | None:
            awaited[:] = [s for s in awaited if (now := self._job.observer.server(s.id, s.group)) and now.busy]
            return not awaited or None

        with suppress(TimedOut):
            wait_for(look, timeout=self._pace.timeout, what="other work")
        for server in awaited:
            self._outwaited.add(server.id)
            for peer in layout.peers(server) if server.moving else ():
                reason = f"its peer {server.name} is still moving; run again once that has ended"
                self._attempts.setbacks.give_up(peer, reason, Code.TIMEOUT)
        return True

    def _act(self, layout: Layout, plan: MovePlan) -> bool:
        self._attempts.expected = len(self._journal.moved) + plan.length

        moves = self._as_sent(layout, plan)
        self._job.observer.nearby.followed.update(move.servers[0].id for move in moves)

        def carry_out(index: int, last: bool) -> TaskEnd:
            _stop_if_orphaned()
            move = moves[index]
            any_host_will_do = move.sources[0] in self._job.closed and not (self._job.destination or move.forced)
            if any_host_will_do and not self._job.terms.confined and self._attempts.setbacks.is_schedulers_turn(move):
                move = replace(move, destination="")
            say(f"{title(move)}: started")
            wait = self._pace.wait or not last
            return self._attempts.make(layout, move, lambda: self._mover.carry_out(layout, move, wait=wait))

        return dispatch(prerequisites(moves), carry_out, self._slots, [move.sources[0] for move in moves])

    def _as_sent(self, layout: Layout, plan: MovePlan) -> list[Move]:
        moves = list(plan.moves) if self._job.terms.force else evacuation.one_by_one(layout, plan.moves)
        if any(move.forced and layout.peers(move.servers[0]) for move in moves):
            self._journal.report.warn(evacuation.ONLY_WITHOUT_LATE_CHECK)
        return moves

    def _predict(self, layout: Layout) -> None:
        """Check mode: report what a run would do from here, supposing that what is under way ends well."""
        layout, plan = self._plan(layout)
        if layout.partial and (self._unfinished(layout, plan) or self._awaited(layout, plan)):
            with self._job.observer.widened():  # now, since a later look would undo what is supposed below
                layout, plan = self._plan(self._job.observe())
        for servers, mark in self._unfinished(layout, plan):
            if reason := self._mover.misplacement(servers[0]):
                self._attempts.setbacks.give_up(servers[0], reason, Code.MOVE_FAILED)
                self._attempts.incidents[servers[0].id] = Blocked(servers[0], reason, Code.MOVE_FAILED)
                continue
            if not any(map(has_begun, servers)):
                self._cleared(servers)
                continue
            source = host_named(layout.hosts, servers[0].project, mark.source)
            host = host_named(layout.hosts, servers[0].project, mark.destination)
            self._journal.record(Moved(s, mark.method, source, host, MoveStatus.PLANNED, RESUMED) for s in servers)
            layout = layout.with_servers(_at_rest(s, host or s.host or source, (s.mark or mark).power) for s in servers)
        layout, plan = self._plan(layout)
        if awaited := self._awaited(layout, plan):
            for server in self._joinable(layout, plan):
                self._journal.record(
                    replace(it, changed=False) for it in moved_as(_in_flight(server), MoveStatus.IN_PROGRESS)
                )
            self._journal.report.warn(f"Nova is busy with {names(awaited)}. A real run waits, and then plans again.")
            layout = layout.with_servers(_at_rest(s, s.also_on or s.host, s.status) for s in awaited)
        layout, plan = self._plan(layout)
        if not self._refuses(plan):
            self._job.prepare(layout, self._journal, check_mode=True)
            planned = [entry for move in self._as_sent(layout, plan) for entry in moved_as(move, MoveStatus.PLANNED)]
            self._journal.record(planned, self._job.flavor)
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
            elif server.busy and server.id in self._outwaited:
                codes.add(Code.TIMEOUT)
        if layout.access >= Access.MANAGER or Code.FORBIDDEN not in codes:
            return code_of_run(codes)
        terms = self._attempts.setbacks.terms(self._job.terms, provisional=False)
        as_manager = self._job.plan(replace(layout, access=Access.MANAGER), terms, len(self._journal.moved))
        return code_of_run(codes, {entry.code for entry in as_manager.blocked})


def _in_flight(server: PlacedServer) -> Move:
    return Move((server,), (server.host,), server.also_on, Method.LIVE, JOINED)


def _stop_if_orphaned() -> None:
    """Unwind as after Ctrl-C: the moves under way are seen through, and no other is begun."""
    if controller.has_died():
        raise KeyboardInterrupt


def _at_rest(server: PlacedServer, host: str, status: str) -> PlacedServer:
    status = status if status in MARKABLE else "ACTIVE"
    return replace(server, host=host, status=status, task="", also_on="", mark=None)
