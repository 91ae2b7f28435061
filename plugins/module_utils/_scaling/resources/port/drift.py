# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a member's ports differ from its recipe."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.snapshot import Server
from ...model.spec import LaunchSpec
from ...model.world import Member, World
from ..security_group import model as security
from . import wanted
from .adoption import came_without_groups
from .model import Port, ports_for


def differences(world: World, member: Member, server: Server) -> dict[str, str]:
    """By the word for the drift."""
    recipe = world.recipe_of(server)
    if recipe is None or server.status != "ACTIVE":
        return {}
    spec = recipe.spec
    ports = ports_for(member.serving, spec)
    pairs = (
        it
        for port, nic in zip(ports, spec.nics, strict=True)
        if port
        for it in set(nic.address_pairs) - port.address_pairs
    )
    found = {
        "networks": list(_of_networks(world, server, spec, ports)),
        "address_pairs": sorted(f"{it.ip_address} removed" for it in pairs),
        "security_groups": list(_of_security(world, member, spec, ports)),
    }
    return {word: ", ".join(dict.fromkeys(said)) for word, said in found.items() if said}


def _of_networks(world: World, server: Server, spec: LaunchSpec, ports: list[Port | None]) -> Iterator[str]:
    plugged = world.plugged_into(server.id, Port)
    for index, (port, nic) in enumerate(zip(ports, spec.nics, strict=True)):
        if port is None or port.id not in plugged:
            yield f"NIC {index + 1} unplugged"
        elif not wanted.fits(port, nic, index):
            yield f"NIC {index + 1} on another network or subnet"
        elif nic.vnic_type not in ("normal", port.vnic_type):
            yield f"NIC {index + 1} {nic.vnic_type} -> {port.vnic_type}"
    yield from (f"port {key} added" for key in sorted(plugged - {it.id for it in ports if it}))


def _of_security(world: World, member: Member, spec: LaunchSpec, ports: list[Port | None]) -> Iterator[str]:
    for port, nic in zip(ports, spec.nics, strict=True):
        groups = security.for_new_server(world, spec) if nic.port_security else frozenset()
        if not port or (port.port_security, port.security_group_ids) == (nic.port_security, groups):
            continue
        if came_without_groups(world, member, port, spec):
            continue
        if port.port_security != nic.port_security:
            yield f"port security turned {'on' if port.port_security else 'off'}"
        yield from sorted(f"{_name(world, it)} added" for it in port.security_group_ids - groups)
        yield from sorted(f"{_name(world, it)} removed" for it in groups - port.security_group_ids)


def _name(world: World, group_id: str) -> str:
    found = world.snapshot.find(security.SecurityGroup, group_id)
    return found.called if found else group_id
