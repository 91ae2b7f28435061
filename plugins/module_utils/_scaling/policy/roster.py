# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing the record's list of slots in line with its size and settings.

The list is written before any resource, so the next run after a crash removes the same members that this one chose.
"""

from __future__ import annotations

from dataclasses import replace

from ..model.context import Context
from ..model.group import Cause, Group, Replacement, Slot
from ..model.phases import Recorder
from ..model.snapshot import Server
from ..model.update import Route
from ..model.world import Member, World
from . import budget, put_back, releases, restores, routes, scale_in, sizing, unproven, updates, warm
from .health import judge
from .holds import (
    Act,
    Hold,
    held,
    is_asleep,
    is_off_or_switching,
    is_out,
    is_shut_down,
    is_waking,
    without_stale_shutdown,
)
from .status import (
    Service,
    is_released,
    lacks_setup,
    lacks_traffic,
    status_of,
)


def reconcile(context: Context) -> Group:
    context = context.with_group(with_reports(context))
    context = context.with_group(put_back.settle(context))
    context = context.with_group(scale_in.reconsidering_surplus(context))
    context = context.with_group(warm.without_unfit(context))
    slots = assigned(context, _with_zones(context.world, _resized(context, list(context.group.slots))))
    slots = [updates.reconsidered(context, slot) for slot in slots if _is_listed(context.world, slot)]
    slots = [updates.with_own_files(context, slot) for slot in slots]
    group = replace(
        unproven.noting_rollout(context), slots=tuple(_without_void_replacement(context, slot) for slot in slots)
    )
    group = replace(
        group, slots=tuple(_after_shutdown(context, restores.reconsidered(context, it)) for it in group.slots)
    )
    group = unproven.trying_again(context, unproven.refilling_as_before(context, group))
    group = unproven.remembering_failure(context, group)
    shrinks = group.holds_canary and not all(slot.stays or slot.warm for slot in slots)
    return replace(group, release=group.release and replace(group.release, shrunk=True)) if shrinks else group


def with_reports(context: Context) -> Group:
    group = context.group
    for kind in context.world.kinds.of(Recorder) if context.intent.resumes else ():
        group = group.with_slots(kind.note_reports(context, it) for it in group.slots)
    return group


def assigned(context: Context, slots: list[Slot]) -> list[Slot]:
    for kind in context.world.kinds.of(Recorder):
        slots = kind.assign(context, slots)
    return slots


def with_hooks_owed(context: Context) -> Group:
    """For slots that were chosen to leave after `reconcile`."""
    return context.group.with_slots(it for it in assigned(context, list(context.group.slots)) if not it.stays)


def settle(context: Context) -> Group:
    """Close the replacements that are over. One of a rollout stays open until it passes, so that reruns fail too."""
    context = context.with_group(updates.settle(context))
    context = context.with_group(put_back.settle(context))
    world = context.world
    group = unproven.noting_rollout(context).with_slots(
        _settled(context, it, it.slot) for it in world.staying if it.slot
    )
    listed = (it for it in group.slots if _is_listed(world, it))
    group = replace(group, slots=tuple(without_stale_shutdown(world, it, context.memory.now) for it in listed))
    return releases.settle(context.with_group(group))


def _settled(context: Context, member: Member, slot: Slot) -> Slot:
    server = member.server
    if slot.replacement and server and _is_over(context, member, server, slot.replacement):
        slot = replace(slot, replacement=None)
    awake = server is None or not (server.halted or is_waking(member) or server.resizing)
    return replace(slot, asleep=False) if is_asleep(member) and awake and not is_out(context.world, member) else slot


def _is_over(context: Context, member: Member, server: Server, replacement: Replacement) -> bool:
    if member.replacement:
        given_up = member.number in context.memory.failed and replacement.cause is Cause.REQUEST
        return given_up and not _has_begun_to_go(context, member)
    if context.world.outdated(server):
        return True
    if (context.intent.hold_added and lacks_setup(context, member, server)) or (
        replacement.former and not server.launched
    ):
        return False
    if replacement.cause is not Cause.ROLLOUT:
        return True
    return judge(context, member, member.serving).proved and not lacks_traffic(context.world, member)


def _has_begun_to_go(context: Context, member: Member) -> bool:
    """Its removal hook has run, or it is shut down. Its replacement is then owed."""
    return member.handle in context.intent.released or is_shut_down(member)


def _after_shutdown(context: Context, slot: Slot) -> Slot:
    """A server that is stuck in a stop or a start on a fenced host cannot come back, whoever asked for that."""
    world, member = context.world, context.world.members.get(slot.number)
    server = member.server if member and member.handle in context.intent.fenced else None
    if member and server and server.task and is_off_or_switching(server) and slot.stays and not slot.replacement:
        lost = replace(slot, shut_down=server.id)
        if not held(world, replace(member, slot=lost), Act.REPLACE):
            why = "its host is fenced"
            return replace(lost, replacement=put_back.replacement(world, member, Cause.REQUEST, why, keep_version=True))
    return without_stale_shutdown(world, slot, context.memory.now)


def _is_listed(world: World, slot: Slot) -> bool:
    member = world.members.get(slot.number)
    if slot.warm:  # or what is left of it would be taken for a member's, and retained
        return bool(member and member.resources)
    return slot.stays or slot.hook_owed or (member is not None and member.server is not None)


def note_service(world: World) -> Group:
    served = (member.slot for member in world.staying if member.server and member.server.launched)
    return world.group.with_slots(replace(slot, served=True) for slot in served if slot)


def _resized(context: Context, slots: list[Slot]) -> list[Slot]:
    group, members = context.group, context.world.members
    if group.stopped:
        return slots
    staying = group.counted
    surplus = len(staying) - group.desired_capacity
    if surplus > 0:
        leaving = scale_in.chosen_to_leave(context, staying, surplus)
        return [replace(it, leaving=True, surplus=True) if it.number in leaving else it for it in slots]
    # Members on their way out are called back first. They are configured again: their removal hook may have run.
    running = [number for number, member in members.items() if member.server]
    returning = [number for number, member in members.items() if any(not it.per_turn for it in member.resources)]
    taken = {slot.number for slot in slots if slot.stays or slot.warm}
    # What a former member has left, such as its data, comes back before any warm server.
    warmed = warm.next_members(context)[: max(-surplus - len({*running, *returning} - taken), 0)] if surplus else []
    added = {
        number: Slot(number) for number in sizing.pick_numbers(taken, -surplus - len(warmed), [*running, *returning])
    }
    added |= {it.number: scale_in.called_back(it.configuring(None)) for it in slots if it.number in added}
    added |= {it.number: it for it in warmed}
    return [*(slot for slot in slots if slot.number not in added), *added.values()]


def _with_zones(world: World, slots: list[Slot]) -> list[Slot]:
    zones = world.group.availability_zones

    def present_zone(slot: Slot) -> str | None:
        member = world.members.get(slot.number)
        if not zones or slot.zone in zones or member is None:
            return slot.zone
        seen = (it.zone for it in (member.server, *member.resources) if it)
        return next((zone for zone in seen if zone in zones), None)

    staying = [slot for slot in slots if slot.stays and not slot.warm]
    spread = sizing.spread(zones, [present_zone(slot) for slot in staying])
    given = dict(zip((slot.number for slot in staying), spread, strict=True))
    return [replace(it, zone=given[it.number]) if given.get(it.number, it.zone) != it.zone else it for it in slots]


def _needs_its_trial(context: Context, member: Member) -> bool:
    """A surge waits for the next rollout only while the old server serves, or may do so after its removal hook."""
    if not (member.trial and member.server) or (is_released(member) and member.server.runs):
        return False
    fitness = status_of(context, member).fitness
    return fitness[member.serving.number] is Service.DOWN < fitness.get(member.trial.number, Service.DOWN)


def _is_replaced_by_the_rollout(context: Context, member: Member) -> bool:
    """The rollout takes those that are down first. A request could be waiting for one of them."""
    rolling, server = context.rolling, member.server
    if not (
        rolling and rolling.canary is None and not context.group.stepping and server and context.world.outdated(server)
    ):
        return False
    return routes.choose(context, rolling, member, server).route is Route.REPLACE


def _without_void_replacement(context: Context, slot: Slot) -> Slot:
    world, replacement = context.world, slot.replacement
    member = world.members.get(slot.number)
    if not member or not replacement or not member.replacement:
        return slot
    drained = _has_begun_to_go(context, member)
    void = not slot.stays or held(world, member, Act.REPLACE) in (
        Hold.STANDBY,
        Hold.GROUP_STOPPED,
        Hold.PROTECTED,
        Hold.ATTACHED,
    )
    # A verdict grows old. A run that heals reaches it again if it still holds.
    void = void or (replacement.cause is Cause.HEAL and not drained)
    unavailable, surge = budget.budgets(context)
    if replacement.cause is Cause.ROLLOUT and context.intent.roll:
        wanted = context.rolling and routes.is_behind(context, member) and (surge or not replacement.surge)
        # What an earlier run admitted but never began has to fit today's budget again.
        void = void or not wanted or not (member.trial or drained)
    elif replacement.action and not context.goes_on_with(replacement):  # it may have been stopped on purpose
        member = replace(member, slot=slot)  # with the roles that this call reports
        in_hand = (member.trial or is_released(member)) and not (context.intent.roll or context.intent.action)
        void = void or not in_hand or is_shut_down(member) or _needs_its_trial(context, member)
    elif replacement.cause is Cause.ROLLOUT:
        void = void or is_shut_down(member) or _needs_its_trial(context, replace(member, slot=slot))
    elif replacement.cause is Cause.REQUEST and not (member.trial or drained):
        void = void or _is_replaced_by_the_rollout(context, member)
    if void:
        return replace(slot, replacement=None)
    surges = replacement.surge
    if replacement.cause is Cause.REQUEST and not (member.trial or drained):
        surges = bool(surge) and not unavailable and status_of(context, member).service > Service.DOWN
    # The recipe may have changed since the decision, and with it whether there is anything to put back.
    cause, reason, keeps = replacement.cause, replacement.reason, bool(replacement.keeps)
    renewed = put_back.replacement(world, member, cause, reason, surge=surges, keep_version=keeps)
    return replace(slot, replacement=replace(renewed, action=replacement.action))
