# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan the mending of breached policies."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .. import rules
from ..model import Layout, MovePlan, PlacedServer, PolicyGroup, Terms
from .board import Board
from .consent import COLD
from .needs import Gather, Need, Spread
from .solve import solve


def plan_repair(layout: Layout, groups: Sequence[PolicyGroup], terms: Terms) -> MovePlan:
    """A soft anti-affinity group that outnumbers its hosts is spread as evenly as they allow."""
    needs: list[Need] = []
    soft_limits = {}
    for group in groups:
        members = tuple(server for server in layout.members(group) if server.host)
        reason = f"mends {group.policy} group '{group.name}'"
        if len(members) < 2:
            continue
        if rules.gathers(group.policy):
            needs.append(Gather(group, members, reason))
        elif group.hard:
            needs.append(Spread(group, members, reason, group.max_per_host))
        else:
            soft_limits[group.id] = _even_share(layout, members)
            needs.append(Spread(group, members, reason, soft_limits[group.id]))
    # Consent to downtime covers the groups in breach, not those that merely stand in their way.
    subjects = [
        server.id
        for group in groups
        if (found := rules.breaches(group.policy, group.max_per_host, {s.id: s.host for s in layout.members(group)}))
        for server in layout.members(group)
        if server.consent != COLD or any(server.id in breach.servers for breach in found)
    ]
    return solve(Board(layout, terms, subjects, soft_limits=soft_limits), needs)


def _even_share(layout: Layout, members: Sequence[PlacedServer]) -> int:
    occupied = {server.host for server in members}
    if len(occupied) == len(members):
        return 1
    shares = []
    for zone in {"", *(server.pinned_zone for server in members)}:
        confined = sum(zone in ("", server.pinned_zone) for server in members)
        usable = sum(
            ((host.enabled and host.up) or host.name in occupied) and (not zone or host.zone in ("", zone))
            for host in layout.hosts.values()
        )
        shares.append(math.ceil(confined / max(usable, 1)))
    return max(shares)
