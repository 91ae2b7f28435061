# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Refusing, before the first write, a plan that provably cannot work."""

from __future__ import annotations

from .._cloud import lookup, quotas
from .._cloud.connection import Cloud
from .._core.errors import Refused
from .act.dispatch import NO_ROUTER
from .model.plan import Action, Plan
from .model.spec import LaunchSpec
from .model.world import World
from .planners.demand import peak_demand

_NEEDS_ROUTER = (Action.CREATE_FLOATING_IP, Action.ATTACH_FLOATING_IP, Action.CREATE_TRIAL_FLOATING_IP)
_ROUTER_INTERFACES = (
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
)


def check(cloud: Cloud, world: World, plan: Plan) -> None:
    actions = {task.action for task in plan.tasks}
    _check_quotas(cloud, world, plan)
    if Action.CREATE_SERVER in actions:
        _check_recipe(cloud, world.group.name, world.group.spec)
        _check_hosts(cloud, world, plan)
        if not actions.isdisjoint(_NEEDS_ROUTER):
            _check_router(cloud, world)


def _check_quotas(cloud: Cloud, world: World, plan: Plan) -> None:
    demand = peak_demand(world, plan)
    short = []
    for name, (limit, used) in quotas.read(cloud, demand).items():
        if name == "server_group_members":  # Nova counts each user's servers, so only the group's own are certain
            peers = world.server_group.members if world.server_group else ()
            used = sum(bay.server.id in peers for held in world.holdings.values() for bay in held.bays if bay.server)
        if used + demand[name] > limit:
            short.append(f"{name} (limit {limit}, {used} used, {demand[name]} more needed)")
    if short:
        surges = any(track.batch and any(task.turn for task in track.tasks) for track in plan.tracks)
        raise Refused(
            f"Group '{world.group.name}' does not fit the project's quota of {' and '.join(short)}. "
            f"Nothing was changed. Have the quota raised, or lower {'`max_surge` or ' if surges else ''}the size."
        )


def _check_recipe(cloud: Cloud, name: str, spec: LaunchSpec) -> None:
    """Found out any later, this would cost a rollout or a healing a running member."""
    image = cloud.image.find(f"/images/{spec.image_id}")
    if image is None or image["status"] != "active":
        missing = f"image {spec.image_name} ({spec.image_id}) is {image['status'] if image else 'gone'}"
    elif cloud.compute.find(f"/flavors/{spec.flavor_id}") is None:
        missing = f"flavor {spec.flavor_name} ({spec.flavor_id}) is gone"
    elif spec.key_name and not lookup.has_key_pair(cloud, spec.key_name):
        raise Refused(
            f"Group '{name}' cannot boot a server: this user has no key pair '{spec.key_name}'. "
            "Key pairs belong to a user, not to the project: import the public key under that name."
        )
    else:
        return
    raise Refused(f"Group '{name}' cannot boot a server: its {missing}. Give it a configuration with another.")


def _check_hosts(cloud: Cloud, world: World, plan: Plan) -> None:
    """Only an admin can count the hosts. For anyone else the first boot that finds none explains it."""
    placement = world.group.placement
    if not placement or placement.policy != "anti-affinity" or "admin" not in cloud.roles:
        return
    hosts = len(cloud.compute.get("/os-services", params={"binary": "nova-compute"})["services"])
    room = hosts * placement.max_server_per_host
    if len(world.staying) > room:
        raise Refused(
            f"Group '{world.group.name}' cannot have {len(world.staying)} members: anti-affinity allows "
            f"{placement.max_server_per_host} on each of the cloud's {hosts} hosts. Nothing was changed. "
            "Lower the size, add hosts or use a softer policy."
        )


def _check_router(cloud: Cloud, world: World) -> None:
    """On another project's network the routers are hidden, and Neutron has to tell."""
    settings, network_id = world.group.floating_ip, world.group.spec.nics[world.front_nic].network_id
    if not settings:
        return
    supplied = (world.addresses_by_ip[ip].network_id for ip in settings.addresses if ip in world.addresses_by_ip)
    external = {settings.network_id, *supplied}
    params = {"network_id": network_id, "device_owner": _ROUTER_INTERFACES, "fields": "device_id"}
    for router_id in {port["device_id"] for port in cloud.network.list("/ports", "ports", params=params)}:
        found = cloud.network.find(f"/routers/{router_id}")
        if found is None or (found["router"]["external_gateway_info"] or {}).get("network_id") in external:
            return
    network = lookup.network(cloud, network_id)
    if network["project_id"] == cloud.project_id:
        raise Refused(
            f"Group '{world.group.name}' cannot have floating IPs: no router joins the network '{network['name']}' to "
            f"{settings.network_name or 'the external network'}. Nothing was changed. {NO_ROUTER}"
        )
