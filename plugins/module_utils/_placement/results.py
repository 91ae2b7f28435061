# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""An audit as the modules return it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import rules
from .model import Host, Layout
from .planners.audit import Compliance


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
