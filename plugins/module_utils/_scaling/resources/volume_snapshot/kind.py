# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The snapshots of a group's data volumes. Only `scaling_group_snapshot` and a deletion of the group look at them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from ...._cloud.connection import Cloud
from ...._core.errors import Refused
from ...._core.times import format_time
from ...model.context import Context, Site
from ...model.group import Group, State
from ...model.marks import Mark
from ...model.observing import Observer, Records, Reporter
from ...model.phases import Remover
from ...model.plan import Items, Label, Write
from ...model.snapshot import Effect, Resource, Snapshot
from ...model.snapshot_sets import ROLE, SNAPSHOT_SETS, NotedSet, Part, Stage, VolumeSnapshot, sets_of, snapshot_name
from ...model.world import Dispensable, Member, Owner, View, World
from ...options.declaring import Declared, Declarer
from ...options.snapshotting import Snapshotter, Source
from ..volume.model import DATA, Volume, find
from ..volume.swaps import swap_of
from . import reading, removal
from .writes import CreateSnapshot, DeleteSnapshot


class VolumeSnapshots(Dispensable, Declarer, Observer, Owner, Remover, Reporter, Snapshotter):
    settings = (SNAPSHOT_SETS,)

    def concerns(self, world: World) -> bool:
        return bool(world.snapshot.all(VolumeSnapshot))

    def declare(self, task: Declared, group: Group) -> Group:
        """A record that is rebuilt gets the sets that the marks show."""
        before = task.before
        if before.group.state is State.PRESENT and before.group.spec.flavor_id:
            return group
        sets = sets_of(before.group, before.snapshot.all(VolumeSnapshot))
        return SNAPSHOT_SETS.set(group, tuple(it.noted for it in sets if it.snapshots))

    def read(self, cloud: Cloud, records: Records) -> list[VolumeSnapshot]:
        gone = [group for group, notes in records.values() if group and group.state is not State.PRESENT]
        lost = any(not it.spec.flavor_id for it in gone)
        wanted = any(map(SNAPSHOT_SETS.of, gone)) or (lost and cloud.offers("block-storage"))
        return reading.listed(cloud) if wanted else []

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        known = {it.id for it in world.snapshot.all(VolumeSnapshot)}
        if known.isdisjoint(awaited):
            return Effect()
        current = {it.id: it for it in reading.listed(cloud) if it.id in known}
        return Effect(tuple(current.values()), drop=tuple(known - current.keys()))

    def recognise(self, group: Group, snapshot: Snapshot, owned: Mapping[str, Resource]) -> Iterator[Resource]:
        listed = snapshot.all(VolumeSnapshot)
        return (it for each in (sets_of(group, listed) if listed else ()) for it in each.snapshots.values())

    def given_away(self, world: World, member: Member) -> Iterator[Resource]:
        return (it for it in member.all(VolumeSnapshot) if not world.marked_as(it))

    def retained(self, world: World, member: Member) -> Iterator[tuple[Resource, View]]:
        found = member.all(VolumeSnapshot) if world.group.state is not State.PRESENT else []
        for it in sorted(found, key=lambda it: (it.created, it.name)):
            shown = {"type": "snapshot", "id": it.id, "name": it.name, "slot": member.number}
            yield it, {**shown, "size": it.size, "created": format_time(it.created), "set": it.set_id}

    def group_view(self, world: World) -> View:
        """From the record alone, so that it takes no request."""
        taken = (it for it in SNAPSHOT_SETS.of(world.group) if it.stage is Stage.TAKEN)
        shown = (
            {
                "id": it.id,
                "created": format_time(it.created),
                "members": [world.group.member_name(slot) for slot in dict.fromkeys(part.slot for part in it.parts)],
            }
            for it in taken
        )
        return {"snapshot_sets": list(shown)}

    def warnings(self, context: Context) -> Iterator[str]:
        world = context.world
        if world.group.state is not State.PRESENT and world.own(VolumeSnapshot) and not context.intent.purge:
            yield (
                f"Group '{world.group.name}' keeps its {len(world.own(VolumeSnapshot))} snapshots, and with them their "
                "volumes, whatever `retain` says. `purge: true` deletes them all."
            )

    def release(self, context: Context, site: Site, *, servers_gone: bool) -> Items:
        """Those of volumes that have left the group. The others go just before their volumes."""
        volumes = {it.id for it in site.member.all(Volume)}
        if servers_gone and context.intent.purge:
            yield from removal.purge(
                site, [it for it in site.member.all(VolumeSnapshot) if it.volume_id not in volumes]
            )

    def listed(self, cloud: Cloud) -> Sequence[VolumeSnapshot]:
        return reading.listed(cloud)

    def source(self, world: World, member: Member, name: str) -> Source | None:
        if swap := swap_of(world, member):
            raise Refused(swap.about("No snapshot was taken, since it would lack the data in use"), unchanged=True)
        volume = find(member, DATA, name)
        if volume is None or volume.going:
            return None
        if volume.status not in ("available", "in-use"):
            advice = volume.remedy if volume.failed else "Run again once it is in use or available."
            raise Refused(
                f"Cinder takes no snapshot of the volume {volume.title} of {member.name} while that is "
                f"{volume.status}. {advice} To back up the others, list them in `members`.",
                unchanged=True,
            )
        off = {it.id for turn in member.turns for it in turn.servers if it.status == "SHUTOFF" and not it.task}
        part = Part(member.number, name, volume.id)
        return Source(part, volume.size, volume.type_name, at_rest=off.issuperset(volume.server_ids))

    def creation(self, group: Group, noted: NotedSet, part: Part) -> Write:
        mark = Mark(group.name, group.uid, ROLE, part.slot, key=part.key, retain=True)
        name = snapshot_name(group, noted.id, part.place)
        wanted = VolumeSnapshot("", mark, name, volume_id=part.volume_id, set_id=noted.id, set_size=len(noted.parts))
        return CreateSnapshot(Label(part.slot, group.member_name(part.slot), f"its volume '{part.key}'"), wanted)

    def deletion(self, group: Group, snapshot: VolumeSnapshot, reason: str) -> Write:
        slot = snapshot.mark.slot if snapshot.mark else 0
        return DeleteSnapshot(Label(slot, group.member_name(slot), f"{reason}; deleting {snapshot.called}"), snapshot)


class SnapshotsBeforeDeletion(Observer):
    """For a task that deletes a group. The record does not say so yet when the task first looks."""

    def read(self, cloud: Cloud, records: Records) -> list[VolumeSnapshot]:
        present = (group for group, notes in records.values() if group and group.state is State.PRESENT)
        return reading.listed(cloud) if any(map(SNAPSHOT_SETS.of, present)) else []
