# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""host_drain with `state: enabled`: let hosts take servers again, and start those that their drain stopped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._core.polling import wait_for
from ..._core.progress import say
from .. import member_marks
from ..act import power
from ..act.servers import ServerActions
from ..journal import Journal
from ..model import MIGRATING, Layout, MovePlan, PlacedServer, Terms, host_id
from ..observe import Observer
from ..outages import Outages
from ..planners.explain import listing, names
from ..reopening import in_words
from . import hosts
from .host_job import HostJob, stays_disabled


class Enable(HostJob):
    """Also finishes any move off these hosts that was cut short, so that giving up on a drain strands nobody."""

    KIND = "Enable"

    def __init__(self, observer: Observer, terms: Terms, wanted: Sequence[str], journal: Journal) -> None:
        super().__init__(observer, terms, wanted, journal)
        self._marked: list[PlacedServer] = []
        self._held_elsewhere: list[PlacedServer] = []
        self._leaving: list[PlacedServer] = []
        self._unheard: set[str] = set()  # hosts that stay disabled, and so were not waited for

    def enable(self, reason: str, *, keep_disabled: bool, check_mode: bool, wait: bool, timeout: float) -> None:
        cloud, report = self.observer.cloud, self._journal.report

        def is_kept(name: str) -> bool:
            return keep_disabled and stays_disabled(cloud, self._hosts[name], reason)

        due = [name for name in self._names if not is_kept(name)]
        if wait and not check_mode:
            self._await_heartbeats(due, timeout)
            due = [name for name in due if not is_kept(name)]  # someone may have given it another reason meanwhile
        self._unheard = set(self._names) - set(due)
        for host in [self._hosts[name] for name in sorted(self._unheard)]:
            report.warn(
                f"{host.name} stays disabled, since it was disabled for something else: "
                f"{in_words(host.disabled_reason)}. Once that is settled, enable it with host_drain's "
                f"`keep_disabled: false`, or with `openstack compute service set --enable {host.name} nova-compute`."
            )
        for host in [self._hosts[name] for name in due]:
            self._switch(replace(host, enabled=True, disabled_reason=""), "takes servers again", check_mode=check_mode)
            if self._forget_notes(host.name, check_mode=check_mode) and host.enabled:
                self._journal.step("forget_note", host.name, "an earlier run left it")
            if host.forced_down:
                report.warn(
                    f"{host.name} is still forced down, and takes no servers. Once its compute service has started "
                    f"again, run `openstack compute service set --up {host.name} nova-compute`."
                )

    def observe(self) -> Layout:
        layout = self.observer.layout(all_projects=True)
        marked = [s for s in layout.servers.values() if s.stopped_on]
        moved = [s for s in marked if s.host not in self._names and self._stopped_by(s)]
        in_service = {h.name for h in layout.hosts.values() if h.enabled and h.up and not h.forced_down}
        self._marked = [s for s in marked if s.host in self._names or (s in moved and s.host in in_service)]
        self._held_elsewhere = [s for s in moved if s.host not in in_service and s.status != "ACTIVE"]
        self._leaving = [s for s in layout.servers.values() if s.task == MIGRATING and s.host in self._names]
        return layout

    def owns(self, server: PlacedServer) -> bool:
        """A live migration strands nobody, and may never end."""
        return server.task != MIGRATING and super().owns(server)

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        return MovePlan()

    def finish(self, outages: Outages, timeout: float, *, check_mode: bool) -> None:
        actions, journal = ServerActions(self.observer, timeout), self._journal
        for server in self._leaving:
            journal.report.warn(
                f"{server.name} is still migrating from {server.host} to {server.also_on or 'another host'}, and "
                f"enabling does not stop that. `openstack server migration list --server {server.id}` shows it."
            )
        if self._held_elsewhere:
            journal.report.warn(
                f"Not started, since they have been moved and are on no host in service: {names(self._held_elsewhere)}."
            )
        if dead := [s for s in self._marked if s.host in self._names and self._hosts[s.host].forced_down]:
            journal.report.warn(f"Not started, since their host is forced down: {names(dead)}.")
        # A stop that was cut short may still be under way.
        marked = [actions.idle(s) if s.busy and not check_mode else s for s in self._marked if s not in dead]
        stopped = [server for server in marked if server.status == "SHUTOFF"]
        for server in marked:
            if server not in stopped and power.takes_marks(server):
                if not check_mode:
                    power.clear_mark(actions, server, member_marks.STOPPED_KEY)
                journal.step("clear_mark", server.name, "it has been started since a drain stopped it")

        def started(server: PlacedServer) -> None:
            journal.step("start", server.name, f"the drain of {self._stopped_by(server) or 'a host'} stopped it")
            journal.change(f"{server.name} ({server.id})", {"status": "SHUTOFF"}, {"status": "ACTIVE"})

        if check_mode:
            for server in stopped:
                started(server)
        else:
            self._await_heartbeats(sorted(self._unheard & {server.host for server in stopped}), timeout)
            power.start(actions, stopped, started)
        outages.end(stopped, check_mode=check_mode)

    def _stopped_by(self, server: PlacedServer) -> str:
        """The host among these whose drain stopped it, wherever it is now."""
        return next((name for name in self._names if host_id(server.project, name) == server.stopped_on), "")

    def _await_heartbeats(self, wanted: Sequence[str], timeout: float) -> None:
        """Nova shows a service as up for a minute after it has died, so a disabled one has to report once more."""
        stale = {name: self._hosts[name].heartbeat for name in wanted if not self._hosts[name].enabled}

        def all_up() -> bool:
            found = (self._hosts[name] for name in wanted)
            return all(h.forced_down or (h.up and h.heartbeat != stale.get(h.name)) for h in found)

        def look() -> bool | None:
            known = self.observer.hosts()
            for name in self._names:
                self._note(known[hosts.resolve(known, name, ())])
            return all_up() or None

        if not all_up():
            what = f"the compute service of {listing(wanted)} to report"
            say(f"waiting for {what}")
            wait_for(look, timeout=timeout, what=what)
