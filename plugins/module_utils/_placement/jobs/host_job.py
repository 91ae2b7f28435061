# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the states of host_drain share: the named hosts, and switching them off and on."""

from __future__ import annotations

from collections.abc import Sequence

from ..._cloud import host_notes
from ..._cloud import hosts as services
from ..._cloud.connection import Cloud
from ..._core.progress import say
from ..journal import Journal
from ..model import Blocked, Host, Layout, PlacedServer, Terms, host_id
from ..observe import Observer
from ..outages import Outages
from ..results import host_state
from . import hosts
from .job import Job

DEFAULT_REASON = "Drained by flotilla.openstack"
STOCK_REASONS = (DEFAULT_REASON, "Maintenance")  # the module's and the role's


def disabled_by_another(host: Host, reason: str) -> bool:
    return not host.enabled and host.disabled_reason not in (reason or DEFAULT_REASON, DEFAULT_REASON)


def stays_disabled(cloud: Cloud, host: Host, reason: str) -> bool:
    """Without a reason to compare, it takes a drain's note, which holds also if the reason has been reworded since."""
    if reason:
        return disabled_by_another(host, reason)
    return deserves_note(host, reason) and bool(host_notes.found_disabled(cloud, host.name))


def deserves_note(host: Host, reason: str) -> bool:
    return disabled_by_another(host, reason) and host.disabled_reason not in STOCK_REASONS


class HostJob(Job):
    def __init__(self, observer: Observer, terms: Terms, wanted: Sequence[str], journal: Journal) -> None:
        observer.require_admin("host_drain")
        known = observer.hosts()
        self._names = sorted({hosts.resolve(known, name, [observer.cloud.project_id]) for name in wanted})
        super().__init__(observer, terms, self._names)
        self._journal = journal
        self._hosts: dict[str, Host] = {}
        for name in self._names:
            self._note(known[name])

    def owns(self, server: PlacedServer) -> bool:
        left = {mark.source for mark in (server.mark, server.drained) if mark}
        return super().owns(server) or any(host_id(server.project, name) in left for name in self._names if left)

    def finish(self, outages: Outages, timeout: float, *, check_mode: bool) -> None:
        """What is left to do once the moves have succeeded."""

    def failed_earlier(self, layout: Layout, reported: set[str]) -> list[Blocked]:
        """They have left, so the hosts' maintenance can go on."""
        for entry in super().failed_earlier(layout, reported):
            self._journal.report.warn(f"{entry.server.name}: {entry.reason}.")
        return []

    def _note(self, host: Host) -> None:
        self._hosts[host.name] = host
        self._journal.report.values["hosts"] = list(map(host_state, self._hosts.values()))

    def _forget_notes(self, name: str, *, check_mode: bool) -> bool:
        """Those that it was found disabled. True if it had any."""
        notes = host_notes.found_disabled(self.observer.cloud, name)
        for note in () if check_mode else notes:
            host_notes.delete(self.observer.cloud, note)
        return bool(notes)

    def _switch(self, wanted: Host, reason: str, *, check_mode: bool) -> bool:
        host = self._hosts[wanted.name]
        states = [{key: host_state(each)[key] for key in ("status", "disabled_reason")} for each in (host, wanted)]
        if states[0] == states[1]:
            return False
        if not check_mode and wanted.enabled:
            services.enable(self.observer.cloud, host.service_id)
        elif not check_mode:
            services.disable(self.observer.cloud, host.service_id, wanted.disabled_reason)
        self._journal.step("enable_host" if wanted.enabled else "disable_host", host.name, reason)
        self._journal.change(host.name, *states)
        say(f"{host.name}: {states[1]['status']}")
        self._note(wanted)
        return True
