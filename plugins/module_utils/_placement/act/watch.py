# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Watches live migrations: the wait in their host's queue, their progress, and what `on_timeout` does to a slow one."""

from __future__ import annotations

import time
from contextlib import suppress
from enum import StrEnum

from ..._cloud import moves
from ..._cloud.replies import Json
from ..._core.errors import CloudError, TimedOut
from ..._core.polling import interval, wait_for
from ..._core.progress import say
from ..model import MIGRATING, Access, PlacedServer
from .servers import ServerActions

_QUEUED = "queued"
_SAY_SECONDS = 10
_OBEY_SECONDS = 120  # for Nova to carry out an abort or a forced completion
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
        return {it["instance_uuid"] for it in observer.migrations({"status": "running", **source})} - {server.id}

    def _advances(self, ahead: set[str], least: dict[str, float]) -> bool:
        """Whether the queue moves: another migration runs, or one has less left to copy than ever before."""
        before = dict(least)
        for key in ahead:
            for migration in moves.live_migrations(self._servers.cloud, key):
                left = (migration["memory_remaining_bytes"] or 0) + (migration["disk_remaining_bytes"] or 0)
                least[key] = min(left or float("inf"), least.get(key, float("inf")))
        return least != before

    def _step_in(self, server: PlacedServer) -> OnTimeout:
        migration, action = self._migration(server), self.on_timeout
        if action is OnTimeout.LEAVE:
            raise self._still_moving(migration, "raise `timeout`, or set `on_timeout`")
        verb = "force it to complete" if action is OnTimeout.FORCE_COMPLETE else "abort it"
        refusal = self._send(server, migration)
        if not refusal:
            say(f"{server.name}: too slow, so Nova is asked to {verb}")
        sent = time.monotonic()

        def ended() -> OnTimeout | None:
            nonlocal sent
            if not self._migrates(server):
                return action
            if action is not OnTimeout.FORCE_COMPLETE and time.monotonic() - sent > _REPEAT_SECONDS:
                self._send(server, self._migration(server))
                sent = time.monotonic()
            return None

        with suppress(TimedOut):
            return wait_for(ended, timeout=_REFUSED_SECONDS if refusal else _OBEY_SECONDS, what=server.name)
        why = f"did not {verb} ({refusal})" if refusal else f"has yet to {verb}"
        raise self._still_moving(migration, f"or raise `timeout`: Nova {why}")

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
        return TimedOut(
            f"it is busy (migrating): its live migration{target} {state}. Run again to take it up, {way_out}"
        )

    def _migrates(self, server: PlacedServer) -> bool:
        return self._servers.read(server).task == MIGRATING

    def _migration(self, server: PlacedServer) -> Json:
        return next(iter(moves.live_migrations(self._servers.cloud, server.id)), {})


def _progress(migration: Json) -> str:
    if migration.get("status") == _QUEUED:
        return "queued behind other migrations from its host"
    parts = [
        f"{(migration[f'{kind}_remaining_bytes'] or 0) >> 20} of {total >> 20} MiB of {kind}"
        for kind in ("memory", "disk")
        if (total := migration.get(f"{kind}_total_bytes"))
    ]
    return f"{' and '.join(parts)} left to copy" if parts else ""
