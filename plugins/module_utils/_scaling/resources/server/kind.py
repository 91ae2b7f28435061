# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with the server itself in each phase."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...._cloud.connection import Cloud
from ...._core.times import format_time
from ...model.by_hand import SERVER, Comparer, Comparison, Found
from ...model.context import Context, Site
from ...model.group import Group, Slot
from ...model.marks import MEMBER_TAG, METADATA_KEY, SEALING, UNKNOWN, group_tag
from ...model.observing import Observer, Records, Reporter
from ...model.phases import BootOptions, BootPart, Builder, Keeper, Machine, Recorder, Remover, Updater
from ...model.plan import Items, Notice, On, Problem, Question, Wait
from ...model.settings import Heal
from ...model.snapshot import REHEARSAL, Effect, Notes, Resource, Server, Snapshot
from ...model.traffic import Traffic
from ...model.update import Change, Route
from ...model.world import Member, Owner, Turn, View, World
from ...options.declaring import Declared, Declarer
from ...options.resolving import Resolver
from ...policy.holds import Act, Hold, held, is_shut_down
from ...policy.routes import EPHEMERAL_DISKS, ROOT_DISKS
from ...policy.updates import is_applied
from . import boots, checks, drift, identity, move_marks, namesakes, power, reading, shutdown, updating, writes
from .reading import ROLE


