# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The loop behind every module that moves servers: observe, plan, act, and observe again until nothing is left."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from .._core.errors import FlotillaError, Refused, TimedOut
from .._core.polling import wait_for
from .._core.progress import say
from .act.dispatch import Result, dispatch
from .act.mover import RESUMED, STALE_SECONDS, Mover, has_begun
from .act.outcomes import Declined, Failed, Moved, Raced, Status
from .jobs.job import Job
from .journal import Journal
from .lessons import Lessons
from .model import Blocked, Intent, Method, Move, Plan, Role, Server, Snapshot
from .observe import host_named
from .planners.audit import new_breaches
from .planners.explain import listing
from .planners.order import prerequisites

_RETRY_SECONDS = 5
_MOST_MOVES = 3  # of one server in one run: more means that something else is moving it back
_SHOWN = 10  # blocked servers in a failure's message


@dataclass(frozen=True)
class Pace:
    check_mode: bool
    wait: bool
    timeout: float
    max_parallel: int
    allow_partial: bool


class Run:
    def __init__(self, job: Job, pace: Pace, journal: Journal) -> None:
        self._job, self._pace, self._journal = job, pace, journal
        self._mover = Mover(job, pace.timeout)
        self._lessons = Lessons()
        self._lock = threading.Lock()
        self._incidents: dict[str, Blocked] = {}  # servers that a move left in need of attention
        self._outwaited: set[str] = set()
        self._first_doubt: dict[tuple[str, str], float] = {}
        self._times_moved: Counter[str] = Counter()
        self._total = 0

    def converge(self) -> None:
        first = cloud = self._job.observe()
        if self._pace.check_mode:
            self._conclude(self._rehearse(cloud))
            return
        while True:
            plan = self._plan(cloud)
            if self._finish_earlier_moves(cloud, plan) or self._wait_for_others(cloud, plan):
                cloud = self._job.observe()
                continue
            if self._refuses(plan):
                break
            prepared = self._job.prepare(cloud, self._journal, check_mode=False)
            if not plan.moves and not prepared:
                break
            if self._act(cloud, plan) and any(entry.status is Status.STARTED for entry in self._journal.moved):
                break
            cloud = self._job.observe()
        moved = {entry.server.id for entry in self._journal.moved}
        self._job.review(cloud, new_breaches(first, cloud, moved), self._journal)
        self._conclude(plan)

    def _plan(self, cloud: Snapshot) -> Plan:
        lessons = self._lessons
        while True:
            plan = self._job.plan(cloud, lessons.terms(self._job.terms, doubted=True), sum(self._times_moved.values()))
            if lessons.doubted:
                patient = self._job.plan(
                    cloud, lessons.terms(self._job.terms, doubted=False), sum(self._times_moved.values())
                )
                unnamed = any("" in hosts for hosts in lessons.doubted.values())
                if unnamed or (len(patient.blocked), patient.length) < (len(plan.blocked), plan.length):
                    say("waiting for the scheduler to notice an earlier move")
                    time.sleep(_RETRY_SECONDS)
                    lessons.doubted.clear()
                    continue
                if plan.blocked:  # so the doubted hosts are not what blocks
                    lessons.doubted.clear()
                    continue
            if not lessons.try_other_methods(plan.blocked):
                return plan

    def _refuses(self, plan: Plan) -> bool:
        return bool(plan.blocked or self._incidents) and not self._pace.allow_partial

    def _concerned(self, cloud: Snapshot, plan: Plan) -> list[Server]:
        """The servers that the plan moves or cannot move, and their peers."""
        own = [server for move in plan.moves for server in move.servers] + [entry.server for entry in plan.blocked]
        return list({s.id: s for server in own for s in (server, *cloud.peers(server))}.values())

    def _unfinished(self, cloud: Snapshot, plan: Plan) -> list[tuple[list[Server], Intent]]:
        """The marked moves that are this job's to finish, each with all its servers."""
        concerned = {server.id for server in self._concerned(cloud, plan)}
        found: dict[tuple[str, str], tuple[list[Server], Intent]] = {}
        for server in cloud.servers.values():
            if server.intent and self._mover.is_unfinished(server) and server.id not in self._incidents:
                together = server.intent.method is Method.SHELVE and cloud.hard_group(server)
                key = (server.group if together else server.id, server.intent.source)
                found.setdefault(key, ([], server.intent))[0].append(server)
        return [entry for entry in found.values() if any(s.id in concerned or self._job.owns(s) for s in entry[0])]

    def _finish_earlier_moves(self, cloud: Snapshot, plan: Plan) -> bool:
        unfinished = self._unfinished(cloud, plan)

        def finish(index: int, last: bool) -> Result:
            servers, intent = unfinished[index]
            say(f"taking up the move of {listing([server.name for server in servers])}")
            move = Move(tuple(servers), tuple(server.host for server in servers), "", intent.method, RESUMED)

            def work() -> list[Moved]:
                if not (entries := self._mover.finish(cloud, servers, intent)):
                    self._cleared(servers)
                return entries

            self._attempt(cloud, move, work)
            return Result.DONE

        dispatch([frozenset()] * len(unfinished), finish, self._pace.max_parallel)
        return bool(unfinished)

    def _cleared(self, servers: Sequence[Server]) -> None:
        for server in servers:
            self._journal.step("clear_mark", server.name, "an earlier run marked it for a move that did not happen")

    def _awaited(self, cloud: Snapshot, plan: Plan) -> list[Server]:
        """Busy servers whose rest may change the plan. None if it is refused whatever they do."""
        blocked = {entry.server.id for entry in plan.blocked}
        awaited = [
            server
            for server in self._concerned(cloud, plan)
            if (server.moving or (server.busy and server.id in blocked))
            and server.id not in self._outwaited
            and server.id not in self._incidents
        ]
        excused = {s.id for server in awaited for s in (server, *cloud.peers(server))}
        return (
            []
            if self._refuses(replace(plan, blocked=tuple(b for b in plan.blocked if b.server.id not in excused)))
            else awaited
        )

    def _wait_for_others(self, cloud: Snapshot, plan: Plan) -> bool:
        if not (awaited := self._awaited(cloud, plan)):
            return False
        in_the_way = any(peer.moving for move in plan.moves for peer in cloud.peers(move.servers[0]))
        if self._pace.allow_partial and plan.moves and not in_the_way:
            return False  # the rest need not wait
        say(f"waiting for Nova to finish with {listing([server.name for server in awaited])}")

        def look() -> bool | None:
            awaited[:] = [s for s in awaited if (now := self._job.observer.server(s.id, s.group)) and now.busy]
            return not awaited or None

        with suppress(TimedOut):
            wait_for(look, timeout=self._pace.timeout, what="other work")
        for server in awaited:
            self._outwaited.add(server.id)
            for peer in cloud.peers(server) if server.moving else ():
                reason = (
                    f"its peer {server.name} was still moving after {self._pace.timeout:g} s; run again once it rests"
                )
                self._lessons.give_up(peer, reason)
        return True

    def _act(self, cloud: Snapshot, plan: Plan) -> bool:
        self._total = len(self._journal.moved) + plan.length

        def carry_out(index: int, last: bool) -> Result:
            move = plan.moves[index]
            say(f"{_title(move)}: started")
            wait = self._pace.wait or not last
            return self._attempt(cloud, move, lambda: self._mover.carry_out(cloud, move, wait=wait))

        return dispatch(prerequisites(plan.moves), carry_out, self._pace.max_parallel)

    def _attempt(self, cloud: Snapshot, move: Move, work: Callable[[], list[Moved]]) -> Result:
        """Do the work, and learn from how it ends."""
        try:
            self._succeeded(cloud, move, work())
        except Raced as raced:
            say(f"{_title(move)}: put off, since {raced}")
            with self._lock:
                self._lessons.raced(move.servers, str(raced))
            return Result.NOT_DONE
        except Declined as declined:
            self._declined(cloud, move, str(declined))
            return Result.NOT_DONE
        except (Failed, FlotillaError) as failure:
            self._failed(move, failure)
            return Result.NOT_DONE if self._pace.allow_partial else Result.HALT
        return Result.DONE

    def _succeeded(self, cloud: Snapshot, move: Move, entries: list[Moved]) -> None:
        with self._lock:
            self._journal.record(entries, self._job.flavor.name if self._job.flavor else "")
            done = len(self._journal.moved)
            if entries:
                where = f"{entries[0].status}, on {entries[0].destination or 'its way'}"
                say(f"{_title(move)}: {where} [{done}/{max(done, self._total)}]")
            for entry in entries:
                self._times_moved[entry.server.id] += 1
                if cloud.role < Role.ADMIN and move.reason != RESUMED:
                    reason = (
                        "it was moved, but the scheduler's choice of host did not help; naming one needs the admin role"
                    )
                    self._lessons.give_up(entry.server, reason)
                elif self._times_moved[entry.server.id] >= _MOST_MOVES:
                    self._lessons.give_up(
                        entry.server, f"it was moved {_MOST_MOVES} times; something else is moving it too"
                    )

    def _declined(self, cloud: Snapshot, move: Move, reason: str) -> None:
        say(f"{_title(move)}: refused: {reason}")
        since = self._first_doubt.setdefault((move.servers[0].id, move.destination), time.monotonic())
        may_pass = "no valid host" in reason.lower() and time.monotonic() - since < STALE_SECONDS
        may_pass = may_pass and self._mover.may_pass(cloud, move)
        with self._lock:
            self._journal.refusal(move, reason)
            self._lessons.declined(
                move, reason if may_pass else reason + self._job.advice(cloud, move), may_pass=may_pass
            )

    def _failed(self, move: Move, failure: Exception) -> None:
        reason = str(failure).rstrip(".")
        say(f"{_title(move)}: failed: {reason}")
        with self._lock:
            self._journal.record(_entries(replace(move, reason=reason), Status.FAILED))
            self._lessons.failed(move.servers, move.method, reason)
            # Shelved and brought back, or left in some other state: either way its owner has noticed.
            if move.method is Method.SHELVE or not isinstance(failure, Failed):
                self._journal.step("failed_move", listing([server.name for server in move.servers]), reason)
            for server in () if isinstance(failure, Failed) else move.servers:
                self._lessons.give_up(server, reason)
                self._incidents[server.id] = Blocked(server, reason)

    def _rehearse(self, cloud: Snapshot) -> Plan:
        """Check mode: report what a run would do from here, supposing that what is under way ends well."""
        for servers, intent in self._unfinished(cloud, self._plan(cloud)):
            if not any(map(has_begun, servers)):
                self._cleared(servers)
                continue
            source, host = (
                host_named(cloud.hosts, servers[0].project, end) for end in (intent.source, intent.destination)
            )
            self._journal.record(Moved(s, intent.method, source, host, Status.PLANNED, RESUMED) for s in servers)
            rested = [_at_rest(s, host or s.host or source, (s.intent or intent).power) for s in servers]
            cloud = replace(cloud, servers={**cloud.servers, **{server.id: server for server in rested}})
        if awaited := self._awaited(cloud, self._plan(cloud)):
            names = listing([server.name for server in awaited])
            self._journal.report.warn(f"Nova is busy with {names}. A real run waits for that, and then plans again.")
            rested = [
                _at_rest(s, s.also_on or s.host, s.status if s.status == "SHUTOFF" else "ACTIVE") for s in awaited
            ]
            cloud = replace(cloud, servers={**cloud.servers, **{server.id: server for server in rested}})
        plan = self._plan(cloud)
        if not self._refuses(plan):
            self._job.prepare(cloud, self._journal, check_mode=True)
            planned = [entry for move in plan.moves for entry in _entries(move, Status.PLANNED)]
            self._journal.record(planned, self._job.flavor.name if self._job.flavor else "")
        arrived = {e.server.id: replace(e.server, host=e.destination) for e in self._journal.moved if e.destination}
        after = replace(cloud, servers={**cloud.servers, **arrived})
        self._job.review(after, new_breaches(cloud, after, arrived), self._journal)
        return plan

    def _conclude(self, plan: Plan) -> None:
        blocked = list({**{entry.server.id: entry for entry in plan.blocked}, **self._incidents}.values())
        self._journal.block(blocked)
        if not blocked:
            return
        lines = [f"{entry.server.name}: {entry.reason}." for entry in blocked[:_SHOWN]]
        if len(blocked) > _SHOWN:
            lines.append(f"`blocked` lists {len(blocked) - _SHOWN} more.")
        if plan.moves and not self._pace.allow_partial:
            lines.append(f"The other {plan.length} moves were held back; allow_partial makes them all the same.")
        count = "1 server is" if len(blocked) == 1 else f"{len(blocked)} servers are"
        raise Refused(" ".join([f"{count} blocked.", *lines, self._job.aftermath(self._journal)]).rstrip())


def _title(move: Move) -> str:
    route = f" {move.sources[0]} -> {move.destination}" if move.destination else ""
    return f"{listing([server.name for server in move.servers])} ({move.method}{route})"


def _entries(move: Move, status: Status) -> list[Moved]:
    pairs = zip(move.servers, move.sources, strict=True)
    return [Moved(server, move.method, source, move.destination, status, move.reason) for server, source in pairs]


def _at_rest(server: Server, host: str, status: str) -> Server:
    return replace(server, host=host, status=status, task="", also_on="", intent=None)
