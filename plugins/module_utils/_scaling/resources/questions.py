# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The questions that several kinds of resource ask."""

from __future__ import annotations

from collections.abc import Mapping

from ..._cloud.connection import Cloud
from ..._cloud.replies import Json
from ..._core.frozen import frozen
from ..model.plan import Question

_ROUTER_INTERFACES = (
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
)


@frozen
class Caller:
    project_id: str
    admin: bool


@frozen
class WhoAsks(Question[Caller]):
    def answer(self, cloud: Cloud) -> Caller:
        return Caller(cloud.project_id, "admin" in cloud.roles)


@frozen
class Zones(Question[Mapping[str, bool]]):
    """By name: whether a zone of Nova has a host that is enabled."""

    def answer(self, cloud: Cloud) -> Mapping[str, bool]:
        found = cloud.compute.get("/os-availability-zone")["availabilityZoneInfo"]
        return {zone["zoneName"]: zone["zoneState"]["available"] for zone in found}


@frozen
class Network(Question[Json | None]):
    """None if it is gone, or no longer visible."""

    network_id: str

    def answer(self, cloud: Cloud) -> Json | None:
        found = cloud.network.find(f"/networks/{self.network_id}")
        return found["network"] if found else None


def is_routed(network: Json | None) -> bool:
    """On a network of segments, a port that names no subnet gets its address only once its server has a host."""
    return network is not None and network.get("l2_adjacency") is False


@frozen
class Subnets(Question[list[Json]]):
    network_id: str

    def answer(self, cloud: Cloud) -> list[Json]:
        return cloud.network.list("/subnets", "subnets", params={"network_id": self.network_id})


@frozen
class Routes(Question[Mapping[str, set[str | None]]]):
    """By IPv4 subnet: the external networks that its routers lead to. None stands for a router that is hidden."""

    network_id: str

    def answer(self, cloud: Cloud) -> Mapping[str, set[str | None]]:
        params = {
            "network_id": self.network_id,
            "device_owner": _ROUTER_INTERFACES,
            "fields": ["device_id", "fixed_ips"],
        }
        ports = cloud.network.list("/ports", "ports", params=params)
        routers = {key: cloud.network.find(f"/routers/{key}") for key in {port["device_id"] for port in ports}}
        routes: dict[str, set[str | None]] = {}
        for port in ports:
            found = routers[port["device_id"]]
            gateway = (found["router"]["external_gateway_info"] or {}).get("network_id", "") if found else None
            for address in (it for it in port["fixed_ips"] if ":" not in it["ip_address"]):
                routes.setdefault(address["subnet_id"], set()).add(gateway)
        return routes
