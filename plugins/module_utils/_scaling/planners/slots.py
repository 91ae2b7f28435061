# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""All that is left to do for one slot."""

from __future__ import annotations

from ..model.group import Cause, Replacement, Slot
from ..model.plan import Action, Items, On, Problem, Wait
from ..model.resources import Server
from ..model.world import Bay, Holdings
from .addresses import secure_trial_address, trial_address
from .building import await_boot, build
from .context import Context, task
from .health import Health, held_back, judge
from .removal import await_deletion, clear_bay, delete_servers, drop_trial, remove_slot, undo
from .upkeep import mend, remark, resolve_twins


def plan_slot(context: Context, held: Holdings, *, due: bool = False) -> Items:
    """`due` says that the rollout is going to replace the member, so that configuring it would be wasted."""
    slot = held.slot
    if held.number not in context.memory.failed:
        yield from remark(context, held)
    if slot is None or slot.leaving:
        yield from remove_slot(context, held)
        return
    if held.number in context.memory.failed:
        yield from undo(context, held)
        return
    for bay in held.stale:
        yield from clear_bay(context, held, bay, "its successor has taken over")
    server, replacement = held.server, slot.replacement
    if not (server and replacement and replacement.server_id == server.id):
        replacement = None
    if not (replacement and replacement.surge and held.trial):
        yield from drop_trial(context, held, "the surge is over")
    if held.serving.servers and (twins := list(resolve_twins(held, held.serving))):
        yield from twins
    elif server is None or _is_refused(context, server):
        yield from _refill(context, held, slot)
    elif replacement and (replacement.cause is not Cause.ROLLOUT or context.intent.roll or _has_passed(held)):
        yield from replace_member(context, held, server, replacement)
    else:
        yield from _keep(context, held, slot, server, due=due or replacement is not None)


def replace_member(context: Context, held: Holdings, server: Server, replacement: Replacement) -> Items:
    if replacement.surge:
        yield from _surge(context, held, server, replacement.reason)
        return
    yield from _let_go(context, held, server, replacement.cause)
    yield from delete_servers(held, held.serving, [server], replacement.reason, retire=True)
    yield from await_deletion(held, [server])
    yield from build(context, held, held.serving, replacement.reason)


def _is_refused(context: Context, server: Server) -> bool:
    """A boot that failed in this run is first reported, and then rejected. One from an earlier run just goes."""
    return server.id in context.memory.rejected or (server.stillborn and not context.is_new(server))


def _refill(context: Context, held: Holdings, slot: Slot) -> Items:
    bay = held.serving
    if slot.replacement:
        reason = slot.replacement.reason
    elif bay.server and not bay.server.launched:
        reason = "its server never booted"
    else:
        reason = "its server is gone" if slot.served else "the slot is empty"
    yield from delete_servers(held, bay, bay.servers, reason)
    yield from await_deletion(held, bay.servers)
    yield from build(context, held, bay, reason)


def _keep(context: Context, held: Holdings, slot: Slot, server: Server, *, due: bool) -> Items:
    yield from await_boot(context, held, server)
    yield from mend(context, held, server)
    if due:
        return
    yield from _configure(context, slot, server)
    succeeds = slot.replacement and (slot.replacement.cause is not Cause.ROLLOUT or context.intent.roll)
    if (succeeds or server.id in context.intent.configured) and not context.world.outdated(server):
        yield from _await_health(context, held, held.serving, server)


def _surge(context: Context, held: Holdings, old: Server, reason: str) -> Items:
    bay = held.trial or Bay(held.serving.turn + 1)
    new = bay.live_server
    if bay.servers and (twins := list(resolve_twins(held, bay))):
        yield from twins
        return
    if new is None or _is_refused(context, new) or context.world.outdated(new):
        yield from delete_servers(held, bay, bay.servers, "it is not the server that the rollout needs")
        yield from await_deletion(held, bay.servers)
        yield from build(context, held, bay, reason, trial=True)
    elif not _has_passed(held):
        yield from await_boot(context, held, new)
        yield from secure_trial_address(context, held, bay, reason)
        if held.slot and held.handle not in context.intent.released:
            yield from _configure(context, held.slot, new)
        yield from _await_health(context, held, bay, new)
    if not _has_passed(held):
        yield from _let_go(context, held, old, Cause.ROLLOUT)
    if context.group.floating_ip:
        yield from _hand_over(held, bay)
    yield from clear_bay(context, held, held.serving, "its successor has taken over")
    if context.group.floating_ip:
        yield task(held, Action.DELETE_TRIAL_FLOATING_IP, "the surge is over")


def _hand_over(held: Holdings, bay: Bay) -> Items:
    """Two requests. The first also notes that the check was passed, so a run killed between them resumes here."""
    why = "the new server passed its check"
    if held.address is None:
        yield task(held, Action.CREATE_FLOATING_IP, "the member has no address", turn=held.serving.turn)
    if not _has_passed(held):
        trial = trial_address(held, bay)
        yield task(held, Action.DETACH_TRIAL_FLOATING_IP, why, turn=bay.turn, ref=trial.id if trial else "")
    yield task(held, Action.ATTACH_FLOATING_IP, why, turn=bay.turn, ref=held.address.id if held.address else "")


def _has_passed(held: Holdings) -> bool:
    server = held.trial.live_server if held.trial else None
    address = trial_address(held, held.trial) if held.trial else None
    passed = address.mark.passed if address and address.mark and not address.port_id else None
    return server is not None and server.status == "ACTIVE" and server.id == passed


def _configure(context: Context, slot: Slot, server: Server) -> Items:
    if context.intent.hold_added and slot.configured != server.id and server.status == "ACTIVE":
        yield Wait(On.ADDED_HOOK, server.id)


def _let_go(context: Context, held: Holdings, server: Server, cause: Cause) -> Items:
    """The last look before a server that once ran is replaced."""
    obstacle = held_back(context, held)
    if obstacle and not (obstacle == "stopped" and server.id in context.intent.released):  # its hook may stop it
        yield Problem(f"{held.name} is {obstacle}, so the {cause} did not replace it. Run again once that has ended.")
    if context.intent.hold_removals and server.id not in context.intent.released:
        yield Wait(On.REMOVAL_HOOK, server.id)


def _await_health(context: Context, held: Holdings, bay: Bay, server: Server) -> Items:
    verdict = judge(context, held, bay)
    on_trial = bay is held.trial
    if verdict.health in (Health.UNHEALTHY, Health.STOPPED):
        outcome = (
            "It was deleted, and the old server keeps the address." if on_trial else "It is left for you to inspect."
        )
        yield Problem(
            f"The new server of {held.name} ({server.id}) failed its health check: {verdict.detail}. {outcome} "
            "Mend the configuration, or pin the earlier `launch_config_version` to roll back."
        )
    elif verdict.health is not Health.HEALTHY:
        yield Wait(On.HEALTH, server.id, f"{held.name} to pass its health check ({verdict.detail})")
