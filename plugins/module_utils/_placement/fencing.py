# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells a fenced host from one that was only marked as down. Evacuating the latter starts each guest a second time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._core.progress import say
from .._core.times import parse_time
from .model import Host, Layout, Method, Move
from .observe import Observer
from .planners.explain import listing

SILENCE_SECONDS = 30
"""Three heartbeats, at Nova's default `report_interval`."""
_POLL_SECONDS = 2


class Fencing:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._reports: dict[str, bool] = {}  # by host, once it has been listened to

    def inform(self, layout: Layout, planned: Sequence[Move]) -> Layout | None:
        """The layout with the hosts that these moves evacuate and that still report, or None if it has them already."""
        sources = {source for move in planned if move.method is Method.EVACUATE for source in move.sources}
        self._listen([layout.hosts[name] for name in sorted(sources - self._reports.keys())])
        alive = {name: replace(layout.hosts[name], unfenced=True) for name in sources if self._reports[name]}
        changed = any(not layout.hosts[name].unfenced for name in alive)
        return replace(layout, hosts={**layout.hosts, **alive}) if changed else None

    def _listen(self, hosts: Sequence[Host]) -> None:
        """Nova shows a forced-down service as down whatever it does, but each heartbeat still changes its date."""
        self._reports.update((host.name, False) for host in hosts)
        for waited in range(0, SILENCE_SECONDS, _POLL_SECONDS):
            if not (hosts := [it for it in hosts if not self._reports[it.name] and self._changed_lately(it)]):
                return
            if not waited:
                say(f"making sure that {listing([host.name for host in hosts])} has stopped reporting")
            self._observer.cloud.sleep(_POLL_SECONDS)
            now = self._observer.hosts()
            self._reports.update((it.name, _has_reported(it, now.get(it.name, it))) for it in hosts)
            hosts = [now.get(it.name, it) for it in hosts]

    def _changed_lately(self, host: Host) -> bool:
        now = self._observer.cloud.compute.now()
        return bool(host.heartbeat) and now - parse_time(host.heartbeat) < SILENCE_SECONDS


def _has_reported(before: Host, after: Host) -> bool:
    """Disabling a service changes its date too."""
    settings = {(it.enabled, it.disabled_reason, it.forced_down) for it in (before, after)}
    return len(settings) == 1 and after.heartbeat > before.heartbeat
