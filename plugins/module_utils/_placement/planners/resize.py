# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan resizes. Nova chooses the host of a resize, so all there is to plan is whether one could be legal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import demands, rules
from ..model import (
    AWAITING_CONFIRMATION,
    Access,
    Blocked,
    Flavor,
    Layout,
    Method,
    Move,
    MovePlan,
    PlacedServer,
    Terms,
    interrupts,
)
from . import consent, routes
from .board import Board, fits
from .explain import misfits


def plan_resize(
    layout: Layout, servers: Sequence[PlacedServer], flavor: Flavor, terms: Terms, *, confirm: bool
) -> MovePlan:
    """A server that awaits confirmation with the wanted flavor gets a move that only confirms."""
    board = Board(layout, terms, ())
    moves, blocked = [], []
    unconfirmed = {s.group: s for s in layout.servers.values() if s.status == AWAITING_CONFIRMATION}
    # Confirmations go first: each frees a host that a peer may need.
    for server in sorted(servers, key=lambda server: not flavor.is_on(server)):
        pending = flavor.is_on(server) and server.status == AWAITING_CONFIRMATION
        # A resize that fails at its end leaves the new flavor on a server in ERROR.
        unsettled = server.task.startswith("resize") or server.status == "ERROR"
        if flavor.is_on(server) and not unsettled and not (pending and confirm):
            continue
        if failure := terms.ruled_out.get(server.id, {}).get(Method.RESIZE):
            blocked.append(Blocked(server, failure.reason, failure.code))
            continue
        reason = routes.hindrance(server)
        if not reason and not pending:
            reason = _objection(board, server, flavor, unconfirmed.get(server.group))
            reason = reason or (consent.over_budget(server) if interrupts(Method.RESIZE, server) else "")
        if reason:
            blocked.append(Blocked(server, reason))
            continue
        why = f"awaits confirmation as {flavor.name}" if pending else f"is {server.flavor}, wanted {flavor.name}"
        moves.append(Move((server,), (server.also_on or server.host,), "", Method.RESIZE, why))
        if not confirm:
            unconfirmed[server.group] = server
        elif unconfirmed.get(server.group) is server:
            del unconfirmed[server.group]
    return MovePlan(tuple(moves), tuple(blocked))


def _objection(board: Board, server: PlacedServer, flavor: Flavor, unconfirmed_peer: PlacedServer | None) -> str:
    layout, size = board.layout, flavor.size_for(volume_backed=server.volume_backed)
    size += tuple(demands.devices(flavor.specs)[name] for name in layout.devices)
    if reason := routes.wrong_state(server, Method.RESIZE) or routes.barred(server, Method.RESIZE):
        return reason
    if not layout.hosts[server.host].up:
        return f"its host {server.host} is down; bring it back or evacuate it first"
    if not server.volume_backed and flavor.root_gb < server.root_gb:
        return (
            f"{flavor.name} has a smaller disk than {server.flavor}, and Nova cannot shrink one; choose another flavor"
        )
    # One that is only smaller may do: libvirt goes by the size that the disk was made with, which Nova does not show.
    if server.ephemeral and not flavor.ephemeral:
        return f"{flavor.name} has no ephemeral disk, and Nova cannot take one away; choose another flavor"
    group = layout.hard_group(server)
    if group and group.policy == rules.ANTI_AFFINITY and unconfirmed_peer:
        return (
            f"its peer {unconfirmed_peer.name} in anti-affinity group '{group.name}' holds two hosts until its resize "
            "is confirmed or reverted; confirm each member's resize before the next"
        )
    if layout.access < Access.ADMIN:
        return ""
    # Placement holds the old size beside the new one until the resize is confirmed, even on one host.
    if not board.barrier((server,), server.host) and fits(size, board.free[server.host]):
        return ""
    resized = (replace(server, size=size),)
    tied = group is not None and group.policy == rules.AFFINITY
    hosts = board.counts[server.group] if tied else board.open
    if any(host != server.host and not board.obstacle(resized, host) for host in hosts):
        return ""
    if (unfit := [host for host in hosts if host in server.unfit]) and len(unfit) == len(hosts):
        rule, remedy = misfits((server,), unfit)
        return f"no host can take it as {flavor.name}: {rule}. What would help: {remedy}"
    if group and tied:
        return (
            f"affinity group '{group.name}' keeps it on {server.host}, which is disabled or has no room for "
            f"{flavor.name}; move the group to a larger host with server_migrate first"
        )
    allowed = f"that anti-affinity group '{group.name}' allows " if group else ""
    return f"no enabled host {allowed}has room for {flavor.name} in its zone; free capacity or add a host"
