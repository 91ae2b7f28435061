# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing the record's list of slots in line with its size and settings.

The list is written before any resource, so the next run after a crash removes the same members that this one chose.
"""

from __future__ import annotations

from dataclasses import replace

from ..model.context import Context
from ..model.group import Cause, Group, Slot
from ..model.settings import amount
from ..model.world import Member, World
from . import put_back, releases, routes, sizing, updates
from .health import Health, has_proved_itself, is_unserved, is_waking, judge


def reconcile(context: Context) -> Group:
    context = context.with_group(put_back.settle(context))
    slots = _with_zones(context.world, _resized(context, list(context.group.slots)))
    for kind in context.world.kinds.having("assign"):
        slots = kind.assign(context, slots)
    slots = [updates.reconsidered(context, slot) for slot in slots if not slot.leaving or slot.hook_owed]
    return replace(context.group, slots=tuple(_without_void_replacement(context, slot) for slot in slots))


def settle(context: Context, *, waited: bool) -> Group:
    """Close the replacements that are over. One of a rollout stays open until it passes, so that reruns fail too."""
    context = context.with_group(updates.settle(context, waited=waited))
    context, closed = context.with_group(put_back.settle(context)), []
    for member in context.world.staying:
        slot, server = member.slot, member.server
        if not (slot and slot.replacement and server):
            continue
        if server.id == slot.replacement.server_id:
            over = member.number in context.memory.failed and slot.replacement.cause is Cause.REQUEST
            over = over and server.id not in context.intent.released  # a member that was drained is still owed
        elif context.world.outdated(server):
            over = True
        elif (context.intent.hold_added and slot.configured != server.id) or (
            slot.replacement.former and not server.launched
        ):
            over = False
        else:
            binding = slot.replacement.cause is Cause.ROLLOUT and waited
            over = not binding or has_proved_itself(context, member)
        closed += [replace(slot, replacement=None)] * over
    return releases.settle(context.with_group(_awake(context.world.with_group(context.group.with_slots(closed)))))


def _awake(world: World) -> Group:
    started = (it.slot for it in world.staying if not (world.is_out(it) or is_waking(it)))
    return world.group.with_slots(replace(slot, asleep=False) for slot in started if slot and slot.asleep)


def note_service(world: World) -> Group:
    served = (member.slot for member in world.staying if member.server and member.server.launched)
    return world.group.with_slots(replace(slot, served=True) for slot in served if slot)


def _resized(context: Context, slots: list[Slot]) -> list[Slot]:
    group, members = context.group, context.world.members
    if group.stopped:
        return slots
    staying = [slot for slot in slots if not slot.leaving]
    surplus = len(staying) - group.desired_capacity
    if surplus > 0:
        serving = {slot.number for slot in staying if _takes_traffic(context.world, members[slot.number])}
        idle = {slot.number for slot in staying} - serving if serving else set()
        candidates = [_candidate(context, members[it.number], it, idle=it.number in idle) for it in staying]
        if group.held and group.release:
            canaries = amount(group.release.terms.canary or "0", group.desired_capacity, round_up=True)
            leaving = set(sizing.pick_beside_canary(candidates, surplus, group.termination_policy, canaries))
        else:
            leaving = set(sizing.pick_for_removal(candidates, surplus, group.termination_policy))
        return [replace(slot, leaving=True, replacement=None) if slot.number in leaving else slot for slot in slots]
    # Members on their way out are called back first, as new slots: their removal hook may have undone things.
    running = [number for number, member in members.items() if member.server]
    returning = [number for number, member in members.items() if any(not it.per_turn for it in member.resources)]
    numbers = sizing.pick_numbers({slot.number for slot in staying}, -surplus, [*running, *returning])
    added = {number: Slot(number) for number in numbers}
    added |= {it.number: Slot(it.number, it.zone, it.address) for it in slots if it.number in added}
    return [*(slot for slot in slots if slot.number not in added), *added.values()]


def _takes_traffic(world: World, member: Member) -> bool:
    return not (world.is_out(member) or is_unserved(world, member))


def _candidate(context: Context, member: Member, slot: Slot, *, idle: bool) -> sizing.Candidate:
    server = member.server
    return sizing.Candidate(
        slot.number,
        zone=slot.zone,
        broken=idle
        or not (server and (server.serves or is_waking(member)))
        or judge(context, member, member.serving).health is Health.UNHEALTHY,
        outdated=server is not None and context.world.outdated(server),
        stable=server is not None and context.world.runs_stable(server),
        removable=not (slot.protected or slot.standby or (server and server.locked)),
    )


def _with_zones(world: World, slots: list[Slot]) -> list[Slot]:
    zones = world.group.availability_zones

    def present_zone(slot: Slot) -> str | None:
        member = world.members.get(slot.number)
        if not zones or slot.zone in zones or member is None:
            return slot.zone
        seen = (it.zone for it in (member.server, *member.resources) if it)
        return next((zone for zone in seen if zone in zones), None)

    staying = [slot for slot in slots if not slot.leaving]
    spread = sizing.spread(zones, [present_zone(slot) for slot in staying])
    assigned = dict(zip((slot.number for slot in staying), spread, strict=True))
    return [
        replace(it, zone=assigned[it.number]) if assigned.get(it.number, it.zone) != it.zone else it for it in slots
    ]


def _without_void_replacement(context: Context, slot: Slot) -> Slot:
    member, replacement = context.world.members.get(slot.number), slot.replacement
    if not member or not replacement or not member.server or member.server.id != replacement.server_id:
        return slot
    # A verdict grows old. A run that heals reaches it again if it still holds.
    void = slot.protected or context.world.is_out(member)
    void = void or (replacement.cause is Cause.HEAL and member.handle not in context.intent.released)
    if replacement.cause is Cause.ROLLOUT and context.intent.roll:
        rolling = context.rolling
        surging = bool(rolling and amount(rolling.max_surge, 1, round_up=True))
        wanted = rolling and routes.is_behind(context, member) and (surging or not replacement.surge)
        # What an earlier run admitted but never began has to fit today's budget again.
        begun = member.trial or member.handle in context.intent.released
        void = void or not wanted or not begun
    if void:
        return replace(slot, replacement=None)
    # The recipe may have changed since the decision, and with it whether there is anything to put back.
    current = put_back.replacement(
        context.world, member, replacement.cause, replacement.reason, surge=replacement.surge
    )
    return replace(slot, replacement=current)
