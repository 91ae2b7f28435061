# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking servers, bays and slots away."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.group import State
from ..model.marks import Role
from ..model.plan import Action, Items, On, Problem, Wait
from ..model.resources import Server, Volume
from ..model.world import Bay, Holdings
from .building import await_volume, free_port
from .context import Context, task


def delete_servers(held: Holdings, bay: Bay, servers: Iterable[Server], reason: str, *, retire: bool = False) -> Items:
    """`retire` is for a replacement, whose successor must not boot from the old server's disk if that is left."""
    for server in servers:
        if server.going and (server.status != "SOFT_DELETED" or server.task):
            continue
        if server.locked:  # Nova would let an admin through
            yield Problem(f"{held.name} ({server.id}) is locked, so it was not deleted. Unlock it and run again.")
        for volume in held.volumes if retire and server.launched else ():
            if server.id in volume.server_ids and volume.mark and volume.mark.role is Role.BOOT:
                yield task(held, Action.RETIRE_VOLUME, "its server is replaced", ref=volume.id)
        yield task(held, Action.DELETE_SERVER, reason, turn=bay.turn, ref=server.id)


def await_deletion(held: Holdings, servers: Iterable[Server]) -> Items:
    for server in servers:
        yield Wait(On.DELETION, server.id, f"{held.name} ({server.id}) to be deleted")


def clear_bay(context: Context, held: Holdings, bay: Bay, reason: str) -> Items:
    yield from delete_servers(held, bay, bay.servers, reason, retire=bay is not held.trial)
    yield from await_deletion(held, bay.servers)
    yield from _delete_ports(context, held, bay, reason)


def drop_trial(context: Context, held: Holdings, reason: str) -> Items:
    if held.trial:
        yield from clear_bay(context, held, held.trial, reason)
        for volume in held.volumes:  # it never served, so there is nothing on it to keep
            if volume.mark and (volume.mark.role, volume.mark.turn) == (Role.BOOT, held.trial.turn):
                yield from delete_volume(held, volume, reason)
    for address in held.trial_addresses:
        yield task(held, Action.DELETE_TRIAL_FLOATING_IP, reason, ref=address.id)


def remove_slot(context: Context, held: Holdings) -> Items:
    if held.slot:  # still listed, so its hook has not run
        yield Wait(On.REMOVAL_HOOK, held.handle)
        if not context.intent.hold_removals:  # another run's hook: this one will not get past it
            return
    world, purge = context.world, context.intent.purge
    reason = "the group is smaller now" if world.group.state is State.PRESENT else "the group is deleted"
    for bay in held.bays:
        yield from delete_servers(held, bay, bay.servers, reason)
    for address in filter(None, (held.address, *held.spare_addresses, *held.trial_addresses)):
        if address.mark and (purge or not world.retains(address)):
            yield task(held, Action.DELETE_FLOATING_IP, f"{reason}; releasing {address.ip}", ref=address.id)
    for bay in held.bays:
        yield from await_deletion(held, bay.servers)
        yield from _delete_ports(context, held, bay, reason)
    for volume in held.volumes:
        if purge or not world.retains(volume):
            yield from delete_volume(held, volume, reason)


def delete_volume(held: Holdings, volume: Volume, reason: str) -> Items:
    bay = next((bay for bay in held.bays if any(it.id in volume.server_ids for it in bay.servers)), None)
    goes_with_server = bay and volume.dies_with_server
    if volume.status != "error":
        yield from await_volume(held, bay or Bay(), volume)
    if volume.status != "deleting" and not goes_with_server:
        yield task(held, Action.DELETE_VOLUME, f"{reason}; deleting {volume.name}", ref=volume.id)
        yield Wait(On.VOLUME)


def undo(context: Context, held: Holdings) -> Items:
    """After a failure: remove what this run made for a server that it could not deliver, and nothing else."""
    reason = "cleaning up after the failure"
    passed = any(it.mark and it.mark.passed for it in held.trial_addresses)
    # A deletion that seemed to fail may yet go through, and the new server would be the slot's only one.
    dismissed = (
        held.server
        and task(held, Action.DELETE_SERVER, "", turn=held.serving.turn, ref=held.server.id) in context.memory.refused
    )
    if not (passed or dismissed):
        yield from drop_trial(context, held, reason)
    bay = held.serving
    doomed = [server for server in bay.servers if server.id in context.memory.rejected]
    yield from delete_servers(held, bay, doomed, reason)
    if len(doomed) < len(bay.servers):
        return
    if held.address and held.address.mark and context.is_new(held.address):
        yield task(held, Action.DELETE_FLOATING_IP, reason, ref=held.address.id)
    yield from await_deletion(held, doomed)
    for port in filter(context.is_new, bay.ports):
        yield task(held, Action.DELETE_PORT, reason, turn=bay.turn, ref=port.id)
    for volume in filter(context.is_new, held.volumes):
        yield from delete_volume(held, volume, reason)


def _delete_ports(context: Context, held: Holdings, bay: Bay, reason: str) -> Items:
    for port in bay.ports:
        yield from free_port(context, held, bay, port)
        yield task(held, Action.DELETE_PORT, reason, turn=bay.turn, ref=port.id)
