# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""No recipe can make an adopted server's root disk again, so it is saved as an image before the server is deleted.

That is done last, once the server is shut down, so that the image has all that was written.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ...._cloud.connection import Cloud
from ...model.context import Asking, Context, Site
from ...model.group import Group
from ...model.handover import ADOPTED, adopted_server
from ...model.observing import Observer, Records
from ...model.phases import Remover
from ...model.plan import Items, On, Problem, Wait
from ...model.snapshot import STOPPED, Effect, Notes, Resource, Server
from ...model.world import Dispensable, Member, Owner, View, World
from . import model
from .model import ROLE, SavedDisk
from .writes import DeleteImage, SaveDisk

_RECENT_SECONDS = 900
"""An earlier run's image will do for this long after its upload. By then somebody may have run the server again."""


class SavedDisks(Dispensable, Observer, Owner, Remover):
    def concerns(self, world: World) -> bool:
        return bool(ADOPTED.of(world.group) or world.snapshot.all(SavedDisk))

    def read(self, cloud: Cloud, records: Records) -> list[SavedDisk]:
        return model.listed(cloud) if any(_may_have_any(*it) for it in records.values()) else []

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        """A wait for a server is also one for its image. Nova deletes an image whose upload has failed."""
        known = {it.id for it in world.own(SavedDisk) if it.server_id in awaited}
        current = {it.id: it for it in model.listed(cloud) if it.id in known} if known else {}
        return Effect(tuple(current.values()), drop=tuple(known - current.keys()))

    def given_away(self, world: World, member: Member) -> Iterator[Resource]:
        return (it for it in member.all(SavedDisk) if not world.marked_as(it))

    def retained(self, world: World, member: Member) -> Iterator[tuple[Resource, View]]:
        for image in (it for it in member.all(SavedDisk) if not it.empty):
            yield image, {"type": "image", "id": image.id, "name": image.name, "slot": member.number}

    def keeps_a_disk(self, context: Context, site: Site, server: Server) -> Asking[bool]:
        yield from ()
        return _is_to_be_saved(context, site, server)

    def take_down(self, context: Context, site: Site, servers: Sequence[Server]) -> Items:
        for server in servers:
            if _is_to_be_saved(context, site, server):
                yield from _save(context, site, server)

    def release(self, context: Context, site: Site, *, servers_gone: bool) -> Items:
        for image in site.member.all(SavedDisk) if servers_gone else ():
            if context.intent.purge or image.empty:
                yield DeleteImage(site.label(f"{site.reason}; deleting {image.name}"), image)


def _may_have_any(group: Group | None, notes: Notes) -> bool:
    lost = group is not None and not group.spec.flavor_id
    return lost or bool(group and ADOPTED.of(group)) or any(it.role == ROLE for it in notes.held.values())


def _is_to_be_saved(context: Context, site: Site, server: Server) -> bool:
    adopted = server.id == adopted_server(context.group, site.member.number)
    return adopted and bool(server.image_id) and not server.going and not context.intent.purge


def _has_run_since(context: Context, member: Member, server: Server, image: SavedDisk) -> bool:
    if context.is_new(image) or server.snapshotting:
        return False
    return server.status != "SHUTOFF" or bool(member.slot and image.created < member.slot.ran_until)


def _save(context: Context, site: Site, server: Server) -> Items:
    member = site.member
    images = [it for it in member.all(SavedDisk) if it.server_id == server.id and it.status != "deactivated"]
    recent = [it for it in images if it.updated > context.memory.started - _RECENT_SECONDS and it.status != "killed"]
    recent = [it for it in recent if not _has_run_since(context, member, server, it)]
    saved = any(it.status == "active" for it in recent)
    if server.id in context.intent.fenced and not saved:
        yield Problem(
            f"{member.name} was not deleted: it was adopted, and Nova cannot save its disk as an image while its host "
            f"is fenced. If its disk may be lost, run `openstack server delete {server.id}`."
        )
    if (recent and not saved) or (server.task and (server.snapshotting or not saved)):
        yield Wait(On.CLOUD, server.id, f"the disk of {member.name} to be saved as an image", until="saved")
    if recent and (server.task or not saved):
        return
    for image in (it for it in recent if it.status == "active"):
        if (yield from context.ask(model.IsActive(image.id))):
            return
    if server.status not in ("ACTIVE", *STOPPED) and not server.task:
        yield Problem(
            f"{member.name} was not deleted: it was adopted, and Nova cannot save its disk as an image while it is "
            f"{server.status}. Get it to run again, as with `openstack server reboot --hard` or `unshelve`. If its "
            f"disk may be lost, run `openstack server delete {server.id}`."
        )
    for image in (it for it in images if it.empty):
        yield DeleteImage(site.label("its upload has failed"), image)
    name, mark = f"{member.name}-adopted-disk", context.world.mark(ROLE, member.number, key=server.id, retain=True)
    label = site.label(f"{server.called} was adopted, so its disk is kept as the image {name}")
    yield SaveDisk(label, SavedDisk("", mark, name, server_id=server.id))
