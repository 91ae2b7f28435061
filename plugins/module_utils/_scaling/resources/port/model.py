# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A slot's ports. They are made before its server and outlive it, so that its fixed addresses stay."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from functools import cached_property
from typing import Self

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.snapshot import Resource
from ...model.spec import AddressPair, LaunchSpec
from ...model.world import Turn, World
from ..replies import described, in_project

ROLE = "port"


@frozen
class Port(Resource):
    noun = "port"
    per_turn = True

    network_id: str = ""
    fixed_ips: tuple[str, ...] = ()
    subnet_ids: tuple[str, ...] = ()
    """One for each of `fixed_ips`."""
    device_id: str = ""
    security_group_ids: frozenset[str] = frozenset()
    port_security: bool = True
    address_pairs: frozenset[AddressPair] = frozenset()
    vnic_type: str = "normal"
    dns_name: str | None = None
    """None where Neutron keeps no names."""
    dns_domain: str = ""
    """Its own, which goes over its network's."""

    @property
    def is_forecast(self) -> bool:
        """An earlier step of the plan is to make it. Neutron will give it its address, and the boot will plug it in."""
        return not (self.created or self.fixed_ips)

    @classmethod
    def of(cls, item: Json) -> Port:
        fields = described(item)
        return cls(
            **fields,
            network_id=item["network_id"],
            fixed_ips=tuple(entry["ip_address"] for entry in item["fixed_ips"]),
            subnet_ids=tuple(entry["subnet_id"] for entry in item["fixed_ips"]),
            device_id=item["device_id"] or (fields["mark"].passed if fields["mark"] else ""),  # see adoption.py
            security_group_ids=frozenset(item.get("security_groups", ())),
            port_security=item.get("port_security_enabled", True),
            address_pairs=frozenset(
                AddressPair(it["ip_address"], None if it["mac_address"] == item["mac_address"] else it["mac_address"])
                for it in item.get("allowed_address_pairs", ())
            ),
            vnic_type=item.get("binding:vnic_type", "normal"),
            dns_name=_dns_name(item),
            dns_domain=item.get("dns_domain") or "",
        )

    @cached_property
    def nic(self) -> int:
        return int(self.mark.key) if self.mark and self.mark.key.isdecimal() else 0

    @property
    def ipv4(self) -> str | None:
        return next((address for address in self.fixed_ips if ":" not in address), None)

    @property
    def address(self) -> str | None:
        return self.ipv4 or next(iter(self.fixed_ips), None)

    @property
    def links(self) -> Collection[str]:
        return (self.device_id,) if self.device_id else ()

    @property
    def place(self) -> Hashable:
        return super().place, self.network_id

    def without(self, gone: Collection[str]) -> Self:
        return replace(self, device_id="")


def _dns_name(item: Json) -> str | None:
    """Neutron shows the field, and ignores what it is sent, while its own `dns_domain` is the stock one."""
    ignored = any(it["fqdn"] == f"{it['hostname']}.openstacklocal." for it in item.get("dns_assignment") or ())
    return None if ignored else item.get("dns_name")


def read_ports(cloud: Cloud) -> list[Port]:
    fields = (
        "network_id fixed_ips device_id security_groups port_security_enabled "
        "allowed_address_pairs mac_address binding:vnic_type dns_name dns_domain dns_assignment"
    )
    return [Port.of(item) for item in in_project(cloud, "ports", fields)]


def port_name(member_name: str, nic: int) -> str:
    return f"{member_name}-nic{nic}" if nic else member_name


def ports_for(turn: Turn, spec: LaunchSpec) -> list[Port | None]:
    """For each NIC of a recipe: the turn's port that fits it."""
    ports = turn.all(Port)
    if len(ports) == len(spec.nics) == 1:  # the usual case, of which every phase asks
        return [ports[0] if ports[0].network_id == spec.nics[0].network_id and not ports[0].nic else None]
    if len(ports) > len(spec.nics):
        ports.sort(key=lambda it: (not it.device_id, it.created, it.id))
    return [
        next((it for it in ports if it.nic == index and it.network_id == nic.network_id), None)
        for index, nic in enumerate(spec.nics)
    ]


def ports_in_service(world: World, turn: Turn) -> list[Port]:
    """Those that the turn's server has or should have, in the order of its NICs."""
    if recipe := world.recipe_of(turn.server) if turn.server else world.group.recipe:
        return [port for port in ports_for(turn, recipe.spec) if port]
    by_nic = {it.nic: it for it in sorted(turn.all(Port), key=lambda it: (bool(it.device_id), -it.created))}
    return [by_nic[nic] for nic in sorted(by_nic)]
