# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `scaling_group_snapshot` reports."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core.report import Report
from ..._core.times import format_time
from ..model.group import Group
from ..model.snapshot_sets import NotedSet, SnapshotSet
from ..model.world import View
from .summary import listing


def view(group: Group, found: SnapshotSet) -> View:
    return {
        "id": found.id,
        "name": found.name,
        "created": format_time(found.noted.created),
        "status": found.status,
        "consistency": "stopped" if found.noted.stopped else "crash",
        "members": [group.member_name(it) for it in sorted({slot for slot, key in found.places if slot})],
        "size": sum(it.size for it in found.snapshots.values()),
        "snapshots": [
            {
                "member": group.member_name(slot),
                "volume": key,
                "volume_id": it.volume_id,
                "id": it.id,
                "size": it.size,
                "status": it.status,
            }
            for (slot, key), it in found.snapshots.items()
        ],
    }


def fill(
    report: Report,
    group: Group,
    sets: Sequence[SnapshotSet],
    new: NotedSet | None,
    answer: str,
    deleted: Sequence[str],
    *,
    forecast: bool,
) -> None:
    """`answer` is the id of the set that an earlier task has taken in this one's place."""
    shown = {it.id: view(group, it) for it in reversed(sets) if it.snapshots}
    taken = shown.get(new.id if new else answer)
    if new and forecast:
        taken = {**view(group, SnapshotSet(new, {})), "id": None, "status": "planned"}
    taken = taken if taken and taken["status"] in ("whole", "planned") else None
    report.values |= {"set": taken, "sets": list(shown.values()), "deleted": list(deleted)}
    added = [taken["id"] or f"{taken['name']} (new)"] if new and taken else []
    if added and taken:
        how = "with its servers stopped" if taken["consistency"] == "stopped" else "as after a crash"
        report.summary.append(f"take the snapshot set {added[0]} of {listing(taken['members'])}, {how}")
    if deleted:
        report.summary.append(f"delete for good the snapshots of {listing(deleted)}")
    kept = [key for key in reversed(shown) if key not in (*deleted, *added)]
    report.before, report.after = {"sets": [*deleted, *kept]}, {"sets": [*kept, *added]}


def warn_of_damage(report: Report, sets: Sequence[SnapshotSet]) -> None:
    if damaged := [it.id for it in sets if it.status == "damaged" and it.snapshots]:
        report.warn(
            f"These sets have lost a snapshot, or have one that is not available: {listing(damaged)}. They count as no "
            "backup, and are not pruned. To delete one, give its id as `name`, with `state: absent`."
        )
