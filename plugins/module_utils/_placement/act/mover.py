# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Carries out one planned move, or finishes one that another run began. Safe to use from several threads."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..._core.errors import TimedOut
from ..._core.polling import wait_for
from .. import rules
from ..fitting import Fitting
from ..jobs.job import Job
from ..model import AWAITING_CONFIRMATION, MIGRATING, Access, Layout, Method, Move, MoveMark, PlacedServer
from ..observe import host_named
from ..planners.landings import landings
from ..planners.routes import NOUNS
from ..reopening import reopened
from .claim import CLAIM_SECONDS, Claims, has_begun, is_open, taken_over
from .endings import Moved, MoveFailed, MoveStatus, Raced
from .migrate import Migration, confirm, explain_stay, revert_if_breach
from .rollbacks import Rollbacks
from .servers import ServerActions
from .shelve import Shelving
from .watch import OnTimeout, Watch

STALE_SECONDS = 150
"""For this long after a live migration, the scheduler may believe that its server is on the other host."""
_RELEASE_SECONDS = 15  # and for this long after any move, Placement may still count it on its source
RESUMED = "finishes a move that an earlier run began"
JOINED = "was migrating already"


class Mover:
    def __init__(self, job: Job, timeout: float, on_timeout: OnTimeout) -> None:
        self.servers = ServerActions(job.observer, timeout)
        self.watch = Watch(self.servers, on_timeout)
        self.rollbacks = Rollbacks(self.servers)
        self.fitting = Fitting(job.observer, job.flavor, force=job.terms.force)
        self._job = job
        self._dealt_with: set[tuple[str, MoveMark | None]] = set()
        self._claims = Claims(self.servers, job.fingerprint, secrets.token_hex(4), self.is_unfinished)

    def is_unfinished(self, server: PlacedServer) -> bool:
        return is_open(server) and (server.id, server.mark) not in self._dealt_with

    def carry_out(self, layout: Layout, move: Move, *, wait: bool) -> list[Moved]:
        job, server = self._job, move.servers[0]
        group = layout.hard_group(server)
        self.rollbacks.outwait(server)
        if move.destination and (move.forced or move.method is Method.SHELVE):
            together = (server, *(peer for peer in layout.peers(server) if peer.host)) if move.forced else move.servers
            if reason := self.fitting.objection(layout, together, move.destination):
                raise Raced(reason)
        if move.method is Method.SHELVE:
            members = self._claims.take(move, group, mark=True, force=False)
            return self._shelve(layout, members, move.sources, move.destination, move.reason)
        pending, force = server.status == AWAITING_CONFIRMATION, job.terms.force or move.forced
        # A lone live migration or resize leaves nothing to finish that the server does not show by itself.
        mark = bool(group) and job.confirm if move.method in (Method.LIVE, Method.RESIZE) else True
        before = server if pending else self._claims.take(move, group, mark=mark, force=force)[0]
        migration = Migration(self.servers, self.rollbacks, move, before, group, force, job.flavor, job.confirm)
        request_id = "" if pending else migration.start()
        if not (wait or mark or group or job.terms.force or (job.flavor and job.confirm)):
            return [Moved(server, move.method, before.host, move.destination, MoveStatus.STARTED, move.reason)]
        try:
            hurried = self.watch.see_through(before) if move.method is Method.LIVE else None
            after = migration.follow(request_id, hurried)
        except (TimedOut, MoveFailed):
            if move.method is Method.LIVE and not mark and self.servers.read(before).host == before.host:
                self._claims.leave_mark(before, move)
            raise
        status = MoveStatus.UNCONFIRMED if after.status == AWAITING_CONFIRMATION else MoveStatus.DONE
        return [Moved(server, move.method, move.sources[0], after.host, status, _noting(move.reason, hurried))]

    def join(self, move: Move) -> list[Moved]:
        """See through a live migration that left no mark, whoever began it."""
        server = move.servers[0]
        hurried = self.watch.see_through(server)
        after = self.servers.migrated(server)
        if after.host == server.host:
            try:
                explain_stay(self.servers, self.rollbacks, after, hurried)
            except MoveFailed:
                self._claims.leave_mark(after, move)
                raise
            return []
        reason = _noting(JOINED, hurried)
        return [Moved(server, Method.LIVE, server.host, after.host, MoveStatus.DONE, reason, changed=bool(hurried))]

    def finish(self, layout: Layout, marked: Sequence[PlacedServer], mark: MoveMark) -> list[Moved]:
        """`marked` share one move. If their run still lives, it is left to shelve alone; other steps bear repeating."""
        if reason := self.misplacement(marked[0]):
            raise MoveFailed(reason)
        if not any(map(has_begun, marked)):
            self._outwait(marked)
        elif mark.method is Method.SHELVE and mark.run != self._claims.run:
            with taken_over(self.servers, marked) as standing:
                return self._finish(layout, standing, mark)
        return self._finish(layout, marked, mark)

    def _finish(self, layout: Layout, marked: Sequence[PlacedServer], mark: MoveMark) -> list[Moved]:
        self._dealt_with.update((server.id, server.mark) for server in marked)
        sources = [host_named(layout.hosts, s.project, (s.mark or mark).source) or mark.source for s in marked]
        if mark.method is Method.SHELVE:
            if not any(map(has_begun, marked)):
                self._shelving(marked, sources[0]).finish()
                return []
            landed = [s.host for s in marked if s.host and s.host_id != (s.mark or mark).source]
            planned = landed[0] if landed else host_named(layout.hosts, marked[0].project, mark.destination)
            try:
                return self._shelve(layout, marked, sources, planned, RESUMED)
            except Raced:
                self._dealt_with.difference_update((server.id, server.mark) for server in marked)
                raise
        live = mark.method is Method.LIVE and marked[0].task == MIGRATING
        hurried = self.watch.see_through(marked[0]) if live else None
        server = self.servers.migrated(marked[0]) if has_begun(marked[0]) else self.servers.read(marked[0])
        if live and server.host_id == mark.source:
            server = explain_stay(self.servers, self.rollbacks, server, hurried)
        elif mark.method is Method.LIVE and server.status == "ERROR":  # it ended since the layout was read
            server = self.rollbacks.settle(server)
        # Its owner may have begun a resize of their own since the mark was written.
        if server.status == AWAITING_CONFIRMATION and self.servers.last_action(server) in ("migrate", "confirmResize"):
            revert_if_breach(self.servers, server, layout.hard_group(server), sources[0], mark)
            server = confirm(self.servers, server)
        elif mark.method is Method.EVACUATE and self.servers.last_action(server) == "evacuate" and has_begun(server):
            server = self.servers.restore_power(server, mark.power)
        if server.status == "ERROR":
            reason = self.servers.diagnose(server, "").reason
            raise MoveFailed(f"{NOUNS[mark.method]} left it in ERROR on {server.host}: {reason}")
        self.servers.unmark(server, mark.run)
        if server.host_id == mark.source or server.status == AWAITING_CONFIRMATION:
            return []
        return [Moved(server, mark.method, sources[0], server.host, MoveStatus.DONE, _noting(RESUMED, hurried))]

    def misplacement(self, server: PlacedServer) -> str:
        """Why a marked server that seems never to have left must not be moved again, or nothing."""
        stayed = server.mark and server.mark.method is Method.LIVE and not has_begun(server)
        # Only an admin sees a migration's hosts, and so can tell it from the one that brought the server here.
        return self.servers.misplacement(server) if stayed and self._job.observer.access is Access.ADMIN else ""

    def may_pass(self, layout: Layout, move: Move) -> bool:
        """Whether a refusal of this move may come from the scheduler's memory of a server that has left."""
        if self._job.terms.force:
            return False
        server, host, recent = move.servers[0], move.destination, self._job.observer.recent_migrations
        group = layout.hard_group(server)
        peers = set(group.members) - {server.id} if group and group.policy == rules.ANTI_AFFINITY else set()
        return any(
            migration["instance_uuid"] in peers
            and migration["migration_type"] == "live-migration"
            and host in ("", migration["source_compute"], migration["dest_compute"])
            for migration in (recent(STALE_SECONDS) if peers else ())
        ) or any(
            migration["source_compute"] == host and migration["status"] in ("completed", "confirmed")
            for migration in (recent(_RELEASE_SECONDS) if host else ())
        )

    def _outwait(self, marked: Sequence[PlacedServer]) -> None:
        """Give the run that wrote the marks its time to send the move."""

        def stirred() -> bool | None:
            fresh = [self.servers.read(server) for server in marked]
            return any(has_begun(now) or now.mark != was.mark for was, now in zip(marked, fresh, strict=True)) or None

        with suppress(TimedOut):
            wait_for(stirred, timeout=CLAIM_SECONDS, what="another run")
            raise Raced(f"another run is moving {marked[0].name}")

    def _shelve(
        self, layout: Layout, members: Sequence[PlacedServer], sources: Sequence[str], planned: str, reason: str
    ) -> list[Moved]:
        job = self._job
        as_planned = [layout.servers.get(server.id, server) for server in members]
        destinations = landings(
            layout,
            as_planned,
            sources[0],
            planned,
            job.closed,
            only=bool(job.destination) or job.names_every_host,
            terms=job.terms,
        )
        # The layout may speak against a host that an earlier move has cleared since, or that they all run on by now.
        certain = reason != RESUMED or all(server.host == planned for server in members)
        if certain and layout.unshelves_to_host and planned not in destinations:
            destinations.insert(0, planned)
        if sources[0] in job.drained and "" not in destinations and not job.terms.confined:
            destinations.append("")  # the scheduler may know a host that the planner ranks low, as in the same cell
        source_of = {server.id: source for server, source in zip(members, sources, strict=True)}
        landed = replace(self._shelving(members, sources[0]), resumed=reason == RESUMED).run(destinations)
        return [Moved(s, Method.SHELVE, source_of[s.id], s.host, MoveStatus.DONE, reason) for s in landed]

    def _shelving(self, members: Sequence[PlacedServer], source: str) -> Shelving:
        return Shelving(self.servers, members, source, lambda: reopened(self._job.observer, source))


def _noting(reason: str, hurried: OnTimeout | None) -> str:
    return f"{reason}; too slow, so forced to complete" if hurried is OnTimeout.FORCE_COMPLETE else reason
