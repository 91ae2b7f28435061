# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a move costs beyond what the user asked for, as warnings."""

from __future__ import annotations

from .journal import Journal
from .model import Layout, Method, PlacedServer
from .planners.consent import is_stopped_by_drain
from .planners.explain import listing
from .planners.routes import IN_MEMORY


def zones_crossed(layout: Layout, source: str, destination: str) -> tuple[str, str] | None:
    first, second = (layout.hosts[name].zone if name in layout.hosts else "" for name in (source, destination))
    return (first, second) if first and second and first != second else None


def cost_of(method: Method, server: PlacedServer) -> str:
    """What its owner would not expect of the move, or nothing."""
    power = server.mark.power if server.mark else server.status
    if method is Method.SHELVE and power in IN_MEMORY:
        return f"{server.name} is {power}, and shelving loses its memory: its guest boots afresh."
    if method is Method.SHELVE and power == "SHUTOFF":
        return f"{server.name} is stopped, but unshelving boots it for a moment."
    if is_stopped_by_drain(server):
        return f"{server.name} was stopped by a drain. It stays off until the host that was drained is enabled."
    return ""


def remark_on_moves(layout: Layout, journal: Journal) -> None:
    crossing: dict[tuple[str, str], list[str]] = {}
    for entry in journal.moved:
        server = entry.server
        if zones := zones_crossed(layout, entry.source, entry.destination):
            crossing.setdefault(zones, []).append(server.name)
        if said := cost_of(entry.method, server):
            journal.report.warn(said)
    for (first, second), servers in crossing.items():
        journal.report.warn(f"Crossing from zone {first} to zone {second}: {listing(servers)}.")
    for move in journal.report.values["moves"]:
        move["crosses_zones"] = zones_crossed(layout, move["source"], move["destination"] or "") is not None
