# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Giving a new server its volumes."""

from __future__ import annotations

from dataclasses import replace

from ...._cloud.replies import Json
from ...model.context import Context, Site
from ...model.marks import Mark
from ...model.phases import BootOptions
from ...model.plan import Items, On, Problem, Wait
from ...model.spec import Disk
from ...model.world import World
from . import source, swaps, writes
from .model import BOOT, DATA, DELETABLE, IN_TRANSIT, INTACT, RETIRED, Volume, find, is_being_restored
from .order import in_order
from .questions import VolumeTypes, VolumeZones
from .zones import is_blank, is_stranded


def check(context: Context, site: Site) -> Items:
    spec, name = site.recipe.spec, site.member.name
    yield from () if site.trial else swaps.check(context.world, site.member)
    if spec.boot_volume:
        yield from source.check(context, site, spec.boot_volume)
    for disk in filter(None, (spec.boot_volume, *_data_disks(context.world, site))):
        volume = None if disk is spec.boot_volume else find(site.member, DATA, disk.name)
        if volume is None and disk.volume_type and disk.volume_type not in (yield from context.ask(VolumeTypes())):
            yield Problem(
                f"Group '{context.group.name}' cannot boot a server: the type {disk.volume_type} of its volume "
                f"'{disk.name}' is gone. Give it a configuration with another.",
                refuses=True,
            )
        if volume and not is_blank(context, site, volume) and (yield from is_stranded(context, volume, site.zone)):
            yield Problem(
                f"{name} is to boot in {site.zone}, but its volume {volume.title} is in {volume.zone} and cannot "
                f"follow. List {volume.zone} in `availability_zones`, or clear the volume's metadata to go without it.",
                refuses=True,
            )


def prepare(context: Context, site: Site) -> Items:
    world, member, spec = context.world, site.member, site.recipe.spec
    present: list[Volume] = []
    missing: list[tuple[Disk, Mark]] = []
    for blank in member.all(Volume) if member.number in context.memory.no_room else ():
        if not blank.going and is_blank(context, site, blank) and (yield from is_stranded(context, blank, site.zone)):
            yield from await_volume(site, blank)
            yield writes.DeleteVolume(site.label(f"it cannot follow to {site.zone}, and was never used"), blank)
    for disk in (it for it in _data_disks(world, site) if not is_being_restored(member, it.name)):
        volume = find(member, DATA, disk.name)
        if volume and volume.going:
            yield from await_volume(site, volume)
        if volume and not volume.going:
            present.append(volume)
        else:
            missing.append((disk, _mark(world, site, disk)))
    if spec.boot_volume:
        mark = _mark(world, site, spec.boot_volume)
        boot = _boot_volume(world, site)
        if boot is None and (boot := _retired_for_put_back(context, site)):
            yield writes.MarkVolume(site.label(), boot, mark)
        if boot and boot.going:
            yield from await_volume(site, boot)
        elif boot and boot.failed and boot.dies_with_server and not (boot.server_ids or context.is_new(boot)):
            label, aside = site.label(f"{boot.name} is in error"), replace(boot.mark or mark, role=RETIRED)
            yield (
                writes.DeleteVolume(label, boot)
                if boot.status in DELETABLE
                else writes.RetireVolume(label, boot, aside)
            )
        elif boot and not _is_spent(context, site, boot):
            present.append(boot)
        missing += [(spec.boot_volume, mark)] * (boot not in present)
    for disk, mark in missing:
        zone = site.zone if site.zone and site.zone in (yield from context.ask(VolumeZones())) else None
        planned = Volume(f"new {mark}", mark, f"{member.name}-{disk.name}", zone=zone, size=disk.size)
        if mark.role == BOOT:
            planned = replace(planned, snapshot_id=(yield from source.snapshot_of(context, spec)))
            yield writes.CreateBootVolume(site.label(), planned, disk.volume_type, spec.image_id)
        else:
            yield writes.CreateVolume(site.label(), planned, disk.volume_type)
    yield from [Wait(On.CLOUD)] * bool(missing)
    for volume in present:
        yield from await_volume(site, volume)


