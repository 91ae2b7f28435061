# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is under way when a run looks: the moves of earlier runs, and other work on the servers that it is about."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from .._core.errors import Code, TimedOut
from .._core.polling import wait_for
from .._core.progress import say
from .act.claim import has_begun
from .act.dispatch import TaskEnd, dispatch
from .act.endings import Moved, MoveStatus, Raced, moved_as
from .act.mover import JOINED, RESUMED, Mover
from .act.rollbacks import RESET_REASON, needs_admin
from .act.servers import MARKABLE
from .attempts import Attempts
from .jobs.job import Job
from .journal import Journal
from .model import MIGRATING, Blocked, Layout, Method, Move, MoveMark, MovePlan, PlacedServer
from .observe import host_named
from .planners.explain import names

_MOST_WATCHED = 64


class EarlierMoves:
    def __init__(self, job: Job, mover: Mover, attempts: Attempts, journal: Journal) -> None:
        self._job, self._mover, self._attempts, self._journal = job, mover, attempts, journal
        self._outwaited = attempts.setbacks.outwaited
        self._joined: set[str] = set()
        self._examined: set[str] = set()  # servers in ERROR

    def exist(self, layout: Layout, plan: MovePlan) -> bool:
        return bool(self._unfinished(layout, plan) or self._awaited(layout, plan))

    def reset_errors(self, layout: Layout, plan: MovePlan) -> bool:
        """Take back the ERRORs of live migrations that were rolled back unwatched. True if the plan may change."""
        rollbacks, found = self._mover.rollbacks, self._rolled_back(layout, plan)
        for server in found if rollbacks.may_reset else ():
            with suppress(Raced):
                self._mover.servers.unmark(rollbacks.reset(server), server.mark.run if server.mark else "")
            self._attempts.report_resets()
        return bool(found)

    def suppose_reset(self, layout: Layout, plan: MovePlan) -> Layout | None:
        """For check mode: the layout after `reset_errors`, if that has anything to do."""
        if not (found := self._rolled_back(layout, plan)):
            return None
        reset = found if self._mover.rollbacks.may_reset else []
        for server in reset:
            self._journal.step("reset_state", server.name, RESET_REASON)
        return layout.with_servers(_at_rest(server, server.host, server.guest) for server in reset)

    def finish(self, layout: Layout, plan: MovePlan) -> bool:
        """See through the moves that are this job's. True if there was one."""
        joined = self._joinable(layout, plan)
        self._joined.update(server.id for server in joined)
        tasks = [(move, partial(self._mover.join, move)) for move in map(_in_flight, joined)]
        tasks += [
            (_resumed(layout, servers, mark), partial(self._finish_marked, layout, servers, mark))
            for servers, mark in self._unfinished(layout, plan)
        ]

        def take_up(index: int, last: bool) -> TaskEnd:
            move, work = tasks[index]
            say(f"taking up the move of {names(move.servers)}")
            self._attempts.make(layout, move, work)
            return TaskEnd.DONE  # however one ends, no other is left half done

        dispatch([frozenset()] * len(tasks), take_up, _MOST_WATCHED)
        return bool(tasks)

    def wait_for_others(self, layout: Layout, plan: MovePlan) -> bool:
        if not (awaited := self._awaited(layout, plan)):
            return False
        in_the_way = any(peer.moving for move in plan.moves for peer in layout.peers(move.servers[0]))
        if self._attempts.allow_partial and plan.moves and not in_the_way:
            return False  # the rest need not wait
        say(f"waiting for Nova to finish with {names(awaited)}")

        def look() -> bool | None:
            awaited[:] = [s for s in awaited if (now := self._job.observer.server(s.id, s.group)) and now.busy]
            return not awaited or None

        with suppress(TimedOut):
            wait_for(look, timeout=self._mover.servers.timeout, what="other work")
        for server in awaited:
            self._outwaited.add(server.id)
            for peer in layout.peers(server) if server.moving else ():
                reason = f"its peer {server.name} is still moving; run again once that has ended"
                self._attempts.setbacks.give_up(peer, reason, Code.TIMEOUT)
        return True

    def suppose_finished(self, layout: Layout, plan: MovePlan) -> Layout | None:
        """For check mode: the layout once the marked moves have ended well, if there are any."""
        unfinished = self._unfinished(layout, plan)
        for servers, mark in unfinished:
            if reason := self._mover.misplacement(servers[0]):
                self._attempts.setbacks.give_up(servers[0], reason, Code.MOVE_FAILED)
                self._attempts.incidents[servers[0].id] = Blocked(servers[0], reason, Code.MOVE_FAILED)
            elif not any(map(has_begun, servers)):
                self._cleared(servers)
            else:
                move = _resumed(layout, servers, mark)
                self._journal.record(moved_as(move, MoveStatus.PLANNED))
                layout = layout.with_servers(
                    _at_rest(s, move.destination or s.host or move.sources[0], (s.mark or mark).power) for s in servers
                )
        return layout if unfinished else None

    def suppose_at_rest(self, layout: Layout, plan: MovePlan) -> Layout | None:
        """For check mode: the layout once the busy servers have come to rest, if there are any."""
        if not (awaited := self._awaited(layout, plan)):
            return None
        for server in self._joinable(layout, plan):
            (entry,) = moved_as(_in_flight(server), MoveStatus.IN_PROGRESS)
            self._journal.record([replace(entry, changed=False)])
        self._journal.report.warn(f"Nova is busy with {names(awaited)}. A real run waits, and then plans again.")
        return layout.with_servers(_at_rest(s, s.also_on or s.host, s.status) for s in awaited)

    def _finish_marked(self, layout: Layout, servers: Sequence[PlacedServer], mark: MoveMark) -> list[Moved]:
        if not (entries := self._mover.finish(layout, servers, mark)):
            self._cleared(servers)
        return entries

    def _rolled_back(self, layout: Layout, plan: MovePlan) -> list[PlacedServer]:
        """Each is returned once. One that the caller may not reset is blocked, with what to do about it."""
        job, rollbacks = self._job, self._mover.rollbacks
        concerned = {server.id for server in self._concerned(layout, job.considered(plan))}
        suspects = [
            server
            for server in layout.servers.values()
            if server.status == "ERROR" and (server.id in concerned or job.may_have_moved(server))
            if server.id not in self._examined and server.id not in job.terms.excluded
            # A host that is down leaves the power state as it last reported it.
            if (host := layout.hosts.get(server.host)) and host.up and not host.forced_down
        ]
        self._examined.update(server.id for server in suspects)
        found = [s for s in suspects if s.id not in self._attempts.incidents and rollbacks.left_in_error(s)]
        for server in () if rollbacks.may_reset else found:
            self._attempts.setbacks.give_up(server, needs_admin(server), Code.MOVE_FAILED)
            if job.owns(server):
                self._attempts.incidents[server.id] = Blocked(server, needs_admin(server), Code.MOVE_FAILED)
        return found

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
        return [] if self._attempts.refuses(replace(plan, blocked=firm)) else awaited


def _resumed(layout: Layout, servers: Sequence[PlacedServer], mark: MoveMark) -> Move:
    source, host = (host_named(layout.hosts, servers[0].project, key) for key in (mark.source, mark.destination))
    return Move(tuple(servers), tuple(source or server.host for server in servers), host, mark.method, RESUMED)


def _in_flight(server: PlacedServer) -> Move:
    return Move((server,), (server.host,), server.also_on, Method.LIVE, JOINED)


def _at_rest(server: PlacedServer, host: str, status: str) -> PlacedServer:
    status = status if status in MARKABLE else "ACTIVE"
    return replace(server, host=host, status=status, task="", also_on="", mark=None)
