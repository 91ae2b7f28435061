# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a task to the write that does it, and from a refusal to words that help."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..._cloud.connection import Cloud
from ..._core.errors import CloudError, FlotillaError
from ..model.plan import Action, Task
from ..model.resources import Address
from ..model.world import World
from . import network, servers, volumes
from .effect import Effect

_WRITES: dict[Action, Callable[[Cloud, World, Task], Effect]] = {
    Action.CREATE_SECURITY_GROUP: network.create_security_group,
    Action.CREATE_SECURITY_GROUP_RULES: network.create_rules,
    Action.DELETE_SECURITY_GROUP_RULE: network.delete_rule,
    Action.DELETE_SECURITY_GROUP: network.delete_security_group,
    Action.CREATE_SERVER_GROUP: servers.create_server_group,
    Action.DELETE_SERVER_GROUP: servers.delete_server_group,
    Action.UPDATE_PORT: network.update_port,
    Action.ATTACH_PORT: servers.attach_port,
    Action.UNBIND_PORT: network.unbind_port,
    Action.DELETE_PORT: network.delete_port,
    Action.CREATE_FLOATING_IP: network.create_address,
    Action.ATTACH_FLOATING_IP: network.attach_address,
    Action.DETACH_FLOATING_IP: network.detach_address,
    Action.MARK_FLOATING_IP: network.mark_address,
    Action.DELETE_FLOATING_IP: network.delete_address,
    Action.CREATE_TRIAL_FLOATING_IP: network.create_trial_address,
    Action.DETACH_TRIAL_FLOATING_IP: network.detach_trial_address,
    Action.DELETE_TRIAL_FLOATING_IP: network.delete_address,
    Action.CREATE_BOOT_VOLUME: volumes.create_boot_volume,
    Action.CREATE_VOLUME: volumes.create_data_volume,
    Action.MARK_VOLUME: volumes.mark_volume,
    Action.RETIRE_VOLUME: volumes.mark_volume,
    Action.DELETE_VOLUME: volumes.delete_volume,
    Action.CREATE_SERVER: servers.create_server,
    Action.MARK_SERVER: servers.mark_server,
    Action.DELETE_SERVER: servers.delete_server,
}

NO_ROUTER = "Add a router that has its gateway on the external network and an interface on the members' subnet."
_POOL_EMPTY = "The network has no free address. Release some, or ask for a larger subnet."
_WAYS_OUT = {
    "ExternalGatewayForFloatingIPNotFound": NO_ROUTER,
    "IpAddressGenerationFailure": _POOL_EMPTY,
    "ExternalIpAddressExhausted": _POOL_EMPTY,
    "OverQuota": "Have the quota raised, or lower the size.",
    "SecurityGroupInUse": "Take the security group off the ports and rules that are not the group's, and run again.",
}


def perform(cloud: Cloud, world: World, tasks: Sequence[Task]) -> Effect:
    """One request's worth: a single task, or any number of ports to create."""
    if tasks[0].action is Action.CREATE_PORT:
        return network.create_ports(cloud, world, tasks)
    return _WRITES[tasks[0].action](cloud, world, tasks[0])


def suggests_stale_snapshot(error: FlotillaError) -> bool:
    return isinstance(error, CloudError) and error.status in (404, 409) and error.kind not in _WAYS_OUT


def explain(world: World, task: Task, error: FlotillaError) -> str:
    subject = world.snapshot.resources.get(task.ref)
    what = task.action.replace("_", " ").replace("floating ip", "floating IP")
    what += f" {subject.ip}" if isinstance(subject, Address) else ""
    message = f"{task.target}: could not {what}. {error}"
    if not isinstance(error, CloudError) or error.status is None or error.status >= 429:
        return message
    if "quota" in error.detail.lower():
        return f"{message} {_WAYS_OUT['OverQuota']}"
    if error.status == 403:
        return f"{message} The cloud's policy forbids it: ask an administrator to do it, then run again."
    return f"{message} {_WAYS_OUT.get(error.kind, 'Mend the cause and run again.')}"
