# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How far a member's update has come, and what becomes of it when it fails or is no longer wanted."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ..model.application import VERSIONS, as_known, has_other_files, owes_roles, with_installed
from ..model.context import Context
from ..model.group import BootFailure, Group, Slot
from ..model.snapshot import Server
from ..model.update import ROUTES, Route, Stage, Update
from ..model.world import Member, World
from . import budget
from .health import Health, judge
from .holds import FORBIDS, Act, Hold, held, holds_of, is_out, is_waking
from .restores import is_committed
from .routes import drift_by_hand
from .status import Service, lacks_setup, lacks_traffic, status_of, was_sick


def is_applied(world: World, member: Member, update: Update) -> bool:
    """Whether all that is left is to check the member and to give it its traffic."""
    server = member.server
    if update.action:
        return not update.stages
    if server is None or holds_two_hosts(world, server, update):
        return False
    if update.undone:
        return update.route is Route.RESIZE
    if server.mark is None or server.mark.key != update.to or (update.route is Route.CONFIGURE and not update.begun):
        return False
    return not (update.drifted and ROUTES.keys() & set(drift_by_hand(world, member)))


def steering(context: Context, member: Member) -> Update | None:
    """The update that this run is to go on with. Any run finishes a resize that has begun."""
    world, update, server, slot = context.world, member.update, member.server, member.slot
    if not (update and server and slot and member.stays) or server.status == "ERROR":
        return None
    if member.replacement:
        return None
    if holds_two_hosts(world, server, update):
        return update
    if is_out(world, member):
        return None
    if is_applied(world, member, update):
        return update if server.status == "ACTIVE" or (update.action and server.runs) else None
    if update.action:
        return update if _goes_on_with_action(context, member, slot, server, update) else None
    resized = world.resize_has_begun(server, update)
    if update.route is Route.RESIZE and not resized:
        return update if context.intent.roll else None
    free = server.status == "ACTIVE" and not held(world, member, Act.UPDATE)
    return update if free and (context.intent.roll or resized) else None


def _goes_on_with_action(context: Context, member: Member, slot: Slot, server: Server, update: Update) -> bool:
    """Any run does for a server that is off, since it could not be started otherwise."""
    if is_committed(slot) or (is_waking(member) and update.stages[0] is not Stage.OTHER_ROLES):
        return not server.locked
    asked = is_asked_for(context, update) and not context.intent.only_restores
    others = (it for it in holds_of(context.world, member) if it is not Hold.IN_ACTION)
    return asked and server.status == "ACTIVE" and not any(Act.UPDATE in FORBIDS[it] for it in others)


def is_asked_for(context: Context, update: Update) -> bool:
    """What a rollout has left open binds only the tasks that ask for it."""
    return context.intent.action == update.action if update.action else context.intent.roll


def after_other_roles(slot: Slot, ended_on: Collection[str]) -> Slot:
    update = slot.update
    if update and update.server_id in ended_on and update.stages[:1] == (Stage.OTHER_ROLES,):
        return replace(slot, update=replace(update, stages=update.stages[1:]))
    return slot


def after_failure_of_other_roles(slot: Slot, failed_on: Collection[str], run: str) -> Slot:
    """Not if another run has begun them since."""
    update = slot.update
    if update and update.server_id in failed_on and update.handed == run:
        return replace(slot, update=replace(update, failed=True))
    return slot


def owing_roles(group: Group, member: Member, slot: Slot, server: Server) -> Slot:
    """For a server whose roles are to run again, with the version that it has."""
    return _without_application(member, slot, server) if VERSIONS.of(group) else slot.configuring(None)


def is_under_way(context: Context, member: Member) -> bool:
    update = steering(context, member)
    return update is not None and not is_applied(context.world, member, update)


def admitted(slot: Slot, update: Update | None) -> Slot:
    """A resized server is configured again: its roles may go by its size."""
    resizes = update is not None and update.route is Route.RESIZE
    return replace(slot.configuring(None) if resizes else slot, update=update)


def begun(member: Member, slot: Slot, server: Server, update: Update) -> Slot:
    """For a server that is drained to be configured."""
    return replace(_without_application(member, slot, server), update=replace(update, begun=True))


def _without_application(member: Member, slot: Slot, server: Server) -> Slot:
    return with_installed(slot, replace(as_known(replace(member, slot=slot), server), application=None, excused=False))


def unfinished(world: World) -> dict[int, Update]:
    """By slot. They outlast their batch if a member is stopped or locked midway."""
    return {it.number: update for it in world.staying if (update := it.update) and not is_applied(world, it, update)}


