# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan the return of servers to the hosts that a maintenance took them from."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from .. import rules
from ..model import Blocked, Layout, MovePlan, PlacedServer, Terms, host_id
from .placements import plan_placements


@dataclass(frozen=True, slots=True)
class Restoring:
    plan: MovePlan
    away: tuple[Blocked, ...]  # they stay where they are for now, and that is no failure
    unclaimed: tuple[PlacedServer, ...]  # away from a home that the drain of some other host has noted


def homes(layout: Layout, drained: Collection[str]) -> dict[str, str]:
    """The servers that drains of these hosts have marked, each with its host, or nothing if that is gone."""
    names: dict[str, dict[str, str]] = {}  # project -> hostId -> name
    found = {}
    for server in layout.servers.values():
        if server.home:
            if server.project not in names:
                names[server.project] = {host_id(server.project, name): name for name in layout.hosts}
            if names[server.project].get(server.home.drained) in drained:
                found[server.id] = names[server.project].get(server.home.host, "")
    return found


def plan_restore(layout: Layout, wanted: Mapping[str, str], drained: Collection[str], terms: Terms) -> Restoring:
    """Servers that only gave way come back as they left: unharmed, or not at all."""
    placements, away = {}, []
    for key, name in wanted.items():
        server, host = layout.servers[key], layout.hosts.get(name)
        if host and (server.host == name or (host.enabled and host.up and server.host)):
            placements[key] = name
        elif host and not server.host:
            away.append(Blocked(server, f"it is {server.status}"))
        else:
            away.append(
                Blocked(server, f"{name} is {'disabled' if host.up else 'down'}" if host else "its host is gone")
            )
    subjects = [key for key, name in placements.items() if name in drained]
    groups = (layout.hard_group(layout.servers[key]) for key in placements)
    tied = {member for group in groups if group and group.policy == rules.AFFINITY for member in group.members}
    # Nothing would bring back a server that gave way to a restore.
    others = layout.servers.keys() - placements.keys() - tied
    terms = replace(terms, make_room=True, excluded=terms.excluded | others, to_hosts=frozenset(), same_zone=False)
    unclaimed = (s for s in layout.servers.values() if s.home and s.home.host != s.host_id and s.id not in wanted)
    return Restoring(plan_placements(layout, placements, terms, subjects), tuple(away), tuple(unclaimed))
