# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `scaling_group_snapshot` needs of the kind that knows Cinder's snapshots."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._cloud.connection import Cloud
from ..._core.frozen import frozen
from ..model.group import Group
from ..model.kinds import Kind
from ..model.plan import Write
from ..model.snapshot_sets import NotedSet, Part, VolumeSnapshot
from ..model.world import Member, World


@frozen
class Source:
    """A data volume, as a snapshot of it would find it."""

    part: Part
    size: int
    type_name: str
    at_rest: bool
    """No server can write to it."""

    @property
    def quota(self) -> Mapping[str, int]:
        return self.quota_of(self.size, self.type_name)

    @staticmethod
    def quota_of(size: int, type_name: str) -> Mapping[str, int]:
        amounts = {"snapshots": 1, "gigabytes": size}
        return amounts | {f"{name}_{type_name}": it for name, it in amounts.items()}


class Snapshotter(Kind):
    def listed(self, cloud: Cloud) -> Sequence[VolumeSnapshot]:
        """All of the project's."""
        raise NotImplementedError

    def source(self, world: World, member: Member, name: str) -> Source | None:
        """None if the member lacks that volume. It raises if the volume cannot be backed up as it is."""
        raise NotImplementedError

    def creation(self, group: Group, noted: NotedSet, part: Part) -> Write:
        raise NotImplementedError

    def deletion(self, group: Group, snapshot: VolumeSnapshot, reason: str) -> Write:
        raise NotImplementedError
