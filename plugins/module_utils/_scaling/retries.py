# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a boot that found no host deserves another try."""

from __future__ import annotations

from collections import Counter

from .._cloud.connection import Cloud
from .._core.times import format_time, parse_time
from .model.resources import Server
from .planners.context import Context

_RACES = 3
_STALE_AFTER_DELETION = 10
"""Nova answers 404 for a server a moment before the scheduler learns that its place is free."""
_STALE_AFTER_MIGRATION = 150
"""For two minutes after a live migration the scheduler believes that the server is still on its old host."""


class BootRetries:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._tries: Counter[int] = Counter()
        self._vacated = 0.0
        self._migrated: float | None = None

    def note_deletion(self) -> None:
        """A server that had a host has just gone."""
        self._vacated = self._cloud.compute.now()

    def delay(self, context: Context, slot: int, server: Server) -> float | None:
        """Seconds until the next try, or None to give up."""
        self._tries[slot] += 1
        lost_a_race = "no valid host" not in server.fault.lower()
        if (lost_a_race or server.created < self._vacated + _STALE_AFTER_DELETION) and self._tries[slot] < _RACES:
            return 1
        hard = context.group.placement and context.group.placement.hard
        return 10 if hard and server.created < self._last_migration(context) + _STALE_AFTER_MIGRATION else None

    def _last_migration(self, context: Context) -> float:
        if self._migrated is None:
            params = {"changes-since": format_time(self._cloud.compute.now() - _STALE_AFTER_MIGRATION)}
            pages = (
                self._cloud.compute.find(f"/servers/{key}/os-instance-actions", params=params) for key in context.hosts
            )
            actions = (action for page in pages if page for action in page["instanceActions"])
            times = (it.get("updated_at") or it["start_time"] for it in actions if it["action"] == "live-migration")
            self._migrated = max(map(parse_time, times), default=0.0)
        return self._migrated
