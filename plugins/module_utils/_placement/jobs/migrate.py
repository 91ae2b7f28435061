# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""server_migrate: named servers onto a host, off some, or each onto a host of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..._core.errors import InvalidInput
from ..journal import Journal
from ..model import Access, Layout, Move, MovePlan, PlacedServer, Terms, host_id, is_host_id
from ..observe import Observer
from ..planners.move import plan_move
from ..planners.placements import plan_placements
from . import hosts
from .job import Job, NamedServers


class Migrate(Job):
    KIND = "Migrate"

    def __init__(
        self, observer: Observer, terms: Terms, servers: Sequence[str], host: str, away_from: Sequence[str]
    ) -> None:
        super().__init__(observer, terms, [*servers, host, *away_from])
        self._servers = NamedServers(observer, servers)
        self._host, self._away_from = host, away_from
        admin = observer.access is Access.ADMIN
        self.terms = replace(terms, make_room=terms.make_room and admin and not terms.force)
        self._all_projects = admin and (self.terms.make_room or self._servers.any_elsewhere())

    def observe(self) -> Layout:
        layout = self.observer.layout(all_projects=self._all_projects)
        servers = self._servers.of(layout)
        self.destination = self._key(layout, self._host, servers) if self._host else ""
        self.closed = frozenset(self._key(layout, name, servers) for name in self._away_from)
        if self.terms.to_hosts and not self._away_from:
            self.closed = frozenset(layout.hosts) - self.terms.to_hosts
        if self.destination and any(server.host != self.destination for server in servers):
            self.observer.require_admin("Naming the destination `host` (unlike `away_from`)")
        return layout

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        return plan_move(layout, self._servers.of(layout), terms, host=self.destination, away_from=self.closed)

    def owns(self, server: PlacedServer) -> bool:
        return super().owns(server) or self._servers.include(server)

    def prepare(self, layout: Layout, journal: Journal, *, check_mode: bool) -> bool:
        if self.terms.force and any(server.host != self.destination for server in self._servers.of(layout)):
            journal.report.warn(
                "force bypasses the scheduler: its filters and the server group's policy are not checked."
            )
        if layout.access < Access.ADMIN and not journal.moved:
            for name in self._away_from:
                if not is_host_id(name) and self._key(layout, name, ()) not in layout.hosts:
                    journal.report.warn(
                        f"No server of this project is on a host called '{name}'. "
                        "Without the admin role, that name cannot be checked."
                    )
        return False

    def advice(self, layout: Layout, move: Move) -> str:
        if not self.terms.force:
            return ""
        return (
            "; this cloud checks even forced moves on the destination, so the server is left as it was. Instead, "
            "move its peers away first, or drop force and set allow_downtime to move an affinity group as one"
        )

    def _key(self, layout: Layout, wanted: str, servers: Sequence[PlacedServer]) -> str:
        """What the layout calls a host. Without the admin role that is its hostId, which follows from its name."""
        project = self.observer.cloud.project_id
        if layout.access is Access.ADMIN:
            return hosts.resolve(layout.hosts, wanted, {project, *(server.project for server in servers)})
        return wanted if is_host_id(wanted) else host_id(project, wanted)


class Place(Job):
    KIND = "Place"
    names_every_host = True

    def __init__(self, observer: Observer, terms: Terms, placements: Mapping[str, str]) -> None:
        observer.require_admin("`placements`")
        super().__init__(observer, terms, [f"{server}\0{host}" for server, host in placements.items()])
        self._placements = placements
        self._servers = NamedServers(observer, list(placements))
        self._all_projects = terms.make_room or self._servers.any_elsewhere()
        self._wanted: dict[str, str] = {}

    def observe(self) -> Layout:
        layout = self.observer.layout(all_projects=self._all_projects)
        projects = {self.observer.cloud.project_id, *(server.project for server in self._servers.of(layout))}
        for name, key in self._servers.ids.items():
            host = hosts.resolve(layout.hosts, self._placements[name], projects)
            if self._wanted.setdefault(key, host) != host:
                raise InvalidInput(f"`placements` names the server {name} twice, with different hosts.")
        return layout

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        return plan_placements(
            layout, {key: host for key, host in self._wanted.items() if key in layout.servers}, terms
        )

    def owns(self, server: PlacedServer) -> bool:
        return super().owns(server) or self._servers.include(server)
