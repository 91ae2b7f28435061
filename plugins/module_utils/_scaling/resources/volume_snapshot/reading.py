# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a group's snapshots from Cinder. model/snapshot_sets.py makes sets of them, and resolves a user's word."""

from __future__ import annotations

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.context import Asking, Context
from ...model.marks import METADATA_KEY, Mark
from ...model.plan import Question
from ...model.snapshot_sets import SnapshotSet, VolumeSnapshot, sets_of
from ..replies import time_of

SET_KEY, SIZE_KEY = "flotilla_set", "flotilla_set_size"


def snapshot_from(item: Json) -> VolumeSnapshot:
    metadata = item.get("metadata") or {}
    size = str(metadata.get(SIZE_KEY))
    return VolumeSnapshot(
        item["id"],
        Mark.parse(metadata.get(METADATA_KEY)),
        name=item.get("name") or "",
        created=time_of(item),
        status=item.get("status", ""),
        size=item.get("size", 0),
        volume_id=item["volume_id"],
        updated=time_of(item, "updated_at") or time_of(item),
        set_id=metadata.get(SET_KEY, ""),
        set_size=int(size) if size.isdecimal() else 0,
    )


def listed(cloud: Cloud) -> list[VolumeSnapshot]:
    """All of the project's."""
    return [snapshot_from(it) for it in cloud.volume.list("/snapshots", "snapshots")]


@frozen
class Snapshots(Question[list[VolumeSnapshot]]):
    """All of the project's."""

    def answer(self, cloud: Cloud) -> list[VolumeSnapshot]:
        return listed(cloud)


def snapshot_sets(context: Context) -> Asking[list[SnapshotSet]]:
    """For a planner: the group's sets, the oldest first."""
    return sets_of(context.group, (yield from context.ask(Snapshots())))
