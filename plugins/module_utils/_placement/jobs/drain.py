# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""host_drain: disable hosts and empty them, or enable them again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..._cloud import hosts as services
from ..._core.errors import Refused
from ..._core.polling import wait_for
from ..._core.progress import say
from ..journal import Journal
from ..model import Blocked, Host, Layout, MovePlan, PlacedServer, Terms, host_id
from ..observe import Observer
from ..planners.drain import plan_drain
from ..planners.explain import listing
from ..results import host_state
from . import hosts
from .job import Job

DEFAULT_REASON = "Drained by flotilla.openstack"


class _HostJob(Job):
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
        sources = (host_id(server.project, name) for name in self._names)
        return super().owns(server) or (server.mark is not None and server.mark.source in sources)

    def failed_earlier(self, layout: Layout, reported: set[str]) -> list[Blocked]:
        """They have left, so the hosts' maintenance can go on."""
        for entry in super().failed_earlier(layout, reported):
            self._journal.report.warn(f"{entry.server.name}: {entry.reason}.")
        return []

    def _note(self, host: Host) -> None:
        self._hosts[host.name] = host
        self._journal.report.values["hosts"] = list(map(host_state, self._hosts.values()))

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


class Drain(_HostJob):
    KIND = "Drain"

    def __init__(self, observer: Observer, terms: Terms, wanted: Sequence[str], reason: str, journal: Journal) -> None:
        super().__init__(observer, terms, wanted, journal)
        self.closed = self.drained = frozenset(self._names)
        self._reason = reason
        self._prepared = False

    def observe(self) -> Layout:
        layout = self.observer.layout(all_projects=True)
        for name in self._names:
            self._note(layout.hosts[hosts.resolve(layout.hosts, name, ())])
        return layout

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        return plan_drain(layout, self._names, terms)

    def prepare(self, layout: Layout, journal: Journal, *, check_mode: bool) -> bool:
        changed = False
        for host in list(self._hosts.values()):
            # Why someone else disabled it is worth more than our default. And of two racing drains, neither insists.
            keep = not host.enabled and (self._prepared or not self._reason)
            reason = host.disabled_reason if keep else self._reason or DEFAULT_REASON
            wanted = replace(host, enabled=False, disabled_reason=reason)
            changed |= self._switch(wanted, "takes no new servers while it is drained", check_mode=check_mode)
        self._prepared = True
        return changed

    def verify(self, journal: Journal) -> None:
        """Nova leaves a cell that is slow out of a listing without a word, so the hypervisors are asked as well."""
        for host, residents in services.residents(self.observer.cloud, self._names).items():
            if left := [found.name for key in residents if (found := self.observer.server(key, ""))]:
                raise Refused(
                    f"{host} still has {listing(left)}, which Nova's listing did not show. {self.aftermath(journal)}"
                )
            if residents:
                journal.report.warn(f"{host} still holds the soft-deleted {listing(list(residents.values()))}.")

    def aftermath(self, journal: Journal) -> str:
        disabled = [host.name for host in self._hosts.values() if not host.enabled]
        if disabled and journal.report.steps:
            return (
                f"Still disabled, and not safe to take down: {listing(disabled)}. Run again, or use `state: enabled`."
            )
        return super().aftermath(journal)


class Enable(_HostJob):
    """Also finishes any move off these hosts that was cut short, so that giving up on a drain strands nobody."""

    KIND = "Enable"

    def enable(self, *, check_mode: bool, wait: bool, timeout: float) -> None:
        # Nova shows a service as up for a minute after it has died, so a disabled one has to report once more.
        stale = {host.name: host.heartbeat for host in self._hosts.values() if not host.enabled}
        if wait and not check_mode and not self._all_up(stale):
            what = f"the compute service of {listing(self._names)} to report"
            say(f"waiting for {what}")

            def look() -> bool | None:
                self._refresh()
                return self._all_up(stale) or None

            wait_for(look, timeout=timeout, what=what)
        for host in list(self._hosts.values()):
            self._switch(replace(host, enabled=True, disabled_reason=""), "takes servers again", check_mode=check_mode)
            if host.forced_down:
                self._journal.report.warn(
                    f"{host.name} is still forced down, and takes no servers. Once its compute service has started "
                    f"again, run `openstack compute service set --up {host.name} nova-compute`."
                )

    def observe(self) -> Layout:
        return self.observer.layout(all_projects=True)

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        return MovePlan()

    def _refresh(self) -> None:
        known = self.observer.hosts()
        for name in self._names:
            self._note(known[hosts.resolve(known, name, ())])

    def _all_up(self, stale: Mapping[str, str]) -> bool:
        return all(h.forced_down or (h.up and h.heartbeat != stale.get(h.name)) for h in self._hosts.values())
