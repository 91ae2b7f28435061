# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How full hosts are, and which moves a balance may make between them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from .. import rules
from ..model import UNLIMITED, Layout, Method, NoRoute, PlacedServer
from .board import Board, Obstacle


def capacities(layout: Layout, hosts: Iterable[str], resource: int) -> dict[str, int]:
    """What each host offers of a resource class, overcommit included. One that offers none is left out."""
    found = {name: layout.hosts[name].free[resource] for name in hosts}
    found = {name: free for name, free in found.items() if free < UNLIMITED // 2}
    for server in layout.servers.values():
        for host in (server.host, server.also_on):
            if host in found:
                found[host] += server.size[resource]
    return {name: capacity for name, capacity in found.items() if capacity > 0}


def with_capacities(layout: Layout, known: Mapping[str, int], resource: int) -> Layout:
    """For a while after a move Placement counts its server on both hosts, which must not look like a smaller source."""
    hosts = dict(layout.hosts)
    for name, seen in capacities(layout, known.keys() & hosts.keys(), resource).items():
        free = list(hosts[name].free)
        free[resource] += known[name] - seen
        hosts[name] = replace(hosts[name], free=tuple(free))
    return replace(layout, hosts=hosts)


def percent(capacity: int, free: int) -> float:
    return 100 * (capacity - free) / capacity


class Loads:
    """A board with its hosts' loads, in percent of one resource class."""

    def __init__(self, board: Board, hosts: Collection[str], resource: int) -> None:
        self.board, self._resource = board, resource
        self.capacity = capacities(board.layout, hosts, resource)

    def of(self, host: str, change: int = 0) -> float:
        return percent(self.capacity[host], self.board.free[host][self._resource] - change)

    def used(self, host: str) -> int:
        return self.capacity[host] - self.board.free[host][self._resource]

    def size(self, server: PlacedServer) -> int:
        return server.size[self._resource]

    def method(self, server: PlacedServer) -> Method | None:
        route = self.board.route((server,))
        return None if isinstance(route, NoRoute) or server.group in self.board.tied else route

    def obstacle(self, server: PlacedServer, host: str) -> Obstacle | None:
        """A balance is never worth a policy, be it a soft one."""
        board = self.board
        if found := board.obstacle((server,), host):
            return found
        group = board.layout.groups.get(server.group)
        if group is None or group.hard:
            return None
        counts = board.counts[group.id]
        here, there = counts[board.host_of[server.id]], counts.get(host, 0)
        if rules.gathers(group.policy):
            return Obstacle.APART if there < here and sum(counts.values()) > 1 else None
        return Obstacle.PEERS if there >= here else None
