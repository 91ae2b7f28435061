# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes to Neutron."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace

from ..._cloud.connection import Cloud
from ..._cloud.replies import Json
from ..._core.errors import Refused
from .. import reading
from ..model.marks import Mark, Role
from ..model.plan import Task
from ..model.resources import Address, Port
from ..model.settings import Rule
from ..model.world import World
from ..planners.shared import missing_rules, wanted_rules
from .effect import Effect


def create_ports(cloud: Cloud, world: World, tasks: Sequence[Task]) -> Effect:
    def body(task: Task) -> Json:
        nic = world.group.spec.nics[int(task.ref)]
        port: Json = {
            "name": task.target if task.ref == "0" else f"{task.target}-nic{task.ref}",
            "description": str(world.mark(Role.PORT, task.slot, turn=task.turn, key=task.ref)),
            "network_id": nic.network_id,
        }
        groups = sorted(world.security_groups_for(nic))
        return {**port, "security_groups": groups} if groups else port

    reply = cloud.network.post("/ports", {"ports": [body(task) for task in tasks]})
    return Effect(tuple(map(reading.port, reply.body["ports"])))


def update_port(cloud: Cloud, world: World, task: Task) -> Effect:
    port = world.snapshot.one(Port, task.ref)
    if world.holdings[task.slot].bay(task.turn).live_server:
        groups = world.security_groups_in_service(port)
    else:
        groups = world.security_groups_for(world.group.spec.nics[port.nic])
    return _put_port(cloud, task.ref, {"security_groups": sorted(groups)})


def unbind_port(cloud: Cloud, world: World, task: Task) -> Effect:
    return _put_port(cloud, task.ref, {"device_id": "", "device_owner": ""})


def delete_port(cloud: Cloud, world: World, task: Task) -> Effect:
    cloud.network.delete(f"/ports/{task.ref}")
    return Effect(drop=(task.ref,))


def create_address(cloud: Cloud, world: World, task: Task) -> Effect:
    retain = bool(world.group.floating_ip and world.group.floating_ip.retain)
    return _allocate(cloud, world, task, world.mark(Role.ADDRESS, task.slot, retain=retain))


def create_trial_address(cloud: Cloud, world: World, task: Task) -> Effect:
    return _allocate(cloud, world, task, world.mark(Role.TRIAL_ADDRESS, task.slot, turn=task.turn))


def attach_address(cloud: Cloud, world: World, task: Task) -> Effect:
    return _put_address(cloud, task.ref, _binding(world, task))


def detach_address(cloud: Cloud, world: World, task: Task) -> Effect:
    return _put_address(cloud, task.ref, {"port_id": None})


def detach_trial_address(cloud: Cloud, world: World, task: Task) -> Effect:
    server = world.holdings[task.slot].bay(task.turn).servers[0]
    mark = world.mark(Role.TRIAL_ADDRESS, task.slot, turn=task.turn, passed=server.id)
    return _put_address(cloud, task.ref, {"port_id": None, "description": str(mark)})


def mark_address(cloud: Cloud, world: World, task: Task) -> Effect:
    mark = world.mark(Role.ADDRESS, task.slot, retain=world.retains(world.snapshot.one(Address, task.ref)))
    # Neutron takes an update without `port_id` for a request to detach.
    port_id = world.snapshot.one(Address, task.ref).port_id
    return _put_address(cloud, task.ref, {"description": str(mark), "port_id": port_id})


def delete_address(cloud: Cloud, world: World, task: Task) -> Effect:
    cloud.network.delete(f"/floatingips/{task.ref}")
    return Effect(drop=(task.ref,))


def create_security_group(cloud: Cloud, world: World, task: Task) -> Effect:
    body = {"name": f"flotilla-{world.group.name}", "description": str(world.mark(Role.SHARED))}
    reply = cloud.network.post("/security-groups", {"security_group": body})
    group = reading.security_group(reply.body["security_group"])
    # Each cloud chooses which rules a new group starts with, so no plan could list the ones that have to go.
    wanted = set(wanted_rules(world))
    for rule_id in (key for key, rule in group.rules.items() if rule not in wanted):
        cloud.network.delete(f"/security-group-rules/{rule_id}")
    return Effect((replace(group, rules={key: rule for key, rule in group.rules.items() if rule in wanted}),))


def create_rules(cloud: Cloud, world: World, task: Task) -> Effect:
    group = world.security_group
    if group is None:
        return Effect()
    rules = [
        {**{k: v for k, v in asdict(rule).items() if v is not None}, "security_group_id": group.id}
        for rule in missing_rules(world)
    ]
    made = cloud.network.post("/security-group-rules", {"security_group_rules": rules}).body["security_group_rules"]
    return Effect((replace(group, rules={**group.rules, **{rule["id"]: Rule.of(rule) for rule in made}}),))


def delete_rule(cloud: Cloud, world: World, task: Task) -> Effect:
    cloud.network.delete(f"/security-group-rules/{task.ref}")
    group = world.security_group
    return Effect((replace(group, rules={k: v for k, v in group.rules.items() if k != task.ref}),) if group else ())


def delete_security_group(cloud: Cloud, world: World, task: Task) -> Effect:
    cloud.network.delete(f"/security-groups/{task.ref}")
    return Effect(drop=(task.ref,))


def _allocate(cloud: Cloud, world: World, task: Task, mark: Mark) -> Effect:
    settings, own = world.group.floating_ip, world.holdings[task.slot].address
    # A trial address comes from where the slot's own does, since that one has to reach the new port too.
    network_id = own.network_id if own else settings.network_id if settings else None
    body = {"floating_network_id": network_id, "description": str(mark), **_binding(world, task)}
    return Effect((reading.address(cloud.network.post("/floatingips", {"floatingip": body}).body["floatingip"]),))


def _binding(world: World, task: Task) -> Json:
    port = world.front_port(world.holdings[task.slot].bay(task.turn))
    if port is None or port.ipv4 is None:
        raise Refused(
            "It has no port with an IPv4 address on the network for the floating IP. "
            "Check the configuration's networks and `floating_ip.nat_destination`."
        )
    return {"port_id": port.id, "fixed_ip_address": port.ipv4}


def _put_port(cloud: Cloud, port_id: str, body: Json) -> Effect:
    return Effect((reading.port(cloud.network.put(f"/ports/{port_id}", {"port": body}).body["port"]),))


def _put_address(cloud: Cloud, address_id: str, body: Json) -> Effect:
    reply = cloud.network.put(f"/floatingips/{address_id}", {"floatingip": body})
    return Effect((reading.address(reply.body["floatingip"]),))
