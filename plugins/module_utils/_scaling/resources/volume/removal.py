# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Saving volumes from a server's deletion, and deleting those that are meant to go."""

from __future__ import annotations

from dataclasses import replace

from ...model.context import Asking, Context, Site
from ...model.plan import Items, Notice, On, Problem, Wait
from ...model.snapshot import Server
from ...model.snapshot_sets import VolumeSnapshot
from ...model.world import Member
from ..server.checks import Bootable
from ..volume_snapshot import removal as snapshots
from . import writes
from .model import BOOT, DATA, DELETABLE, IN_TRANSIT, INCOMING, RETIRED, Volume, find, is_being_restored, retains
from .questions import CanKeepVolumes, OtherVolume


def any_outlives(context: Context, site: Site, server: Server) -> Asking[bool]:
    own = {it.id: it for it in site.member.all(Volume) if server.id in it.server_ids or it.id in server.attachments}
    if not all(_goes_too(context, site, it) or goes_with_its_trial(context, site, it) for it in own.values()):
        return True
    for data in (it for it in own.values() if it.role == DATA and not context.intent.purge):
        if (yield from snapshots.outlive(context, data.id)):  # Cinder keeps it, and the slot may come back
            return True
    for key in sorted(server.attachments.keys() - own.keys()):
        if not server.attachments[key]:
            return True
        volume = yield from context.ask(OtherVolume(key))
        if volume and not (yield from _came_with_the_image(context, server, volume)):
            return True
    return False


def goes_with_its_trial(context: Context, site: Site, volume: Volume) -> bool:
    """A trial that an earlier run has left may have served since, so its boot volume is kept as any other."""
    of_trial = site.trial and volume.mark and (volume.role, volume.mark.turn) == (BOOT, site.turn.number)
    return bool(of_trial) and (context.is_new(volume) or not retains(context.world, volume))


def _goes_too(context: Context, site: Site, own: Volume) -> bool:
    ends = own.dies_with_server or not site.member.stays
    return ends and (context.intent.purge or not retains(context.world, own))


def keep_attached(context: Context, site: Site, server: Server) -> Items:
    for key in (key for key, dies in server.attachments.items() if dies):
        own = next((it for it in site.member.all(Volume) if it.id == key), None)
        if own and _goes_too(context, site, own):
            continue
        volume = own or (yield from context.ask(OtherVolume(key)))
        if volume is None or (not own and (yield from _came_with_the_image(context, server, volume))):
            continue
        if not (yield from context.ask(CanKeepVolumes())):
            yield Problem(
                f"{site.member.name} was not deleted, because the volume {volume.title} would be deleted with it. "
                + ("Restore the server, and detach that volume." if server.restorable else "Detach that volume.")
            )
        yield writes.KeepVolume(site.label(f"{volume.called} would be deleted with the server"), volume, server)


def keep_boot_volume(context: Context, site: Site, server: Server, volume: Volume) -> Items:
    """For a volume that became retained after its boot, so that it also outlives a deletion by hand."""
    if not (server.busy or server.locked) and (yield from context.ask(CanKeepVolumes())):
        yield writes.KeepBootVolume(site.label("`terminate_volume` is false"), volume, server)


def save_from(context: Context, site: Site, server: Server) -> Items:
    yield from keep_attached(context, site, server)
    replaced = site.member.stays and not site.trial and server.launched and server.id not in context.memory.rejected
    for volume in site.member.all(Volume) if replaced else ():
        if volume.mark and volume.role == BOOT and server.id in volume.server_ids:
            yield writes.RetireVolume(site.label("its server is replaced"), volume, replace(volume.mark, role=RETIRED))


def _came_with_the_image(context: Context, server: Server, volume: Volume) -> Asking[bool]:
    """The image of a server that had volumes has Nova make them at each boot. Those are part of the server."""
    recipe = context.world.recipe_of(server)
    if not recipe or not volume.snapshot_id or volume.created < server.created:
        return False
    image = (yield from context.ask(Bootable(recipe.spec.image_id, recipe.spec.flavor_id)))[0]
    return image is not None and volume.snapshot_id in str(image.get("block_device_mapping"))


def release(context: Context, site: Site) -> Items:
    """Those that were made from snapshots go first, from the newest: a backend may keep a snapshot until then."""
    world, purge = context.world, context.intent.purge
    for volume in sorted(site.member.all(Volume), key=lambda it: -it.created * bool(it.snapshot_id)):
        if purge:
            yield from snapshots.purge(
                site, [it for it in site.member.all(VolumeSnapshot) if it.volume_id == volume.id]
            )
        if purge or not (retains(world, volume) or volume.id in snapshots.snapshotted(world)):
            yield from delete(context, site, volume)


def delete(context: Context, site: Site, volume: Volume, *, spare: bool = False) -> Items:
    """What stands in the way is worth a warning. The volume stays the group's, and a later run deletes it."""
    attached = _is_attached(site.member, volume)
    if volume.going or (attached and volume.dies_with_server):
        yield Wait(On.CLOUD, volume.id, f"volume {volume.title} to be deleted", until="settled")
        return
    if volume.server_ids and not attached and volume.status != "detaching":
        obstacle = f"it is attached to server {volume.server_ids[0]}"
    elif volume.status not in (*IN_TRANSIT, *DELETABLE) and not attached:
        obstacle = f"Cinder reports it as {volume.status}"
    elif not context.is_new(volume) and (yield from snapshots.outlive(context, volume.id)):
        obstacle = "it has a snapshot"
    else:
        if attached or volume.status in IN_TRANSIT:
            yield Wait(On.CLOUD, volume.id, f"volume {volume.title}, which is {volume.status}", until="settled")
        write = writes.DeleteSpareVolume if spare else writes.DeleteVolume
        yield write(site.label(f"{site.reason}; deleting {volume.called}"), volume)
        yield Wait(On.CLOUD)
        return
    yield Notice(f"The volume {volume.title} was not deleted, because {obstacle}. It goes once that has changed.")


def _is_attached(member: Member, volume: Volume) -> bool:
    """Cinder shows the volumes of a shelved or moving server as reserved, and attached to nothing."""
    servers = (server for turn in member.turns for server in turn.servers)
    return any(it.id in volume.server_ids or volume.id in it.attachments for it in servers)


def is_spare(context: Context, site: Site, volume: Volume) -> bool:
    """Whether no server needs it, beside one that runs, and it holds nothing to keep."""
    member, mark = site.member, volume.mark
    idle = volume.failed or volume.status in ("available", "creating", "downloading", "detaching", "deleting")
    if not idle or _is_attached(member, volume):
        return False
    if mark is None or volume.server_ids or (member.trial and volume.role == BOOT and mark.turn == member.trial.number):
        return False
    if volume.role in (DATA, INCOMING) and is_being_restored(member, mark.key):
        return False
    if volume.role == DATA:
        unused = member.number in context.memory.put_back and all(
            it.name != mark.key for it in site.recipe.spec.data_volumes
        )
        return context.is_new(volume) and (unused or volume != find(member, DATA, mark.key))
    # Nova deletes a boot volume with its server, but only logs a failure to.
    return not retains(context.world, volume) or (volume.role == BOOT and context.is_new(volume))