class Servers(
    Declarer, Recorder, Comparer, Observer, Owner, Builder, Keeper, Traffic, Machine, Updater, Remover, Reporter
):
    settings = (ROOT_DISKS, EPHEMERAL_DISKS)

    def declare(self, task: Declared, group: Group) -> Group:
        identity.require_values(group)
        power.warn_of_others(task)
        return updating.with_local_disks(task, group)

    def answers(self, resolver: Resolver) -> dict[Question[Any], Any]:
        return {checks.Bootable(image["id"], flavor["id"]): (image, flavor) for image, flavor in resolver.bootables}

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        return power.assign(context.world, slots)

    def read(self, cloud: Cloud, records: Records) -> list[Server]:
        return reading.listed(cloud, tags=group_tag(next(iter(records))) if len(records) == 1 else MEMBER_TAG)

    def read_missing(self, cloud: Cloud, recorded: Notes, related: Collection[str]) -> list[Server]:
        return reading.missing(cloud, {key for key, mark in recorded.held.items() if mark.role == ROLE}, set(related))

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        known = [it for it in world.snapshot.all(Server) if it.id in awaited]
        return reading.refreshed(cloud, world.group.name, known, len(world.members)) if known else Effect()

    def recognise(self, group: Group, snapshot: Snapshot, owned: Mapping[str, Resource]) -> Iterator[Server]:
        """A server without a mark on a slot's port, if it has the member's name or tag. Any other is somebody's own."""
        holders = (
            (it, snapshot.find(Server, key))
            for it in owned.values()
            if it.per_turn
            for key in it.links
            if key not in owned
        )
        for port, server in holders:
            if server is None or server.mark or port.mark is None:
                continue
            named = server.name == group.member_name(port.mark.slot) or group_tag(group.name) in server.tags
            # A server is always made from the recipe of its day, so its age tells what the mark no longer does.
            current = server.created >= group.source.since - 1
            key, version = (group.spec.digest, group.source.version) if current else (UNKNOWN, 0)
            found = replace(server, mark=replace(port.mark, role=ROLE, key=key, version=version))
            if (named or server.status == "UNKNOWN") and all(
                it.going or it.place != found.place for it in owned.values()
            ):
                yield found

    def compare(self, world: World, member: Member) -> Iterator[Comparison]:
        for server in member.serving.servers[:1]:
            if server.launched and (not server.going or server.restorable or server.task == "soft-deleting"):
                change = f"was deleted by hand, and `openstack server restore {server.id}` can still bring it back"
                yield Comparison(SERVER, True, Found.CUT_OFF if server.going else Found.AS_SET, change)
        yield from power.compare(world, member)

    def check(self, context: Context, site: Site) -> Items:
        yield from checks.check(context, site)
        yield from namesakes.check(context, site)
        yield from identity.check(context, site)

    def prepare(self, context: Context, site: Site) -> Items:
        world, member, spec = context.world, site.member, site.recipe.spec
        if delay := context.memory.delays.get(member.number):
            yield delay
        if (clear := (yield from identity.in_clear(context, site))) is None:
            return
        key = REHEARSAL if site.rehearsal else spec.digest
        mark = world.mark(ROLE, member.number, turn=site.turn.number, key=key, version=site.recipe.version)
        tags, values = _tags(world, spec.tags), identity.of_next_server(context, site)
        optional = {
            "key_name": spec.key_name,
            # A rehearsal must not join anything under the member's name.
            "user_data": None if site.rehearsal else identity.userdata(clear, values),
            "config_drive": spec.config_drive,
            "description": spec.description,
            "availability_zone": site.zone,
        }
        request = {
            "name": member.name,
            "imageRef": spec.image_id,
            "flavorRef": site.flavor.id,
            "metadata": {**identity.metadata(spec, values), METADATA_KEY: str(mark)},
            "tags": list(tags),
            **{name: value for name, value in optional.items() if value},
        }
        own = BootOptions(
            request, spec.scheduler_hints, {"instances": 1, "cores": site.flavor.vcpus, "ram": site.flavor.ram}
        )
        parts = [own, *(kind.boot_options(context, site) for kind in world.at_work.of(BootPart))]
        server = Server(
            f"new server {member.number}.{site.turn.number}",
            mark,
            member.name,
            tags=tags,
            vcpus=site.flavor.vcpus,
            ram=site.flavor.ram,
        )
        yield writes.CreateServer(site.label(), server, parts)

    def confirm(self, context: Context, site: Site, server: Server) -> Items:
        return boots.confirm(context, site, server)

    def conceal(self, context: Context, site: Site) -> Items:
        for server in filter(_takes_marks, site.member.all(Server)):
            if server.mark and server.mark.is_sealed_form_of(context.world.marked_as(server)):
                yield writes.MarkServer(site.label(SEALING), server, server.mark, server.tags)

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        world, mark, why = context.world, server.mark, "it has lost the group's marks"
        if mark is None or not _takes_marks(server):
            return
        why = SEALING if mark.is_sealed_form_of(world.marked_as(server)) else why
        if mark.key != world.group.spec.digest and world.has_current_recipe(server):
            mark = replace(mark, key=world.group.spec.digest, version=world.group.source.version)
            why = f"version {mark.version} needs no new server"
        tags, edited = _tags(world, server.tags), mark != world.marked_as(server)
        if edited or tags != server.tags:
            yield writes.MarkServer(site.label(why), server, mark if edited else None, tags)
        yield from move_marks.take_over(context, site, server)

    def publish(self, context: Context, site: Site) -> Items:
        return move_marks.clear_once_healthy(context, site)

    def stop(self, context: Context, site: Site, server: Server) -> Items:
        return power.stop(context.world, site, server)

    def start(self, context: Context, site: Site, server: Server) -> Items:
        return power.start(context, site, server)

    def shut_down(self, context: Context, site: Site, server: Server) -> Items:
        return shutdown.shut_down(context, site, server)

    def check_update(self, context: Context, site: Site, change: Change) -> Items:
        yield from updating.check_resize(context, site, change.server) if change.resizes else ()
        yield from identity.check(context, site)

    def resize(self, context: Context, site: Site, server: Server) -> Items:
        return updating.resize(context, site, server)

    def end_resize(self, context: Context, site: Site, server: Server, *, keep: bool) -> Items:
        return updating.end_resize(context, site, server, keep=keep)

    def update(self, context: Context, site: Site, change: Change) -> Items:
        return updating.update(context, site, change)

    def spares_from_healing(self, world: World, member: Member, heal: Heal) -> str | None:
        """Its removal hook may have stopped its service, and a resize keeps the disk that healing would destroy."""
        update, running = member.update, member.server and member.server.runs
        waits = running and update and update.route is Route.RESIZE and not is_applied(world, member, update)
        return "waiting for its resize, which a scaling_group task goes on with" if waits else None

    def take_down(self, context: Context, site: Site, servers: Sequence[Server]) -> Items:
        for server in servers:
            if server.going and not server.restorable:
                continue
            if server.restorable:
                yield from _end_restoring(context, site, server)
            yield from writes.require_unlocked(site, server)
            frees = Counter({"instances": 1, "cores": server.vcpus, "ram": server.ram})
            for kind in context.world.at_work.of(BootPart):
                frees.update(kind.freed_with(context, site.member, server))
            serving = writes.has_served(context, site, server)
            stopped = is_shut_down(site.member, server)
            yield writes.DeleteServer(site.label(), server, serving, serving and site.member.stays, frees, stopped)

    def await_deletion(self, context: Context, site: Site, servers: Sequence[Server]) -> Items:
        for server in servers:
            # A request that reaches a host in the minute after its death is lost, and Nova does not send it again.
            again = writes.DeleteServer(site.label(), server) if server.task == "deleting" else None
            yield Wait(
                On.CLOUD, server.id, f"{site.member.name} ({server.id}) to be deleted", until="gone", repeat=again
            )

    def drift(self, world: World, member: Member, server: Server) -> Iterator[str]:
        return iter(drift.differences(world, member, server))

    def explain_drift(self, world: World, member: Member, server: Server) -> dict[str, str]:
        return drift.differences(world, member, server)

    def warnings(self, context: Context) -> Iterator[str]:
        return power.without_effect(context.world)

    def owed(self, world: World) -> dict[str, list[str]]:
        return power.owed(world)

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        server = turn.server
        recipe = world.recipe_of(server) if server else None
        image_id = (server.image_id if server else None) or (recipe.spec.image_id if recipe else None)
        names = {it.spec.image_id: it.spec.image_name or None for it in world.group.recipes.values()}
        return {
            "id": server.id if server else None,
            "status": server.status if server else None,
            "availability_zone": server.zone if server else None,
            "host_id": (server.host_id or None) if server else None,
            "image": server.image_id if server else None,
            "image_name": names.get(image_id or ""),
            "flavor": (server.flavor_name or None) if server else None,
            "created": format_time(server.created) if server and server.created else None,
        }


def _end_restoring(context: Context, site: Site, server: Server) -> Items:
    """For a server that somebody deleted by hand. It holds the slot's ports and volumes until it is gone for good."""
    member, slot, name = site.member, site.member.slot, site.member.name
    rejected = server.id in context.memory.rejected
    if not (slot and member.stays and server.launched) or member.server or site.trial or rejected:
        return
    restore = f"`openstack server restore {server.id}`"
    if held(context.world, member, Act.REMOVE) is Hold.PROTECTED:
        yield Problem(
            f"{name} is protected, and its server was deleted but can still be restored. Run {restore}, "
            "or lift the protection to have it deleted for good and made again."
        )
    if slot.replacement and slot.replacement.server_id == server.id:
        return  # the group was removing it anyway
    yield Notice(f"The deleted server of {name} goes for good, to free its ports. After that, {restore} cannot work.")


def _takes_marks(server: Server) -> bool:
    return not (server.busy or server.locked or server.status == "ERROR")


def _tags(world: World, others: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*others, MEMBER_TAG, group_tag(world.group.name))))
