# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""server_group_compliance and its info module: audit server groups, and mend them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._cloud.lookup import pick
from ..._core.report import Report
from ..journal import Journal
from ..model import Access, Layout, MovePlan, PlacedServer, PolicyGroup, Terms
from ..observe import Observer
from ..planners.audit import Compliance, audit
from ..planners.cap import capped
from ..planners.explain import listing
from ..planners.repair import plan_repair
from ..results import audit_values, unfinished_moves
from ..rules import Breach
from .job import Job


class Audit:
    def __init__(self, observer: Observer, wanted: Sequence[str] | None, *, all_projects: bool) -> None:
        if all_projects:
            observer.require_admin("`all_projects`")
        self.observer, self.wanted, self.all_projects = observer, wanted, all_projects

    def run(self, report: Report) -> None:
        self.report(self.observer.layout(all_projects=self.all_projects, for_moves=False), report)

    def groups(self, layout: Layout) -> list[PolicyGroup]:
        project = self.observer.cloud.project_id
        visible = [group for group in layout.groups.values() if self.all_projects or group.project == project]
        if self.wanted is None:
            return visible
        known = [{"id": group.id, "name": group.name} for group in visible]
        return [
            layout.groups[key] for key in dict.fromkeys(pick("server group", name, known)["id"] for name in self.wanted)
        ]

    def report(self, layout: Layout, report: Report) -> None:
        audited = audit(layout, self.groups(layout))
        report.values.update(audit_values(layout, audited))
        cloud = self.observer.cloud
        members = [server for compliance in audited for server in compliance.members]
        visible = [s for s in layout.servers.values() if self.all_projects or s.project == cloud.project_id]
        report.values.update(
            unfinished_moves=unfinished_moves(layout, visible if self.wanted is None else members),
            scope={
                "cloud": cloud.name,
                "region": cloud.region,
                "project": None if self.all_projects else cloud.project_name,
                "project_id": None if self.all_projects else cloud.project_id,
            },
        )
        if unreadable := [server.id for compliance in audited for server in compliance.unreadable]:
            report.warn(f"Nova cannot say where these servers are, as when a cell is down: {listing(unreadable)}.")


class Repair(Job):
    KIND = "Repair"

    def __init__(self, scope: Audit, terms: Terms, *, include_soft: bool, max_moves: int | None) -> None:
        super().__init__(scope.observer, terms, scope.wanted or ())
        self._scope, self._include_soft, self._max_moves = scope, include_soft, max_moves
        self._group_ids: set[str] = set()

    def observe(self) -> Layout:
        layout = self.observer.layout(all_projects=self._scope.all_projects)
        self._group_ids = {group.id for group in self._scope.groups(layout) if group.hard or self._include_soft}
        return layout

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        groups = [group for group in layout.groups.values() if group.id in self._group_ids]
        plan = plan_repair(layout, groups, replace(terms, make_room=terms.make_room and layout.access is Access.ADMIN))
        return capped(plan, self._max_moves, moves_made, "the repair")

    def owns(self, server: PlacedServer) -> bool:
        return super().owns(server) or server.group in self._group_ids

    def review(self, layout: Layout, made: Sequence[tuple[Compliance, Breach]], journal: Journal) -> None:
        try:
            super().review(layout, made, journal)
        finally:
            self._scope.report(layout, journal.report)
