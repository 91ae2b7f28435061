# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Another zone or flavor for a boot that finds no host.

A slot that falls back to a zone stays there, since its volumes may. The flavor is tried afresh at every boot.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from ..._cloud import lookup
from ..._core.errors import InvalidInput
from ..._core.frozen import frozen
from ..model.context import Asking, Context, Site
from ..model.group import Group, Setting, Slot
from ..model.observing import Reporter
from ..model.phases import Builder, Recorder
from ..model.plan import Amend, Room
from ..model.snapshot import Server
from ..model.spec import Flavor
from ..model.world import Dispensable, Member, Turn, View, World, per_world
from ..options.declaring import Declared, Declarer
from .questions import Zones
from .volume.zones import can_follow


@frozen
class Fallback:
    zones: bool = False
    flavors: tuple[Flavor, ...] = ()


FALLBACK: Setting[Fallback | None] = Setting("fallback", Fallback | None, None)


class Fallbacks(Dispensable, Declarer, Recorder, Builder, Reporter):
    settings = (FALLBACK,)

    def concerns(self, world: World) -> bool:
        return FALLBACK.of(world.group) is not None

    def declare(self, task: Declared, group: Group) -> Group:
        given = task.options["fallback"]
        if given is None:
            return group
        if not given["enabled"]:
            return FALLBACK.set(group, None)
        names = [name.strip() for name in given["flavors"] or () if name.strip()]
        if not given["zones"] and not names:
            raise InvalidInput("`fallback` needs `zones: true` or `flavors`. To turn it off, give `enabled: false`.")
        if given["zones"] and len(group.availability_zones) < 2:
            task.warn(f"`fallback.zones` has no effect until group '{group.name}' has several `availability_zones`.")
        offered = lookup.flavors(task.resolver.cloud) if names else []
        found = (lookup.pick("flavor", name, offered) for name in names)
        flavors = dict.fromkeys(Flavor(it["id"], it["name"], it["vcpus"], it["ram"]) for it in found)
        return FALLBACK.set(group, Fallback(given["zones"], tuple(flavors)))

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        slots = [_where_it_is(context.world, slot) if slot.meant_for else slot for slot in slots]
        sizes = Counter(slot.zone for slot in slots if slot.stays)
        zones = context.group.availability_zones

        def is_missed(slot: Slot) -> bool:
            return slot.meant_for in zones and sizes[slot.meant_for] < sizes[slot.zone]

        return [replace(it, meant_for=None) if it.meant_for and not is_missed(it) else it for it in slots]

    def choose_site(self, context: Context, site: Site) -> Asking[Site]:
        if site.member.number in context.memory.put_back:
            return site._replace(fallback=_former_flavor(context.group, site.member))
        chosen, slot = (yield from next_site(context, site)) or site, site.member.slot
        if slot and chosen.zone != site.zone:  # the record comes first, since volumes are about to be made there
            moved = replace(slot, zone=chosen.zone, meant_for=slot.meant_for or slot.zone)
            yield Amend(context.group.with_slots([moved]))
        return chosen

    def warnings(self, context: Context) -> Iterator[str]:
        for member in context.world.staying:
            server = member.server
            if server and server.launched and context.is_new(server) and member.number in context.memory.no_room:
                where = f" in zone {server.zone}" if server.zone else ""
                yield f"{member.name} found no room at first, so it runs{where} with flavor {server.flavor_name}."

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        server, slot = turn.server, member.slot
        moved = bool(server and slot and slot.meant_for and server.zone != slot.meant_for)
        return {"fallback": ["flavor"] * bool(server and has_fallback_flavor(world, server)) + ["zone"] * moved}


def next_site(context: Context, site: Site, *, besides: Room | None = None) -> Asking[Site | None]:
    """The first zone and flavor that the slot has not tried in this run. None if there is none, or no fallback."""
    group, number, settings = context.group, site.member.number, FALLBACK.of(context.group)
    if settings is None or site.rehearsal or number in context.memory.put_back:
        return None
    tried = [*context.memory.no_room.get(number, ()), *filter(None, [besides])]
    zones = [tried[0].zone if tried else site.zone, site.zone]
    if settings.zones and group.availability_zones:
        sizes = _zone_sizes(context.world)
        enabled = yield from context.ask(Zones())
        zones = [*zones, *sorted(group.availability_zones, key=lambda zone: sizes[zone])]
        zones = [zone for zone in zones if enabled.get(zone or "")]
    for flavor in (site.recipe.spec.flavor, *settings.flavors):
        for zone in dict.fromkeys(zones):
            if Room(zone, flavor.name) not in tried and (
                zone == site.zone or (yield from can_follow(context, site, zone))
            ):
                return site._replace(zone=zone, fallback=flavor)
    return None


def _former_flavor(group: Group, member: Member) -> Flavor | None:
    """The fallback on which a replaced server ran. It has just left room for that, and perhaps for no more."""
    settings, replaced = FALLBACK.of(group), member.slot and member.slot.replacement
    flavors = settings.flavors if settings else ()
    return next((it for it in flavors if replaced and it.name == replaced.former_flavor), None)


@per_world
def _zone_sizes(world: World) -> Counter[str | None]:
    return Counter(slot.zone for slot in world.group.staying)


def has_fallback_flavor(world: World, server: Server) -> bool:
    settings, recipe = FALLBACK.of(world.group), world.recipe_of(server)
    if settings is None or recipe is None or recipe.spec.flavor_name == server.flavor_name:
        return False
    return any(it.name == server.flavor_name for it in settings.flavors)


def _where_it_is(world: World, slot: Slot) -> Slot:
    """A slot whose tries all failed is left with the zone of the last one."""
    member = world.members.get(slot.number)
    if member is None or member.trial:
        return slot
    if member.server and member.server.launched:
        zone = member.server.zone if member.server.zone in world.group.availability_zones else slot.zone
    else:
        bound = any(it.zone == slot.zone for it in member.resources if not (isinstance(it, Server) and it.stillborn))
        zone = slot.zone if bound else slot.meant_for
    return replace(slot, zone=zone) if zone in world.group.availability_zones else slot
