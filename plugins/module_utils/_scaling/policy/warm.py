# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which warm servers become members, which go, and how many are to be made."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from ..._core.times import format_time
from ..model import action as actions
from ..model import handover
from ..model.action import Verb
from ..model.application import has_other_files, has_roles
from ..model.context import Context
from ..model.group import Cause, Group, Slot, State
from ..model.snapshot import Server
from ..model.warm import WARM_FAILURE, WARM_POOL, WarmFailure
from ..model.world import Member, World
from . import retention, scale_in, sizing
from .holds import Act, held, is_out
from .status import Service, status_of

_PAUSE_AFTER_FAILURE = 600


def pool(world: World) -> list[Member]:
    """The oldest first."""
    return [world.members[it.number] for it in world.group.slots if it.stays and it.warm]


def size_of(group: Group) -> int:
    settings = WARM_POOL.of(group)
    return settings.size if settings and group.state is State.PRESENT else 0


def broken(group: Group) -> frozenset[str]:
    """The ids of the warm servers whose roles have failed at the last try."""
    failure = WARM_FAILURE.of(group)
    return frozenset(failure.servers if failure else ())


def is_ready(member: Member) -> bool:
    """Whether all that is left is to stop it, or nothing."""
    return bool(member.slot and member.server and member.slot.warmed == member.server.id)


def _is_fit(context: Context, member: Member) -> bool:
    """Whether it has a version that new members get: now, or once a release that is held goes on."""
    world, server, slot = context.world, member.server, member.slot
    if not (server and slot) or server.status == "ERROR" or server.id in (slot.broken, *context.intent.broken):
        return False
    alike = world.has_current_recipe(server) or (world.runs_stable(server) and not world.group.stopped)
    return alike and not (world.misplaced(server) or has_other_files(world, member, server))


def discarding(world: World, members: Iterable[Member]) -> Group:
    free = (it.slot for it in members if it.slot and not held(world, it, Act.REMOVE))
    return world.group.with_slots(replace(it, leaving=True) for it in free)


def without_unfit(context: Context) -> Group:
    """Also without those beyond the pool's size that no growth is about to take."""
    group, members = context.group, pool(context.world)
    fit = [it for it in members if _is_fit(context, it) and (is_ready(it) or not group.stopped)]
    wanted = size_of(group) + max(group.desired_capacity - len(group.counted), 0)
    kept = {it.number for it in sorted(fit, key=lambda it: not is_ready(it))[:wanted]}
    group = discarding(context.world, (it for it in members if it.number not in kept))
    tried = context.intent.configured | context.intent.broken
    # Without a pause, the caller could be asked to run roles for ever.
    spoilt = {it.handle: it.name for it in members if it.handle in tried and it not in fit}
    why = f"The roles did not leave {', '.join(spoilt.values())} fit to serve."
    return pausing(context, group, why, sorted({*spoilt, *broken(group) & tried})) if spoilt else group


def pausing(context: Context, group: Group, reason: str, servers: Iterable[str] = ()) -> Group:
    until = int(context.memory.now) + _PAUSE_AFTER_FAILURE
    return WARM_FAILURE.set(group, WarmFailure(group.spec.digest, until, reason[:500], tuple(servers)))


def next_members(context: Context) -> list[Slot]:
    """The warm slots as members, the best first."""

    def can_start(server: Server) -> bool:
        idle = server.status in ("ACTIVE", "SHUTOFF") and server.task in (None, "powering-off")
        withheld = context.group.held and not context.world.runs_stable(server)
        return (idle or server.status == "BUILD") and not (server.locked or server.moving or withheld)

    free = (it for it in pool(context.world) if it.server and can_start(it.server) and _is_fit(context, it))
    return [_as_member(context, it, it.slot) for it in sorted(free, key=lambda it: not is_ready(it)) if it.slot]


def _as_member(context: Context, member: Member, slot: Slot) -> Slot:
    """The hook for added members has yet to announce it."""
    slot = replace(slot.configuring(None), warm=False, joined=int(context.memory.now))
    stopped = is_ready(member) or (member.server is not None and member.server.halted)
    return replace(slot, asleep=stopped)


