# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing the record's list of slots in line with its size and settings.

The list is written before any resource, so the next run after a crash removes the same members that this one chose.
"""

from __future__ import annotations

from dataclasses import replace

from ..._core.errors import Refused
from ..model.group import Cause, Group, Slot, State
from ..model.marks import Role
from ..model.resources import Port, Server
from ..model.settings import amount
from ..model.world import Holdings, World
from . import sizing
from .context import Context
from .health import Health, judge


def reconcile(context: Context) -> Group:
    slots = [_with_hooks(context, context.world.holdings[slot.number], slot) for slot in context.group.slots]
    slots = [_with_removal_hook(context, slot) if slot.leaving else slot for slot in _resized(context, slots)]
    slots = [slot for slot in slots if not slot.leaving or slot.hook_owed]
    slots = _with_addresses(context.world, _with_zones(context.world, slots))
    return replace(context.group, slots=tuple(_without_void_replacement(context, slot) for slot in slots))


def settle(context: Context, *, waited: bool) -> Group:
    """Close the replacements that are over. One of a rollout stays open until it passes, so that reruns fail too."""
    closed = []
    for held in context.world.staying:
        slot, server = held.slot, held.server
        if slot and slot.replacement and server and server.id != slot.replacement.server_id:
            if context.intent.hold_added and slot.configured != server.id and not context.world.outdated(server):
                continue
            binding = slot.replacement.cause is Cause.ROLLOUT and waited and not context.world.outdated(server)
            if not binding or judge(context, held, held.serving).health is Health.HEALTHY:
                closed.append(replace(slot, replacement=None))
    return context.group.with_slots(closed)


def note_service(world: World) -> Group:
    served = (held.slot for held in world.staying if held.server and held.server.launched)
    return world.group.with_slots(replace(slot, served=True) for slot in served if slot)


def _with_hooks(context: Context, held: Holdings, slot: Slot) -> Slot:
    for bay in held.bays if context.intent.configured else ():
        if bay.server and bay.server.id in context.intent.configured:
            slot = replace(slot, configured=bay.server.id)
    if context.intent.released and held.handle in context.intent.released:
        # Whichever server the slot ends up with is announced again: the hook may have undone things by name.
        slot = replace(slot, configured=None)
    return slot


def _with_removal_hook(context: Context, slot: Slot) -> Slot:
    """A hook that one run owes binds the runs that have no hooks too: the member may be draining this minute."""
    held = context.world.holdings[slot.number]
    announced = bool(slot.configured or (held.server and held.server.launched))
    owed = slot.hook_owed or (context.intent.hold_removals and announced)
    return replace(slot, hook_owed=owed and context.intent.released.isdisjoint((held.handle, held.name)))


def _resized(context: Context, slots: list[Slot]) -> list[Slot]:
    group, world = context.group, context.world
    staying = [slot for slot in slots if not slot.leaving]
    surplus = len(staying) - group.desired_capacity
    if surplus > 0:
        candidates = [_candidate(context, world.holdings[slot.number], slot) for slot in staying]
        leaving = set(sizing.pick_for_removal(candidates, surplus, group.termination_policy))
        return [replace(slot, leaving=True, replacement=None) if slot.number in leaving else slot for slot in slots]
    # Members on their way out are called back first, as new slots: their removal hook may have undone things.
    running = [number for number, held in world.holdings.items() if held.server]
    returning = [number for number, held in world.holdings.items() if held.address or held.volumes]
    numbers = sizing.pick_numbers({slot.number for slot in staying}, -surplus, [*running, *returning])
    added = {number: Slot(number) for number in numbers}
    added |= {it.number: Slot(it.number, it.zone, it.address) for it in slots if it.number in added}
    return [*(slot for slot in slots if slot.number not in added), *added.values()]


def _candidate(context: Context, held: Holdings, slot: Slot) -> sizing.Candidate:
    server = held.server
    return sizing.Candidate(
        slot.number,
        zone=slot.zone,
        broken=server is None or judge(context, held, held.serving).health is Health.UNHEALTHY,
        outdated=server is not None and context.world.outdated(server),
        removable=not slot.protected and not (server and server.locked),
    )


def _with_zones(world: World, slots: list[Slot]) -> list[Slot]:
    zones = world.group.availability_zones

    def present_zone(slot: Slot) -> str | None:
        if not zones or slot.zone in zones:
            return slot.zone
        held = world.holdings.get(slot.number)
        if held and held.server and held.server.zone not in zones:
            _refuse_to_strand_volumes(held, held.server)
        seen = (held.server.zone if held.server else None, *(it.zone for it in held.volumes)) if held else ()
        return next((zone for zone in seen if zone in zones), None)

    staying = [slot for slot in slots if not slot.leaving]
    assigned = dict(
        zip((slot.number for slot in staying), sizing.spread(zones, [present_zone(s) for s in staying]), strict=True)
    )
    return [
        replace(it, zone=assigned[it.number]) if assigned.get(it.number, it.zone) != it.zone else it for it in slots
    ]


def _refuse_to_strand_volumes(held: Holdings, server: Server) -> None:
    for volume in held.volumes:
        if volume.mark and volume.mark.role is Role.DATA and volume.zone == server.zone:
            raise Refused(
                f"`availability_zones` does not list {volume.zone}, but the volume {volume.name} of {held.name} is "
                "there and cannot follow it to another zone. List the zone, or remove that member first."
            )


def _with_addresses(world: World, slots: list[Slot]) -> list[Slot]:
    """Hand out the user's own addresses. Slot N prefers the Nth, so that a group made anew gets the same ones."""
    settings = world.group.floating_ip
    if not settings or world.group.state is not State.PRESENT:
        return slots
    listed = set(settings.addresses)
    slots = [it if it.leaving or not it.address or it.address in listed else replace(it, address=None) for it in slots]
    if not listed:
        return slots
    own_ports = {None, *(port.id for port in world.own(Port))}
    usable = {ip for ip in listed if ip in world.addresses_by_ip and world.addresses_by_ip[ip].port_id in own_ports}
    free = dict.fromkeys(ip for ip in settings.addresses if ip in usable)
    for slot in slots:
        free.pop(slot.address or "", None)

    def has_own(slot: Slot) -> bool:
        held = world.holdings.get(slot.number)
        return bool(held and held.address and held.address.mark)

    lacking = [slot.number for slot in slots if not slot.leaving and not slot.address and not has_own(slot)]
    if len(lacking) > len(free) and not settings.network_id:
        unusable = ", ".join(sorted(listed - usable))
        raise Refused(
            f"{len(lacking)} more members need an address, but only {len(free)} of `floating_ip.addresses` are free"
            f"{f' (missing or in use elsewhere: {unusable})' if unusable else ''}. "
            "List more, or add `floating_ip.network` to allocate the rest."
        )
    nth = dict(enumerate(settings.addresses, start=1))
    given = {number: nth[number] for number in lacking if nth.get(number) in free}
    taken = set(given.values())
    left = [ip for ip in free if ip not in taken]
    given |= dict(zip([number for number in lacking if number not in given], left, strict=False))
    return [replace(slot, address=given.get(slot.number, slot.address)) for slot in slots]


def _without_void_replacement(context: Context, slot: Slot) -> Slot:
    held, replacement = context.world.holdings.get(slot.number), slot.replacement
    if not held or not replacement or not held.server or held.server.id != replacement.server_id:
        return slot
    # A verdict grows old. A run that heals reaches it again if it still holds.
    void = slot.protected or (replacement.cause is Cause.HEAL and held.handle not in context.intent.released)
    if replacement.cause is Cause.ROLLOUT and context.intent.roll:
        rolling = context.rolling
        surging = bool(rolling and amount(rolling.max_surge, 1, round_up=True))
        wanted = rolling and context.world.outdated(held.server) and (surging or not replacement.surge)
        # What an earlier run admitted but never began has to fit today's budget again.
        begun = held.trial or held.handle in context.intent.released
        void = void or not wanted or not begun
    return replace(slot, replacement=None) if void else slot
