# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""server_resize: named servers to a flavor."""

from __future__ import annotations

from collections.abc import Sequence

from ..._cloud import lookup
from .. import rules
from ..model import Access, Layout, Move, MovePlan, PlacedServer, Terms
from ..observe import Observer, flavor_from
from ..planners.resize import plan_resize
from .job import Job, NamedServers


class Resize(Job):
    KIND = "Resize"

    def __init__(self, observer: Observer, servers: Sequence[str], flavor: str, *, confirm: bool) -> None:
        super().__init__(observer, Terms(), [*servers, flavor])
        self._servers = NamedServers(observer, servers)
        self._all_projects = observer.access is Access.ADMIN and self._servers.any_elsewhere()
        self.flavor = self._wanted = flavor_from(lookup.flavor(observer.cloud, flavor))
        self.confirm = confirm

    def observe(self) -> Layout:
        return self.observer.layout(all_projects=self._all_projects)

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        return plan_resize(layout, self._servers.of(layout), self._wanted, terms, confirm=self.confirm)

    def owns(self, server: PlacedServer) -> bool:
        return self._servers.include(server)

    def advice(self, layout: Layout, move: Move) -> str:
        group = layout.hard_group(move.servers[0])
        if group is None:
            return ""
        if group.policy == rules.AFFINITY:
            return (
                f". Affinity group '{group.name}' keeps it on its host, so it must be resized in place, which takes "
                "room there and a cloud with allow_resize_to_same_host. Ask the operator, or replace the server"
            )
        return (
            f". A resize moves the server unless the cloud has allow_resize_to_same_host, and anti-affinity group "
            f"'{group.name}' rules out its peers' hosts. It takes one more host with room"
        )
