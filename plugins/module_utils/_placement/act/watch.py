# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Watches live migrations: the wait in their host's queue, their progress, and what `on_timeout` does to a slow one."""

from __future__ import annotations

import time
from enum import StrEnum

from ..._cloud import moves
from ..._cloud.replies import Json
from ..._core.errors import CloudError, TimedOut
from ..._core.polling import interval
from ..._core.progress import say
from ..model import MIGRATING, Access, PlacedServer
from .servers import ServerActions

_QUEUED = "queued"
_SAY_SECONDS = 10
_OBEY_SECONDS = 120  # for Nova to carry out an abort, or for a forced completion to get any further
_LAST_ROUNDS = 3  # a paused guest changes no memory, so more rounds than these show that it was not paused
_REPEAT_SECONDS = 15  # Nova accepts and then drops an abort that comes just as the copying starts
_REFUSED_SECONDS = 10  # Nova also refuses both for a migration that is just ending


class OnTimeout(StrEnum):
    LEAVE = "leave"
    ABORT = "abort"
    FORCE_COMPLETE = "force_complete"
    COLD = "cold"


class Watch:
    """Safe to use from several threads, which is how a queued migration knows what became of the one ahead."""

    def __init__(self, servers: ServerActions, on_timeout: OnTimeout) -> None:
        self._servers, self.on_timeout = servers, on_timeout
        self._watched: set[str] = set()
        self._left: set[str] = set()

    def see_through(self, server: PlacedServer) -> OnTimeout | None:
        """Wait until it no longer migrates. Returns what that took, if it was too slow. TimedOut if it goes on."""
        self._watched.add(server.id)
        try:
            return None if self._ends_in_time(server) else self._step_in(server)
        except TimedOut:
            self._left.add(server.id)
            raise
        finally:
            self._watched.discard(server.id)

    def _ends_in_time(self, server: PlacedServer) -> bool:
        began = counted_from = time.monotonic()
        said, said_at, queued = "", 0.0, False
        least: dict[str, float] = {}
        time.sleep(interval(0))
        while self._migrates(server):
            # Read before the cloud is, so that the end of the one ahead cannot fall between the two.
            watched, left = set(self._watched), set(self._left)
            migration = self._migration(server)
            was_queued, queued = queued, migration.get("status") == _QUEUED
            if queued:
                ahead = self._ahead(server)
                if ahead & left:
                    return False
                if ahead & watched or self._advances(ahead, least):
                    counted_from = time.monotonic()
            now = time.monotonic()
            if queued != was_queued:
                counted_from, said_at = now, 0.0
            if (text := _progress(migration)) not in ("", said) and now - said_at >= _SAY_SECONDS:
                say(f"{server.name}: {text}")
                said, said_at = text, now
            if (remaining := counted_from + self._servers.timeout - now) <= 0:
                return not self._migrates(server)
            time.sleep(min(interval(now - began), remaining))
        return True

    def _ahead(self, server: PlacedServer) -> set[str]:
        observer = self._servers.observer
        source = {"source_compute": server.host} if observer.access is Access.ADMIN else {}
        found = (
            it for status in ("running", moves.POST_COPY) for it in observer.migrations({"status": status, **source})
        )
        return {it["instance_uuid"] for it in found} - {server.id}

    def _advances(self, ahead: set[str], least: dict[str, float]) -> bool:
        """Whether the queue moves: another migration runs, or one has less left to copy than ever before."""
        before = dict(least)
        for key in ahead:
            for migration in moves.live_migrations(self._servers.cloud, key):
                least[key] = min(_left(migration) or float("inf"), least.get(key, float("inf")))
        return least != before

    def _step_in(self, server: PlacedServer) -> OnTimeout | None:
        migration, action = self._migration(server), self.on_timeout
        if action is OnTimeout.LEAVE:
            raise self._still_moving(migration, "raise `timeout`, or set `on_timeout`")
        forcing = action is OnTimeout.FORCE_COMPLETE
        verb = "force it to complete" if forcing else "abort it"
        too_late = migration.get("status") == moves.POST_COPY  # for an abort, and there is nothing left to force
        refusal = "" if too_late else self._send(server, migration)
        if not (refusal or too_late):
            say(f"{server.name}: too slow, so Nova is asked to {verb}")
        began = sent = advanced = said_at = time.monotonic()
        headway = Headway(migration)
        while self._migrates(server):
            migration, now = self._migration(server), time.monotonic()
            completing = (forcing and not refusal) or migration.get("status") == moves.POST_COPY
            if headway.is_made(migration) and completing:
                advanced = now
                if now - said_at >= _SAY_SECONDS and (text := _progress(migration)):
                    say(f"{server.name}: {text}")
                    said_at = now
            if not (forcing or completing) and now - sent > _REPEAT_SECONDS:
                self._send(server, migration)
                sent = now
            if completing and now - advanced >= _OBEY_SECONDS:
                stalled = f"but look at its hosts: it has to complete, and got no nearer in {_OBEY_SECONDS} s"
                raise self._still_moving(migration, stalled)
            if not completing and now - began >= (_REFUSED_SECONDS if refusal else _OBEY_SECONDS):
                why = f"did not {verb} ({refusal})" if refusal else f"has yet to {verb}"
                raise self._still_moving(migration, f"or raise `timeout`: Nova {why}")
            time.sleep(interval(now - began))
        return None if too_late else action

    def _send(self, server: PlacedServer, migration: Json) -> str:
        """Why it could not be done, or nothing."""
        if not migration:
            return "it shows these credentials no migration that has begun"
        send = moves.force_complete if self.on_timeout is OnTimeout.FORCE_COMPLETE else moves.abort
        try:
            send(self._servers.cloud, server.id, migration["id"])
        except CloudError as error:
            if error.status not in (400, 403, 404, 409):
                raise
            return error.detail.rstrip(".")
        return ""

    def _still_moving(self, migration: Json, way_out: str) -> TimedOut:
        target = f" to {migration['dest_compute']}" if migration.get("dest_compute") else ""
        if migration.get("status") == _QUEUED:
            state = "is queued behind one that does not end"
        else:
            state = ", with ".join(filter(None, [f"goes on after {self._servers.timeout:g} s", _progress(migration)]))
            if sent := (migration.get("memory_processed_bytes") or 0) >> 20:
                state += f". What the guest changes meanwhile takes another round, and {sent} MiB were sent so far"
        return TimedOut(
            f"it is busy (migrating): its live migration{target} {state}. Run again to take it up, {way_out}"
        )

    def _migrates(self, server: PlacedServer) -> bool:
        return self._servers.read(server).task == MIGRATING

    def _migration(self, server: PlacedServer) -> Json:
        if listed := moves.live_migrations(self._servers.cloud, server.id):
            return listed[0]
        last = self._servers.observer.last_migration(server)  # the server's own list leaves out one in post-copy
        return last if last and last["status"] == moves.POST_COPY else {}


class Headway:
    """Whether a migration that has to end now is getting there."""

    def __init__(self, migration: Json) -> None:
        self._last, self._rounds = migration, 0

    def is_made(self, migration: Json) -> bool:
        last, self._last = self._last, migration
        if migration.get("status") == moves.POST_COPY:  # shown without figures, but saved whenever they change
            return migration != last
        self._rounds += _left(migration) > _left(last)
        return _left(migration) != _left(last) and self._rounds <= _LAST_ROUNDS


def _left(migration: Json) -> int:
    return sum(migration.get(f"{kind}_remaining_bytes") or 0 for kind in ("memory", "disk"))


def _progress(migration: Json) -> str:
    if migration.get("status") == _QUEUED:
        return "queued behind other migrations from its host"
    if migration.get("status") == moves.POST_COPY:
        return "its guest on the destination already, fetching the rest of its memory (post-copy)"
    parts = [
        f"{(migration[f'{kind}_remaining_bytes'] or 0) >> 20} of {total >> 20} MiB of {kind}"
        for kind in ("memory", "disk")
        if (total := migration.get(f"{kind}_total_bytes"))
    ]
    return f"{' and '.join(parts)} left to copy in this round" if parts else ""
