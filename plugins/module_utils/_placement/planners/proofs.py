# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Quick proofs that no order of moves can meet the needs, on clouds far too large to search."""

from __future__ import annotations

from collections import defaultdict

from ..model import NoRoute, PlacedServer
from .board import Board, Obstacle, Unit, fits, size_of
from .needs import Need, Relocate, Wish


class Proofs:
    """Reasons about the board as it stands before any move, which is how it must stand when asked."""

    def __init__(self, board: Board, needs: list[Need]) -> None:
        self._board = board
        self._needs = needs
        self._roomiest: dict[str, list[int]] = {}

    def hopeless(self, need: Need) -> bool:
        """Even with every movable server out of the way, no attempt at the need could work."""
        board = self._board
        if any(server.group in board.tied for server in need.servers) and len(board.counts[need.servers[0].group]) > 1:
            # A split group has routes by way of other hosts that attempts do not list.
            return not any(self._movable(server) for server in need.servers)
        return not any(all(map(self._conceivable, wishes)) for wishes in need.attempts(board))

    def too_little_room(self) -> bool:
        """What has to leave is larger than all that is free, or what is pinned to a zone is larger than the zone."""
        board = self._board
        leaving = [s for need in self._needs for s in need.servers if s.host in board.closed]
        for zone in {"", *(server.pinned_zone for server in leaving)}:
            hosts = [host for host in board.open if not zone or board.layout.hosts[host].zone in ("", zone)]
            room = [[max(amount, 0) for amount in board.free[host]] for host in hosts]
            if zone:
                room += [
                    list(s.size) for host in hosts for s in board.residents[host].values() if s.pinned_zone != zone
                ]
            wanted = size_of([server for server in leaving if zone in ("", server.pinned_zone)])
            if any(amount > sum(entry[index] for entry in room) for index, amount in enumerate(wanted)):
                return True
        return False

    def too_few_hosts(self, unmet: list[Need]) -> bool:
        """Each need that is left belongs to an anti-affinity group that outnumbers its hosts."""
        return all(map(self._outnumbers_hosts, {need.servers[0].group for need in unmet}))

    def _movable(self, server: PlacedServer) -> bool:
        board = self._board
        singly = server.group not in board.tied or len(board.counts[server.group]) > 1
        if singly and not isinstance(board.route((server,)), NoRoute):
            return True
        return server.group in board.tied and not isinstance(board.route(board.whole(server.group)), NoRoute)

    def _conceivable(self, wish: Wish) -> bool:
        if isinstance(self._board.route(wish.unit), NoRoute):
            return False
        hosts = [wish.host] if wish.host else self._board.destinations(wish.unit)
        return any(self._could_hold(wish.unit, host) for host in hosts)

    def _could_hold(self, unit: Unit, host: str) -> bool:
        board, group = self._board, unit[0].group
        obstacle = board.obstacle(unit, host)
        if obstacle not in (Obstacle.PEERS, Obstacle.ROOM):
            return obstacle is None
        if obstacle is Obstacle.PEERS:
            leaving = sum(other.group == group and self._movable(other) for other in board.residents[host].values())
            if board.occupancy(group, host) - leaving >= board.limits[group]:
                return False
        if host not in self._roomiest:
            sizes = [other.size for other in board.residents[host].values() if self._movable(other)]
            self._roomiest[host] = [sum(amounts) for amounts in zip(board.free[host], *sizes, strict=True)]
        return fits(size_of(unit), self._roomiest[host])

    def _outnumbers_hosts(self, group: str) -> bool:
        """The members cannot be matched to the places that the policy leaves them, whatever their sizes."""
        board = self._board
        if group not in board.limits:
            return False
        needs = [need for need in self._needs if need.servers[0].group == group]
        sent = {need.servers[0].id: need.host for need in needs if isinstance(need, Relocate)}
        options: dict[str, list[str]] = {}
        for server in board.whole(group):
            hosts = [host for host in board.open if not board.barrier((server,), host)] if self._movable(server) else []
            if server.id not in sent:
                options[server.id] = [server.host, *hosts]
            else:
                options[server.id] = [host for host in hosts if sent[server.id] in ("", host)]
        # A drain may leave a breach as it found it; a repair may not.
        found = board.counts[group] if sent else {}
        places = {host: max(board.limits[group], found.get(host, 0)) for host in board.layout.hosts}
        return not _all_matched(options, places)


def _all_matched(options: dict[str, list[str]], places: dict[str, int]) -> bool:
    """Bipartite matching by breadth-first augmenting paths."""
    seated: defaultdict[str, list[str]] = defaultdict(list)
    seat: dict[str, str] = {}
    for server in options:
        wanted_by: dict[str, str] = {}
        queue, vacancy = [server], ""
        for candidate in queue:
            for host in options[candidate]:
                if host not in wanted_by and not vacancy:
                    wanted_by[host] = candidate
                    if len(seated[host]) < places[host]:
                        vacancy = host
                    queue += seated[host]
            if vacancy:
                break
        if not vacancy:
            return False
        while vacancy:
            mover = wanted_by[vacancy]
            seated[vacancy].append(mover)
            seat[mover], vacancy = vacancy, seat.get(mover, "")
            if vacancy:
                seated[vacancy].remove(mover)
    return True
