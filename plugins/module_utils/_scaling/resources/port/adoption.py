# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking in the ports of an adopted server, keeping them when it goes, and letting those of a detached one go.

With a server, Nova deletes the ports that it made for it. It finds them by their `device_id`, and no API tells which
they are. So each port of an adopted server is set aside just before the deletion: its `device_id` is cleared, and its
mark names the server instead.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.context import Asking, Context, Site
from ...model.group import Group
from ...model.handover import ADOPTED, FixedAddress, adopted_server
from ...model.marks import Mark
from ...model.phases import Builder, Keeper, Remover
from ...model.plan import Items, Label, Notice
from ...model.snapshot import Effect, Resource, Server
from ...model.spec import LaunchSpec, Nic, Recipe
from ...model.traffic import Traffic
from ...model.world import Dispensable, Member, World
from ...options.adopting import Adopter, Describer, Newcomer
from ...policy.holds import is_out
from ..questions import Network, Subnets, WhoAsks
from ..security_group import model as security
from .checks import Holders
from .fixed_ips import FIXED_IPS
from .model import ROLE, Port, port_name
from .wanted import fits, next_ports
from .writes import OnPort


@frozen
class _Rebind(OnPort):
    mark: Mark

    def _described(self) -> dict[str, str]:
        return {"description": self.mark.beside(self.port.remark)}


class SetPortAside(_Rebind):
    action = "set_port_aside"

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"mark": self.mark}})

    def send(self, cloud: Cloud) -> Effect:
        return self._put(cloud, {"device_id": "", **self._described()})


class PutPortBack(_Rebind):
    """The server never lost the interface, so Nova is not asked to attach it."""

    action = "put_port_back"

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"mark": self.mark}})

    def send(self, cloud: Cloud) -> Effect:
        return self._put(cloud, {"device_id": self.port.device_id, **self._described()})


@frozen
class FreePort(_Rebind):
    """What Nova does for a port that it has not made, once the server is gone."""

    action = "free_port"

    name: str

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"mark": self.mark, "device_id": "", "name": self.name}})

    def send(self, cloud: Cloud) -> Effect:
        # Nova refuses a port whose `dns_name` is another server's. Only some clouds know the field.
        named = cloud.network.get(f"/ports/{self.port.id}")["port"].get("dns_name")
        body = {"device_id": "", "device_owner": "", "name": self.name, **self._described()}
        return self._put(cloud, {**body, **({"dns_name": ""} if named else {})})


class UnmarkPort(OnPort):
    action = "unmark_port"
    independent = True

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"mark": None}})

    def send(self, cloud: Cloud) -> Effect:
        aside = {"device_id": self.port.device_id} if self.port.mark and self.port.mark.passed else {}
        return self._put(cloud, {"description": self.port.remark, **aside})


