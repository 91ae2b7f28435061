# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`max_moves`, for a task whose goal takes the whole of its plan."""

from __future__ import annotations

from dataclasses import replace

from ..model import Blocked, MovePlan


def capped(plan: MovePlan, max_moves: int | None, moves_made: int, task: str) -> MovePlan:
    """Any beginning of a plan is legal, so the cap cuts off its end."""
    if max_moves is None:
        return plan
    kept, left = 0, max_moves - moves_made
    while kept < len(plan.moves) and len(plan.moves[kept].servers) <= left:
        left -= len(plan.moves[kept].servers)
        kept += 1
    reason = f"{task} takes {moves_made + plan.length} moves, and max_moves is {max_moves}; raise it"
    if not max_moves:
        reason = f"{task} has yet to move it, and max_moves is 0; run again, or raise that"
    cut = {server.id: Blocked(server, reason) for move in plan.moves[kept:] for server in move.servers}
    return replace(plan, moves=plan.moves[:kept], blocked=(*plan.blocked, *cut.values()))