def reconsidered(context: Context, slot: Slot) -> Slot:
    """The slot with its update as today's wishes have it."""
    world = context.world
    member = world.members.get(slot.number)
    if slot.update is None or member is None:
        return slot
    update, server = member.update, member.server
    if slot.update.action:  # what has not begun has to fit today's budget again
        return slot if update and update.begun and slot.stays else replace(slot, update=None)
    if not (update and server and world.recipe_of(server) and update.to in world.group.recipes) or not slot.stays:
        return replace(slot, update=None)
    if is_out(world, member) and holds_two_hosts(world, server, update):  # it can pass no check
        return _undone(slot)
    if update.undone and server.unconfirmed and _is_better_finished(context, member, update):
        return replace(slot, update=replace(update, undone=False))
    if not context.intent.roll or update.undone:
        return slot
    stands = world.group.recipes[update.to].spec.server_digest == world.group.spec.server_digest
    if stands:
        slot = replace(slot, update=replace(update, to=world.group.spec.digest))
    if is_applied(world, member, update):
        return slot if stands else replace(_after_trial(context, member, slot, server, update), update=None)
    if update.route is Route.CONFIGURE and not update.begun:  # it has to fit today's budget again
        return replace(slot, update=None)
    if update.route is not Route.RESIZE or holds_two_hosts(world, server, update):
        return slot if stands or _is_better_finished(context, member, update) else _undone(slot)
    if world.resize_has_begun(server, update):
        return slot
    # What an earlier run admitted but never began has to fit today's budget again.
    drained = member.handle in context.intent.released and held(world, member, Act.UPDATE) in (None, Hold.STOPPED)
    return slot if stands and drained and context.rolling else replace(slot, update=None)


def _after_trial(context: Context, member: Member, slot: Slot, server: Server, update: Update) -> Slot:
    """Roles that left the server unwell count as not ended. The next version then has to make it pass its check."""
    if update.route is not Route.CONFIGURE or was_sick(member):
        return slot
    unwell = judge(context, member, member.serving).health in (Health.UNHEALTHY, Health.STARTING)
    return _without_application(member, slot, server) if unwell else slot


def with_own_files(context: Context, slot: Slot) -> Slot:
    """A change that other role files have left unwell could never end. A run with the right ones runs them again."""
    world, intent, member = context.world, context.intent, context.world.members.get(slot.number)
    if not (member and (server := member.server) and intent.roll and intent.hold_added and slot.stays):
        return slot
    configured = slot.update and is_applied(world, member, slot.update) and slot.update.route is Route.CONFIGURE
    changed = configured or (slot.replacement and slot.replacement.server_id != server.id)
    own = world.recipe_of(server)
    if not (changed and own and own.spec.roles == intent.fingerprint and has_other_files(world, member, server)):
        return slot
    unwell = judge(context, member, member.serving).failed or lacks_traffic(world, member)
    return _without_application(member, slot, server) if unwell and not is_out(world, member) else slot


def _is_better_finished(context: Context, member: Member, update: Update) -> bool:
    """Undoing it would cost service: it may have cured the member, or the budget has no room for a restart."""
    if update.route is Route.RESIZE:
        status = status_of(context, member)
        serves = status.is_reached and status.service > Service.DOWN
        return serves and budget.floor(context) == len(context.world.staying)
    return update.route is Route.NETWORK and was_sick(member)


def given_up(context: Context, slot: Slot) -> Group:
    """The record once a resize has failed. As with a put-back, the second time stops the rollout for good."""
    group, cause = context.group, context.memory.causes.get(slot.number)
    if cause is None or cause.refuses:  # the member was not touched
        return group.with_slots([_undone(slot)])
    again = bool(group.refusal and (group.refusal.rehearsed or group.refusal.final))
    return replace(
        group.with_slots([_undone(slot)]), refusal=BootFailure(cause.message[:500], rehearsed=True, final=again)
    )


def lack_a_probe(context: Context) -> bool:
    """Whether one may be all that is needed to close an update, which this run has finished for another task."""
    world = context.world
    applied = (it for it in world.staying if it.update and is_applied(world, it, it.update))
    return any(it.server and it.server.runs and it.server.id not in context.memory.probes for it in applied)


def settle(context: Context) -> Group:
    """Close the updates that are over. One that has yet to pass its check stays open, so that reruns fail too."""
    world, closed = context.world, []
    for member in world.staying:
        update, slot = member.update, member.slot
        if not (slot and slot.update) or (update and not is_applied(world, member, update)):
            continue
        if update and update.route is Route.RESIZE and context.intent.hold_added and not slot.configured:
            continue
        if member.server and lacks_setup(context, member, member.server) and owes_roles(world, member, member.server):
            continue
        checked = update and not update.undone and update.route is not Route.LIVE and not was_sick(member)
        if not checked or (judge(context, member, member.serving).proved and not lacks_traffic(world, member)):
            closed.append(replace(slot, update=None))
    return context.group.with_slots(closed)


def holds_two_hosts(world: World, server: Server, update: Update) -> bool:
    return (server.unconfirmed or server.resizing) and world.resize_has_begun(server, update)


def _undone(slot: Slot) -> Slot:
    """A revert also takes back what the hook for new servers did to the disk."""
    update = slot.update and replace(slot.update, undone=True)
    return replace(slot.configuring(None) if update and update.route is Route.RESIZE else slot, update=update)
