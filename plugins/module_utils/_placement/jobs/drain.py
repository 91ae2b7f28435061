# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""host_drain: disable hosts and empty them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..._cloud import host_notes
from ..._cloud import hosts as services
from ..._core.errors import Refused
from .. import marks, member_marks
from ..act import power
from ..act.servers import ServerActions
from ..causes import causes
from ..journal import Journal
from ..model import Blocked, HomeMark, Layout, MovePlan, PlacedServer, Terms, host_id
from ..observe import Observer
from ..outages import Outages
from ..planners.explain import listing, names
from ..planners.vacate import Vacating, WhenBlocked, plan_vacating
from ..reopening import in_words
from ..results import due_moves, left_behind
from . import hosts
from .host_job import DEFAULT_REASON, HostJob, deserves_note, disabled_by_another


@dataclass(frozen=True)
class DrainOptions:
    reason: str
    keep_disabled: bool
    when_blocked: WhenBlocked
    remember: bool  # where each server was
    only_prepare: bool


class Drain(HostJob):
    KIND = "Drain"

    def __init__(
        self, observer: Observer, terms: Terms, wanted: Sequence[str], options: DrainOptions, journal: Journal
    ) -> None:
        super().__init__(observer, terms, wanted, journal)
        self.closed = self.drained = frozenset(self._names)
        self._options = options
        self._vacating = Vacating(tuple(self._names), MovePlan())  # the latest plan
        self._skipped_for: list[Blocked] = []
        self._taken = self._vacating.hosts  # a host that was skipped stays so
        self._movers: dict[str, str] = {}  # the servers of any plan for the latest layout -> the host they move for
        self._marked_stopped: list[PlacedServer] = []
        self._layout = Layout({}, {}, {})  # that of the latest plan
        self._reasons: dict[str, str] = {}  # of the hosts that this run has seen to, as they last were
        self._noted: set[str] = set()

    def observe(self) -> Layout:
        layout = self.observer.layout(all_projects=True, around=self._names)
        for name in self._names:
            self._note(layout.hosts[hosts.resolve(layout.hosts, name, ())])
        self._movers = {}
        return layout

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        when_blocked = replace(self._options.when_blocked, moves_made=moves_made)
        self._layout = layout
        self._vacating = found = plan_vacating(layout, self._taken, terms, when_blocked)
        for server in (server for move in found.plan.moves for server in move.servers):
            self._movers[server.id] = server.host if server.host in found.hosts else found.hosts[0]
        self._marked_stopped = [s for s in layout.servers.values() if s.stopped_on and s.host in self._names]
        if self._options.only_prepare:
            self._journal.report.values["due"] = due_moves(
                found.plan, terms, lambda move: move.sources[0] not in found.hosts
            )
            return replace(found.plan, moves=())
        return found.plan

    def considered(self, plan: MovePlan) -> MovePlan:
        found = self._vacating
        return replace(found.plan, blocked=(*found.plan.blocked, *found.left, *found.to_stop, *found.skipped_for))

    @property
    def to_stop(self) -> list[PlacedServer]:
        return [entry.server for entry in self._vacating.to_stop]

    def begin(self, *, check_mode: bool) -> None:
        """Also a drain that is refused, or that skips the host, may be followed by `state: enabled`."""
        self._note_disabled(check_mode=check_mode)

    def prepare(self, layout: Layout, journal: Journal, *, check_mode: bool) -> bool:
        self._taken = self._vacating.hosts
        self.closed = self.drained = frozenset(self._taken)
        self._skipped_for += self._vacating.skipped_for
        journal.report.values["skipped_hosts"] = [name for name in self._names if name not in self._taken]
        self._note_disabled(check_mode=check_mode)  # someone may have disabled one since the first look
        changed = [self._disable(name, check_mode=check_mode) for name in self._taken]
        if self._options.remember:
            self._remember(layout, check_mode=check_mode)
        return any(changed)

    def verify(self, journal: Journal) -> None:
        """Nova leaves a cell that is slow out of a listing without a word, so the hypervisors are asked as well."""
        if self._options.only_prepare:
            return
        staying = {entry.server.id for entry in (*self._vacating.left, *self._vacating.to_stop)}
        for host, listed in services.residents(self.observer.cloud, list(self._taken)).items():
            residents = [key for key in listed if key not in staying]
            if left := [found.name for key in residents if (found := self.observer.server(key, ""))]:
                raise Refused(
                    f"{host} still has {listing(left)}, which Nova's listing did not show. {self.aftermath(journal)}"
                )
            if residents:
                journal.report.warn(f"{host} still holds the soft-deleted {listing(residents)}.")

    def finish(self, outages: Outages, timeout: float, *, check_mode: bool) -> None:
        """Servers are stopped last, so that they are down no longer than their host needs."""
        self._report_skipped()
        if self._options.only_prepare:
            return
        actions, journal = ServerActions(self.observer, timeout), self._journal
        why = {entry.server.id: entry for entry in self._vacating.to_stop}
        left = list(self._vacating.left)

        def stopped(server: PlacedServer) -> None:
            journal.step("stop", server.name, why[server.id].reason, in_short=f"cannot leave {server.host}")
            journal.change(f"{server.name} ({server.id})", {"status": server.status}, {"status": "SHUTOFF"})
            left.append(replace(why[server.id], server=replace(server, status="SHUTOFF")))

        for server in self._marked_stopped:
            if server.status == "ACTIVE" and server.id not in why and power.takes_marks(server):
                if not check_mode:
                    power.clear_mark(actions, server, member_marks.STOPPED_KEY)
                journal.step("clear_mark", server.name, "it runs, so there is no need to start it later")
        layout, servers = self._layout, self.to_stop
        try:
            if check_mode:
                for server in servers:
                    outages.foresee([server], partial(stopped, server), returns=False)
            else:
                with outages.of(layout, servers, exempt=[it.id for it in servers if layout.is_tied(it)]):
                    power.stop(actions, servers, stopped)
        finally:
            self._report_left(left)

    def aftermath(self, journal: Journal) -> str:
        disabled = [host.name for host in self._hosts.values() if not host.enabled]
        if disabled and journal.report.steps:
            return (
                f"Still disabled, and not safe to take down: {listing(disabled)}. Run again, or use `state: enabled`."
            )
        return super().aftermath(journal)

    def _note_disabled(self, *, check_mode: bool) -> None:
        cloud = self.observer.cloud
        for host in self._hosts.values() if self._options.keep_disabled else ():
            if host.name in self._noted or not deserves_note(host, self._options.reason):
                continue
            self._noted.add(host.name)
            if not host_notes.found_disabled(cloud, host.name):
                if not check_mode:
                    host_notes.note_disabled(cloud, host.name, host.disabled_reason)
                why = f"was disabled for {in_words(host.disabled_reason)}, and is to stay so"
                self._journal.step("note_host", host.name, why)

    def _disable(self, name: str, *, check_mode: bool) -> bool:
        host, given, own_only = self._hosts[name], self._options.reason, self._options.keep_disabled
        if name in self._reasons:
            # Of two racing drains, neither insists. And one may have enabled it for a moment, which erased the reason.
            reason = self._reasons[name] if host.enabled else host.disabled_reason
        elif not host.enabled and (not given or (own_only and disabled_by_another(host, given))):
            reason = host.disabled_reason  # why someone else disabled it is worth more than ours
        else:
            reason = given or DEFAULT_REASON
            if host.enabled or reason != host.disabled_reason:  # whatever an earlier drain found is over
                self._forget_notes(name, check_mode=check_mode)
        self._reasons[name] = reason
        wanted = replace(host, enabled=False, disabled_reason=reason)
        return self._switch(wanted, "takes no new servers while it is drained", check_mode=check_mode)

    def _remember(self, layout: Layout, *, check_mode: bool) -> None:
        """A server keeps its first mark, however often a fleet run moves it."""
        actions = ServerActions(self.observer, 0)
        for key, drained in self._movers.items():
            server = layout.servers[key]
            if server.home:
                continue
            if not power.takes_marks(server):
                self._journal.report.warn(f"{server.name} is {server.status}, so its host cannot be remembered.")
                continue
            if not check_mode:
                mark = HomeMark(server.host_id, host_id(server.project, drained))
                power.write_mark(actions, server, marks.HOME_KEY, marks.encode_home(mark))
            self._journal.step("remember_host", server.name, f"is to come back to {server.host}")

    def _report_skipped(self) -> None:
        if not self._skipped_for:
            return
        report = self._journal.report
        self._journal.block({entry.server.id: entry for entry in self._skipped_for}.values())
        said = causes(self._skipped_for, self.observer.cloud.project_id, self.observer.project_name)
        report.warn(
            " ".join([f"Skipped, and not safe to take down: {listing(report.values['skipped_hosts'])}.", *said])
        )

    def _report_left(self, left: Sequence[Blocked]) -> None:
        self._journal.report.values["left"] = list(map(left_behind, left))
        for host in self._taken:
            there = [entry.server for entry in left if entry.server.host == host]
            states = {server.status: [s for s in there if s.status == server.status] for server in there}
            if states:
                said = "; ".join(f"{names(servers)} ({status})" for status, servers in sorted(states.items()))
                self._journal.report.warn(f"{host} is not empty. It still holds {said}.")
