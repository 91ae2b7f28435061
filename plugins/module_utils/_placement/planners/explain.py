# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Why a server cannot move: the rule that blocks it on each host, and what would help."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..model import RESOURCE_CLASSES, Blocked, Misfit, NoRoute, PlacedServer
from .board import Board, Obstacle, Unit, size_of
from .needs import Need, Wish

_LISTED = 4


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def names(servers: Iterable[PlacedServer]) -> str:
    return listing([server.name for server in servers])


def explain(board: Board, need: Need, caveat: str = "") -> list[Blocked]:
    """Judge an unmet need on the board as it stands. `caveat` qualifies any claim that no host would do."""
    blocked = []
    for wish in need.unmet(board):
        server = wish.unit[0]
        if server.group in board.tied and not _could_join(board, wish):
            wish = Wish(board.whole(server.group), "" if wish.host in board.counts[server.group] else wish.host)
        route = board.route(wish.unit)
        why = route if isinstance(route, NoRoute) else NoRoute(_no_host(board, wish) + caveat)
        blocked.append(
            Blocked(server, why.reason, why.code, crowded=not isinstance(route, NoRoute) and _crowded(board, wish))
        )
    return blocked


def _crowded(board: Board, wish: Wish) -> bool:
    hosts = [wish.host] if wish.host else board.open
    return any(board.obstacle(wish.unit, host) in (None, Obstacle.PEERS, Obstacle.ROOM) for host in hosts)


def _could_join(board: Board, wish: Wish) -> bool:
    """Whether a member of an affinity group has a peer to go to, and so need not move with the whole group."""
    server = wish.unit[0]
    hosts = [host for host in board.counts[server.group] if host != board.host_of[server.id]]
    return wish.host in hosts if wish.host else any(map(board.is_open, hosts))


def _no_host(board: Board, wish: Wish) -> str:
    unit = wish.unit
    sources = {board.host_of[server.id] for server in unit}
    found: dict[Obstacle | None, list[str]] = {}
    for host in [wish.host] if wish.host else board.layout.hosts:
        if host not in sources:
            found.setdefault(board.obstacle(unit, host), []).append(host)
    if None in found:
        return "it could move, but only together with the rest of its group, and they cannot"
    subject = "it" if len(unit) == 1 else f"affinity group '{board.layout.groups[unit[0].group].name}' as a whole"
    opening = f"{wish.host} cannot take {subject}" if wish.host else f"no host can take {subject}"
    if not found:
        return f"{opening}: there is no other. What would help: add a host"
    clauses = [_clause(board, unit, obstacle, found[obstacle]) for obstacle in reversed(Obstacle) if obstacle in found]
    remedies = [clause[1] for clause in clauses]
    if not board.terms.make_room and found.keys() & {Obstacle.PEERS, Obstacle.ROOM}:
        remedies.append("set make_room to let other servers give way")
    if not wish.host:
        remedies.append("add a host")
    return f"{opening}: {'; '.join(clause[0] for clause in clauses)}. What would help: {', or '.join(remedies)}"


def misfits(unit: Unit, hosts: Iterable[str]) -> tuple[str, str]:
    """What these hosts lack, each cause once, and the remedies."""
    found: dict[Misfit, list[str]] = {}
    for host in hosts:
        found.setdefault(next(server.unfit[host] for server in unit if host in server.unfit), []).append(host)
    rules = "; ".join(f"{misfit.reason} {listing(lacking)}" for misfit, lacking in found.items())
    return rules, ", or ".join(dict.fromkeys(misfit.remedy for misfit in found))


def _amount(amount: int, name: str) -> str:
    plural = "s" * (amount != 1)
    words = {
        "VCPU": f"vCPU{plural}",
        "PCPU": f"dedicated CPU{plural}",
        "MEMORY_MB": "MiB of memory",
        "DISK_GB": "GiB of disk",
    }
    return f"{amount} {words.get(name, name)}"


def _clause(board: Board, unit: Unit, obstacle: Obstacle, hosts: list[str]) -> tuple[str, str]:
    """The rule, and its remedy."""
    listed = listing(hosts)
    group = board.layout.groups.get(unit[0].group)
    if obstacle is Obstacle.ROOM:
        size = size_of(unit)
        lacking = [
            _amount(size[index], name)
            for index, name in enumerate((*RESOURCE_CLASSES, *board.layout.devices))
            if size[index] and any(board.free[host][index] < size[index] for host in hosts)
        ]
        return f"no room for {' or '.join(lacking)} on {listed}", "free capacity there"
    if obstacle is Obstacle.PEERS and group:
        peers = [
            f"{peer.name} on {host}" + ("" if host == peer.host and not peer.also_on else " (moving)")
            for peer in board.layout.members(group)
            for host in (board.host_of[peer.id], peer.also_on)
            if host in hosts
        ]
        rule = f"{group.policy} group '{group.name}' allows {board.limits[group.id]} per host and has {listing(peers)}"
        return rule, "move or delete one of those peers"
    if obstacle is Obstacle.APART and group:
        return f"affinity group '{group.name}' has no member on {listed}", "move the whole group"
    if obstacle is Obstacle.REFUSED:
        reasons = {
            why for server in unit for host, why in board.terms.refused.get(server.id, {}).items() if host in hosts
        }
        return f"Nova refused {listed} ({'; '.join(sorted(reasons))})", "remove the cause of Nova's refusal"
    if obstacle is Obstacle.UNFIT:
        return misfits(unit, hosts)
    if obstacle is Obstacle.ZONE:
        zones = " and ".join(sorted({server.pinned_zone for server in unit} - {""}))
        return f"the pin to zone {zones} rules out {listed}", "lift the pin"
    if obstacle is Obstacle.OTHER_ZONE:
        return f"same_zone rules out {listed}", "turn same_zone off"
    if obstacle is Obstacle.UNLISTED:
        return f"to_hosts leaves out {listed}", "name more hosts in to_hosts"
    verb = "is" if len(hosts) == 1 else "are"
    if obstacle is Obstacle.DISABLED:
        return f"{listed} {verb} disabled", f"enable {hosts[0]}"
    if obstacle is Obstacle.DOWN:
        return f"{listed} {verb} down", f"bring {hosts[0]} back"
    return f"{listed} {verb} being drained too", "drain fewer hosts at a time"
