# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Every move and stop that interrupts a server passes through here, so that its scaling group stays up."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from .._core.errors import Code, FlotillaError
from .guard import Guard, Hold
from .jobs.job import Job
from .journal import Journal
from .model import AWAITING_CONFIRMATION, Blocked, Layout, PlacedServer
from .planners.explain import listing


@dataclass
class Outage:
    restarted: bool = True
    """False once it is certain that the guests were not touched."""
    casualties: list[Blocked] = field(default_factory=list)
    """Afterwards: the members that served before, and do not now."""


def inform(guard: Guard, layout: Layout, interrupted: Iterable[PlacedServer]) -> Layout | None:
    """The layout with these servers' duties, or None if it has them all already."""
    unknown = {it.id: layout.servers[it.id] for it in interrupted if not layout.servers[it.id].duty}
    duties = guard.duties(list(unknown.values()), _dead_hosts(layout)) if unknown else {}
    return layout.with_servers(replace(unknown[key], duty=it) for key, it in duties.items()) if duties else None


class Outages:
    """Safe to use from several threads."""

    def __init__(self, guard: Guard, job: Job, journal: Journal) -> None:
        self._guard, self._job, self._journal = guard, job, journal
        self._tried: set[tuple[str, str]] = set()

    @contextmanager
    def of(self, layout: Layout, servers: Sequence[PlacedServer], *, exempt: Collection[str]) -> Iterator[Outage]:
        """`exempt` are the ids of an affinity group that goes down as one, by consent and whatever the budget."""
        outage, members = Outage(), {server.id: server for server in servers if server.duty}
        if not members:
            yield outage
            return
        with self._guard.hold(list(members.values()), members.keys() - set(exempt), _dead_hosts(layout)) as hold:
            taken_out = False
            try:
                for key, pools in hold.take_out(self._job.fingerprint):
                    self._drained(members[key], pools)
                taken_out = True
                yield outage
            finally:
                outage.casualties = self._give_back(hold, members.values(), restarted=taken_out and outage.restarted)

    def foresee(self, servers: Sequence[PlacedServer], change: Callable[[], None], *, returns: bool = True) -> None:
        """For check mode: the steps of an outage, around those that `change` records."""
        pooled = [(server, server.duty.pools) for server in servers if server.duty and server.duty.pools]
        for server, pools in pooled:
            self._drained(server, pools)
        change()
        for server, pools in pooled:
            if returns and server.status != "SHUTOFF":
                self._returned(server, pools)

    def end_earlier(self, layout: Layout, *, check_mode: bool) -> bool:
        """Put back the members that an earlier run of this job took out, if they run. True if there was one."""
        due = [
            server
            for server in layout.servers.values()
            if server.drained and server.status in ("ACTIVE", AWAITING_CONFIRMATION) and not server.busy
            if self._job.owns(server) and (server.id, server.status) not in self._tried
        ]
        self._tried.update((server.id, server.status) for server in due)
        self.end(due, check_mode=check_mode)
        return bool(due)

    def end(self, servers: Sequence[PlacedServer], *, check_mode: bool) -> None:
        """A member that cannot be put back holds up no other work. Its group's budget counts it as down."""
        for server in (it for it in servers if it.drained):
            if check_mode:
                self._journal.step("enable_in_pool", server.name, "an earlier run took it out of service")
                continue
            try:
                with self._guard.hold([server], (), ()) as hold:
                    self._give_back(hold, [server], restarted=True)
            except FlotillaError as error:
                self._journal.report.warn(_stays_out(server, str(error)))

    def _give_back(self, hold: Hold, servers: Collection[PlacedServer], *, restarted: bool) -> list[Blocked]:
        casualties, returns = [], hold.give_back(restarted=restarted)
        for server, ended in ((it, returns[it.id]) for it in servers if it.id in returns):
            self._tried.update((server.id, status) for status in ("ACTIVE", AWAITING_CONFIRMATION))
            if ended.pools:
                self._returned(server, ended.pools)
            if ended.trouble and ended.served:
                casualties.append(Blocked(server, f"it does not serve again: {ended.trouble}", Code.MOVE_FAILED))
            elif ended.trouble:
                self._journal.report.warn(_stays_out(server, ended.trouble))
        return casualties

    def _drained(self, server: PlacedServer, pools: Sequence[str]) -> None:
        group = server.duty.group if server.duty else ""
        self._journal.step("drain_from_pool", server.name, f"out of {_pools(pools)} of scaling group '{group}'")

    def _returned(self, server: PlacedServer, pools: Sequence[str]) -> None:
        self._journal.step("enable_in_pool", server.name, f"back in {_pools(pools)}")


def _pools(names: Sequence[str]) -> str:
    return f"{'pool' if len(names) == 1 else 'pools'} {listing(names)}"


def _stays_out(server: PlacedServer, why: str) -> str:
    return f"{server.name} does not serve: {why.rstrip('.')}. Its group's next run gives it traffic once it is healthy."


def _dead_hosts(layout: Layout) -> list[str]:
    return [host.name for host in layout.hosts.values() if host.forced_down or not host.up]
