# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the ports of a turn's next server can be had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from itertools import compress

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import Code
from ...._core.frozen import frozen
from ...model.context import Asking, Context, Site
from ...model.plan import Items, Problem, Question
from ...model.spec import Nic
from ...model.world import World, per_world
from ..questions import Network, WhoAsks
from . import wanted
from .model import Port, ports_for

_OWNERS_RIGHTS = ("a fixed address", "address pairs", "port security")
"""Neutron's default policy keeps these for the network's owner, but a cloud may allow them."""


@frozen
class Holders(Question[Mapping[str, Json]]):
    """By fixed address: the port that has it, as far as the caller may see."""

    network_id: str

    def answer(self, cloud: Cloud) -> Mapping[str, Json]:
        params = {"network_id": self.network_id, "fields": ["id", "name", "device_owner", "fixed_ips"]}
        ports = cloud.network.list("/ports", "ports", params=params)
        return {entry["ip_address"]: port for port in ports for entry in port["fixed_ips"]}


def check(context: Context, site: Site) -> Items:
    spec = site.recipe.spec
    for index, (nic, port) in enumerate(zip(spec.nics, wanted.next_ports(context, site), strict=True)):
        before = wanted.predecessor(site.member, nic, index)
        if port:
            pairs = wanted.address_pairs(context.world, nic, before)
            asked = (False, pairs != port.address_pairs, port.port_security != nic.port_security)
        else:
            planned = wanted.planned_port(context.world, site, spec, index)
            if obstacle := (yield from _unusable(context, nic, planned)):
                yield Problem(f"Group '{context.group.name}' cannot boot a server: {obstacle}", refuses=True)
            yield from _check_addresses(context, site, planned, before)
            asked = (bool(planned.fixed_ips), bool(planned.address_pairs), nic.own_port_security)
        if any(asked):
            yield from _check_rights(context, site, nic, " and ".join(compress(_OWNERS_RIGHTS, asked)))
    yield from _check_port_security(context, site)


def _check_addresses(context: Context, site: Site, planned: Port, before: Port | None) -> Items:
    name = site.member.name
    for address in planned.fixed_ips:
        if holder := (yield from context.ask(Holders(planned.network_id))).get(address):
            yield Problem(
                f"{name} cannot have {address} of `fixed_ips`, because the port {holder['id']} "
                f"({holder['name'] or holder['device_owner'] or 'it has no name'}) has it. Slot N takes the Nth "
                "address: change the list, or delete that port.",
                refuses=True,
            )
    # Neutron gives a port one address in a subnet. A second is somebody's doing, and cannot be on two ports at once.
    if site.trial and not site.rehearsal and before and max(Counter(before.subnet_ids).values(), default=0) > 1:
        yield Problem(
            f"{name} has several fixed addresses on its port {before.id} ({', '.join(before.fixed_ips)}), which a "
            "surge would lose. Replace it in place, with `max_surge: 0` and `max_unavailable: 1`.",
            refuses=True,
        )


def _check_rights(context: Context, site: Site, nic: Nic, what: str) -> Items:
    network, caller = (yield from context.ask(Network(nic.network_id))), (yield from context.ask(WhoAsks()))
    if network and network["project_id"] != caller.project_id and not caller.admin and not _has_worked(context, site):
        yield Problem(
            f"{site.member.name} needs {what} set on the network '{network['name']}', which by default only that "
            "network's owner may do. Use credentials that may. If this cloud allows it, add a member to show that.",
            Code.FORBIDDEN,
            only_if_serving=True,
        )


def _has_worked(context: Context, site: Site) -> bool:
    """Whether some member has got all that the recipe and `fixed_ips` ask for."""
    world = context.world
    servers = (member.server for member in world.staying)
    return any(it and it.launched and world.recipe_of(it) == site.recipe and not world.outdated(it) for it in servers)


def _check_port_security(context: Context, site: Site) -> Items:
    server = site.member.server
    if server is None:
        return
    running = (context.world.recipe_of(server) or site.recipe).spec
    for nic, port in zip(running.nics, ports_for(site.member.serving, running), strict=True):
        if port and port.port_security != nic.port_security:
            now, then = ("on", "off") if port.port_security else ("off", "on")
            yield Problem(
                f"{site.member.name}: port security was turned {now} on its port {port.id}, and its next server "
                f"would have it {then}. Turn it {then} again, or delete the server to have it replaced as it is.",
                only_if_serving=True,
            )


@per_world
def _networks_in_use(world: World) -> set[str]:
    return {port.network_id for port in world.own(Port)}


def _unusable(context: Context, nic: Nic, planned: Port) -> Asking[str | None]:
    """Why no port can be made on a network, if so."""
    network_id, port_security = nic.network_id, nic.port_security
    network, caller = (yield from context.ask(Network(network_id))), (yield from context.ask(WhoAsks()))
    if network is None:
        return f"its network {network_id} is gone. Give it a configuration with another."
    name = network["name"]
    if not network["subnets"]:
        return f"its network '{name}' has no subnet. Add one, or give it a configuration with another network."
    if gone := [key for key in planned.subnet_ids if key not in network["subnets"]]:
        return f"the subnet {gone[0]} of its network '{name}' is gone. Give the configuration and `fixed_ips` again."
    known = network_id in _networks_in_use(context.world)
    if not (network["project_id"] == caller.project_id or network.get("shared") or caller.admin or known):
        return (
            f"this project may not make ports on the network '{name}'. Give it a configuration with one of the "
            "project's networks. To be reached from an external network, members need `floating_ip`."
        )
    if network.get("port_security_enabled", True) != port_security and not nic.own_port_security:
        return (
            f"port security was turned {'off' if port_security else 'on'} for its network '{name}' after the "
            "configuration was made. Publish it again and name it in `launch_config`, or give the `launch_spec` again."
        )
    return None
