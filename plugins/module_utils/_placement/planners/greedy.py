# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The fast planner: send each server to the best host that takes it, and make room only where none does."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from ..model import MEMORY, Method, NoRoute, PlacedServer
from .board import Board, Obstacle, Unit, fits, size_of
from .needs import Need, Wish, by_server

# Tried in turn: how many others may give way to one server, and how many moves that gain nothing a need may take.
_DETOURS = ((1, 1), (2, 2), (3, 3), (0, math.inf), (16, math.inf))
_EFFORT_EACH = 4_000  # hosts and servers looked at for one need at one of those depths
_EFFORT_ALL = 150_000


class Greedy:
    """Leaves its moves on the board. `tightest` packs hosts instead of levelling them."""

    def __init__(self, board: Board, needs: list[Need], *, tightest: bool) -> None:
        self._board = board
        self._needs = sorted(needs, key=_hardest_first)
        self._need_of = by_server(needs)
        self._tightest = tightest
        self._effort = 0
        self._homeless: set[object] = set()  # shapes that no host takes as the board stands

    def place_directly(self, *, easiest_first: bool = False) -> None:
        for need in reversed(self._needs) if easiest_first else self._needs:
            self._meet(need, 0, 0)

    def take_detours(self) -> None:
        left = _EFFORT_ALL
        for evictions, extra in _DETOURS:
            for need in self._needs:
                if left > 0 or not evictions:
                    self._effort = _EFFORT_EACH
                    self._meet(need, evictions, extra)
                    left -= _EFFORT_EACH - self._effort

    def _meet(self, need: Need, evictions: int, extra: float) -> None:
        while need.distance(self._board):
            if not any(self._grant(need, wishes, evictions, extra) for wishes in need.attempts(self._board)):
                return

    def _grant(self, need: Need, wishes: Sequence[Wish], evictions: int, extra: float) -> bool:
        board = self._board
        start, distance = len(board.moves), need.distance(board)
        if sum(len(wish.unit) for wish in wishes) > distance + extra:
            return False
        if all(self._place(wish, need.reason, evictions, frozenset()) for wish in wishes):
            gain, cost = distance - need.distance(board), sum(len(move.servers) for move in board.moves[start:])
            if gain > 0 and cost <= gain + extra:
                return True
        self._rewind(start)
        return False

    def _place(self, wish: Wish, reason: str, evictions: int, reserved: frozenset[str]) -> bool:
        board, unit = self._board, wish.unit
        method = board.route(unit)
        if isinstance(method, NoRoute) or wish.host == board.host_of[unit[0].id]:
            return False
        if host := self._vacancy(wish, reserved):
            return self._apply(unit, host, method, reason)
        if not evictions:
            return False
        start, sources = len(board.moves), [board.host_of[server.id] for server in unit]
        for host in list(self._hosts(wish)):
            if self._effort <= 0:
                break
            if host in reserved or not self._clear(unit, host, evictions, reserved | {host}):
                continue
            if sources == [board.host_of[server.id] for server in unit]:  # unless it gave way itself meanwhile
                return self._apply(unit, host, method, reason)
            self._rewind(start)
        return False

    def _hosts(self, wish: Wish) -> Iterable[str]:
        return [wish.host] if wish.host else self._board.destinations(wish.unit, tightest=self._tightest)

    def _vacancy(self, wish: Wish, reserved: frozenset[str]) -> str:
        board, unit = self._board, wish.unit
        size = size_of(unit)
        # On a full cloud, server after server would search every host in vain for the same room.
        if size in self._homeless:
            return ""
        anywhere_roomy = bool(wish.host)
        for host in self._hosts(wish):
            self._effort -= 1
            if fits(size, board.free[host]):
                anywhere_roomy = True
                if host not in reserved and not board.obstacle(unit, host):
                    return host
        sources = (board.host_of[server.id] for server in unit)
        if not anywhere_roomy and not any(board.is_open(host) and fits(size, board.free[host]) for host in sources):
            self._homeless.add(size)
        return ""

    def _clear(self, unit: Unit, host: str, evictions: int, reserved: frozenset[str]) -> bool:
        """Move others away until the host takes the unit, with at most `evictions` moves."""
        board = self._board
        obstacle = board.obstacle(unit, host)
        if obstacle not in (Obstacle.PEERS, Obstacle.ROOM) or evictions <= 0:
            return obstacle is None
        start = len(board.moves)
        for other in self._in_the_way(unit, host, obstacle, evictions):
            if self._effort <= 0:
                break
            need = self._need_of.get(other.id)
            distance = need.distance(board) if need else 0
            if (
                self._place(Wish((other,)), f"makes room for {unit[0].name}", min(evictions - 1, 2), reserved)
                and (need is None or need.distance(board) <= distance)
                and self._clear(unit, host, evictions - (len(board.moves) - start), reserved)
            ):
                return True
            self._rewind(start)
        return False

    def _in_the_way(self, unit: Unit, host: str, obstacle: Obstacle, evictions: int) -> list[PlacedServer]:
        """Residents worth moving: the smallest whose leaving is enough, then the largest."""
        board, size = self._board, size_of(unit)
        self._effort -= len(board.residents[host])
        enough: dict[object, PlacedServer] = {}
        partial: dict[object, PlacedServer] = {}
        for other in board.residents[host].values():
            if obstacle is Obstacle.PEERS and other.group != unit[0].group:
                continue
            suffices = fits(size, [left + freed for left, freed in zip(board.free[host], other.size, strict=True)])
            if (suffices or evictions > 1) and not isinstance(board.route((other,)), NoRoute):
                # Of servers that are alike, one is worth trying.
                (enough if suffices else partial)[other.size, other.group, other.pinned_zone, len(other.unfit)] = other
        return [*sorted(enough.values(), key=_memory), *sorted(partial.values(), key=_memory, reverse=True)]

    def _apply(self, unit: Unit, host: str, method: Method, reason: str) -> bool:
        self._board.apply(unit, host, method, reason)
        if any(map(self._board.is_open, self._board.moves[-1].sources)):
            self._homeless.clear()
        return True

    def _rewind(self, length: int) -> None:
        if len(self._board.moves) > length:
            self._board.rewind(length)
            self._homeless.clear()


def _memory(server: PlacedServer) -> int:
    return server.size[MEMORY]


def _hardest_first(need: Need) -> tuple[int, bool, bool, str]:
    first = need.servers[0]
    return -size_of(need.servers)[MEMORY], not first.pinned_zone, not first.group, first.name