def giving_way(context: Context, *, surges: bool) -> Group:
    """A surge may need their quota or their hosts. After an action on all members they would be the odd ones out."""
    world, action = context.world, actions.current(context)
    renews = action and not action.named and not action.roles and action.verb in (Verb.CONFIGURE, Verb.REPLACE)
    begun = (it.replacement for it in world.staying if it.replacement and it.replacement.surge)
    surges = surges or any(map(context.goes_on_with, begun))
    return discarding(world, pool(world)) if surges or renews else context.group


def standing_in(context: Context) -> Group:
    """A member that is healed keeps its name, address and volumes. A warm server serves until it is back."""
    group, world = context.group, context.world
    covered = {it.stands_in_for for it in group.staying}
    healed = (it for it in world.staying if not it.server or (it.replacement and it.replacement.cause is Cause.HEAL))
    needy = [
        it.number
        for it in healed
        if it.slot and it.slot.served and not (it.slot.stands_in_for or it.number in covered or is_out(world, it))
    ]
    ready = [it for it in next_members(context) if it.warmed] if needy and not group.spec.data_volumes else []
    ready = [it for it in ready if not retention.outliving(world, world.members[it.number])]  # it would be left over
    return group.with_slots(replace(it, stands_in_for=number) for it, number in zip(ready, needy, strict=False))


def awaited(context: Context) -> list[Member]:
    """The members that a warm server stands in for."""
    covered = {it.stands_in_for for it in context.group.staying}
    return [it for it in context.world.staying if it.number in covered and not is_out(context.world, it)]


def without_stand_ins(context: Context, supposed: Collection[int] = ()) -> Group:
    """Those go whose member serves again, or is `supposed` to. They have served, so they go as in a scale-in."""
    world, group = context.world, context.group
    back = (it for it in awaited(context) if it.number not in supposed)
    missed = {it.number for it in back if status_of(context, it).service < Service.SERVING}
    spare = [it for it in group.staying if it.stands_in_for and it.stands_in_for not in missed]
    free = [world.members[it.number] for it in spare if not held(world, world.members[it.number], Act.SCALE_IN)]
    going = scale_in.those_who_may_go(context, free) if free and not supposed else {it.number for it in free}
    return group.with_slots(
        replace(it, leaving=True, surplus=True, stands_in_for=0) for it in spare if it.number in going
    )


def why_none_is_made(context: Context) -> str | None:
    """Completes "the pool is not refilled, because ..."."""
    group, intent, failure = context.group, context.intent, WARM_FAILURE.of(context.group)
    spec = (group.stable if group.held and group.stable else group.recipe).spec
    if failure and failure.digest == group.spec.digest and context.memory.now < failure.until:
        return f"the last try has failed. The next is after {format_time(failure.until)}. {failure.reason}".rstrip(".")
    behind = any(it.server and context.world.outdated(it.server) for it in context.world.staying)
    if (group.refusal and behind) or (group.mid_rollout and not (group.held or context.rolling)):
        return f"the rollout of version {group.source.version} is unfinished"
    if has_roles(group) and not intent.hold_added:
        return "this run lacks the group's roles or hook"
    if intent.hold_added and spec.roles not in ("", intent.fingerprint):
        return "this run has other role files than the version that new members get"
    return None


def with_more(context: Context, how_many: int) -> Group:
    """They take only slots that hold nothing. Their zones keep the group level once they are members."""
    world, group = context.world, context.group
    in_use = (number for number, it in world.members.items() if it.resources)
    taken = {*(it.number for it in group.slots), *in_use, *(it.slot for it in handover.departing(group).values())}
    placed = [it.zone for it in group.slots if it.stays]
    zones = sizing.spread(group.availability_zones, [*placed, *[None] * how_many])[len(placed) :]
    numbers = sizing.pick_numbers(taken, how_many)
    return replace(
        group, slots=(*group.slots, *(Slot(n, zone, warm=True) for n, zone in zip(numbers, zones, strict=True)))
    )
