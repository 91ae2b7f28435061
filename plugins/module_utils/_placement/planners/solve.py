# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one planner behind every module: from needs to an order of moves in which every state is legal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model import Access, Move, MovePlan
from . import exact
from .board import Board
from .explain import explain
from .greedy import Greedy
from .needs import Need
from .proofs import Proofs

_STRATEGIES = ((True, False), (False, True), (True, True))  # (pack tightly, take detours), after the plain one
_BOUND_HIT = ". The search for a way to make room stopped at its bound, so one may exist: try less at a time"


def solve(board: Board, needs: list[Need], bound: int = exact.BOUND) -> MovePlan:
    """Plan greedily, and search exactly where that is not provably as good as any plan."""
    Greedy(board, needs, tightest=False).place_directly()
    direct, stuck = tuple(board.moves), _unmet(board, needs)
    board.rewind(0)
    hopeless = list(filter(Proofs(board, needs).hopeless, stuck))
    dropped = set(map(id, hopeless))
    needs = [need for need in needs if id(need) not in dropped]
    moves, settled = _best(board, needs, direct, bound)
    moves = _most_preferred(board, needs, moves)
    board.replay(moves)
    blocked = [entry for need in _unmet(board, hopeless) for entry in explain(board, need)]
    blocked += [entry for need in _unmet(board, needs) for entry in explain(board, need, "" if settled else _BOUND_HIT)]
    if board.layout.access < Access.ADMIN:  # only an admin may name a host
        moves = tuple(replace(move, destination="") for move in moves)
    return MovePlan(moves, tuple(sorted(blocked, key=lambda entry: (entry.server.name, entry.server.id))), settled)


def _best(board: Board, needs: list[Need], direct: tuple[Move, ...], bound: int) -> tuple[tuple[Move, ...], bool]:
    """The best moves found, and whether it is certain that no plan is shorter or meets every need instead."""
    fewest = sum(need.distance(board) for need in needs)
    full = Proofs(board, needs).too_little_room()
    best = (_score(board, needs, direct), direct)
    for tightest, detours in _STRATEGIES[:1] if full else _STRATEGIES:
        if best[0] == (0, fewest):
            return best[1], True
        greedy = Greedy(board, needs, tightest=tightest)
        if detours and not tightest:
            board.replay(direct)
        else:
            board.rewind(0)
            greedy.place_directly()
        if detours:
            greedy.take_detours()
        moves = tuple(board.moves)
        best = min(best, (_score(board, needs, moves), moves), key=lambda entry: entry[0])
    (distance, length), moves = best
    board.replay(moves)
    unmet = _unmet(board, needs)
    board.rewind(0)
    if (distance, length) == (0, fewest) or full or (unmet and Proofs(board, needs).too_few_hosts(unmet)):
        return moves, True
    outcome = exact.search(board, needs, None if unmet else length, bound)
    return moves if outcome.moves is None else outcome.moves, outcome.finished


def _most_preferred(board: Board, needs: list[Need], moves: tuple[Move, ...]) -> tuple[Move, ...]:
    """Where the preferred hosts cannot take all, they take the small servers, so that few have to go elsewhere."""

    def elsewhere(plan: Sequence[Move]) -> int:
        return sum(len(move.servers) for move in plan if move.destination not in board.terms.prefer_hosts)

    if not board.terms.prefer_hosts or not elsewhere(moves):
        return moves
    board.rewind(0)
    Greedy(board, needs, tightest=False).place_directly(easiest_first=True)
    return min(moves, tuple(board.moves), key=lambda plan: (*_score(board, needs, plan), elsewhere(plan)))


def _unmet(board: Board, needs: list[Need]) -> list[Need]:
    return [need for need in needs if need.distance(board)]


def _score(board: Board, needs: list[Need], moves: Sequence[Move]) -> tuple[int, int]:
    board.replay(moves)
    return sum(need.distance(board) for need in needs), sum(len(move.servers) for move in moves)
