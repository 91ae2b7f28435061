# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a floating IP can reach a port: that needs an IPv4 address on a subnet with a router to the outside."""

from __future__ import annotations

from ...model.context import Asking, Context
from ...model.plan import Items, Problem
from ..port.model import Port
from ..questions import Network, Routes, Subnets, WhoAsks, is_routed
from .model import FLOATING_IP
from .writes import NO_ROUTER


def routed_subnets(context: Context, network_id: str, external_id: str) -> Asking[list[str]]:
    routes = yield from context.ask(Routes(network_id))
    return sorted(subnet for subnet, gateways in routes.items() if not gateways.isdisjoint((external_id, None)))


def check(context: Context, port: Port, external_id: str) -> Items:
    """`port` has no subnets if it is yet to be made and Neutron may choose."""
    routed = yield from routed_subnets(context, port.network_id, external_id)
    if len(routed) > 1 and not port.subnet_ids:
        yield from _check_choice(context, port.network_id)
    if routed and (not port.subnet_ids or not set(routed).isdisjoint(port.subnet_ids)):
        return
    network, caller = (yield from context.ask(Network(port.network_id))), (yield from context.ask(WhoAsks()))
    subnets = yield from context.ask(Subnets(port.network_id))
    if network is None:
        return
    start, settings = f"Group '{context.group.name}' cannot have floating IPs", FLOATING_IP.of(context.group)
    if (port.fixed_ips and not port.ipv4) or (subnets and all(it["ip_version"] != 4 for it in subnets)):
        yield Problem(
            f"{start}: the network '{network['name']}' gives its members no IPv4 address. "
            "Use another network, or name the right one in `floating_ip.nat_destination`.",
            refuses=True,
        )
    elif network["project_id"] == caller.project_id:  # on another project's the routers are hidden, and Neutron tells
        inside = f"the subnet of port {port.name} on " if routed else ""
        outside = (settings and settings.network_id == external_id and settings.network_name) or "the external network"
        yield Problem(
            f"{start}: no router joins {inside}the network '{network['name']}' to {outside}. {NO_ROUTER}", refuses=True
        )


def _check_choice(context: Context, network_id: str) -> Items:
    """Only an admin sees which segment a subnet is on, so none can be chosen that suits the member's zone."""
    network = yield from context.ask(Network(network_id))
    if network and is_routed(network):
        yield Problem(
            f"Group '{context.group.name}' cannot have floating IPs: on the routed network '{network['name']}' a "
            "server's subnet decides where it can run, and several have a router. Give the NIC a `subnet`.",
            refuses=True,
        )


def subnets_for(context: Context, network_id: str, external_id: str, slot: int) -> Asking[tuple[str, ...]]:
    """Neutron would take any IPv4 subnet, with a router or not. On a routed network it would take none in time."""
    network = yield from context.ask(Network(network_id))
    if network is None or (len(network["subnets"]) < 2 and not is_routed(network)):
        return ()
    routed = yield from routed_subnets(context, network_id, external_id)
    subnets = yield from context.ask(Subnets(network_id))
    any_will_do = not is_routed(network) and all(it["id"] in routed for it in subnets if it["ip_version"] == 4)
    if not routed or any_will_do:
        return ()
    # As Neutron does when it chooses: one IPv6 subnet too. It adds those with addresses by SLAAC itself.
    six = (it for it in subnets if it["ip_version"] == 6 and it["ipv6_address_mode"] in (None, "dhcpv6-stateful"))
    may_span_segments = is_routed(network) and sum(it["ip_version"] == 4 for it in subnets) > 1
    return routed[slot % len(routed)], *([] if may_span_segments else [it["id"] for it in six][:1])
