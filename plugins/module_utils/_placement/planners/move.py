# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan moves of named servers: onto a host, or off some."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from .. import rules
from ..model import UNKNOWN, Blocked, Layout, Method, MovePlan, PlacedServer, Terms
from . import consent, routes
from .board import Board
from .needs import Need, Relocate
from .solve import solve


def plan_move(
    layout: Layout, servers: Sequence[PlacedServer], terms: Terms, *, host: str = "", away_from: Collection[str] = ()
) -> MovePlan:
    """Naming one member of an affinity group names them all."""
    units: dict[str, dict[str, PlacedServer]] = {}
    subjects: set[str] = set()
    blocked = []
    for server in servers:
        if not server.host:
            if host or server.busy or server.status == UNKNOWN:
                blocked.append(Blocked(server, routes.hindrance(server) or routes.wrong_state(server, Method.LIVE)))
            continue
        group = layout.hard_group(server)
        tied = group is not None and group.policy == rules.AFFINITY and not terms.force
        peers = [peer for peer in layout.peers(server) if peer.host] if tied else []
        members = (server, *peers)
        in_place = all(member.host == host if host else member.host not in away_from for member in members)
        # Or it would be restarted only to make room.
        subjects.update(member.id for member in members if not (in_place and member.consent == consent.COLD))
        bound = peers if all(peer.host == server.host for peer in peers) else []
        units.setdefault(server.group if tied else server.id, {}).update((s.id, s) for s in (server, *bound))
    needs: list[Need] = [
        Relocate(tuple(unit.values()), f"is wanted on {host}" if host else "has to leave its host", host)
        for unit in units.values()
    ]
    plan = solve(Board(layout, terms, subjects, away_from), needs)
    plan = replace(plan, blocked=(*plan.blocked, *blocked))
    return without_unnamed_unshelves(layout, plan) if host or terms.confined else plan


def without_unnamed_unshelves(layout: Layout, plan: MovePlan) -> MovePlan:
    """For a plan whose destinations are not the scheduler's to choose."""
    if layout.unshelves_to_host:
        return plan
    reason = "unshelving onto a named host needs compute microversion 2.91 (Zed), which this cloud lacks"
    blocked = [Blocked(s, reason) for move in plan.moves if move.method is Method.SHELVE for s in move.servers]
    moves = tuple(move for move in plan.moves if move.method is not Method.SHELVE)
    return replace(plan, moves=moves, blocked=(*plan.blocked, *blocked))
