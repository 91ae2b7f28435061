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
from .model import AWAITING_CONFIRMATION, Blocked, Duty, Layout, PlacedServer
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
    def of(
        self,
        layout: Layout,
        servers: Sequence[PlacedServer],
        *,
        exempt: Collection[str],
        last_check: Callable[[], None] = lambda: None,
    ) -> Iterator[Outage]:
        """`exempt` are the ids of an affinity group that goes down as one, by consent and whatever the budget.

        `last_check` is called after the wait for their groups and after their drain, and may raise.
        """
        outage, members = Outage(), {server.id: server for server in servers if server.duty}
        if not members:
            yield outage
            return
        with self._guard.hold(list(members.values()), members.keys() - set(exempt), _dead_hosts(layout)) as hold:
            last_check()
            taken_out = ended = False
            try:
                for key, pools in hold.take_out(self._job.fingerprint):
                    self._drained(members[key], pools)
                last_check()
                taken_out = True
                yield outage
                ended = True
            finally:
                outage.casualties = self._give_back(hold, members.values(), restarted=taken_out and outage.restarted)
                self._warn_of([] if ended else outage.casualties)

    def foresee(self, servers: Sequence[PlacedServer], change: Callable[[], None], *, returns: bool = True) -> None:
        """For check mode: the steps of an outage, around those that `change` records."""
        duties = [(server, server.duty) for server in servers if server.duty]
        for server, duty in duties:
            self._drained(server, duty.pools)
        change()
        for server, duty in duties if returns else ():
            self._returned(server, duty.returns_to)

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
                self._returned(server, self._guard.duties([server], ()).get(server.id, Duty("")).owed)
                continue
            try:
                with self._guard.hold([server], (), ()) as hold:
                    self._warn_of(self._give_back(hold, [server], restarted=True))
            except FlotillaError as error:
                self._warn_of([_casualty(server, error.cause)])

    def _give_back(self, hold: Hold, servers: Collection[PlacedServer], *, restarted: bool) -> list[Blocked]:
        casualties, returns = [], hold.give_back(restarted=restarted)
        for server, ended in ((it, returns[it.id]) for it in servers if it.id in returns):
            self._returned(server, ended.pools)
            self._tried.add((server.id, AWAITING_CONFIRMATION))  # its mark stays until it is confirmed
            if ended.trouble:
                self._tried.add((server.id, "ACTIVE"))
                casualty = _casualty(server, ended.trouble)
                casualties += [casualty] if ended.served else []
                self._warn_of([] if ended.served else [casualty])
        return casualties

    def _warn_of(self, casualties: Sequence[Blocked]) -> None:
        for it in casualties:
            self._journal.report.warn(f"{it.server.name}: {it.reason}.")

    def _drained(self, server: PlacedServer, pools: Sequence[str]) -> None:
        group = server.duty.group if server.duty else ""
        if pools:
            self._journal.step("drain_from_pool", server.name, f"out of {_pools(pools)} of scaling group '{group}'")

    def _returned(self, server: PlacedServer, pools: Sequence[str]) -> None:
        if pools:
            self._journal.step("enable_in_pool", server.name, f"back in {_pools(pools)}")


def _pools(names: Sequence[str]) -> str:
    return f"{'pool' if len(names) == 1 else 'pools'} {listing(names)}"


def _casualty(server: PlacedServer, why: str) -> Blocked:
    said = f"it does not serve: {why.rstrip('.')}. Its group's next run gives it traffic once it is healthy"
    return Blocked(server, said, Code.MOVE_FAILED)


def _dead_hosts(layout: Layout) -> list[str]:
    return [host.name for host in layout.hosts.values() if host.forced_down or not host.up]
