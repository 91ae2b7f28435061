# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a boot volume is made from. The image of a server that booted from a volume is empty, and names a snapshot."""

from __future__ import annotations

from ...model.context import Asking, Context, Site
from ...model.plan import Items, Problem
from ...model.spec import Disk, LaunchSpec
from ...options.resolving import disk_needed, root_snapshot
from ..server.checks import Bootable
from .model import Volume
from .questions import OneSnapshot, OtherVolume, VolumeTypes
from .zones import is_stranded


def snapshot_of(context: Context, spec: LaunchSpec) -> Asking[str | None]:
    """Its id. None if the image holds the disk itself."""
    image = (yield from context.ask(Bootable(spec.image_id, spec.flavor_id)))[0]
    return root_snapshot(image or {}).get("snapshot_id")


def check(context: Context, site: Site, disk: Disk) -> Items:
    spec = site.recipe.spec

    def cannot(why: str, *, only_if_serving: bool = False) -> Problem:
        said = f"Group '{context.group.name}' cannot boot a server: its image {spec.image_name} {why}"
        return Problem(said, refuses=True, only_if_serving=only_if_serving)

    image = (yield from context.ask(Bootable(spec.image_id, spec.flavor_id)))[0]
    key = yield from snapshot_of(context, spec)
    snapshot = (yield from context.ask(OneSnapshot(key))) if key else None
    if image and (needed := max(disk_needed(image), snapshot["size"] if snapshot else 0)) > disk.size:
        yield cannot(f"needs {needed} GiB, and `volume_size` is {disk.size}. Raise that, or use another image.")
    if key is None:
        return
    names = f"names the volume snapshot {key}, which"
    if snapshot is None:
        yield cannot(f"{names} is gone, or another project's. Use another image.")
        return
    if snapshot["status"] != "available":
        yield cannot(f"{names} is {snapshot['status']}. Run again once it is available, or use another image.")
    # Whether Cinder takes a snapshot to another zone or type is up to the cloud. Only a volume that it made tells.
    made = [it for it in context.world.own(Volume) if it.snapshot_id == key and it.status != "error"]
    if (origin := (yield from context.ask(OtherVolume(snapshot["volume_id"])))) is None:
        return
    if all(it.zone != site.zone for it in made) and (yield from is_stranded(context, origin, site.zone)):
        yield cannot(
            f"{names} is in {origin.zone}, and {site.member.name} is to boot in {site.zone}. Use an image that holds "
            "the disk, such as from `openstack image create --volume`.",
            only_if_serving=True,
        )
    wanted = (yield from context.ask(VolumeTypes())).get(disk.volume_type) if disk.volume_type else None
    if wanted and all(it.type_name != wanted for it in (origin, *made)):
        yield cannot(
            f"{names} has the type {origin.type_name}, not {wanted}. Leave `volume_type` out.", only_if_serving=True
        )
