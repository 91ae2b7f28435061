# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with volumes in each phase."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ...._cloud.connection import Cloud
from ...._core.errors import CloudError, InvalidInput, Refused
from ...model.by_hand import Comparer
from ...model.context import Asking, Context, Site
from ...model.group import Group, Slot
from ...model.handover import adopted_server
from ...model.marks import SEALING
from ...model.observing import Observer, Records, Reporter
from ...model.phases import BootOptions, BootPart, Builder, Keeper, Recorder, Remover, Scheduler, Updater
from ...model.plan import Items, Notice, On, Wait
from ...model.settings import Heal, rolling_for
from ...model.snapshot import Effect, Notes, Resource, Server
from ...model.update import Change
from ...model.world import Dispensable, Member, Owner, Turn, View, World
from ...options.declaring import Declared, Declarer
from ...policy.holds import Hold, holds_of
from ..volume_snapshot.removal import snapshotted
from . import building, order, removal, swaps, updating, writes
from .model import BOOT, DATA, FORMER, HAD_VOLUMES, INCOMING, INDEX_KEY, RETIRED, Volume, find, retains
from .paths import path_of
from .questions import VolumeTypes


class Volumes(
    Dispensable,
    Declarer,
    Recorder,
    Comparer,
    Observer,
    Owner,
    Keeper,
    Builder,
    BootPart,
    Scheduler,
    Updater,
    Remover,
    Reporter,
):
    settings = (HAD_VOLUMES, order.VOLUME_ORDER)

    def concerns(self, world: World) -> bool:
        wanted = any(it.spec.has_volumes for it in world.group.recipes.values())
        return bool(wanted or world.snapshot.all(Volume) or any(it.attachments for it in world.snapshot.all(Server)))

    def declare(self, task: Declared, group: Group) -> Group:
        rolling = rolling_for(group.rolling_update, task.one_off_rollout)
        if rolling and rolling.surges and group.spec.data_volumes:
            raise InvalidInput(
                "`max_surge` cannot be used with `data_volumes`: the old and the new server cannot both hold the "
                "slot's volumes. Use `max_unavailable`."
            )
        had, has = ({disk.name for disk in it.spec.data_volumes} for it in (task.before.group, group))
        empty = has - had - {it.mark.key for it in task.before.own(Volume) if it.mark}
        if empty and had - has:
            task.warn(
                f"Members get an empty volume '{min(empty)}', and run without '{min(had - has)}'. A volume is known by "
                "its `name`: to keep using its data, list it under the one that it had."
            )
        return group

    def allows_surge(self, world: World) -> bool:
        return not any(it.spec.data_volumes for it in world.group.recipes.values())

    def note(self, context: Context) -> Group:
        had = context.group.spec.has_volumes or context.world.own(Volume)
        return HAD_VOLUMES.set(context.group, True) if had else context.group

    def note_saved(self, context: Context) -> Group:
        return order.noted(context.world)

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        zones, staying = context.group.availability_zones, {slot.number for slot in slots if slot.stays}
        for member in context.world.staying if zones else ():
            server = member.server
            if (
                server
                and member.slot
                and member.number in staying
                and {member.slot.zone, server.zone}.isdisjoint(zones)
            ):
                for volume in (it for it in member.all(Volume) if it.role == DATA and it.zone == server.zone):
                    raise Refused(
                        f"`availability_zones` does not list {volume.zone}, but the volume {volume.called} of "
                        f"{member.name} is there and cannot follow it to another zone. "
                        "List the zone, or remove that member first."
                    )
        return slots

    def read(self, cloud: Cloud, records: Records) -> list[Volume]:
        if not any(
            HAD_VOLUMES.of(group) if group else cloud.offers("block-storage") for group, notes in records.values()
        ):
            return []
        return _list(cloud, next(iter(records)) if len(records) == 1 else None)

    def read_missing(self, cloud: Cloud, recorded: Notes, related: Collection[str]) -> list[Volume]:
        wanted = {key for key, mark in recorded.held.items() if mark.role in (BOOT, RETIRED, DATA, INCOMING, FORMER)}
        return [volume for volume in _list(cloud, None) if volume.id in wanted] if wanted else []

    def read_attached(self, cloud: Cloud, seen: Mapping[str, Resource]) -> list[Volume]:
        servers = (it for it in seen.values() if isinstance(it, Server) and not it.going)
        wanted = {key for it in servers for key in it.attachments} - seen.keys()
        with suppress(CloudError):  # they then count as attached by hand
            return [it for it in _list(cloud, None) if it.id in wanted] if wanted else []
        return []

    def attached_by_hand(self, world: World, member: Member, *, surge: bool) -> Iterator[str]:
        return swaps.strangers(world, member)

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        known = {it.id: it for it in world.snapshot.all(Volume) if it.id in awaited}
        if not known:
            return Effect()
        listed = _list(cloud, world.group.name if all(it.indexed for it in known.values()) else None)
        current = {volume.id: volume for volume in listed if volume.id in known}
        return Effect(tuple(current.values()), drop=tuple(known.keys() - current.keys()))

    def given_away(self, world: World, member: Member) -> Iterator[Resource]:
        servers = {server.id for turn in member.turns for server in turn.servers}
        for volume in member.all(Volume):
            cleared = not world.marked_as(volume) and not volume.remark
            wanted = (find(member, DATA, disk.name) for disk in world.group.spec.data_volumes if member.stays)
            if cleared and servers.isdisjoint(volume.server_ids) and volume not in wanted:
                yield volume

    def serving_turn(self, world: World, member: Member, turns: Sequence[Turn]) -> Turn | None:
        """A slot that returns goes on at the turn of its retained boot volume."""
        numbers = [it.mark.turn for it in member.all(Volume) if it.mark and it.role == BOOT]
        return Turn(max(numbers)) if numbers and not any(it.per_turn for it in member.resources) else None

    def retained(self, world: World, member: Member) -> Iterator[tuple[Resource, View]]:
        for volume in sorted(member.all(Volume), key=lambda it: (not it.server_ids, it.created)):
            idle = not member.stays or (member.server and member.server.launched and volume.status == "available")
            if idle and retains(world, volume):
                yield volume, _shown(member, volume)

    def retained_by_group(self, world: World) -> Iterator[tuple[Resource, View]]:
        """Those that would have gone with their slots, and stay for as long as they have snapshots."""
        for member in (it for it in world.members.values() if not it.stays):
            kept = (it for it in member.all(Volume) if it.id in snapshotted(world) and not retains(world, it))
            yield from ((it, _shown(member, it)) for it in kept)

    def tend(self, context: Context, site: Site) -> Items:
        """The mark decides once the recipe, or the record, is gone."""
        world, spec = context.world, context.group.spec.bare
        alike = {
            it.spec.bare.digest
            for it in world.group.recipes.values()
            if it.spec.bare.server_digest == spec.server_digest
        }
        for volume in site.member.all(Volume) if not context.intent.purge else ():
            if volume.mark is None or volume.going:
                continue
            mark = replace(volume.mark, retain=retains(world, volume))
            if volume.role != DATA and mark.key in alike:
                mark = replace(mark, key=spec.digest)
            if (mark != world.marked_as(volume) or not volume.indexed) and (site.member.stays or mark.retain):
                why = "its mark was edited" if mark == volume.mark else "the recipe has changed"
                why = SEALING if mark.is_sealed_form_of(world.marked_as(volume)) else why
                yield writes.MarkVolume(site.label(why), volume, mark)

    def conceal(self, context: Context, site: Site) -> Items:
        for volume in site.member.all(Volume):
            if volume.mark and not volume.going and volume.mark.is_sealed_form_of(context.world.marked_as(volume)):
                yield writes.MarkVolume(site.label(SEALING), volume, volume.mark)

    def check(self, context: Context, site: Site) -> Items:
        return building.check(context, site)

    def prepare(self, context: Context, site: Site) -> Items:
        return building.prepare(context, site)

    def boot_options(self, context: Context, site: Site) -> BootOptions:
        return building.boot_options(context.world, site)

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        for volume in site.member.all(Volume) if server.launched and not site.trial else ():
            recipe = context.world.recipe_of(server) or site.recipe
            if removal.is_spare(context, site._replace(recipe=recipe), volume):
                yield from removal.delete(context, site._replace(reason="no server needs it"), volume, spare=True)
            elif volume.role == BOOT and server.attachments.get(volume.id) and retains(context.world, volume):
                yield from removal.keep_boot_volume(context, site, server, volume)

    def tidy(self, context: Context, site: Site, *, planned: bool) -> Items:
        """A data volume's size and type are compared by `scaling_group`, which is where they are set."""
        for disk in context.group.spec.data_volumes if context.intent.roll and not site.trial else ():
            volume = find(site.member, DATA, disk.name)
            if volume is None:
                continue
            if volume.status == "extending":
                yield Wait(On.CLOUD, volume.id, f"volume {volume.title} to be extended", until="extended")
            elif volume.size < disk.size and not planned and _is_as_adopted(context, site):
                yield Notice(
                    f"The volume {volume.called} keeps its {volume.size} GiB, not {disk.size}, until the protection of "
                    f"the adopted {site.member.name} is lifted."
                )
            elif volume.size < disk.size and (planned or volume.status in ("in-use", "available")):
                yield writes.ExtendVolume(site.label(f"{volume.size} GiB to {disk.size}"), volume, disk.size)
            elif volume.size != disk.size:
                why = "a volume cannot shrink" if volume.size > disk.size else f"Cinder reports it as {volume.status}"
                advice = f" {volume.remedy}" if volume.failed else ""
                yield Notice(f"The volume {volume.called} keeps its {volume.size} GiB, not {disk.size}: {why}.{advice}")
            if disk.volume_type and volume.type_name not in ("", disk.volume_type):
                wanted = (yield from context.ask(VolumeTypes())).get(disk.volume_type, disk.volume_type)
                if wanted != volume.type_name:
                    yield Notice(
                        f"The volume {volume.called} keeps its type {volume.type_name}. Only new volumes get {wanted}; "
                        "`openstack volume set --type` changes this one."
                    )
            if not disk.retain and context.world.was_retained(volume):
                yield Notice(f"`retain` is off, but {volume.called} was once retained, and so goes only by `purge`.")

    def check_update(self, context: Context, site: Site, change: Change) -> Items:
        return updating.check(context, site, change)

    def update(self, context: Context, site: Site, change: Change) -> Items:
        return updating.update(context, site, change)

    def spares_from_healing(self, world: World, member: Member, heal: Heal) -> str | None:
        used = (member.server and member.server.attachments) or any(it.server_ids for it in member.all(Volume))
        return "using volumes (see `with_volumes`)" if used and not heal.with_volumes else None

    def keeps_a_disk(self, context: Context, site: Site, server: Server) -> Asking[bool]:
        return removal.any_outlives(context, site, server)

    def take_down(self, context: Context, site: Site, servers: Sequence[Server]) -> Items:
        for server in servers:
            if not server.going:
                yield from removal.save_from(context, site, server)
            elif server.restorable:
                yield from removal.keep_attached(context, site, server)

    def freed_with(self, context: Context, member: Member, server: Server) -> dict[str, int]:
        sizes = [it.size for it in member.all(Volume) if server.id in it.server_ids and it.dies_with_server]
        return {"volumes": len(sizes), "gigabytes": sum(sizes)}

    def clear(self, context: Context, site: Site) -> Items:
        for volume in site.member.all(Volume):
            if removal.goes_with_its_trial(context, site, volume):
                yield from removal.delete(context, site, volume)

    def release(self, context: Context, site: Site, *, servers_gone: bool) -> Items:
        yield from removal.release(context, site) if servers_gone else ()

    def undo(self, context: Context, site: Site) -> Items:
        """Without a volume that was restored, the slot's next server would get an empty one."""
        for volume in filter(context.is_new, site.member.all(Volume)):
            if volume.role == BOOT or not volume.snapshot_id:
                yield from removal.delete(context, site, volume)

    def warnings(self, context: Context) -> Iterator[str]:
        world, boot = context.world, context.group.spec.boot_volume
        in_use = (it for member in world.staying for it in member.all(Volume) if it.role == BOOT and it.server_ids)
        kept = [it.called for it in in_use if boot and not boot.retain and retains(world, it)]
        if kept and context.intent.roll:
            yield f"`terminate_volume` is on, but {', '.join(kept[:10])} was once retained, and goes only by `purge`."
        for swap in filter(None, (swaps.swap_of(world, it) for it in world.staying)):
            yield swap.about("The group refuses to mend, replace or back up the member while that is so")

    def drift(self, world: World, member: Member, server: Server) -> Iterator[str]:
        return iter(self.explain_drift(world, member, server))

    def explain_drift(self, world: World, member: Member, server: Server) -> dict[str, str]:
        recipe = world.recipe_of(server)
        wanted = {disk.name: find(member, DATA, disk.name) for disk in recipe.spec.data_volumes} if recipe else {}
        lacking = [
            f"{name} {'detached' if it else 'deleted'}"
            for name, it in wanted.items()
            if it is None or not (server.id in it.server_ids or it.id in server.attachments)
        ]
        return {"volumes": ", ".join(lacking)} if lacking else {}

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        recipe = (turn.server and world.recipe_of(turn.server)) or world.group.recipe
        volumes = order.attached(world, member) if turn is member.serving else {}
        return {
            "volumes": [
                {"name": name, "id": it.id, "size": it.size, "path": path_of(it, recipe.spec)}
                for name, it in volumes.items()
            ]
        }


def _shown(member: Member, volume: Volume) -> View:
    return {"type": "volume", "id": volume.id, "name": volume.name, "slot": member.number}


def _list(cloud: Cloud, name: str | None) -> list[Volume]:
    params = {"metadata": json.dumps({INDEX_KEY: name})} if name else None
    return [Volume.of(item) for item in cloud.volume.list("/volumes/detail", "volumes", params=params)]


def _is_as_adopted(context: Context, site: Site) -> bool:
    """Its volumes may have been matched to the recipe's by their order alone, and none can shrink again."""
    protected = Hold.PROTECTED in holds_of(context.world, site.member)
    return protected and bool(adopted_server(context.group, site.member.number))
