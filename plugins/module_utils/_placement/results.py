# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Audits, hosts and plans as the modules return them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import rules
from .act.claim import is_open
from .model import Blocked, Host, Layout, Method, Move, MovePlan, PlacedServer, Terms, interrupts
from .observe import host_named
from .planners.audit import Compliance
from .planners.consent import may_stop


def violation(compliance: Compliance, breach: rules.Breach) -> dict[str, Any]:
    group = compliance.group
    return {
        "server_group": group.id,
        "name": group.name,
        "project_id": group.project,
        "policy": group.policy,
        "severity": "hard" if breach.hard else "soft",
        "hosts": list(breach.hosts),
        "servers": [{"id": s.id, "name": s.name} for s in compliance.members if s.id in breach.servers],
        "message": compliance.describe(breach),
    }


def host_state(host: Host) -> dict[str, Any]:
    return {
        "name": host.name,
        "availability_zone": host.zone,
        "status": "enabled" if host.enabled else "disabled",
        "state": "up" if host.up else "down",
        "forced_down": host.forced_down,
        "disabled_reason": host.disabled_reason or None,
    }


def identity(server: PlacedServer) -> dict[str, str]:
    return {"server": server.id, "name": server.name, "project_id": server.project}


def scaling_group(method: Method, server: PlacedServer) -> str | None:
    """The one whose budget the move keeps."""
    return server.duty.group if server.duty and interrupts(method, server) else None


def left_behind(entry: Blocked) -> dict[str, Any]:
    return {
        **identity(entry.server),
        "host": entry.server.host or None,
        "status": entry.server.status,
        "reason": entry.reason,
    }


def planned(move: Move) -> list[dict[str, Any]]:
    """An entry for each of its servers."""
    shared = {"method": str(move.method), "destination": move.destination, "reason": move.reason}
    return [
        {**identity(server), "source": source, **shared, "scaling_group": scaling_group(move.method, server)}
        for server, source in zip(move.servers, move.sources, strict=True)
    ]


def due_moves(plan: MovePlan, terms: Terms, gives_way: Callable[[Move], bool]) -> list[list[dict[str, Any]]]:
    return [
        [
            {**entry, "gives_way": gives_way(move), "may_stop": may_stop(server, terms) and not gives_way(move)}
            for server, entry in zip(move.servers, planned(move), strict=True)
        ]
        for move in plan.moves
    ]


def unfinished_moves(layout: Layout, servers: Sequence[PlacedServer]) -> list[dict[str, Any]]:
    """Moves that were begun and have not ended well, be their run alive or dead."""
    return [
        {
            **identity(server),
            "status": server.status,
            "host": server.host or None,
            "method": str(mark.method),
            "source": host_named(layout.hosts, server.project, mark.source) or mark.source,
            "destination": host_named(layout.hosts, server.project, mark.destination) or mark.destination or None,
        }
        for server in sorted(servers, key=lambda server: (server.name, server.id))
        if (mark := server.mark) and (is_open(server) or server.status == "ERROR")
    ]


def audit_values(layout: Layout, audited: Sequence[Compliance]) -> dict[str, Any]:
    return {
        "compliant": all(map(_compliant, audited)),
        "violations": [violation(compliance, breach) for compliance in audited for breach in compliance.breaches],
        "server_groups": list(map(_group, audited)),
        "hosts": [host_state(host) for _name, host in sorted(layout.hosts.items()) if host.service_id],
    }


def _compliant(compliance: Compliance) -> bool:
    """A hard policy that cannot be checked does not pass."""
    return not compliance.group.hard or not (compliance.breaches or compliance.unreadable)


def _group(compliance: Compliance) -> dict[str, Any]:
    group = compliance.group
    return {
        "id": group.id,
        "name": group.name,
        "project_id": group.project,
        "policy": group.policy,
        "max_server_per_host": group.max_per_host if group.policy == rules.ANTI_AFFINITY else None,
        "compliant": _compliant(compliance),
        "members": [
            {"id": s.id, "name": s.name, "status": s.status, "host": s.host or None} for s in compliance.members
        ],
    }
