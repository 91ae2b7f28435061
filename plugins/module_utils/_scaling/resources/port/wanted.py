# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a slot's ports should be like: the recipe's NIC, the slot's fixed address, and what people added by hand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ...model.context import Context, Site
from ...model.group import Group, Setting
from ...model.snapshot import Resource
from ...model.spec import AddressPair, LaunchSpec, Nic
from ...model.world import Member, Turn, World, per_world
from ..security_group import model as security
from . import fixed_ips
from .fixed_ips import Chosen
from .model import ROLE, Port, port_name, ports_for

FROM_RECIPES: Setting[tuple[str, ...]] = Setting("port_extras", tuple[str, ...], (), option=False)
"""The address pairs and vNIC types that earlier recipes have left on ports. A port may outlast its recipe."""


def planned_port(world: World, site: Site, spec: LaunchSpec, index: int) -> Port:
    """The port for one NIC, as it should be made. Several phases ask, so it is worked out once."""
    key = (planned_port, site.member.number, site.turn.number, site.trial, spec.digest, index)
    port: Port = world.memo.get(key) or world.memo.setdefault(key, _planned_port(world, site, spec, index))
    return port


def _planned_port(world: World, site: Site, spec: LaunchSpec, index: int) -> Port:
    nic, number = spec.nics[index], site.member.number
    chosen = fixed_ips.chosen(world.group, spec, number).get(index)
    subnet_id = chosen.subnet_id if chosen else nic.subnet_id
    before = predecessor(site.member, nic, index)
    return Port(
        f"new port {number}.{site.turn.number}.{index} on {nic.network_id}",
        world.mark(ROLE, number, turn=site.turn.number, key=str(index)),
        port_name(site.member.name, index),
        network_id=nic.network_id,
        fixed_ips=(chosen.address,) if chosen and not site.trial else (),
        subnet_ids=(subnet_id,) if subnet_id else (),
        security_group_ids=security.for_new_server(world, spec) if nic.port_security else frozenset(),
        port_security=nic.port_security,
        address_pairs=address_pairs(world, nic, before),
        vnic_type=vnic_type(world, nic, before),
    )


def next_ports(context: Context, site: Site) -> list[Port | None]:
    """For each NIC of the turn's next server: the port that it can take over. One on another subnet will not do."""
    spec, number = site.recipe.spec, site.member.number
    chosen = {} if site.trial else fixed_ips.chosen(context.group, spec, number)
    return _matched(site.turn, spec, chosen, put_back=number in context.memory.put_back)


def ports_taken_over(world: World, member: Member, spec: LaunchSpec) -> list[Port | None]:
    """The same, for a replacement in place that has not begun."""
    return _matched(member.serving, spec, fixed_ips.chosen(world.group, spec, member.number), put_back=False)


def _matched(turn: Turn, spec: LaunchSpec, chosen: Mapping[int, Chosen], *, put_back: bool) -> list[Port | None]:
    if not chosen and not any(nic.subnet_id for nic in spec.nics):
        return ports_for(turn, spec)
    ports = turn.all(Port)
    ports.sort(key=lambda it: (not it.device_id, it.created, it.id))
    holders = {
        index: port
        for index, it in chosen.items()
        for port in ports
        if it.address in port.fixed_ips and port.network_id == spec.nics[index].network_id
    }

    def pick(index: int, nic: Nic) -> Port | None:
        if put_back:  # as it was, whatever its address
            return next((it for it in ports if fits(it, nic, index)), holders.get(index))
        if index in chosen:
            return holders.get(index)
        return next((it for it in ports if fits(it, nic, index) and it not in holders.values()), None)

    return [pick(index, nic) for index, nic in enumerate(spec.nics)]


def fits(port: Port, nic: Nic, index: int) -> bool:
    return (port.nic, port.network_id) == (index, nic.network_id) and nic.subnet_id in (None, *port.subnet_ids)


def supersedes(group: Group, port: Port, owned: Iterable[Resource]) -> bool:
    """Whether a port has the subnet or the address that its NIC should have, and the group has none that does."""
    slot, spec = port.mark.slot if port.mark else 0, group.spec
    chosen = fixed_ips.chosen(group, spec, slot).get(port.nic)

    def is_right(it: Port) -> bool:
        return fits(it, spec.nics[port.nic], port.nic) and (not chosen or chosen.address in it.fixed_ips)

    if port.nic >= len(spec.nics) or port.name != port_name(group.member_name(slot), port.nic) or port.device_id:
        return False
    return is_right(port) and not any(isinstance(it, Port) and it.place == port.place and is_right(it) for it in owned)


def predecessor(member: Member, nic: Nic, index: int) -> Port | None:
    """The port that the member has had for a NIC so far. The NICs may have been in another order."""
    ports = (it for it in member.serving.all(Port) if it.network_id == nic.network_id)
    return min(ports, key=lambda it: (it.nic != index, not it.device_id, it.created), default=None)


def address_pairs(world: World, nic: Nic, *ports: Port | None) -> frozenset[AddressPair]:
    """The NIC's own, and those that were added to these ports by hand."""
    present = (pair for port in ports if port for pair in port.address_pairs)
    by_hand = (pair for pair in present if _word(nic.network_id, pair) not in _of_recipes(world))
    return frozenset((*nic.address_pairs, *by_hand) if nic.port_security else ())


def vnic_type(world: World, nic: Nic, port: Port | None) -> str:
    """One that was set by hand stays, unless the NIC names another."""
    by_hand = port and _word(nic.network_id, port.vnic_type) not in _of_recipes(world)
    return port.vnic_type if port and by_hand and nic.vnic_type == "normal" else nic.vnic_type


def with_extras_noted(before: World, group: Group) -> Group:
    if group.spec.nics == before.group.spec.nics:
        return group
    present = {word for port in before.own(Port) for word in _words(port)}
    return FROM_RECIPES.set(group, tuple(sorted(present & _of_recipes(before))))


@per_world
def _of_recipes(world: World) -> set[str]:
    nics = (nic for recipe in world.group.recipes.values() for nic in recipe.spec.nics)
    return {*FROM_RECIPES.of(world.group), *(word for nic in nics for word in _words(nic))}


def _words(of: Nic | Port) -> Iterator[str]:
    yield from (_word(of.network_id, pair) for pair in of.address_pairs)
    if of.vnic_type != "normal":
        yield _word(of.network_id, of.vnic_type)


def _word(network_id: str, extra: AddressPair | str) -> str:
    text = extra if isinstance(extra, str) else f"{extra.ip_address} {extra.mac_address or ''}"
    return f"{network_id} {text}".strip()
