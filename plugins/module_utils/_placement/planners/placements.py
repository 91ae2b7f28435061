# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan moves that each have a destination of their own, and so may wait for each other in chains and rings."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from .. import rules
from ..model import MEMORY, Blocked, Layout, Method, MovePlan, NoRoute, PlacedServer, Terms
from . import consent, routes
from .board import Board, Obstacle
from .move import without_unnamed_unshelves
from .needs import Need, Relocate
from .outcome import after
from .solve import solve

_MOST_SEARCHED = 12  # for more servers than this, a plan that works is not worth searching for a shorter one


def plan_placements(
    layout: Layout, wanted: Mapping[str, str], terms: Terms, subjects: Collection[str] | None = None
) -> MovePlan:
    """`wanted` maps servers to hosts. The user's consent covers them all, or only `subjects`."""
    needs, covered, blocked = _needs(layout, wanted, terms)
    if subjects is not None:
        covered -= wanted.keys() - set(subjects)
    board = Board(layout, terms, covered)
    fewest = sum(need.distance(board) for need in needs)
    _Chains(board, needs).unwind()
    first = tuple(board.moves)
    plan = MovePlan(first)
    if any(need.distance(board) for need in needs):
        later = after(layout, first)
        rest = solve(Board(later, terms, covered), list[Need](_needs(later, wanted, terms)[0]))
        plan = replace(rest, moves=(*first, *rest.moves))
    if plan.length > fewest and not plan.blocked and fewest > _MOST_SEARCHED:
        plan = replace(plan, exact=False)
    elif plan.blocked or plan.length > fewest:
        searched = solve(Board(layout, terms, covered), list[Need](needs))
        plan = searched if _cost(searched) <= _cost(plan) else replace(plan, exact=False)
    return without_unnamed_unshelves(layout, replace(plan, blocked=(*plan.blocked, *blocked)))


def _cost(plan: MovePlan) -> tuple[int, int, int]:
    restarts = sum(s.status != "SHUTOFF" for move in plan.moves if move.method is not Method.LIVE for s in move.servers)
    return len(plan.blocked), plan.length, restarts


def _needs(layout: Layout, wanted: Mapping[str, str], terms: Terms) -> tuple[list[Relocate], set[str], list[Blocked]]:
    """Naming one member of an affinity group names them all."""
    needs, covered, in_place, blocked = [], set[str](), set[str](), []
    for key, host in wanted.items():
        server = layout.servers[key]
        if key in covered:
            continue
        if not server.host:
            blocked.append(Blocked(server, routes.hindrance(server) or routes.wrong_state(server, Method.LIVE)))
            continue
        group = layout.hard_group(server)
        tied = group is not None and group.policy == rules.AFFINITY
        unit = (server, *(peer for peer in layout.peers(server) if peer.host)) if tied else (server,)
        covered.update(member.id for member in unit)
        named = tuple(member for member in unit if member.id in wanted)
        if group and any(wanted[member.id] != host for member in named):
            reason = f"affinity group '{group.name}' keeps its members on one host, and they are wanted on several"
            blocked += [Blocked(member, reason) for member in named if member.host != wanted[member.id]]
            continue
        together = all(member.host == server.host for member in unit)
        if together and server.host == host:  # so they would be restarted only to make room
            in_place.update(member.id for member in unit if member.consent == consent.COLD)
        needs.append(Relocate(unit if together else named, f"is wanted on {host}", host))
    return needs, covered - in_place, blocked


class _Chains:
    """Moves each server as soon as its host takes it. In a ring, one of the servers waits on a third host."""

    def __init__(self, board: Board, needs: list[Relocate]) -> None:
        self._board = board
        self._waiting: defaultdict[str, list[Relocate]] = defaultdict(list)
        self._parked: set[str] = set()
        self._wanted = {server.id: need.host for need in needs for server in need.servers}
        for need in sorted(needs, key=lambda need: -need.servers[0].size[MEMORY]):
            self._waiting[need.host].append(need)

    def unwind(self) -> None:
        self._admit(list(self._waiting))
        for gently in (True, False):  # a server is restarted once more only if no other can wait in its place
            for host in list(self._waiting):
                while self._waiting[host] and self._break_ring(host, gently=gently):
                    pass

    def _admit(self, hosts: Iterable[str]) -> None:
        board, queue = self._board, deque(hosts)
        while queue:
            host, start = queue.popleft(), len(board.moves)
            self._waiting[host] = [need for need in self._waiting[host] if not self._meet(need)]
            queue.extend({source: None for move in board.moves[start:] for source in move.sources})

    def _meet(self, need: Relocate) -> bool:
        board = self._board
        for wishes in need.attempts(board):
            start = len(board.moves)
            for wish in wishes:
                method = board.route(wish.unit)
                if isinstance(method, NoRoute) or board.obstacle(wish.unit, need.host):
                    break
                board.apply(wish.unit, need.host, method, need.reason)
            if not need.distance(board):
                return True
            board.rewind(start)
        return False

    def _break_ring(self, host: str, *, gently: bool) -> bool:
        """Park servers that have to leave the host anyway, until another can enter it."""
        board, start, waiting = self._board, len(self._board.moves), len(self._waiting[host])
        kept_out = {
            need.servers[0].group
            for need in self._waiting[host]
            if board.obstacle(need.servers, host) is Obstacle.PEERS
        }
        leaving = [s for s in board.residents[host].values() if self._wanted.get(s.id, host) != host]
        leaving = [server for server in leaving if not (gently and board.disruption(server))]
        for server in sorted(leaving, key=lambda s: (s.group not in kept_out, -s.size[MEMORY], s.id)):
            if server.id not in self._parked and self._park(server):
                self._admit([host])
                if len(self._waiting[host]) < waiting:
                    self._parked.update(move.servers[0].id for move in board.moves[start:])
                    return True
        board.rewind(start)
        return False

    def _park(self, server: PlacedServer) -> bool:
        board, unit = self._board, (server,)
        method = board.route(unit)
        if isinstance(method, NoRoute) or server.group in board.tied:
            return False
        host = next((host for host in board.destinations(unit) if not board.obstacle(unit, host)), "")
        if host:
            board.apply(unit, host, method, "makes room for a later move")
        return bool(host)
