# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""An audit as the modules return it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import rules
from .model import Host, Snapshot
from .planners.audit import Verdict


def violation(verdict: Verdict, breach: rules.Breach) -> dict[str, Any]:
    group = verdict.group
    return {
        "server_group": group.id,
        "name": group.name,
        "project_id": group.project,
        "policy": group.policy,
        "severity": "hard" if breach.hard else "soft",
        "hosts": list(breach.hosts),
        "servers": [{"id": s.id, "name": s.name} for s in verdict.members if s.id in breach.servers],
        "message": verdict.describe(breach),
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


def compliance(cloud: Snapshot, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return {
        "compliant": all(map(_compliant, verdicts)),
        "violations": [violation(verdict, breach) for verdict in verdicts for breach in verdict.breaches],
        "server_groups": list(map(_group, verdicts)),
        "hosts": [host_state(host) for _name, host in sorted(cloud.hosts.items()) if host.service_id],
    }


def _compliant(verdict: Verdict) -> bool:
    """A hard policy that cannot be checked does not pass."""
    return not verdict.group.hard or not (verdict.breaches or verdict.unreadable)


def _group(verdict: Verdict) -> dict[str, Any]:
    group = verdict.group
    return {
        "id": group.id,
        "name": group.name,
        "project_id": group.project,
        "policy": group.policy,
        "max_server_per_host": group.max_per_host if group.policy == rules.ANTI_AFFINITY else None,
        "compliant": _compliant(verdict),
        "members": [{"id": s.id, "name": s.name, "status": s.status, "host": s.host or None} for s in verdict.members],
    }
