# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes to Cinder.

Boot volumes are made here too, not by Nova, so that they carry a mark and a failed boot cannot leak one.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from ..._cloud.connection import Cloud
from ..._cloud.replies import Json
from .. import reading
from ..model.marks import METADATA_KEY, VOLUME_INDEX_KEY, Mark, Role
from ..model.plan import Action, Task
from ..model.resources import Volume
from ..model.spec import Disk
from ..model.world import World
from .effect import Effect


def create_boot_volume(cloud: Cloud, world: World, task: Task) -> Effect:
    spec = world.group.spec
    if spec.boot_volume is None:
        return Effect()
    mark = world.mark(Role.BOOT, task.slot, turn=task.turn, key=spec.digest, retain=spec.boot_volume.retain)
    return _create(cloud, world, spec.boot_volume, mark, {"imageRef": spec.image_id})


def create_data_volume(cloud: Cloud, world: World, task: Task) -> Effect:
    disk = next(disk for disk in world.group.spec.data_volumes if disk.name == task.ref)
    return _create(cloud, world, disk, world.mark(Role.DATA, task.slot, key=disk.name, retain=disk.retain), {})


def mark_volume(cloud: Cloud, world: World, task: Task) -> Effect:
    """Brings `retain` up to date, or retires a boot volume."""
    volume = world.snapshot.one(Volume, task.ref)
    if volume.mark is None:
        return Effect()
    role = Role.RETIRED_BOOT if task.action is Action.RETIRE_VOLUME else volume.mark.role
    mark = replace(volume.mark, role=role, retain=world.retains(volume))
    cloud.volume.post(f"/volumes/{volume.id}/metadata", {"metadata": {METADATA_KEY: str(mark)}}, repeatable=True)
    return Effect((replace(volume, mark=mark),))


def delete_volume(cloud: Cloud, world: World, task: Task) -> Effect:
    cloud.volume.delete(f"/volumes/{task.ref}")
    return Effect((replace(world.snapshot.one(Volume, task.ref), status="deleting"),))


def _create(cloud: Cloud, world: World, disk: Disk, mark: Mark, source: Json) -> Effect:
    held = world.holdings[mark.slot]
    body = {
        "name": f"{held.name}-{disk.name}",
        "size": disk.size,
        "metadata": {METADATA_KEY: str(mark), VOLUME_INDEX_KEY: world.group.name},
        **source,
    }
    if disk.volume_type:
        body["volume_type"] = disk.volume_type
    zone = (held.slot.zone if held.slot else None) or world.group.spec.availability_zone
    if zone and zone in _zones(cloud):  # Cinder's zones need not be Nova's
        body["availability_zone"] = zone
    return Effect((reading.volume(cloud.volume.post("/volumes", {"volume": body}).body["volume"]),))


@cache
def _zones(cloud: Cloud) -> frozenset[str]:
    return frozenset(zone["zoneName"] for zone in cloud.volume.get("/os-availability-zone")["availabilityZoneInfo"])
