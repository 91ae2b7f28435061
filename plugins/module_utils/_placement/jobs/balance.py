# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""host_balance: spread the load over hosts, or pack it onto few."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.errors import Refused
from ..journal import Journal
from ..model import RESOURCE_CLASSES, Layout, MovePlan, PlacedServer, Terms
from ..observe import Observer
from ..planners import consent
from ..planners.audit import Compliance
from ..planners.balance import Aim, plan_balance, pools
from ..planners.explain import listing
from ..planners.loads import capacities, percent, with_capacities
from ..planners.outcome import after
from ..results import host_state
from ..rules import Breach
from . import hosts
from .job import Job


class Balance(Job):
    KIND = "Balance"

    def __init__(
        self, observer: Observer, terms: Terms, wanted: Sequence[str] | None, aim: Aim, max_moves: int | None
    ) -> None:
        observer.require_admin("host_balance")
        if not observer.cloud.offers("placement"):
            raise Refused("host_balance takes the hosts' loads from Placement, which the catalog does not list.")
        known = observer.hosts()
        named = {hosts.resolve(known, name, [observer.cloud.project_id]) for name in wanted or ()}
        super().__init__(observer, terms, named)
        self._names, self._every_host = sorted(known if wanted is None else named), wanted is None
        self._aim, self._max_moves = aim, max_moves
        self._first: Layout | None = None
        self._latest: tuple[Layout, MovePlan] | None = None
        self._cut_short = False

    def observe(self) -> Layout:
        layout = self.observer.layout(all_projects=True)
        first, resource = self._first or layout, self._aim.resource
        self._first = first
        return with_capacities(layout, capacities(first, first.hosts, resource), resource)

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        left = None if self._max_moves is None else max(self._max_moves - moves_made, 0)
        plan = plan_balance(layout, [name for name in self._names if name in layout.hosts], self._aim, terms, left)
        self._cut_short, self._latest = not plan.exact, (layout, plan)
        return plan

    def may_have_moved(self, server: PlacedServer) -> bool:
        """A lone live migration has no mark, and no later balance picks a server that it has left in ERROR."""
        return self.owns(server) or (server.host in self._names and not consent.veto(server, self.terms))

    def review(self, layout: Layout, made: Sequence[tuple[Compliance, Breach]], journal: Journal) -> None:
        try:
            super().review(layout, made, journal)
        finally:
            forecast = any(move["status"] in ("planned", "started") for move in journal.report.values["moves"])
            end = after(self._latest[0], self._latest[1].moves) if forecast and self._latest else layout
            self._report(self._first or layout, end, journal)

    def _report(self, first: Layout, last: Layout, journal: Journal) -> None:
        report, aim = journal.report, self._aim
        names = [name for name in self._names if name in first.hosts and name in last.hosts]
        capacity = capacities(first, names, aim.resource)
        usable = [name for name in capacity if last.hosts[name].enabled and last.hosts[name].up]
        if (unused := [name for name in names if name not in usable]) and not self._every_host:
            what = RESOURCE_CLASSES[aim.resource]
            report.warn(f"Left out, as disabled, down or without {what} of their own: {listing(unused)}.")
        rows = {name: {**host_state(last.hosts[name]), "included": name in usable} for name in capacity}
        gaps = {}
        for when, layout in (("before", first), ("after", last)):
            loads = {name: percent(capacity[name], layout.hosts[name].free[aim.resource]) for name in capacity}
            for name, row in rows.items():
                row.update({f"load_{when}": round(loads[name], 1), f"servers_{when}": 0, "capacity": capacity[name]})
            for server in layout.servers.values():
                if server.host in rows:
                    rows[server.host][f"servers_{when}"] += 1
            sets = [[loads[name] for name in pool] for pool in pools(layout, usable, same_zone=self.terms.same_zone)]
            gaps[when] = max((max(each) - min(each) for each in sets), default=0.0)
        uneven = not aim.pack and gaps["after"] > aim.threshold
        report.values.update(
            hosts=list(rows.values()),
            spread_before=round(gaps["before"], 1),
            spread_after=round(gaps["after"], 1),
            balanced=not (self._cut_short or uneven),
        )
        if self._cut_short:
            way_on = (
                "Another run goes on with it." if report.values["moves"] else "That allows no step of it: raise it."
            )
            report.warn(f"max_moves is {self._max_moves}, and the balance takes more. {way_on}")
        elif uneven:
            report.warn(
                f"Loads still differ by {gaps['after']:.1f} points, and threshold is {aim.threshold:g}. No move that "
                "would help is left: the servers are too large, or policies, pins, locks or their owners hold them."
            )
