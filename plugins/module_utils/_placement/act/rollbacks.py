# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The ERROR that a rolled-back live migration leaves on a server whose guest runs on.

From Nova 32.2, the libvirt driver raises libvirt's error again once the rollback is over, and the compute manager takes
that for a failure too late to roll back. An abort ends so too.
"""

from __future__ import annotations

import time
from contextlib import suppress

from ..._cloud import moves
from ..._core.errors import TimedOut
from ..._core.polling import wait_for
from ..model import Access, PlacedServer
from .endings import MoveFailed
from .servers import ServerActions

RESET_REASON = "a live migration was rolled back, and left it in ERROR with its guest untouched"
_ERROR_FOLLOWS_WITHIN = 5  # seconds after the rollback, during which the server shows as it was
_ROLLED_BACK = ("error", "failed", "cancelled")


class Rollbacks:
    def __init__(self, servers: ServerActions) -> None:
        self._servers, self._observer = servers, servers.observer
        self.unreported: list[PlacedServer] = []  # those that were reset, until the journal has them

    @property
    def may_reset(self) -> bool:
        return self._observer.access is Access.ADMIN

    def left_in_error(self, server: PlacedServer) -> bool:
        """Only an admin can be sure, and only an admin can act on it."""
        if server.status != "ERROR" or server.busy or not server.guest:
            return False
        if moves.since_live_migration(self._servers.cloud, server.id) is None:
            return False
        if not self.may_reset:
            return True
        migration = self._observer.last_migration(server)
        return bool(
            migration
            and (migration["migration_type"], migration["source_compute"]) == ("live-migration", server.host)
            and migration["status"] in _ROLLED_BACK
            # A failure that Nova could not roll back looks the same, but its guest may be on the destination.
            and moves.has_released_source(self._servers.cloud, migration["uuid"])
        )

    def reset(self, server: PlacedServer) -> PlacedServer:
        now = self._servers.read(server)
        if now.status != "ERROR" or now.busy:  # a reset would also clear the task of whoever was quicker
            return now
        self._servers.send_unless_underway(now, "os-resetState", {"state": "active"})
        self.unreported.append(now)
        return self._servers.restore_power(self._servers.read(now), now.guest)

    def outwait(self, server: PlacedServer) -> None:
        """Before a move. If a killed run's migration was just rolled back, its ERROR would hit the new one."""
        left = server.updated + _ERROR_FOLLOWS_WITHIN - self._servers.cloud.compute.now()
        last = self._observer.last_migration(server) if left > 0 and server.status != "ERROR" else None
        if last and last["migration_type"] == "live-migration" and last["status"] in _ROLLED_BACK:
            time.sleep(min(left, _ERROR_FOLLOWS_WITHIN))

    def settle(self, server: PlacedServer) -> PlacedServer:
        """A server whose live migration has just ended on its source, without the ERROR that may follow."""

        def look() -> PlacedServer | None:
            now = self._servers.read(server)
            return now if now.status == "ERROR" or self._servers.last_action_failed(now, "live-migration") else None

        with suppress(TimedOut):
            server = wait_for(look, timeout=_ERROR_FOLLOWS_WITHIN, what=server.name)
        # A step that failed before the copy began has a reason of its own, which the caller looks up.
        if not self.left_in_error(server) or self._servers.last_action_failed(server, "live-migration"):
            return server
        if not self.may_reset:
            raise MoveFailed(needs_admin(server))
        return self.reset(server)


def needs_admin(server: PlacedServer) -> str:
    return (
        "its live migration was aborted or failed, and Nova set it to ERROR although it still shows its guest as "
        f"{'paused' if server.guest == 'PAUSED' else 'running'}. Do not delete it. Resetting that needs the admin "
        f"role: have an admin run this task, or `openstack server set --state active {server.id}`"
    )
