# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The loop behind every module that moves servers: observe, plan, act, and observe again until nothing is left."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from .._core.errors import Refused, TimedOut
from .._core.polling import wait_for
from .._core.progress import say
from .act.dispatch import Result, dispatch
from .act.mover import RESUMED, Mover, has_begun
from .act.outcomes import Moved, Status, outcomes
from .act.servers import MARKABLE
from .attempts import Attempts, title
from .jobs.job import Job
from .journal import Journal
from .model import Intent, Method, Move, Plan, Server, Snapshot
from .observe import host_named
from .planners.audit import new_breaches
from .planners.explain import names
from .planners.order import prerequisites

_RETRY_SECONDS = 5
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
        self._attempts = Attempts(job, self._mover, journal, allow_partial=pace.allow_partial)
        self._outwaited: set[str] = set()

    def converge(self) -> None:
        first = cloud = self._job.observe()
        if self._pace.check_mode:
            self._rehearse(cloud)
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
        self._conclude(first, cloud, plan)
        self._job.verify(self._journal)

    def _plan(self, cloud: Snapshot) -> Plan:
        """Waits, where a refusal that may pass is all that stands before a better plan."""
        lessons, made = self._attempts.lessons, len(self._journal.moved)
        while True:
            plan = self._job.plan(cloud, lessons.terms(self._job.terms, doubted=True), made)
            if lessons.doubted:
                patient = self._job.plan(cloud, lessons.terms(self._job.terms, doubted=False), made)
                unnamed = any("" in hosts for hosts in lessons.doubted.values())
                if unnamed or (len(patient.blocked), patient.length) < (len(plan.blocked), plan.length):
                    say("waiting for the scheduler to notice an earlier move")
                    time.sleep(_RETRY_SECONDS)
                    lessons.doubted.clear()
                    continue
            if not lessons.try_other_methods(plan.blocked):
                return plan

    def _refuses(self, plan: Plan) -> bool:
        return bool(plan.blocked or self._attempts.incidents) and not self._pace.allow_partial

    def _concerned(self, cloud: Snapshot, plan: Plan) -> list[Server]:
        """The servers that the plan moves or cannot move, and their peers."""
        own = [server for move in plan.moves for server in move.servers] + [entry.server for entry in plan.blocked]
        return list({s.id: s for server in own for s in (server, *cloud.peers(server))}.values())

    def _unfinished(self, cloud: Snapshot, plan: Plan) -> list[tuple[list[Server], Intent]]:
        """The marked moves that are this job's to finish, each with all its servers."""
        concerned = {server.id for server in self._concerned(cloud, plan)}
        found: dict[tuple[str, str], tuple[list[Server], Intent]] = {}
        for server in cloud.servers.values():
            if server.intent and self._mover.is_unfinished(server) and server.id not in self._attempts.incidents:
                together = server.intent.method is Method.SHELVE and cloud.hard_group(server)
                key = (server.group if together else server.id, server.intent.source)
                found.setdefault(key, ([], server.intent))[0].append(server)
        return [entry for entry in found.values() if any(s.id in concerned or self._job.owns(s) for s in entry[0])]

    def _finish_earlier_moves(self, cloud: Snapshot, plan: Plan) -> bool:
        unfinished = self._unfinished(cloud, plan)

        def finish(index: int, last: bool) -> Result:
            servers, intent = unfinished[index]
            say(f"taking up the move of {names(servers)}")
            move = Move(tuple(servers), tuple(server.host for server in servers), "", intent.method, RESUMED)

            def work() -> list[Moved]:
                if not (entries := self._mover.finish(cloud, servers, intent)):
                    self._cleared(servers)
                return entries

            self._attempts.make(cloud, move, work)
            return Result.DONE

        dispatch([frozenset()] * len(unfinished), finish, self._pace.max_parallel)
        return bool(unfinished)

    def _cleared(self, servers: Sequence[Server]) -> None:
        for server in servers:
            self._journal.step("clear_mark", server.name, "an earlier run left its mark on it")

    def _awaited(self, cloud: Snapshot, plan: Plan) -> list[Server]:
        """Busy servers whose rest may change the plan. None if it is refused whatever they do."""
        blocked = {entry.server.id for entry in plan.blocked}
        awaited = [
            server
            for server in self._concerned(cloud, plan)
            if (server.moving or (server.busy and server.id in blocked)) and server.id not in self._outwaited
        ]
        excused = {s.id for server in awaited for s in (server, *cloud.peers(server))}
        firm = tuple(entry for entry in plan.blocked if entry.server.id not in excused)
        return [] if self._refuses(replace(plan, blocked=firm)) else awaited

    def _wait_for_others(self, cloud: Snapshot, plan: Plan) -> bool:
        if not (awaited := self._awaited(cloud, plan)):
            return False
        in_the_way = any(peer.moving for move in plan.moves for peer in cloud.peers(move.servers[0]))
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
            for peer in cloud.peers(server) if server.moving else ():
                self._attempts.lessons.give_up(peer, f"its peer {server.name} is still moving; run again once it rests")
        return True

    def _act(self, cloud: Snapshot, plan: Plan) -> bool:
        self._attempts.expected = len(self._journal.moved) + plan.length

        def carry_out(index: int, last: bool) -> Result:
            move = plan.moves[index]
            any_host_will_do = move.sources[0] in self._job.closed and not self._job.destination
            if any_host_will_do and self._attempts.lessons.is_schedulers_turn(move):
                move = replace(move, destination="")
            say(f"{title(move)}: started")
            wait = self._pace.wait or not last
            return self._attempts.make(cloud, move, lambda: self._mover.carry_out(cloud, move, wait=wait))

        return dispatch(prerequisites(plan.moves), carry_out, self._pace.max_parallel)

    def _rehearse(self, cloud: Snapshot) -> None:
        """Check mode: report what a run would do from here, supposing that what is under way ends well."""
        for servers, intent in self._unfinished(cloud, self._plan(cloud)):
            if not any(map(has_begun, servers)):
                self._cleared(servers)
                continue
            source = host_named(cloud.hosts, servers[0].project, intent.source)
            host = host_named(cloud.hosts, servers[0].project, intent.destination)
            self._journal.record(Moved(s, intent.method, source, host, Status.PLANNED, RESUMED) for s in servers)
            cloud = cloud.with_servers(
                _at_rest(s, host or s.host or source, (s.intent or intent).power) for s in servers
            )
        if awaited := self._awaited(cloud, self._plan(cloud)):
            self._journal.report.warn(f"Nova is busy with {names(awaited)}. A real run waits, and then plans again.")
            cloud = cloud.with_servers(_at_rest(s, s.also_on or s.host, s.status) for s in awaited)
        plan = self._plan(cloud)
        if not self._refuses(plan):
            self._job.prepare(cloud, self._journal, check_mode=True)
            planned = [entry for move in plan.moves for entry in outcomes(move, Status.PLANNED)]
            self._journal.record(planned, self._job.flavor)
        arrived = (replace(entry.server, host=entry.destination) for entry in self._journal.moved if entry.destination)
        self._conclude(cloud, cloud.with_servers(arrived), plan)

    def _conclude(self, first: Snapshot, last: Snapshot, plan: Plan) -> None:
        blocked = list({**{entry.server.id: entry for entry in plan.blocked}, **self._attempts.incidents}.values())
        blocked += self._job.casualties(last, {entry.server.id for entry in blocked})
        self._journal.block(blocked)
        moved = {entry.server.id for entry in self._journal.moved}
        self._job.review(last, new_breaches(first, last, moved), self._journal)
        if not blocked:
            return
        lines = [f"{entry.server.name}: {entry.reason}." for entry in blocked[:_SHOWN]]
        if len(blocked) > _SHOWN:
            lines.append(f"`blocked` lists {len(blocked) - _SHOWN} more.")
        if plan.moves and not self._pace.allow_partial:
            lines.append(f"Moves held back: {plan.length}; allow_partial makes them all the same.")
        count = "1 server is" if len(blocked) == 1 else f"{len(blocked)} servers are"
        raise Refused(" ".join([f"{count} blocked.", *lines, self._job.aftermath(self._journal)]).rstrip())


def _at_rest(server: Server, host: str, status: str) -> Server:
    status = status if status in MARKABLE else "ACTIVE"
    return replace(server, host=host, status=status, task="", also_on="", intent=None)
