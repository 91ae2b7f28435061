# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What follows when a member's server is gone and the cloud refuses its successor.

The slot gets its former recipe back, and the rollout stops. A rerun must not cost that member again, so it first boots
a trial server beside it: a rehearsal. If the successor is refused even after that, the rollout waits for the user.
"""

from __future__ import annotations

from dataclasses import replace

from ..model.context import Context
from ..model.group import BootFailure, Cause, Group, Replacement
from ..model.handover import GUESSED, is_guessed
from ..model.plan import Problem
from ..model.snapshot import Server
from ..model.update import has_flavor
from ..model.world import Member, World

MOST_FORMER_RECIPES = 8
"""Each may hold 64 KiB of userdata, and the record has to stay below its limit."""


def replacement(
    world: World, member: Member, cause: Cause, reason: str, *, surge: bool = False, keep_version: bool = False
) -> Replacement:
    """The decision to replace a member, with what to put back if its successor differs and is refused."""
    server, group = member.server, world.group
    recipe = world.recipe_of(server) if server and world.outdated(server) else None
    held = group.held and cause is not Cause.ROLLOUT  # it keeps its side of the canary
    if server and held and ((canary := world.has_current_recipe(server)) or recipe == group.stable):
        # A step heals with the stable version, unless that would meet what the new one has written.
        back = cause is Cause.HEAL and not group.holds_canary and not group.spec.data_volumes
        return Replacement(server.id, cause, reason, surge, canary=canary and not back)
    if server and keep_version and cause is Cause.HEAL and (stable := _stable_if_alone(world, server)):
        return Replacement(server.id, cause, reason, keeps=stable)
    if server is None or recipe is None or surge:
        return Replacement(member.handle, cause, reason, surge)
    if is_guessed(group, recipe) and not recipe.spec.boot_volume:  # only its own disk would make it the same again
        return Replacement(server.id, cause, reason)
    if keep_version and 0 < recipe.version < group.source.version:
        return Replacement(server.id, cause, reason, keeps=recipe.spec.digest)
    moves = member.slot is not None and member.slot.zone not in (None, server.zone)
    zone = server.zone if moves else None
    flavor = None if has_flavor(server, recipe.spec) else server.flavor_name
    return Replacement(server.id, cause, reason, former=recipe.spec.digest, former_zone=zone, former_flavor=flavor)


def _stable_if_alone(world: World, server: Server) -> str | None:
    """Its digest, if only this sick server has the new version: a successor on that could fail in the same way."""
    group, stable = world.group, world.group.stable
    if stable is None or group.returning or group.spec.data_volumes or is_guessed(group, stable):
        return None
    on_it = [it.server.id for it in world.staying if it.server and world.has_current_recipe(it.server)]
    return stable.spec.digest if on_it == [server.id] else None


def is_possible(context: Context, number: int) -> bool:
    """Whether the slot is without a server that has run, and has another recipe to try."""
    member, memory = context.world.members.get(number), context.memory
    if not member or not member.slot or not member.stays or number in memory.put_back or number in memory.failed:
        return False
    former = member.slot.replacement.former if member.slot.replacement else None
    server = member.server
    return former in context.group.recipes and (
        server is None or server.stillborn or server.id in context.memory.rejected
    )


def has_happened(world: World, member: Member) -> bool:
    replaced, server = member.slot.replacement if member.slot else None, member.server
    if not replaced or not server or not server.mark or server.id == replaced.server_id or server.stillborn:
        return False
    return server.mark.key == replaced.former and world.outdated(server)


def settle(context: Context) -> Group:
    """The record with the replacements closed that ended in a put-back, and the refusal noted."""
    group, world = context.group, context.world
    members = [member for member in world.staying if member.slot and has_happened(world, member)]
    if not members:
        return replace(group, refusal=None) if group.refusal and _was_disproved(world) else group
    reason = context.memory.put_back.get(members[0].number, "The run was killed before it could record why.")
    refusal = BootFailure(reason[:500], final=bool(group.refusal and (group.refusal.rehearsed or group.refusal.final)))
    closed = (replace(member.slot, replacement=None) for member in members if member.slot)
    return replace(group.with_slots(closed), refusal=refusal)


def _was_disproved(world: World) -> bool:
    """Whether a member that the user asked to have replaced now runs the recipe."""
    for member in world.staying:
        asked, server = member.slot.replacement if member.slot else None, member.server
        if (
            asked
            and asked.cause is Cause.REQUEST
            and asked.former
            and server
            and server.launched
            and not world.outdated(server)
        ):
            return True
    return False


def rehearsed(group: Group) -> Group:
    return replace(group, refusal=group.refusal and replace(group.refusal, rehearsed=True))


def outcome(context: Context, number: int, problem: Problem) -> Problem:
    """The failure, with what became of the member."""
    member = context.world.members[number]
    if member.server and not member.server.stillborn and context.world.outdated(member.server):
        version = context.world.version_of(member.server)
        return replace(problem, message=f"{problem.message} {member.name} was put back on version {version}.")
    return replace(problem, message=f"{problem.message} {member.name} could not be put back either.")


def with_recipes_in_use(world: World) -> Group:
    """The record without the former recipes that nothing needs any more, or a refusal that has no subject."""
    group = world.group
    servers = [it for member in world.members.values() for turn in member.turns for it in turn.servers]
    needed = {it.mark.key for it in servers if it.mark and not it.going}
    needed |= {it.former or it.keeps or "" for slot in group.slots if (it := slot.replacement)}
    needed |= {slot.update.to for slot in group.slots if slot.update}
    needed |= {group.release.stable} if group.release else set()
    # What else has a digest in its mark needs the recipe only to be given the new one, where that is its equal.
    own, former = group.spec.bare, (it.spec for it in group.former_recipes)
    alike = {it.bare.digest: it.digest for it in former if it.bare.server_digest == own.server_digest}
    marked = {it.mark.key for it in world.owned.values() if it.mark and not it.going}
    needed |= {alike[key] for key in marked.intersection(alike) - {own.digest}}
    kept = [it for it in group.former_recipes if it.spec.digest in needed - {group.spec.digest}]
    kept = sorted(kept, key=lambda it: it == group.stable)  # the last to be dropped
    behind = any(member.server and world.outdated(member.server) for member in world.staying)
    behind = behind or any(slot.replacement and slot.replacement.former for slot in group.slots)
    behind = behind or any(_is_resized_for_drift(group, member) for member in world.staying)
    group = replace(group, former_recipes=tuple(kept[-MOST_FORMER_RECIPES:]), refusal=group.refusal if behind else None)
    left = {it.spec.bare.digest for it in group.recipes.values()}
    return GUESSED.set(group, tuple(it for it in GUESSED.of(group) if it in left))


def _is_resized_for_drift(group: Group, member: Member) -> bool:
    """Whether every run would try that, although the member is not outdated."""
    if not (group.refusal and group.rolling_update and group.rolling_update.drifted and member.slot and member.server):
        return False
    return bool(member.slot.update) or not has_flavor(member.server, group.spec)
