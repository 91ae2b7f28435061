# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Who goes when a group shrinks, and who has to stay so that it goes on serving."""

from __future__ import annotations

from dataclasses import replace

from ..model.context import Context
from ..model.group import Group, Slot, State
from ..model.world import Member, World, per_world
from . import budget, sizing, steps
from .holds import Act, held, is_out, is_shut_down, is_waking
from .status import (
    Service,
    Status,
    Version,
    awaits_setup,
    is_on_probation,
    is_surplus,
    lacks_setup,
    status_of,
)


def chosen_to_leave(context: Context, staying: list[Slot], how_many: int) -> set[int]:
    """Fewer, if too few would be left that can serve."""
    group = context.group
    statuses = {it.number: status_of(context, context.world.members[it.number]) for it in staying}
    candidates = [_candidate(context, statuses[it.number], it) for it in staying]

    def among(candidates: list[sizing.Candidate]) -> set[int]:
        if group.held:
            canaries = steps.may_run_new(group)
            picked = sizing.pick_beside_canary(candidates, how_many, group.termination_policy, canaries)
        else:
            picked = sizing.pick_for_removal(candidates, how_many, group.termination_policy)
        others = dict(statuses)
        going = [others.pop(number) for number in picked]
        return {it.member.number for it in _within_floor(context, going, list(others.values()))}

    if len(chosen := among(candidates)) == how_many:
        return chosen
    # An empty slot may be needed, since it will serve. One that never will can go in its place.
    spare = chosen | {number for number, it in statuses.items() if _outlook(context, it) < Service.UNSURE}
    return among([replace(it, removable=it.removable and it.slot in spare) for it in candidates])


def reconsidering_surplus(context: Context) -> Group:
    """The choice of a scale-in that was cut short stands, unless it would leave too few of those that do best."""
    group, world = context.group, context.world
    if group.state is State.PRESENT and (
        unlisted := [it for it in world.members.values() if it.server and not it.slot]
    ):
        # Records of formats 1 and 2 do not list a slot that is to go, nor say who chose it.
        slots = (Slot(it.number, was_configured=it.handle, leaving=True, surplus=True) for it in unlisted)
        context = context.with_group(group := replace(group, slots=(*group.slots, *slots)))
    going = [status_of(context, it) for it in context.world.members.values() if is_surplus(it.slot)]
    staying = [status_of(context, it) for it in context.world.staying] if going else []
    if len(_within_floor(context, going, staying)) == len(going):
        return group
    return group.with_slots(
        called_back(it.member.slot) for it in going if it.member.slot and _outlook(context, it) > Service.DOWN
    )


def those_who_may_go(context: Context, members: list[Member]) -> set[int]:
    others = [status_of(context, it) for it in context.world.staying if it not in members]
    return {it.member.number for it in _within_floor(context, [status_of(context, it) for it in members], others)}


def called_back(slot: Slot) -> Slot:
    return replace(slot, leaving=False, surplus=False, hook_owed=False)


def _candidate(context: Context, status: Status, slot: Slot) -> sizing.Candidate:
    member, service = status.member, status.service
    had_served = is_waking(member) and _outlook(context, status) > Service.DOWN and not is_on_probation(member)
    if service is Service.SERVING or had_served or status.health.settling:
        broken = 0
    elif service > Service.AILING or status.health.pending:
        broken = 1
    else:
        broken = 2 + Service.AILING - service
    return sizing.Candidate(
        slot.number,
        zone=slot.zone,
        broken=broken,
        outdated=status.version is not Version.WANTED,
        stable=status.version is Version.STABLE,
        removable=not held(context.world, member, Act.SCALE_IN),
    )


def _within_floor(context: Context, going: list[Status], staying: list[Status]) -> list[Status]:
    """Those that may go, the first ones first."""
    floor = budget.floor_of_scale_in(context) if going else 0
    for least in (Service.UNSURE, Service.AILING, Service.UNTRIED):
        lack = floor - sum(_outlook(context, it) >= least for it in staying)
        kept = [it for it in reversed(going) if _outlook(context, it) >= least][: max(lack, 0)]
        numbers = {it.member.number for it in kept}
        going, staying = [it for it in going if it.member.number not in numbers], [*staying, *kept]
    return going


def _outlook(context: Context, status: Status) -> Service:
    """One that this run is to boot, start or have configured has yet to show how it is. The gate waits for that."""
    member, server = status.member, status.member.server
    if server and server.launched and lacks_setup(context, member, server):
        # Its roles may fail, and then a member that has yet to be started would stay off.
        coming = member.stays and awaits_setup(context, member) and not _is_starting(context.world)
    else:
        can_start = is_shut_down(member) and member.handle not in context.intent.fenced
        coming = not (server and server.launched) or is_waking(member) or can_start
    return Service.UNSURE if coming and not is_out(context.world, member) else status.service


@per_world
def _is_starting(world: World) -> bool:
    return any(map(is_waking, world.members.values()))
