# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `floating_ip`, and handing out the addresses that it lists."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...._cloud import extensions, lookup
from ...._core.errors import InvalidInput, Refused
from ...model.group import Group, Slot, State
from ...model.world import World
from ...options.declaring import Declared
from ..port.model import Port
from .model import FLOATING_IP, Address, FloatingIps, by_ip


def declare(task: Declared, group: Group) -> Group:
    if (given := task.options[FLOATING_IP.name]) is not None:
        group = FLOATING_IP.set(group, _parse(task, group, given))
    settings = FLOATING_IP.of(group)
    if settings and settings.nat_network_id not in (None, *(nic.network_id for nic in group.spec.nics)):
        raise InvalidInput("`floating_ip.nat_destination` must be one of the launch configuration's networks.")
    return group


def _parse(task: Declared, group: Group, options: Mapping[str, Any]) -> FloatingIps | None:
    stored, wanted, cloud = FLOATING_IP.of(group), options["network"], task.resolver.cloud
    if not options["enabled"]:
        return None
    if not stored and not by_ip(task.before):
        extensions.require(cloud, extensions.ROUTER, "floating_ip")
    listed = [it.strip() for it in options["addresses"] or () if it and it.strip()]
    if options["addresses"] is not None and not listed and not wanted:
        raise InvalidInput(
            "`floating_ip.addresses` is empty, so the members would get new addresses. "
            "List yours, or give `floating_ip.network` if that is meant."
        )
    addresses = tuple(dict.fromkeys(_users_own(task.before, it) for it in listed))
    for slot in group.staying if stored else ():
        if slot.address in by_ip(task.before) and slot.address not in addresses:
            raise InvalidInput(
                f"`floating_ip.addresses` no longer lists {slot.address}, but {group.member_name(slot.number)} has it, "
                "and an address never leaves its slot. List it, or remove that member first."
            )
    network_id = network_name = None
    if stored and wanted and wanted in (stored.network_id, stored.network_name):
        network_id, network_name = stored.network_id, stored.network_name
    elif wanted or not addresses:
        network = task.resolver.external_network(wanted or cloud.configured_network("nat_source"))
        network_id, network_name = network["id"], network["name"]
    retain = bool(stored and stored.retain) if options["retain"] is None else options["retain"]
    return FloatingIps(network_id, network_name, addresses, retain, _nat_network(task, group, options))


def _nat_network(task: Declared, group: Group, options: Mapping[str, Any]) -> str | None:
    """What clouds.yaml says must not move the addresses of a living group to another NIC."""
    cloud, stored = task.resolver.cloud, FLOATING_IP.of(group)
    if options["nat_destination"]:
        return str(lookup.network(cloud, options["nat_destination"])["id"])
    configured = cloud.configured_network("nat_destination")
    if not configured or len(group.spec.nics) < 2 or (stored and not stored.nat_network_id):
        return None
    found = lookup.network(cloud, configured)["id"]
    return str(found) if any(nic.network_id == found for nic in group.spec.nics) else None


def _users_own(world: World, wanted: str) -> str:
    address = by_ip(world).get(wanted) or world.snapshot.find(Address, wanted)
    if address is None:
        raise InvalidInput(f"The floating IP '{wanted}' is not allocated to this project. Allocate it first.")
    if address.mark:
        raise InvalidInput(
            f"The floating IP {address.name} was allocated by group '{address.mark.group}', which may release it. "
            "To make it your own, clear its description."
        )
    return address.name


def assign(world: World, slots: list[Slot]) -> list[Slot]:
    """Hand out the user's own addresses. Slot N prefers the Nth, so that a group made anew gets the same ones."""
    settings = FLOATING_IP.of(world.group)
    if not settings or world.group.state is not State.PRESENT:
        return slots
    listed = set(settings.addresses)
    slots = [
        it if not it.stays or not it.address or it.address in listed else replace(it, address=None) for it in slots
    ]
    if not listed:
        return slots
    ports = {port.id: port.mark.slot for port in world.own(Port) if port.mark}
    usable = {ip: it for ip in settings.addresses if (it := by_ip(world).get(ip)) and it.port_id in (None, *ports)}
    taken = {slot.address for slot in slots}
    free = [ip for ip in usable if ip not in taken]

    def has_own(slot: Slot) -> bool:
        member = world.members.get(slot.number)
        return bool(member and any(not it.is_trial for it in member.all(Address)))

    lacking = [slot.number for slot in slots if slot.stays and not slot.address and not has_own(slot)]
    if len(lacking) > len(free) and not settings.network_id:
        unusable = ", ".join(sorted(listed - usable.keys()))
        raise Refused(
            f"{len(lacking)} more members need an address, but only {len(free)} of `floating_ip.addresses` are free"
            f"{f' (missing or in use elsewhere: {unusable})' if unusable else ''}. "
            "List more, or add `floating_ip.network` to allocate the rest."
        )
    given: dict[int, str] = {}
    for wishes in ({ports.get(usable[ip].port_id or ""): ip for ip in free}, dict(enumerate(settings.addresses, 1))):
        left = set(free) - set(given.values())
        given |= {number: wishes[number] for number in lacking if number not in given and wishes.get(number) in left}
    spare = [ip for ip in free if ip not in given.values()]
    given |= dict(zip([number for number in lacking if number not in given], spare, strict=False))
    return [replace(slot, address=given.get(slot.number, slot.address)) for slot in slots]


def without_effect(world: World) -> Iterator[str]:
    settings = FLOATING_IP.of(world.group)
    if settings is None:
        return
    own = [(it, found) for it in world.staying for found in it.all(Address) if not found.is_trial]
    used = {slot.address for slot in world.group.slots}
    if own and (unused := [ip for ip in settings.addresses if ip not in used]):
        yield (
            f"{', '.join(unused[:10])} of `floating_ip.addresses` is not used: {own[0][0].name} already has "
            f"{own[0][1].name}, and an address never leaves its slot. Members that are added get the listed ones."
        )
    if elsewhere := [it.name for it, found in own if settings.network_id not in (None, found.network_id)]:
        yield (
            f"`floating_ip.network` is '{settings.network_name}', but {', '.join(elsewhere[:10])} keep their address "
            "from another network: an address never leaves its slot. Members that are added get theirs from there."
        )
    if not settings.retain and (kept := [found.name for it, found in own if world.was_retained(found)]):
        yield f"`floating_ip.retain` is off, but {', '.join(kept[:10])} was once retained, and so goes only by `purge`."
