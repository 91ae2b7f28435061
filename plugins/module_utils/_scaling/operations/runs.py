# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a run is at work on a group, and how its last one ended."""

from __future__ import annotations

from collections.abc import Sequence

from ..._cloud.connection import Cloud
from ..._cloud.lease import holder_of
from ..._cloud.records import Record
from ..._core.frozen import frozen
from ..._core.times import format_time
from ..engine import rivals
from ..model.group import Group
from ..policy import history
from ..results.views import View

KILLED = "killed"


@frozen
class Leases:
    """One group's, as they were when its record was read."""

    holder: View | None
    lapsed: bool
    """A run has died with the lease, and none has come since."""

    @classmethod
    def of(cls, cloud: Cloud, records: Sequence[Record]) -> Leases:
        holder = holder_of(cloud, records)
        if holder is None:
            return cls(None, bool(records))
        times = {"since": format_time(holder.since), "expires": format_time(holder.until)}
        return cls({"user": holder.user, "host": holder.host, **times}, False)


def seems_killed(group: Group, leases: Leases) -> bool:
    return not leases.holder and bool(group.history) and group.history[-1].outcome == history.RUNNING


def playbooks(group: Group, now: float) -> list[View]:
    return [
        {"host": it.host, "pid": it.pid, "since": format_time(it.since), "running": rivals.is_running(it)}
        for it in rivals.at_roles(group, now)
    ]


def last_run(group: Group, leases: Leases, at_roles: Sequence[View]) -> str | None:
    """A run gives the lease up while its roles run. Only its own machine can tell whether it is still there."""
    if leases.holder or any(it["running"] for it in at_roles):
        return history.RUNNING
    if seems_killed(group, leases):
        return KILLED
    outcome = group.history[-1].outcome if group.history else None
    if outcome != history.WAITING:
        return outcome
    if _roles_have_failed(group):
        return history.FAILED
    return history.INTERRUPTED if at_roles and all(it["running"] is False for it in at_roles) else outcome


def _roles_have_failed(group: Group) -> bool:
    """And no run has taken them up again."""
    handed = [it for slot in group.slots for it in slot.installed if it.handed]
    failed = any(it.broken or (it.update and it.update.failed) for it in group.slots)
    return not any(it.handed_at for it in handed) and (bool(handed) or failed)
