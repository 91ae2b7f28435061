# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Filling an empty bay: ports, then the address, then volumes, then the server.

In that order an exhausted pool or quota shows before anything boots.
"""

from __future__ import annotations

from ..model.marks import Role
from ..model.plan import Action, Items, On, Problem, Wait
from ..model.resources import Port, Server, Volume
from ..model.world import Bay, Holdings
from .addresses import secure_address, secure_trial_address
from .context import Context, task

_VOLUME_IN_TRANSIT = ("creating", "downloading", "reserved", "attaching", "detaching", "deleting", "backing-up")


def build(context: Context, held: Holdings, bay: Bay, reason: str, *, trial: bool = False) -> Items:
    """If the bay still has a server, the caller has planned its deletion."""
    nics = context.group.spec.nics
    fitting = [
        port for index, nic in enumerate(nics) if (port := bay.port(index)) and port.network_id == nic.network_id
    ]
    for port in bay.ports:
        yield from free_port(context, held, bay, port)
        if port not in fitting:
            yield task(held, Action.DELETE_PORT, "the configuration has no such NIC", turn=bay.turn, ref=port.id)
        elif lacks_group(context, port) or port.security_group_ids != context.world.security_groups_for(nics[port.nic]):
            yield task(held, Action.UPDATE_PORT, "its security groups differ", turn=bay.turn, ref=port.id)
    for index in sorted(set(range(len(nics))) - {port.nic for port in fitting}):
        yield task(held, Action.CREATE_PORT, reason, turn=bay.turn, ref=str(index))
    secure = secure_trial_address if trial else secure_address
    yield from secure(context, held, Bay(bay.turn, tuple(fitting), bay.servers), reason)
    yield from _volumes(context, held, bay, reason)
    if delay := context.memory.delays.get(held.number):
        yield delay
    yield task(held, Action.CREATE_SERVER, reason, turn=bay.turn)
    yield Wait(On.BOOT)


def lacks_group(context: Context, port: Port) -> bool:
    """Whether the port needs a security group that is yet to be made."""
    return bool(port.port_security and context.group.security_group_rules and not context.world.security_group)


def free_port(context: Context, held: Holdings, bay: Bay, port: Port) -> Items:
    if not port.device_id or any(server.id == port.device_id for server in bay.servers):
        return
    if port.device_id in context.world.snapshot.resources:
        yield Problem(
            f"{held.name}: its port {port.id} is plugged into server {port.device_id}, which is not the group's. "
            "Detach the port from that server."
        )
    else:
        yield task(held, Action.UNBIND_PORT, "it is bound to a server that is gone", turn=bay.turn, ref=port.id)


def await_boot(context: Context, held: Holdings, server: Server) -> Items:
    if server.status == "BUILD":
        yield Wait(On.BOOT, server.id, f"{held.name} ({server.id}) to boot")
    elif server.stillborn:
        placement = any(words in server.fault.lower() for words in ("no valid host", "affinity", "exhausted all hosts"))
        fault = server.fault.rstrip(". ") or "Nova gives no reason"
        yield Problem(
            f"{held.name} failed to boot: {fault}. {_way_out(context, held, placement)}", server.id, placement
        )
    elif server.id == context.intruder and context.group.placement:
        message = f"{held.name} was placed against the {context.group.placement.policy} policy, so it was deleted."
        yield Problem(f"{message} Another client may be using the server group; run again.", server.id, placement=True)


def _way_out(context: Context, held: Holdings, placement: bool) -> str:
    policy = context.group.placement
    if not placement:
        return "Mend the cause, or pin an earlier `launch_config_version`, and run again."
    where = f" in zone {held.slot.zone}" if held.slot and held.slot.zone else ""
    if policy and policy.policy == "anti-affinity":
        cause = (
            f"The anti-affinity policy allows {policy.max_server_per_host} of the group's servers on a host, "
            f"and no host with room is left{where}."
        )
    elif policy and policy.policy == "affinity":
        cause = "The affinity policy keeps the group on one host, which has no room."
    else:
        cause = f"No host{where} has room for this flavor and image."
    if held.trial:
        return f"{cause} A surge needs room for one more server: set `max_surge: 0` and `max_unavailable: 1`."
    return f"{cause} Lower the size, add hosts{' or use a softer policy' if policy and policy.hard else ''}."


def _volumes(context: Context, held: Holdings, bay: Bay, reason: str) -> Items:
    spec = context.group.spec
    wanted = [(held.volume(Role.DATA, disk.name), Action.CREATE_VOLUME, disk.name) for disk in spec.data_volumes]
    if spec.boot_volume:
        boot = held.volume(Role.BOOT, spec.digest, bay.turn)
        if boot and boot.status == "deleting":
            yield from await_volume(held, bay, boot)
            boot = None
        # The boot volume of a server that is being replaced goes, or is retired, with that server.
        spent = boot and any(server.id in boot.server_ids for server in bay.servers)
        if boot and boot.status == "error" and boot.dies_with_server and not spent and not context.is_new(boot):
            spent = True
            yield task(held, Action.DELETE_VOLUME, f"{boot.name} is in error", ref=boot.id)
        wanted.append((None if spent else boot, Action.CREATE_BOOT_VOLUME, ""))
    for volume, create, name in wanted:
        if volume is None:
            yield task(held, create, reason, turn=bay.turn, ref=name)
    for volume, create, name in wanted:  # noqa: B007
        if volume is None:
            yield Wait(On.VOLUME)
        else:
            yield from await_volume(held, bay, volume)


def await_volume(held: Holdings, bay: Bay, volume: Volume) -> Items:
    ours = any(server.id in volume.server_ids for server in bay.servers)
    if volume.status in _VOLUME_IN_TRANSIT or ours:
        yield Wait(On.VOLUME, volume.id, f"volume {volume.name} ({volume.id}), which is {volume.status}")
    elif volume.server_ids:
        yield Problem(
            f"{held.name}: its volume {volume.name} ({volume.id}) is attached to server {volume.server_ids[0]}, "
            "which is not this member. Detach it."
        )
    elif volume.status != "available":
        yield Problem(
            f"{held.name}: Cinder reports its volume {volume.name} ({volume.id}) as {volume.status}. "
            "Check the volume type and the backend's capacity; if the volume is still there, repair or delete it."
        )