class PortAdoption(Dispensable, Describer, Adopter, Remover, Builder, Keeper, Traffic):
    def concerns(self, world: World) -> bool:
        return bool(ADOPTED.of(world.group)) or any(it.mark and it.mark.passed for it in world.snapshot.all(Port))

    def describe(self, newcomer: Newcomer, spec: LaunchSpec) -> LaunchSpec:
        world, ports = newcomer.world, in_order(newcomer, spec)
        nics = tuple(_nic(newcomer, port, spec, index) for index, port in enumerate(ports))
        own = security.own_ids(world) | security.for_rules(world)
        groups = [port.security_group_ids - own for port in ports if port.port_security]
        groups = list(filter(None, groups)) or groups
        wanted = security.for_new_server(world, spec) - own
        if other := [it for it in groups if it != wanted]:
            usual = other[0] == {security.default_id(world)} and spec.security_group_ids is not None
            spec = replace(spec, security_group_ids=None if usual else tuple(sorted(other[0])))
        return replace(spec, nics=nics)

    def propose_recipe(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        """What the ports of one NIC agree on."""
        fleet, nics = [in_order(it, group.spec) for it in newcomers], []
        for index, nic in enumerate(group.spec.nics):
            ports = [it[index] for it in fleet if index < len(it) and it[index].network_id == nic.network_id]
            subnets, types = {it.subnet_ids for it in ports}, {it.vnic_type for it in ports}
            choice = len(newcomers[0].resolver.subnets(nic.network_id)) > 1 and len(subnets) == 1
            pairs = frozenset.intersection(*(it.address_pairs for it in ports))
            nics.append(
                replace(
                    nic,
                    subnet_id=ports[0].subnet_ids[0] if choice and len(ports[0].subnet_ids) == 1 else None,
                    address_pairs=tuple(sorted(pairs, key=str)),
                    vnic_type=types.pop() if len(types) == 1 else nic.vnic_type,
                )
            )
        if any(len({it.security_group_ids for it in ports if it.port_security}) > 1 for ports in fleet):
            newcomers[0].warn("A server's ports have different security groups, but a recipe gives all the same.")
        if group.spec.security_group_ids == ():
            newcomers[0].warn(
                "The servers' ports have no security group. New members get the project's `default`, unless the group "
                "has `security_group_rules`."
            )
        return replace(group, spec=replace(group.spec, nics=tuple(nics)))

    def slot_for(self, newcomer: Newcomer) -> int | None:
        for listed in FIXED_IPS.of(newcomer.world.group):
            held = (ip for it in newcomer.plugged(Port) if it.network_id == listed.network_id for ip in it.fixed_ips)
            if address := next((it for it in held if it in listed.addresses), None):
                return listed.addresses.index(address) + 1
        return None

    def claim(self, newcomer: Newcomer, group: Group, slot: int, recipe: Recipe) -> Group:
        ports, nics = in_order(newcomer, group.spec), group.spec.nics
        if not ports or not {ip for it in ports for ip in it.fixed_ips}.issuperset(newcomer.server.fixed_ips):
            raise newcomer.refusal("it has no network, or a port that is not this project's.")
        if FIXED_IPS.of(group) and self.slot_for(newcomer) != slot:
            raise newcomer.refusal(
                f"group '{group.name}' has `fixed_ips`, and its address is not that of a free slot. List it there."
            )
        addresses = []
        for index, port in enumerate(ports):
            mark = newcomer.world.mark(ROLE, slot, key=str(index))
            group = newcomer.take(group, port, mark)
            addresses += [FixedAddress(index, *it) for it in zip(port.subnet_ids, port.fixed_ips, strict=True)]
            if index >= len(nics) or not fits(replace(port, mark=mark), nics[index], index):
                newcomer.warn(
                    f"The address {port.address} of {newcomer.title} passes to the slot's next server only if NIC "
                    f"number {index + 1} of the recipe is on its network and subnet."
                )
        noted = (replace(it, addresses=tuple(addresses)) if it.slot == slot else it for it in ADOPTED.of(group))
        return ADOPTED.set(group, tuple(noted))

    def take_down(self, context: Context, site: Site, servers: Sequence[Server]) -> Items:
        adopted = adopted_server(context.group, site.member.number)
        if not site.member.stays or not any(it.id == adopted and not it.going for it in servers):
            return
        for port in site.turn.all(Port):
            if port.mark and port.device_id == adopted and not _is_aside(context.world, port):
                label = site.label(f"Nova might delete {port.address} with the server")
                yield SetPortAside(label, port, replace(port.mark, passed=port.device_id))

    def prepare(self, context: Context, site: Site) -> Items:
        if site.trial or not adopted_server(context.group, site.member.number):
            return
        yield from _free(context, site)
        needed = next_ports(context, site)
        for port in (it for it in site.turn.all(Port) if it not in needed and _is_to_be_set_aside(context, site, it)):
            yield Notice(
                f"{site.member.name} loses the fixed address {port.address}, with which it was adopted: the recipe "
                "has no NIC for that port."
            )

    def clear(self, context: Context, site: Site) -> Items:
        """Neutron lets no user delete a port that is still Nova's by its `device_owner`."""
        return _free(context, site)

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        for port in site.turn.all(Port) if server.id == adopted_server(context.group, site.member.number) else ():
            if port.mark and port.device_id == server.id and _is_aside(context.world, port):
                yield PutPortBack(site.label("its server stays after all"), port, replace(port.mark, passed=""))

    def withdraw(self, context: Context, site: Site) -> Items:
        """A member that is out is not kept, but Nova would in time forget a port that is left aside."""
        if site.turn.server and is_out(context.world, site.member):
            yield from self.keep(context, site, site.turn.server)

    def hand_over(self, world: World, member: Member) -> Iterator[Resource]:
        yield from (it for it in member.all(Port) if it.device_id)

    def detach(self, context: Context, label: Label, resource: Resource) -> Items:
        if not isinstance(resource, Port) or not resource.mark or resource.mark.uid != context.group.uid:
            return
        if not resource.security_group_ids.isdisjoint(security.own_ids(context.world)):
            yield Notice(
                f"{label.target} keeps the security group of group '{context.group.name}', so that it loses no "
                "traffic. Give it another: the group cannot be deleted until that one is off its ports."
            )
        yield UnmarkPort(label, resource)


def in_order(newcomer: Newcomer, spec: LaunchSpec) -> list[Port]:
    """As the recipe's NICs, and then as Nova lists them."""
    places = {address: place for place, address in enumerate(newcomer.server.fixed_ips)}
    left = sorted(newcomer.plugged(Port), key=lambda it: (places.get(it.address or "", len(places)), it.created))
    ordered = []
    for nic in spec.nics:
        there = [it for it in left if it.network_id == nic.network_id]
        if port := min(there, key=lambda it: nic.subnet_id not in (None, *it.subnet_ids), default=None):
            ordered.append(port)
            left.remove(port)
    return ordered + left


def came_without_groups(world: World, member: Member, port: Port, spec: LaunchSpec) -> bool:
    """Whether an adopted server's port has no security group, as it was made. No recipe can ask for that."""
    if port.device_id != adopted_server(world.group, member.number) or not port.port_security:
        return False
    others = any(it.security_group_ids - security.own_ids(world) for it in member.serving.all(Port))
    return port.security_group_ids == security.for_rules(world) and (spec.security_group_ids == () or others)


def with_former_addresses(context: Context, site: Site, port: Port) -> Asking[Port]:
    """A planned port, with the addresses that an adopted server has taken along."""
    noted = (it.addresses for it in ADOPTED.of(context.group) if it.slot == site.member.number)
    former = [it for addresses in noted for it in addresses if it.nic == port.nic]
    if not former or site.trial or port.fixed_ips:
        return port
    subnets = yield from context.ask(Subnets(port.network_id))
    choosable = {it["id"] for it in subnets if it["ipv6_address_mode"] in (None, "dhcpv6-stateful")}
    former = [it for it in former if it.subnet_id in choosable and port.subnet_ids in ((), (it.subnet_id,))]
    if not former:
        return port
    holders, network = (
        (yield from context.ask(Holders(port.network_id))),
        (yield from context.ask(Network(port.network_id))),
    )
    caller = yield from context.ask(WhoAsks())
    if any(it.address in holders for it in former):
        why = "another port has it now"
    elif network and network["project_id"] != caller.project_id and not caller.admin:
        why = "only the network's owner may choose an address"
    else:
        return replace(
            port, fixed_ips=tuple(it.address for it in former), subnet_ids=tuple(it.subnet_id for it in former)
        )
    yield Notice(f"{site.member.name} does not get {former[0].address} back, which went with its server: {why}.")
    return port


def _free(context: Context, site: Site) -> Items:
    for port in site.turn.all(Port):
        if port.mark and (_is_aside(context.world, port) or _is_to_be_set_aside(context, site, port)):
            name = port.name or port_name(site.member.name, port.nic)
            yield FreePort(site.label("its server is gone"), port, replace(port.mark, passed=""), name)


def _is_to_be_set_aside(context: Context, site: Site, port: Port) -> bool:
    living = site.member.stays and any(it.id == port.device_id and not it.going for it in site.turn.servers)
    return living and port.device_id == adopted_server(context.group, site.member.number)


def _is_aside(world: World, port: Port) -> bool:
    mark = world.marked_as(port)
    return bool(mark and mark.passed)


def _nic(newcomer: Newcomer, port: Port, spec: LaunchSpec, index: int) -> Nic:
    nic = spec.nics[index] if index < len(spec.nics) and spec.nics[index].network_id == port.network_id else None
    if nic is None or nic.port_security != port.port_security:
        usual = newcomer.resolver.network(port.network_id).get("port_security_enabled", True)
        return Nic(port.network_id, None, port.port_security, own_port_security=port.port_security != usual)
    return replace(
        nic,
        subnet_id=nic.subnet_id if nic.subnet_id in port.subnet_ids else None,
        address_pairs=tuple(it for it in nic.address_pairs if it in port.address_pairs),
        vnic_type=nic.vnic_type if nic.vnic_type == port.vnic_type else Nic.vnic_type,
    )
