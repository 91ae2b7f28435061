# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The exact planner: A* over placements. It finds a shortest plan, shows that there is none, or hits its bound."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .. import rules
from ..model import Method, Move, NoRoute
from .board import Board, Unit
from .needs import Need, by_server

BOUND = 100_000  # moves considered
_FEWEST_STATES = 20  # a search that could not visit this many placements within its bound is not begun

_Placement = frozenset[tuple[str, str]]  # the servers that are not where they started, each with its host


@dataclass(frozen=True, slots=True)
class SearchResult:
    moves: tuple[Move, ...] | None  # None when nothing shorter than asked for was found
    finished: bool


def search(board: Board, needs: list[Need], shorter_than: int | None, bound: int) -> SearchResult:
    """Search from the start of the board for a plan that meets every need."""
    board.rewind(0)
    movers = len(board.layout.servers) if board.terms.make_room else len(board.subjects)
    if movers * len(board.open) * _FEWEST_STATES > bound:
        return SearchResult(None, finished=False)
    need_of = by_server(needs)
    distance = sum(need.distance(board) for need in needs)
    start: _Placement = frozenset()
    cheapest = {start: 0}
    # Among equally short plans: the furthest along, then the kindest to soft policies, then the first found.
    frontier: list[tuple[int, int, int, int, _Placement, tuple[Move, ...]]] = [(distance, distance, 0, 0, start, ())]
    considered = 0
    while frontier:
        estimate, distance, strain, _order, placement, moves = heapq.heappop(frontier)
        cost = estimate - distance
        if not distance:
            return SearchResult(moves, finished=True)
        if cost > cheapest[placement]:
            continue
        if considered > bound:
            return SearchResult(None, finished=False)
        board.replay(moves)
        for unit, method in _units(board):
            ids = {server.id for server in unit}
            others = [entry for entry in placement if entry[0] not in ids]
            need = next((need_of[server.id] for server in unit if server.id in need_of), None)
            for host in list(board.destinations(unit)):
                considered += 1
                if board.obstacle(unit, host):
                    continue
                reached = frozenset(others + [(server.id, host) for server in unit if server.host != host])
                spent = cost + len(unit)
                if cheapest.get(reached, spent + 1) <= spent:
                    continue
                cheapest[reached] = spent
                move, closer, strained = _try(board, unit, host, method, need)
                left = distance - closer
                if shorter_than is None or spent + left < shorter_than:
                    heapq.heappush(
                        frontier, (spent + left, left, strain + strained, considered, reached, (*moves, move))
                    )
    return SearchResult(None, finished=True)


def _units(board: Board) -> Iterator[tuple[Unit, Method]]:
    units: list[Unit] = [(server,) for server in board.layout.servers.values() if server.host]
    units += [whole for group in sorted(board.tied) if len(whole := board.whole(group)) > 1]
    for unit in units:
        if not isinstance(method := board.route(unit), NoRoute):
            yield unit, method


def _try(board: Board, unit: Unit, host: str, method: Method, need: Need | None) -> tuple[Move, int, int]:
    """The move, how much closer it brings its need, and how much it strains a soft policy."""
    distance, strain = need.distance(board) if need else 0, _strain(board, unit)
    board.apply(unit, host, method, "makes room for a later move")
    move = board.moves[-1]
    closer, strained = distance - (need.distance(board) if need else 0), _strain(board, unit) - strain
    board.rewind(len(board.moves) - 1)
    return replace(move, reason=need.reason) if need and closer > 0 else move, closer, strained


def _strain(board: Board, unit: Unit) -> int:
    group = board.layout.groups.get(unit[0].group)
    return rules.excess(group.policy, 1, board.counts[group.id].values()) if group and not group.hard else 0
