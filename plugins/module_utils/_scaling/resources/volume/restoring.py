# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Giving a slot data volumes that are made from snapshots.

They are made while the member still serves. Once its server is off or gone, the record names them, and from then on any
run finishes the exchange. The former volumes are retained.
"""

from __future__ import annotations

from dataclasses import replace

from ...model import action as actions
from ...model.context import Context, Site
from ...model.group import Restore
from ...model.marks import Mark
from ...model.phases import Keeper, Restorer
from ...model.plan import AFTER_ITS_PEERS, Amend, Items, Notice, On, Problem, Wait
from ...model.snapshot import Server
from ...model.snapshot_sets import SNAPSHOT_SETS
from ...model.world import Dispensable, Member, World
from ...policy import advice
from ...policy.actions import is_all_at_once, obstacle
from . import writes
from .building import await_volume
from .model import DATA, FORMER, INCOMING, Volume, find
from .order import in_order
from .questions import OneSnapshot


class Restores(Dispensable, Restorer, Keeper):
    def concerns(self, world: World) -> bool:
        return bool(SNAPSHOT_SETS.of(world.group)) or any(slot.restore for slot in world.group.slots)

    def prepare_restore(self, context: Context, site: Site) -> Items:
        restore = _restore_of(site.member)
        for name, snapshot_id in restore.snapshots.items() if restore and not restore.volumes else ():
            volume = _incoming(site.member, name, snapshot_id)
            if volume and volume.failed and not context.is_new(volume):
                yield writes.DeleteVolume(site.label(f"{volume.called} is in error, and was never used"), volume)
            elif volume:
                yield from await_volume(site, volume)
                continue
            yield from _create(context, site, name, snapshot_id)

    def swap(self, context: Context, site: Site, server: Server | None) -> Items:
        member, slot, restore = site.member, site.member.slot, _restore_of(site.member)
        if not (slot and restore):
            return
        if not restore.volumes:
            yield from [AFTER_ITS_PEERS] * any(_has_yet_to_stop(context, it, member) for it in context.world.staying)
            made = {
                name: _incoming(member, name, key) or _planned(context, site, name)
                for name, key in restore.snapshots.items()
            }
            restore = replace(restore, volumes={name: it.id for name, it in made.items()})
            yield Amend(context.group, slot=replace(slot, restore=restore))
        yield from _exchange_marks(context, site, restore)
        yield from _exchange_disks(context, site, restore, server) if server else ()

    def tend(self, context: Context, site: Site) -> Items:
        """For a slot whose server no longer has a part in it."""
        slot, restore = site.member.slot, _restore_of(site.member)
        if slot and restore and restore.volumes:
            yield from _exchange_marks(context, site._replace(reason="its volumes are restored"), restore)
            update = site.member.update
            yield from (
                ()
                if update and update.action == restore.action
                else [Amend(context.group, slot=replace(slot, restore=None))]
            )


def _restore_of(member: Member) -> Restore | None:
    return member.slot.restore if member.slot else None


def _incoming(member: Member, name: str, snapshot_id: str) -> Volume | None:
    made = (it for it in member.all(Volume) if it.mark and (it.role, it.mark.key) == (INCOMING, name))
    return next((it for it in made if it.snapshot_id == snapshot_id and not it.going), None)


def _planned(context: Context, site: Site, name: str) -> Volume:
    mark = context.world.mark(INCOMING, site.member.number, key=name)
    return Volume(f"new {mark}", mark, f"{site.member.name}-{name}")


def _made(context: Context, site: Site, name: str, key: str) -> Volume | None:
    """In a forecast it may be one that the steps before are to make."""
    return next((it for it in (*site.member.all(Volume), _planned(context, site, name)) if it.id == key), None)


def _create(context: Context, site: Site, name: str, snapshot_id: str) -> Items:
    """It gets the type and the zone of the snapshot."""
    found = yield from context.ask(OneSnapshot(snapshot_id))
    if found is None or found["status"] != "available":
        yield Problem(
            f"{site.member.name} cannot be restored: the snapshot {snapshot_id} of its volume '{name}' is "
            f"{found['status'] if found else 'gone'}. {advice.FINISH_OR_CANCEL}",
            refuses=True,
        )
        return
    size = max([found["size"], *(it.size for it in context.group.spec.data_volumes if it.name == name)])
    yield writes.RestoreVolume(
        site.label(), replace(_planned(context, site, name), size=size, snapshot_id=snapshot_id), None
    )
    yield Wait(On.CLOUD)


def _has_yet_to_stop(context: Context, other: Member, member: Member) -> bool:
    """Peers of one batch would pass their later data on to a member that came back before they had stopped."""
    restore, server, action = _restore_of(other), other.server, actions.current(context)
    if other.number == member.number or context.memory.failed or not (action and server) or _is_off(server):
        return False
    due = is_all_at_once(context, action) and other.number in action.slots and other.number not in action.done
    return bool(not restore.volumes and not server.locked if restore else due and not obstacle(context, action, other))


def _is_off(server: Server) -> bool:
    return server.halted or (server.status == "ERROR" and not server.may_answer)


def _exchange_marks(context: Context, site: Site, restore: Restore) -> Items:
    """The new one first: a slot without a volume of that name would be given an empty one."""
    member, retain = site.member, {it.name: it.retain for it in context.group.spec.data_volumes}
    for name, key in restore.volumes.items():
        if (new := _made(context, site, name, key)) is None:
            yield Notice(f"{member.name} keeps its volume '{name}', because the restored one ({key}) is gone.")
            continue
        mark = context.world.mark(DATA, member.number, key=name, retain=retain.get(name, True))
        if new.role != DATA:
            yield writes.MarkVolume(site.label(), new, mark)
        for old in (it for it in member.all(Volume) if it is not new and _is_data(it.mark, name)):
            yield writes.RetireVolume(site.label(), old, replace(mark, role=FORMER, retain=True))


def _is_data(mark: Mark | None, name: str) -> bool:
    return mark is not None and (mark.role, mark.key) == (DATA, name)


def _exchange_disks(context: Context, site: Site, restore: Restore, server: Server) -> Items:
    """One after the other, so that each gets the device that its former volume had."""
    member = site.member
    order = [it.name for it in in_order(context.world, member, site.recipe.spec.data_volumes)]
    for name in (it for it in order if it in restore.volumes):
        if (new := _made(context, site, name, restore.volumes[name]) or find(member, DATA, name)) is None:
            continue
        own = (it for it in member.all(Volume) if it.mark and it.mark.key == name and it.role in (DATA, FORMER))
        for old in (it for it in own if server.id in it.server_ids and it is not new):
            yield from () if old.status == "detaching" else [writes.DetachVolume(site.label(), old, server.id)]
            yield Wait(On.CLOUD, old.id, f"volume {old.title} to be detached", until="detached", always=True)
        if new.status == "available" or not new.created:
            yield writes.AttachVolume(site.label(), new, server.id)
            yield Wait(On.CLOUD)
        elif not (server.id in new.server_ids and new.status == "in-use"):
            yield from await_volume(site, new)
