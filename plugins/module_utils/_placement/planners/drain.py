# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan the emptying of hosts."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ..model import AWAITING_CONFIRMATION, Blocked, Layout, MovePlan, Terms
from .move import plan_move


def plan_drain(layout: Layout, hosts: Collection[str], terms: Terms) -> MovePlan:
    """A host is empty once no server is on it, on its way to it, or able to revert to it."""
    closed = frozenset(hosts)
    leaving = [s for s in layout.servers.values() if s.host in closed and s.id not in terms.excluded]
    plan = plan_move(layout, leaving, terms, away_from=closed)
    tethered = [
        Blocked(
            server,
            f"its unconfirmed resize still holds {server.also_on}; confirm or revert it"
            if server.status == AWAITING_CONFIRMATION
            else f"a move in flight still holds {server.also_on}; run again once that has ended",
        )
        for server in layout.servers.values()
        if server.also_on in closed and server.host not in closed
    ]
    return replace(plan, blocked=(*plan.blocked, *tethered))
