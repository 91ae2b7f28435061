# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the group's snapshots mean for the end of a volume. Cinder deletes no volume that has one."""

from __future__ import annotations

from collections.abc import Sequence

from ...model.context import Asking, Context, Site
from ...model.group import State
from ...model.plan import Items, Notice, On, Wait
from ...model.snapshot_sets import SNAPSHOT_SETS, VolumeSnapshot
from ...model.world import World, per_world
from .reading import Snapshots
from .writes import DeleteSnapshot


@per_world
def snapshotted(world: World) -> frozenset[str]:
    """The volumes of which the group has snapshots. Only for a deleted group has the run looked at Cinder's."""
    if world.group.state is State.PRESENT:
        return frozenset(part.volume_id for it in SNAPSHOT_SETS.of(world.group) for part in it.parts)
    return frozenset(it.volume_id for it in world.own(VolumeSnapshot))


def outlive(context: Context, volume_id: str) -> Asking[bool]:
    """Whether it has a snapshot that this run is not going to delete."""
    world = context.world
    purged = {it.id for it in world.own(VolumeSnapshot) if context.intent.purge and not _is_stuck(it)}
    gone = context.memory.before - world.snapshot.resources.keys()  # the answer may be older than that
    found = yield from context.ask(Snapshots())
    return any(it.volume_id == volume_id and it.id not in purged and it.id not in gone for it in found)


def purge(site: Site, snapshots: Sequence[VolumeSnapshot]) -> Items:
    for snapshot in (it for it in snapshots if not it.going):
        if _is_stuck(snapshot):
            yield Notice(
                f"The snapshot {snapshot.title} was not deleted, because Cinder reports it as {snapshot.status}. "
                "Purge again once that has changed."
            )
            continue
        if snapshot.in_transit:
            yield Wait(On.CLOUD, snapshot.id, f"snapshot {snapshot.title} to be made", until="settled")
        yield DeleteSnapshot(site.label(f"{site.reason}; deleting {snapshot.called}"), snapshot)
    for snapshot in (it for it in snapshots if not _is_stuck(it)):
        yield Wait(On.CLOUD, snapshot.id, f"snapshot {snapshot.title} to be deleted", until="deleted")


def _is_stuck(snapshot: VolumeSnapshot) -> bool:
    return not (snapshot.deletable or snapshot.in_transit)
