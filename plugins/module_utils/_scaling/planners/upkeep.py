# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Mending what is around a server that stays: its ports, address and marks, and what a repeated create left."""

from __future__ import annotations

from dataclasses import replace

from ..model.marks import MEMBER_TAG, Role, group_tag
from ..model.plan import Action, Items, On, Task, Wait
from ..model.resources import Server, Volume
from ..model.world import Bay, Holdings
from .addresses import secure_address
from .building import free_port, lacks_group
from .context import Context, task
from .removal import await_deletion, delete_servers, delete_volume

TWIN_SECONDS = 300
"""Things made this close together, with the same mark, come from one create that was sent twice."""


def mend(context: Context, held: Holdings, server: Server) -> Items:
    bay = held.serving
    open_to_change = not (server.busy or server.locked or server.status == "ERROR")
    yield from _ports(context, held, server, plug=open_to_change)
    if bay.ports or open_to_change:
        yield from secure_address(context, held, bay, "the member has no address")
    if open_to_change and not (server.mark and {MEMBER_TAG, group_tag(context.group.name)} <= set(server.tags)):
        yield task(held, Action.MARK_SERVER, "it has lost the group's marks", turn=bay.turn, ref=server.id)
    for volume in held.volumes:
        if _is_litter(held, volume):
            items = delete_volume(held, volume, "no server needs it")
            yield from (replace(it, tidying=True) if isinstance(it, Task) else it for it in items)


def remark(context: Context, held: Holdings) -> Items:
    """Keep `retain` in the marks true to the settings: the mark decides once the setting, or the record, is gone."""
    stays = held.slot is not None and not held.slot.leaving
    for it in () if context.intent.purge else (held.address, *held.volumes):
        if it and it.mark and it.mark.retain != context.world.retains(it) and (stays or not it.mark.retain):
            action = Action.MARK_VOLUME if isinstance(it, Volume) else Action.MARK_FLOATING_IP
            yield task(held, action, "`retain` has changed", ref=it.id)


def resolve_twins(held: Holdings, bay: Bay) -> Items:
    """Nothing, unless the bay has a second server from a repeated create.

    The twin that fails unbinds the port from the one that runs, and only booting afresh mends that.
    """
    first, *others = bay.servers
    twins = [it for it in others if it.going or it.launched is None or abs(it.created - first.created) < TWIN_SECONDS]
    if not twins:
        return
    if booting := [it for it in (first, *twins) if it.status == "BUILD" and not it.going]:
        yield Wait(On.BOOT, booting[0].id, f"{held.name} ({booting[0].id}) to boot")
    plugged = all(port.device_id == first.id for port in bay.ports if port == bay.port(port.nic))
    if not plugged and any(abs(it.created - first.created) < TWIN_SECONDS for it in twins):
        twins.insert(0, first)  # first, because once its twin is gone nothing shows why its port is loose
    yield from delete_servers(held, bay, twins, "a create was sent twice")
    yield from await_deletion(held, twins)


def _ports(context: Context, held: Holdings, server: Server, *, plug: bool) -> Items:
    world, bay = context.world, held.serving
    for port in bay.ports:
        if port is not bay.port(port.nic):
            if not port.device_id:
                yield task(held, Action.DELETE_PORT, "a create was sent twice", turn=bay.turn, ref=port.id)
            continue
        if lacks_group(context, port) or port.security_group_ids != world.security_groups_in_service(port):
            yield task(held, Action.UPDATE_PORT, "the group's security group changed", turn=bay.turn, ref=port.id)
        if plug and port.device_id != server.id:
            yield from free_port(context, held, bay, port)
            yield task(held, Action.ATTACH_PORT, "it is not plugged in", turn=bay.turn, ref=str(port.nic))
    # How many NICs an outdated server should have is no longer known, but it needs the one with the address.
    wanted = [world.front_nic] * (not bay.ports) if world.outdated(server) else range(len(world.group.spec.nics))
    for nic in wanted if plug else ():
        if not bay.port(nic):
            yield task(held, Action.CREATE_PORT, "the member's port is missing", turn=bay.turn, ref=str(nic))
            yield task(held, Action.ATTACH_PORT, "the member's port is missing", turn=bay.turn, ref=str(nic))


def _is_litter(held: Holdings, volume: Volume) -> bool:
    mark = volume.mark
    if (
        mark is None
        or volume.server_ids
        or volume.status not in ("available", "error", "creating", "detaching", "deleting")
    ):
        return False
    if mark.role is Role.RETIRED_BOOT:
        return not mark.retain  # Nova deletes it with its server, but only logs a failure to
    kept = held.volume(mark.role, mark.key, mark.turn)
    if kept and kept != volume:
        return abs(volume.created - kept.created) < TWIN_SECONDS  # a later one may be a restored backup
    in_trial = held.trial is not None and mark.turn == held.trial.turn
    booted_from_another = any(it.server_ids and it.mark and it.mark.role is Role.BOOT for it in held.volumes)
    return mark.role is Role.BOOT and not mark.retain and not in_trial and booted_from_another
