# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking in the volumes of an adopted server, and letting those of a detached one go."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count

from ...._cloud.connection import Cloud
from ...model.context import Context, Site
from ...model.group import Group
from ...model.handover import ADOPTED, adopted_server
from ...model.marks import METADATA_KEY
from ...model.phases import Builder
from ...model.plan import Items, Label, Notice, Problem
from ...model.snapshot import Effect, Resource, Server
from ...model.spec import Disk, LaunchSpec, Recipe
from ...model.world import Dispensable, Member, World
from ...options.adopting import UNKNOWN, Adopter, Describer, Newcomer
from .model import BOOT, DATA, INDEX_KEY, RETIRED, SNAPSHOT_KEY, Volume, find
from .questions import CanKeepVolumes, VolumeTypes
from .writes import KeepVolume, OnVolume

_DEFAULT_TYPE = "__DEFAULT__"


class UnmarkVolume(OnVolume):
    action = "unmark_volume"
    independent = True

    def expected(self) -> Effect:
        return Effect(patch={self.volume.id: {"mark": None, "indexed": False}})

    def send(self, cloud: Cloud) -> Effect:
        others = (INDEX_KEY, SNAPSHOT_KEY) if self.volume.snapshot_id and not self.volume.cloned else (INDEX_KEY,)
        for key in (*others, METADATA_KEY):  # the mark last, since it shows that there is something left to do
            cloud.volume.delete(f"/volumes/{self.volume.id}/metadata/{key}")
        return self.expected()


