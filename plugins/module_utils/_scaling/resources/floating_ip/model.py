# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A slot's floating IP. It is the slot's for life (promise 1)."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Self

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.group import Group, Setting
from ...model.plan import Question
from ...model.snapshot import Resource
from ...model.spared import SPARED, is_spared
from ...model.spec import LaunchSpec
from ...model.world import Member, Turn, World, per_world
from ..port.model import Port, ports_in_service
from ..replies import described

OWN = "address"
TRIAL = "trial"
"""Lets a surge's new server be configured and checked before it gets the slot's own address."""


@frozen
class FloatingIps:
    network_id: str | None = None
    """Where to allocate. None if only the user's `addresses` are used."""
    network_name: str | None = None
    addresses: tuple[str, ...] = ()
    retain: bool = False
    nat_network_id: str | None = None
    """The network of the NIC that takes the address. None for the first NIC."""


FLOATING_IP: Setting[FloatingIps | None] = Setting("floating_ip", FloatingIps | None, None)
BROUGHT: Setting[tuple[str, ...]] = Setting("brought_addresses", tuple[str, ...], (), option=False)
"""The ids of those that came with adopted servers into a group without `floating_ip`."""


@frozen
class Address(Resource):
    """Its `name` is the IP address."""

    noun = "floating IP"
    always_seen = True

    network_id: str = ""
    port_id: str | None = None

    @classmethod
    def of(cls, item: Json) -> Address:
        fields = {**described(item), "name": item["floating_ip_address"]}
        return cls(**fields, network_id=item["floating_network_id"], port_id=item["port_id"])

    @property
    def links(self) -> Collection[str]:
        return (self.port_id,) if self.port_id else ()

    @property
    def is_trial(self) -> bool:
        return self.mark is not None and self.mark.role == TRIAL

    def without(self, gone: Collection[str]) -> Self:
        return replace(self, port_id=None)

    def is_on(self, turn: Turn) -> bool:
        return any(it.id == self.port_id for it in turn.resources)


@frozen
class PortOf(Question[str | None]):
    """The port that an address is on now."""

    address_id: str

    def answer(self, cloud: Cloud) -> str | None:
        found = cloud.network.find(f"/floatingips/{self.address_id}")
        return Address.of(found["floatingip"]).port_id if found else None


@per_world
def by_ip(world: World) -> Mapping[str, Address]:
    return {address.name: address for address in world.snapshot.all(Address)}


@per_world
def by_port(world: World) -> Mapping[str, Address]:
    return {address.port_id: address for address in world.snapshot.all(Address) if address.port_id}


def has_address(group: Group, member: Member) -> bool:
    """Whether the slot is to have one."""
    brought = BROUGHT.of(group)
    return bool(FLOATING_IP.of(group) or (brought and any(it.id in brought for it in member.resources)))


def address_of(world: World, member: Member) -> Address | None:
    if member.slot and member.slot.address:
        return by_ip(world).get(member.slot.address)
    own = [it for it in member.resources if isinstance(it, Address) and not it.is_trial]
    return own[0] if len(own) == 1 else min(own, key=lambda it: (not it.port_id, it.created, it.id), default=None)


def trial_address(member: Member, turn: Turn) -> Address | None:
    found = (it for it in member.all(Address) if it.is_trial and it.mark and it.mark.turn == turn.number)
    return min(found, key=lambda it: not it.port_id, default=None)


def attached(world: World, member: Member, turn: Turn) -> Address | None:
    """The address by which the turn's server is reached."""
    return next((it for it in (address_of(world, member), trial_address(member, turn)) if it and it.is_on(turn)), None)


def front_nic(world: World, spec: LaunchSpec) -> int:
    """The NIC that takes the address."""
    settings = FLOATING_IP.of(world.group)
    wanted = settings.nat_network_id if settings else None
    return next((index for index, nic in enumerate(spec.nics) if nic.network_id == wanted), 0)


def front_port(world: World, member: Member, turn: Turn) -> Port | None:
    """Of a server that runs. An outdated one may have its NICs in another order, or none on `nat_destination`."""
    settings, ports = FLOATING_IP.of(world.group), ports_in_service(world, turn)
    wanted = settings.nat_network_id if settings else None
    recipe = world.recipe_of(turn.server) if turn.server else None
    networks = [it.network_id for it in recipe.spec.nics] if recipe else [it.network_id for it in ports]
    if wanted in networks:
        return next((port for port in ports if port.network_id == wanted), None)
    address = address_of(world, member)
    holder = next((port for port in ports if wanted and address and port.id == address.port_id), None)
    return holder or next((port for port in ports if port.nic == 0), None)


def retains(world: World, address: Address) -> bool:
    """Whether it outlives its slot. The user's own always does. Where the settings are silent, the mark decides."""
    if address.id not in world.owned or world.was_retained(address) or is_spared(world, address):
        return True
    settings = FLOATING_IP.of(world.group)
    if settings is None and address.id in SPARED.of(world.group):
        return True
    return not address.is_trial and (settings.retain if settings else bool(address.mark and address.mark.retain))
