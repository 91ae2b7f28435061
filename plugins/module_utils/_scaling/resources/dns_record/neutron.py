# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Neutron's own DNS integration, on a network that has a `dns_domain`.

Nova names a port at the boot, and clears the name with the server. Neutron publishes a fixed address when the port's
name changes, and a floating IP when that is made or changed. It skips a name that is taken, and never tries again.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.context import Asking, Context, Site
from ...model.phases import Builder, Keeper
from ...model.plan import Items, Problem
from ...model.snapshot import Effect, Server
from ...model.traffic import Traffic
from ...model.world import Dispensable, Turn, World
from ..floating_ip.model import address_of, front_nic, front_port, has_address
from ..port.model import Port, ports_in_service
from ..port.wanted import next_ports, planned_port
from ..port.writes import OnPort
from ..questions import Network, Subnets, WhoAsks
from .model import DNS, Dns


@frozen
class NamePort(OnPort):
    """Neutron deletes a record only if it has the address of the port that loses its name."""

    action = "name_port"

    name: str
    holders: tuple[Port, ...] = ()
    """The slot's other ports that have to give the name up."""

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"dns_name": self.name}} | {it.id: {"dns_name": ""} for it in self.holders})

    def send(self, cloud: Cloud) -> Effect:
        """Its own name goes first, so that after a kill at any point the ports show what is left to do."""
        for port in (self.port, *self.holders) if self.holders else ():
            cloud.network.put(f"/ports/{port.id}", {"port": {"dns_name": ""}})
        domain = next(filter(None, (it.dns_domain for it in (self.port, *self.holders))), "")
        self._put(cloud, {"dns_name": self.name, **({"dns_domain": domain} if domain != self.port.dns_domain else {})})
        return self.expected()


class NeutronNames(Dispensable, Builder, Keeper, Traffic):
    """It comes between the ports and the floating IPs: an address is published only if its port has a name by then."""

    def concerns(self, world: World) -> bool:
        ports = world.own(Port)
        return not ports or any(it.dns_name is not None for it in ports)

    def prepare(self, context: Context, site: Site) -> Items:
        if not site.trial and has_address(context.group, site.member):
            spec = site.recipe.spec
            nic = front_nic(context.world, spec)
            port = next_ports(context, site)[nic]
            if port is None or port.dns_name is not None:
                yield from _ahead_of_address(context, site, port or planned_port(context.world, site, spec, nic))

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        port = front_port(context.world, site.member, site.turn)
        if port and port.dns_name is not None and not site.trial and has_address(context.group, site.member):
            yield from _ahead_of_address(context, site, port)

    def publish(self, context: Context, site: Site) -> Items:
        if len(site.member.turns) > 1 or site.trial:
            yield from _hand_over(context, site)

    def drain(self, context: Context, site: Site) -> Items:
        """A turn that ends gives the name back."""
        serving = site.member.serving
        if site.turn.number != serving.number and serving.server and site.member.stays:
            yield from _hand_over(context, site._replace(turn=serving, trial=False))


def _ahead_of_address(context: Context, site: Site, port: Port) -> Items:
    address, settings = address_of(context.world, site.member), DNS.of(context.group)
    # With `ptr`, the group makes the reverse record that Neutron would make too.
    if not (port.dns_name or (address and address.port_id == port.id) or (settings and settings.ptr)):
        yield from _name(context, site._replace(reason="Neutron publishes its floating IP under that name"), port)


def _hand_over(context: Context, site: Site) -> Items:
    spec = site.recipe.spec
    if site.planned:
        taken_over = enumerate(next_ports(context, site))
        ports = [it or planned_port(context.world, site, spec, nic) for nic, it in taken_over]
    else:
        ports = ports_in_service(context.world, site.turn)
    earlier = [it for it in site.member.turns if it.number < site.turn.number]
    for port in (it for it in ports if it.dns_name in (None, "", _hostname(site))):
        # Of two ports with one name, the earlier has the record.
        unpublished = not port.dns_name or any(it.dns_name for it in _rivals(site, port, earlier))
        if unpublished and _rivals(site, port, site.member.turns):
            yield from _name(context, site._replace(reason="the name goes to the server that is to serve"), port)


def _name(context: Context, site: Site, port: Port) -> Items:
    holders, settings = _rivals(site, port, site.member.turns), DNS.of(context.group)
    own = next(filter(None, (it.dns_domain for it in (port, *holders))), "")
    domain = own or (yield from _domain(context, port.network_id))
    if domain and not (settings and domain == settings.zone.lower()):
        yield NamePort(site.label(), port, _hostname(site), holders)


def _rivals(site: Site, port: Port, turns: Sequence[Turn]) -> tuple[Port, ...]:
    """One that is seen without a name may have got it since, at a boot."""
    others = (it for turn in turns if turn.number != site.turn.number for it in turn.all(Port))
    return tuple(it for it in others if it.network_id == port.network_id and it.dns_name in ("", _hostname(site)))


def _hostname(site: Site) -> str:
    """As Nova derives it. It boots on no port that has another name."""
    return site.member.name.lower()


def _domain(context: Context, network_id: str) -> Asking[str]:
    network = yield from context.ask(Network(network_id))
    return str((network or {}).get("dns_domain") or "").lower()


def clash(context: Context, site: Site, settings: Dns, *, has_worked: bool) -> Asking[Problem | None]:
    """Whether Neutron would make a member's record in the zone of `dns` before the group can."""
    world, member = context.world, site.member
    if not world.at_work.of(NeutronNames):
        return None
    for index, nic in enumerate(site.recipe.spec.nics):
        if (yield from _domain(context, nic.network_id)) != settings.zone.lower():
            continue
        network = (yield from context.ask(Network(nic.network_id))) or {}
        start = f"The zone '{settings.zone}' of `dns` is also the `dns_domain` of the network '{network['name']}'"
        if (site.planned or not has_worked) and (yield from _publishes(context, nic.network_id, has_worked=has_worked)):
            return Problem(
                f"{start}, so Neutron makes the records of group '{context.group.name}' there itself. Leave `dns` out, "
                "or use another zone."
            )
        port, address = front_port(world, member, site.turn), address_of(world, member)
        named = port and port.dns_name and index == front_nic(world, site.recipe.spec) and not site.planned
        if port and named and has_address(context.group, member) and not (address and address.port_id == port.id):
            return Problem(
                f"{start}, so Neutron would make the record of {member.name} as it attaches the floating IP. "
                "Give `dns` in one task, and `floating_ip` in the next."
            )
    return None


def _publishes(context: Context, network_id: str, *, has_worked: bool) -> Asking[bool]:
    """Whether Neutron publishes fixed addresses. Only an admin sees what is a provider network, so that is a guess."""
    if any(it.get("dns_publish_fixed_ip") for it in (yield from context.ask(Subnets(network_id)))):
        return True
    network, caller = (yield from context.ask(Network(network_id))) or {}, (yield from context.ask(WhoAsks()))
    provided = network["project_id"] != caller.project_id or network.get("provider:network_type") == "flat"
    return provided and not network.get("router:external") and not has_worked