class VolumeAdoption(Dispensable, Describer, Adopter, Builder):
    def concerns(self, world: World) -> bool:
        return bool(world.snapshot.notes.retained or ADOPTED.of(world.group))

    def read_newcomers(self, cloud: Cloud, server_ids: Collection[str]) -> list[Volume]:
        listed = cloud.volume.list("/volumes/detail", "volumes") if cloud.offers("block-storage") else []
        return [it for it in map(Volume.of, listed) if any(key in server_ids for key in it.server_ids)]

    def describe(self, newcomer: Newcomer, spec: LaunchSpec) -> LaunchSpec:
        server, root, boot = newcomer.server, _root(newcomer), None
        if root:
            found = Disk("boot", root.size, not server.attachments[root.id])
            boot = replace(spec.boot_volume or found, size=root.size)
        if server.image_id is None:
            spec = newcomer.resolver.with_image(spec, (root and root.image_id) or UNKNOWN)
        known = {disk.name: disk for disk in spec.data_volumes}
        disks = (known.get(name) or Disk(name, it.size, True) for name, it in _data(newcomer, spec).items())
        return replace(spec, boot_volume=boot, data_volumes=tuple(disks))

    def propose_recipe(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        """The volume types, and sizes that make no volume grow."""
        spec = group.spec
        if not spec.has_volumes:
            return group
        types = {name: key for key, name in VolumeTypes().answer(newcomers[0].resolver.cloud).items()}

        def like(disk: Disk, volumes: list[Volume | None]) -> Disk:
            names = {it.type_name for it in volumes if it}
            name = names.pop() if len(names) == 1 else _DEFAULT_TYPE
            size = disk.size if disk is spec.boot_volume else min(it.size for it in volumes if it)
            return replace(disk, size=size, volume_type=None if name == _DEFAULT_TYPE else types.get(name))

        data = [_data(it, spec) for it in newcomers]
        spec = replace(
            spec,
            boot_volume=spec.boot_volume and like(spec.boot_volume, [_root(it) for it in newcomers]),
            data_volumes=tuple(like(disk, [it.get(disk.name) for it in data]) for disk in spec.data_volumes),
        )
        return replace(group, spec=spec)

    def claim(self, newcomer: Newcomer, group: Group, slot: int, recipe: Recipe) -> Group:
        world, root, data = newcomer.world, _root(newcomer), _data(newcomer, group.spec)
        if root:
            group = newcomer.take(group, root, world.mark(BOOT, slot, key=recipe.spec.bare.digest, retain=True))
        for name, volume in data.items():
            group = newcomer.take(group, volume, world.mark(DATA, slot, key=name, retain=True))
            if all(disk.name != name for disk in group.spec.data_volumes):
                newcomer.warn(
                    f"The volume {volume.title} of {newcomer.title} is retained, but passes to the slot's next server "
                    f"only if the recipe's `data_volumes` has one named '{name}'."
                )
        if others := sorted(newcomer.server.attachments.keys() - {it.id for it in (root, *data.values()) if it}):
            newcomer.warn(
                f"The volumes {', '.join(others)} of {newcomer.title} are shared, or not this project's. They stay "
                "attached, but are not the group's, and do not pass to the slot's next server."
            )
        return group

    def adopt(self, context: Context, site: Site, server: Server) -> Items:
        for volume in (it for it in site.member.all(Volume) if server.attachments.get(it.id)):
            if (yield from context.ask(CanKeepVolumes())):
                yield KeepVolume(site.label(), volume, server)
            else:
                yield Notice(
                    f"Nova deletes the volume {volume.title} with {server.name}, and is too old to be told otherwise. "
                    "So the group will not delete or replace that server."
                )

    def check(self, context: Context, site: Site) -> Items:
        """An adopted volume got its name from the group, so a recipe that lacks that name is most likely a mistake."""
        world, member, disks = context.world, site.member, site.recipe.spec.data_volumes
        if site.rehearsal or site.recipe != context.group.recipe or context.group.returning:
            return
        empty = [it.name for it in disks if not find(member, DATA, it.name)]
        adopted, attached = adopted_server(context.group, member.number), member.server and member.server.attachments
        for volume in member.all(Volume):
            name = volume.mark.key if volume.mark and volume.role == DATA else None
            if name is None or any(it.name == name for it in disks):
                continue
            loss = f"The next server of {member.name} would not get its volume {volume.title}" + (
                f", but an empty one as '{empty[0]}'." if empty else "."
            )
            keep = f"To pass it on, give the recipe `data_volumes: [{{name: {name}, size: {volume.size}}}]`."
            if attached and volume.id in attached and (adopted or (empty and world.was_retained(volume))):
                yield Problem(f"{loss} {keep} To go without it, detach it from the server first.", refuses=True)
            elif adopted and not member.server:
                yield Notice(f"{loss} It is retained. {keep}")

    def hand_over(self, world: World, member: Member) -> Iterator[Resource]:
        attached = member.server.attachments if member.server else {}
        return (it for it in member.all(Volume) if it.role != RETIRED or it.id in attached)

    def detach(self, context: Context, label: Label, resource: Resource) -> Items:
        if isinstance(resource, Volume) and resource.mark and resource.mark.uid == context.group.uid:
            yield UnmarkVolume(label, resource)


def _own(newcomer: Newcomer) -> list[Volume]:
    """In the order of their devices."""
    attached = (it for it in newcomer.plugged(Volume) if it.id in newcomer.server.attachments)
    return sorted((it for it in attached if len(set(it.server_ids)) == 1), key=lambda it: it.position)


def _root(newcomer: Newcomer) -> Volume | None:
    """Nova names the root device only to an admin."""
    return None if newcomer.server.image_id else next((it for it in _own(newcomer) if it.bootable), None)


def _data(newcomer: Newcomer, spec: LaunchSpec) -> dict[str, Volume]:
    """By the name of a data volume, in the recipe's order. They are matched by name, then by size, then in order."""
    root = _root(newcomer)
    left, found = [it for it in _own(newcomer) if it != root], {}
    for closeness in (2, 1, 0):
        for disk in (it for it in spec.data_volumes if it.name not in found):
            if volume := next((it for it in left if _closeness(it, disk) == closeness), None):
                found[disk.name] = volume
                left.remove(volume)
    named = {disk.name: found[disk.name] for disk in spec.data_volumes if disk.name in found}
    for volume in left:
        own = re.fullmatch(rf"{re.escape(newcomer.server.name)}[-_.]([A-Za-z0-9][A-Za-z0-9._-]{{0,31}})", volume.name)
        wishes = (own[1] if own and not number else f"data{number + 1 if number else ''}" for number in count())
        named[next(it for it in wishes if it not in named)] = volume
    return named


def _closeness(volume: Volume, disk: Disk) -> int:
    return 2 if re.search(rf"(^|[-_.]){re.escape(disk.name)}($|[-_.])", volume.name) else int(volume.size == disk.size)
