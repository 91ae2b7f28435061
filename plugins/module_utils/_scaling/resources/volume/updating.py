# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Giving a running server the data volumes that it lacks."""

from __future__ import annotations

from dataclasses import replace

from ...model.context import Context, Site
from ...model.plan import Items, Notice, On, Problem, Wait
from ...model.spec import VOLUME_WORD, Disk
from ...model.update import Change
from . import swaps, writes
from .building import await_volume
from .model import BOOT, DATA, Volume, find
from .order import in_order
from .questions import VolumeTypes, VolumeZones


def check(context: Context, site: Site, change: Change) -> Items:
    yield from swaps.check(context.world, site.member) if change.drifted else ()
    for failed in (it for it in site.member.all(Volume) if change.resizes and it.failed):
        if change.server.id in failed.server_ids:  # Nova would find out only after it has stopped the server
            yield Problem(
                f"{site.member.name} cannot be resized while Cinder reports its volume {failed.title} as "
                f"{failed.status}. {failed.remedy}",
                refuses=True,
            )
    for disk in _to_attach(context, site, change):
        if volume := find(site.member, DATA, disk.name):
            if change.server.id not in volume.server_ids:
                yield from (it for it in await_volume(site, volume) if isinstance(it, Problem))
        elif disk.volume_type and disk.volume_type not in (yield from context.ask(VolumeTypes())):
            yield Problem(
                f"{site.member.name} cannot get its volume '{disk.name}': the type {disk.volume_type} is gone. "
                "Give it a configuration with another.",
                refuses=True,
            )


def update(context: Context, site: Site, change: Change) -> Items:
    """One volume after the other, so that the guest meets them in the slot's order."""
    member, server, digest = site.member, change.server, site.recipe.spec.bare.digest
    for disk in _to_attach(context, site, change):
        volume = find(member, DATA, disk.name)
        if volume is None:
            if VOLUME_WORD + disk.name in site.recipe.spec.userdata_placeholders:
                yield Notice(
                    f"The new volume '{disk.name}' of {member.name} has another path than the one in its userdata. "
                    "Mount it yourself, or replace the member with scaling_group_member."
                )
            zone = server.zone if server.zone in (yield from context.ask(VolumeZones())) else None
            mark = context.world.mark(DATA, member.number, key=disk.name, retain=disk.retain)
            volume = Volume(f"new {mark}", mark, f"{member.name}-{disk.name}", zone=zone, size=disk.size)
            yield writes.CreateVolume(site.label(), volume, disk.volume_type)
            yield Wait(On.CLOUD)
        elif server.id in volume.server_ids and volume.status != "detaching":
            continue
        elif volume.status != "available":
            yield from await_volume(site, volume)
            if volume.status in ("reserved", "attaching"):
                continue
        yield writes.AttachVolume(site.label(), volume, server.id)
        yield Wait(On.CLOUD)
    for volume in member.all(Volume):  # or the slot's next boot would not know its retained disk
        if volume.mark and volume.role == BOOT and server.id in volume.server_ids and volume.mark.key != digest:
            yield writes.MarkVolume(site.label(), volume, replace(volume.mark, key=digest))


def _to_attach(context: Context, site: Site, change: Change) -> list[Disk]:
    had = () if change.drifted else [disk.name for disk in change.former.data_volumes]
    return [it for it in in_order(context.world, site.member, site.recipe.spec.data_volumes) if it.name not in had]
