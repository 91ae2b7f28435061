# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The loop's waits: when to look again, at what, and when to give up."""

from __future__ import annotations

import time
from collections.abc import Sequence

from .._cloud.connection import Cloud
from .._core.polling import gave_up, interval
from .model.plan import On, Wait
from .model.resources import Snapshot
from .observe import refresh_servers, refresh_volumes
from .planners.context import Context
from .probing import probe

Waits = Sequence[tuple[int, Wait]]


class Watch:
    def __init__(self, cloud: Cloud, timeout: float) -> None:
        self._cloud = cloud
        self._timeout = timeout
        self._since: dict[Wait, float] = {}
        self._polled = 0.0
        self._poll_took = 0.0
        self._probed = 0.0

    def until_due(self, context: Context, waits: Waits) -> float | None:
        """Seconds until `look` has something to do. None if nothing is awaited."""
        now = time.monotonic()
        if waits:
            self._since = {item: self._since.get(item, now) for slot, item in waits}
        return min((max(self._due(context, item, now) - now, 0) for slot, item in waits), default=None)

    def look(self, context: Context, waits: Waits) -> Snapshot:
        """Do what is due. Returns the context's own snapshot if the cloud was not asked."""
        now, memory, snapshot = time.monotonic(), context.memory, context.world.snapshot
        due = [item for slot, item in waits if self._due(context, item, now) <= now]
        for slot, item in waits:
            if item.on is not On.TIME and now - self._since[item] > self._timeout:
                memory.abandoned.add(item)
                memory.fail(slot, gave_up(item.what, self._timeout))
        if pauses := [item for item in due if item.on is On.TIME]:
            memory.elapsed.update(pauses)
            memory.probes.clear()  # a pause is there to see whether the members stay healthy

        servers: set[str] = set()
        if probed := {item.ref for item in due if item.on is On.HEALTH}:
            probe(context, probed)
            self._probed = time.monotonic()
            # A server that does not pass may have changed its status, or gone.
            servers = {key for key in probed if key not in memory.probes or memory.probes[key].failures}
        asked = time.monotonic()
        polling = any(item.on in (On.BOOT, On.DELETION, On.VOLUME) for item in due)
        if polling:
            servers |= {item.ref for slot, item in waits if item.on in (On.BOOT, On.DELETION)}
            if volumes := {item.ref for slot, item in waits if item.on is On.VOLUME}:
                snapshot = refresh_volumes(self._cloud, context.group.name, snapshot, volumes)
        if servers := servers & snapshot.resources.keys():
            snapshot = refresh_servers(self._cloud, context.group.name, snapshot, servers)
        if polling:
            self._polled, self._poll_took = asked, time.monotonic() - asked
        return snapshot

    def _due(self, context: Context, item: Wait, now: float) -> float:
        since = self._since[item]
        if item.on is On.TIME:
            return since + item.seconds
        if item.on is On.HEALTH:
            first = item.ref not in context.memory.probes and self._probed < since
            return since if first else self._probed + context.group.check.interval
        # A cloud that answers slowly is busy, most likely with the very work that is awaited: leave it to that.
        gap = max(interval(now - since), min(len(self._since) / 8, 1.0), min(3 * self._poll_took, 15))
        return max(self._polled + gap, since + 0.4)
