# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan a balance. Each mode goes on until it finds no move at all, so planning again from its end finds none either."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from ..model import Layout, MovePlan, PlacedServer, Terms
from .board import Board, fits
from .loads import Loads


@dataclass(frozen=True, slots=True)
class Aim:
    resource: int  # an index into RESOURCE_CLASSES
    pack: bool
    threshold: float  # percent: the gap between hosts that a spread accepts, or the load up to which a pack fills


def plan_balance(layout: Layout, hosts: Collection[str], aim: Aim, terms: Terms, max_moves: int | None) -> MovePlan:
    """Every server is a bystander. The plan is not `exact` if `max_moves` has cut it short."""
    board = Board(layout, replace(terms, make_room=True), ())
    loads = Loads(board, [host for host in hosts if board.is_open(host)], aim.resource)
    budget = math.inf if max_moves is None else max_moves
    balancers = [
        (_Pack if aim.pack else _Spread)(loads, pool, aim.threshold, budget)
        for pool in pools(layout, loads.capacity, same_zone=terms.same_zone)
    ]
    while True:
        start = len(board.moves)
        # A move in one zone can free another zone's member of a soft group, so all are asked until none moves.
        complete = [balancer.one_pass() for balancer in balancers]
        if len(board.moves) == start:
            return MovePlan(tuple(board.moves), exact=all(complete))


def pools(layout: Layout, hosts: Iterable[str], *, same_zone: bool) -> list[list[str]]:
    """The sets of hosts that are balanced among themselves."""
    found: dict[str, list[str]] = {}
    for host in sorted(hosts):
        found.setdefault(layout.hosts[host].zone if same_zone else "", []).append(host)
    return list(found.values())


class _Balancer:
    def __init__(self, loads: Loads, hosts: list[str], threshold: float, budget: float) -> None:
        self._loads, self._board, self._hosts = loads, loads.board, hosts
        self._threshold, self._budget = threshold, budget

    def one_pass(self) -> bool:
        """False if the budget stood in the way of a move."""
        raise NotImplementedError

    def _move(self, server: PlacedServer, host: str, reason: str) -> None:
        if method := self._loads.method(server):
            self._board.apply((server,), host, method, reason)


class _Spread(_Balancer):
    """From the fullest host to the emptiest that takes a server. Both end between the loads that they had, so the
    highest load never rises, the lowest never falls, and the search ends."""

    def one_pass(self) -> bool:
        loads = self._loads
        ranking = sorted((loads.of(host), host) for host in self._hosts)
        mean = 100 * sum(map(loads.used, self._hosts)) / sum(loads.capacity[host] for host in self._hosts)
        while ranking:
            source = ranking.pop()[1]
            if not (found := self._best_move(source, ranking, mean)):
                continue  # it is set aside for this pass
            if len(self._board.moves) >= self._budget:
                return False
            server, host = found
            del ranking[bisect_left(ranking, (loads.of(host), host))]
            self._move(server, host, "spreads the load")
            insort(ranking, (loads.of(source), source))
            insort(ranking, (loads.of(host), host))
        return True

    def _best_move(self, source: str, ranking: list[tuple[float, str]], mean: float) -> tuple[PlacedServer, str] | None:
        loads, high = self._loads, self._loads.of(source)
        if not ranking or high - ranking[0][0] <= self._threshold:
            return None
        movable = [s for s in self._board.residents[source].values() if loads.size(s) and loads.method(s)]
        if not movable:
            return None
        least = [min(amounts) for amounts in zip(*(server.size for server in movable), strict=True)]
        smallest = min(map(loads.size, movable))
        floor = min(high - self._threshold, loads.of(source, -smallest))
        for low, host in ranking:
            if low >= floor:
                break
            if loads.of(host, smallest) >= high or not fits(least, self._board.free[host]):
                continue
            # The size that brings one of the two to the mean, or both to one load if they are on one side of it.
            here, there = loads.capacity[source], loads.capacity[host]
            level = (high - low) * here * there / (here + there)
            ideal = (min((high - mean) * here, (mean - low) * there) if low < mean < high else level) / 100
            for server in sorted(movable, key=lambda s: (abs(loads.size(s) - ideal), s.host != source, s.id)):
                size = loads.size(server)
                if loads.of(host, size) < high and loads.of(source, -size) > low and not loads.obstacle(server, host):
                    return server, host
        return None


class _Pack(_Balancer):
    """Empties whole hosts, those with the fewest servers first, onto the fullest that stay within the threshold."""

    def one_pass(self) -> bool:
        board, complete = self._board, True
        self._ranking = sorted((self._room(host), host) for host in self._hosts if board.residents[host])
        self._spare = sum(max(entry[0], 0) for entry in self._ranking)
        for source in sorted(self._hosts, key=lambda host: (len(board.residents[host]), self._loads.used(host), host)):
            start = len(board.moves)
            if not board.residents[source] or not all(map(self._loads.method, board.residents[source].values())):
                continue
            self._take_out(source)
            emptied = self._loads.used(source) <= self._spare and self._empty(source)
            if not emptied or len(board.moves) > self._budget:
                complete &= not emptied
                self._undo(start)
                self._put_in(source)
        return complete

    def _empty(self, source: str) -> bool:
        loads = self._loads
        for server in sorted(self._board.residents[source].values(), key=lambda s: (-loads.size(s), s.id)):
            roomy = range(bisect_left(self._ranking, (loads.size(server), "")), len(self._ranking))
            hosts = (self._ranking[index][1] for index in roomy)
            free = self._board.free
            host = next((h for h in hosts if fits(server.size, free[h]) and not loads.obstacle(server, h)), "")
            if not host:
                return False
            self._take_out(host)
            self._move(server, host, f"empties {source}")
            self._put_in(host)
        return True

    def _undo(self, length: int) -> None:
        receivers = {move.destination for move in self._board.moves[length:]}
        for host in receivers:
            self._take_out(host)
        self._board.rewind(length)
        for host in receivers:
            self._put_in(host)

    def _room(self, host: str) -> int:
        return int(self._loads.capacity[host] * self._threshold / 100) - self._loads.used(host)

    def _take_out(self, host: str) -> None:
        room = self._room(host)
        del self._ranking[bisect_left(self._ranking, (room, host))]
        self._spare -= max(room, 0)

    def _put_in(self, host: str) -> None:
        room = self._room(host)
        insort(self._ranking, (room, host))
        self._spare += max(room, 0)