def await_volume(site: Site, volume: Volume) -> Items:
    """Until it is available."""
    servers = {server.id for turn in site.member.turns for server in turn.servers}
    if strangers := [key for key in volume.server_ids if key not in servers]:
        if volume.status != "detaching":
            yield Problem(
                f"{site.member.name}: its volume {volume.title} is attached to server {strangers[0]}, "
                "which is not this member. Detach it."
            )
    elif volume.status not in (*IN_TRANSIT, "available", *(("in-use", *INTACT) if volume.server_ids else ())):
        advice = volume.remedy if volume.failed else "Run again once it is available."
        yield Problem(f"{site.member.name}: Cinder reports its volume {volume.title} as {volume.status}. {advice}")
    if volume.status != "available":
        yield Wait(On.CLOUD, volume.id, f"volume {volume.title}, which is {volume.status}", until="settled")


def boot_options(world: World, site: Site) -> BootOptions:
    spec, member = site.recipe.spec, site.member
    data = [volume.id for disk in _data_disks(world, site) if (volume := find(member, DATA, disk.name))]
    boot = _boot_volume(world, site) if spec.boot_volume else None
    # The paths in the userdata are for this bus, even if the image has been given another since.
    bus = {"device_type": "disk", "disk_bus": spec.disk_bus} if spec.volumes_named else {}
    disks = [_disk(key, "volume", "volume", boot_index=-1, temporary=False) | bus for key in data]
    if boot:
        disks.insert(0, _disk(boot.id, "volume", "volume", boot_index=0, temporary=boot.dies_with_server))
    elif data:
        disks.insert(0, _disk(spec.image_id, "image", "local", boot_index=0, temporary=True))
    used = [*data, *([boot.id] if boot else [])]
    # In a forecast, also those that the steps before the boot make.
    used += [f"new {_mark(world, site, it)}" for it in (spec.boot_volume, *_data_disks(world, site)) if it]
    return BootOptions(
        {**({"block_device_mapping_v2": disks} if disks else {}), **({"imageRef": ""} if spec.boot_volume else {})},
        attaches=lambda server: {key: {"status": "in-use", "server_ids": (server,)} for key in used},
    )


def _mark(world: World, site: Site, disk: Disk) -> Mark:
    spec, slot = site.recipe.spec, site.member.number
    if disk is spec.boot_volume:
        return world.mark(BOOT, slot, turn=site.turn.number, key=spec.bare.digest, retain=disk.retain)
    return world.mark(DATA, slot, key=disk.name, retain=disk.retain)


def _boot_volume(world: World, site: Site) -> Volume | None:
    """One that was made for a recipe with other data volume sizes will do."""
    spec, known = site.recipe.spec.bare, (it.spec.bare for it in world.group.recipes.values())
    alike = (it.digest for it in known if it.server_digest == spec.server_digest)
    return next(filter(None, (find(site.member, BOOT, key, site.turn.number) for key in (spec.digest, *alike))), None)


def _data_disks(world: World, site: Site) -> list[Disk]:
    return [] if site.rehearsal else in_order(world, site.member, site.recipe.spec.data_volumes)


def _is_spent(context: Context, site: Site, boot: Volume) -> bool:
    """The boot volume of a server that is being replaced goes, or is retired, with that server."""
    holders = [server for server in site.turn.servers if server.id in boot.server_ids]
    return any(boot.dies_with_server or (it.launched and not it.going) for it in holders)


def _retired_for_put_back(context: Context, site: Site) -> Volume | None:
    """A member that is put back gets its own disk again, if that was retained."""
    if site.member.number not in context.memory.put_back:
        return None
    wanted = context.world.mark(RETIRED, site.member.number, turn=site.turn.number, key=site.recipe.spec.bare.digest)
    retired = (it for it in site.member.all(Volume) if it.mark == replace(wanted, retain=True))
    return max(retired, key=lambda it: it.created, default=None)


def _disk(uuid: str, source: str, destination: str, *, boot_index: int, temporary: bool) -> Json:
    return {
        "uuid": uuid,
        "source_type": source,
        "destination_type": destination,
        "boot_index": boot_index,
        "delete_on_termination": temporary,
    }
