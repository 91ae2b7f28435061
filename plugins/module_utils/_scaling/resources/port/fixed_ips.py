# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `fixed_ips`: on a network, slot N has the Nth address of a list."""

from __future__ import annotations

import ipaddress
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...._cloud import lookup
from ...._cloud.replies import Json
from ...._core.errors import InvalidInput, Refused
from ...._core.frozen import frozen
from ...model.group import Group, Setting, Slot
from ...model.settings import rolling_for
from ...model.snapshot import Server
from ...model.spec import LaunchSpec
from ...model.world import World
from ...options.declaring import Declared
from .model import Port


@frozen
class FixedIps:
    network_id: str
    network_name: str
    addresses: tuple[str, ...]
    subnet_ids: tuple[str, ...]
    """One for each address."""


class Chosen(NamedTuple):
    address: str
    subnet_id: str


FIXED_IPS: Setting[tuple[FixedIps, ...]] = Setting("fixed_ips", tuple[FixedIps, ...], ())


def chosen(group: Group, spec: LaunchSpec, slot: int) -> dict[int, Chosen]:
    """By the number of a NIC: the slot's address. Of several NICs on one network, the first takes it."""
    lists = FIXED_IPS.of(group)
    networks = [nic.network_id for nic in spec.nics] if lists else []
    return {
        networks.index(it.network_id): Chosen(it.addresses[slot - 1], it.subnet_ids[slot - 1])
        for it in lists
        if it.network_id in networks and 0 < slot <= len(it.addresses)
    }


def are_held(world: World, server: Server) -> bool:
    """Whether a server has its slot's addresses. A port that is missing is made with the right one."""
    lists = FIXED_IPS.of(world.group)
    member = world.members.get(server.mark.slot) if lists and server.mark else None
    if member is None:
        return True
    ports = [port for turn in member.turns if server in turn.servers for port in turn.all(Port)]
    for listed in lists:
        there = [port for port in ports if port.network_id == listed.network_id]
        # The port of a server that is booting may not be plugged in yet.
        plugged = [port for port in there if port.device_id == server.id] or there
        wanted = listed.addresses[member.number - 1 : member.number]
        if plugged and not {address for port in plugged for address in port.fixed_ips}.issuperset(wanted):
            return False
    return True


def declare(task: Declared, group: Group) -> Group:
    if (given := task.options[FIXED_IPS.name]) is not None:
        group = FIXED_IPS.set(group, _parse(task, given))
    for listed in FIXED_IPS.of(group):
        _check_recipe(group, listed)
        if (group.max_size or 0) > len(listed.addresses) and given:
            task.warn(
                f"`fixed_ips` lists {len(listed.addresses)} addresses on '{listed.network_name}', so group "
                f"'{group.name}' cannot grow to its `max_size` ({group.max_size})."
            )
    rolling = rolling_for(group.rolling_update, task.one_off_rollout)
    if FIXED_IPS.of(group) and rolling and rolling.surges:
        raise InvalidInput(
            "`max_surge` cannot be used with `fixed_ips`: the old and the new server cannot both have the slot's "
            "address. Use `max_unavailable`."
        )
    return group


def require_enough(group: Group, slots: list[Slot]) -> None:
    """A stopped group has a size that its slots do not show yet."""
    numbers = {*(it.number for it in slots if it.stays), *range(1, group.desired_capacity + 1)}
    for listed in FIXED_IPS.of(group):
        if beyond := [number for number in numbers if number > len(listed.addresses)]:
            raise Refused(
                f"{group.member_name(min(beyond))} needs address number {min(beyond)} of `fixed_ips`, which lists "
                f"{len(listed.addresses)} on '{listed.network_name}'. List more, or have fewer members.",
                unchanged=True,
            )


def _check_recipe(group: Group, listed: FixedIps) -> None:
    """The addresses may have come with a version that was rolled back."""
    nics = (*group.spec.nics, *(group.rejection.spec.nics if group.rejection else ()))
    nic = next((it for it in nics if it.network_id == listed.network_id), None)
    if nic is None:
        raise InvalidInput(
            f"`fixed_ips` has addresses on '{listed.network_name}', but the launch configuration has no NIC there. "
            "Give the addresses for its networks, or `fixed_ips: {}` for none."
        )
    for address, subnet_id in zip(listed.addresses, listed.subnet_ids, strict=True):
        if nic.subnet_id not in (None, subnet_id):
            raise InvalidInput(
                f"{address} of `fixed_ips` is not in the `subnet` of the NIC on '{listed.network_name}'. "
                "Change one of them."
            )


def _parse(task: Declared, given: Mapping[str, Any]) -> tuple[FixedIps, ...]:
    switch = str(given.get("enabled")).lower()
    if switch in ("false", "no"):
        return ()
    wanted = {str(name).strip(): it for name, it in given.items() if name != "enabled" or switch not in ("true", "yes")}
    found: dict[str, FixedIps] = {}
    for network, listed in zip(lookup.networks(task.resolver.cloud, list(wanted)), wanted.values(), strict=True):
        name, addresses = network["name"] or network["id"], _addresses(network["name"], listed)
        if network["id"] in found:
            raise InvalidInput(f"`fixed_ips` has the network '{name}' twice, by its name and by its id.")
        subnets = task.resolver.subnets(network["id"])
        subnet_ids = tuple(_subnet_of(address, name, subnets) for address in addresses)
        found[network["id"]] = FixedIps(network["id"], name, addresses, subnet_ids)
    return tuple(found[key] for key in sorted(found))


def _addresses(network: str, listed: Any) -> tuple[str, ...]:
    items = listed.replace(",", " ").split() if isinstance(listed, str) else listed
    if not items or not isinstance(items, list):
        raise InvalidInput(f"`fixed_ips` needs a list of addresses for the network '{network}'.")
    addresses = []
    for text in (str(item).strip() for item in items):
        try:
            addresses.append(str(ipaddress.ip_address(text)))
        except ValueError:
            raise InvalidInput(f"'{text}' in `fixed_ips` is not an IP address such as 10.0.0.11.") from None
    if twice := [address for address, count in Counter(addresses).items() if count > 1]:
        raise InvalidInput(f"`fixed_ips` lists {twice[0]} twice on '{network}'. Each slot needs its own.")
    return tuple(addresses)


def _subnet_of(address: str, network: str, subnets: list[Json]) -> str:
    ip = ipaddress.ip_address(address)
    for subnet in subnets:
        if ip not in (block := ipaddress.ip_network(subnet["cidr"])):
            continue
        ends = (block.network_address, block.broadcast_address)[: 2 if ip.version == 4 else 1]
        if address == subnet["gateway_ip"] or (ip in ends and block.num_addresses > 2):
            raise InvalidInput(f"{address} of `fixed_ips` is the gateway or an end of {block}. Choose another.")
        if subnet["ipv6_address_mode"] in ("slaac", "dhcpv6-stateless"):
            raise InvalidInput(f"{address} of `fixed_ips` cannot be chosen: {block} gives out addresses by SLAAC.")
        return str(subnet["id"])
    blocks = ", ".join(subnet["cidr"] for subnet in subnets)
    raise InvalidInput(f"{address} of `fixed_ips` is in no subnet of the network '{network}', which has {blocks}.")
