# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with ports in each phase."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ...._cloud.connection import Cloud
from ...model.context import Asking, Context, Site
from ...model.group import Group
from ...model.kind import BootOptions, Kind, Records, View
from ...model.plan import Items, Problem
from ...model.snapshot import Effect, Resource, Server, Snapshot
from ...model.spec import LaunchSpec
from ...model.world import Member, Turn, World, per_world
from ..questions import Network, WhoAsks
from ..security_group import model as security
from . import writes
from .model import ROLE, Port, port_name, ports_for, ports_in_service, read_ports


class Ports(Kind):
    def read(self, cloud: Cloud, records: Records) -> list[Port]:
        return read_ports(cloud)

    def related(self, group: Group | None, concerned: Sequence[Resource], seen: Mapping[str, Resource]) -> set[str]:
        return {it.device_id for it in concerned if isinstance(it, Port) and it.device_id}

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        """A server that has booted with a loose port may have lost it to its twin, or the snapshot may be behind."""
        turns = (turn for member in world.members.values() for turn in member.turns)
        booted = (it for it in turns if it.server and it.server.id in awaited and it.server.status == "ACTIVE")
        if all(port.device_id for turn in booted for port in ports_in_service(world, turn)):
            return Effect()
        return Effect(tuple(port for port in read_ports(cloud) if port.id in world.snapshot.resources))

    def recognise(self, group: Group, snapshot: Snapshot, owned: Mapping[str, Resource]) -> Iterator[Port]:
        """For a record without notes: a port that is plugged into a member and still has the name that it was given."""
        for port in snapshot.all(Port) if not snapshot.notes.complete else ():
            if (
                not port.mark
                and port.id not in owned
                and port.device_id in owned
                and (mark := owned[port.device_id].mark)
            ):
                names = {port_name(group.member_name(mark.slot), nic): str(nic) for nic in range(32)}
                found = replace(port, mark=replace(mark, role=ROLE, key=names.get(port.name, ""), version=0))
                if port.name in names and all(found.place != it.place for it in owned.values()):
                    yield found

    def tend(self, context: Context, site: Site) -> Items:
        for port in site.member.all(Port) if site.member.stays else ():
            if port.mark and context.world.marked_as(port) != port.mark:
                yield writes.MarkPort(site.label("its mark was edited"), port, port.mark)

    def check(self, context: Context, site: Site) -> Items:
        spec, server = site.recipe.spec, site.member.server
        for nic, port in zip(spec.nics, ports_for(site.turn, spec), strict=True):
            if port is None and (obstacle := (yield from _unusable(context, nic.network_id, nic.port_security))):
                yield Problem(f"Group '{context.group.name}' cannot boot a server: {obstacle}", refuses=True)
        if server is None:
            return
        running = (context.world.recipe_of(server) or site.recipe).spec
        for nic, port in zip(running.nics, ports_for(site.member.serving, running), strict=True):
            if port and port.port_security != nic.port_security:
                now, then = ("on", "off") if port.port_security else ("off", "on")
                yield Problem(
                    f"{site.member.name}: port security was turned {now} on its port {port.id}, and its next server "
                    f"would have it {then}. Turn it {then} again, or delete the server to have it replaced as it is.",
                    doubt=True,
                )

    def prepare(self, context: Context, site: Site) -> Items:
        """A port that the new server does not need stays until that runs, in case the old one has to be put back."""
        spec = site.recipe.spec
        for index, port in enumerate(ports_for(site.turn, spec)):
            wanted = planned_port(context.world, site, spec, index)
            if port is None:
                for kind in context.world.kinds.having("port_subnets"):
                    wanted = replace(wanted, subnet_ids=(yield from kind.port_subnets(context, site, index)))
                yield writes.CreatePort(site.label(), wanted)
                continue
            yield from _free(context, site, port)
            if (port.security_group_ids, port.port_security) != (wanted.security_group_ids, wanted.port_security):
                label = site.label("its security groups differ")
                yield writes.UpdatePort(label, port, wanted.security_group_ids, wanted.port_security)

    def boot_options(self, context: Context, site: Site) -> BootOptions:
        spec = site.recipe.spec
        ids = [port.id if port else "" for port in ports_for(site.turn, spec)]
        networks = [
            {"port": key, **({"tag": nic.tag} if nic.tag else {})} for key, nic in zip(ids, spec.nics, strict=True)
        ]
        return BootOptions({"networks": networks}, attaches=lambda server: {key: {"device_id": server} for key in ids})

    def tidy(self, context: Context, site: Site, *, planned: bool) -> Items:
        needed = ports_for(site.turn, site.recipe.spec)
        for port in site.turn.all(Port):
            loose = not port.device_id or (planned and any(port.device_id == it.id for it in site.turn.servers))
            if loose and port not in needed:
                yield writes.DeletePort(site.label("the server does not need it"), port)

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        world, recipe = context.world, context.world.recipe_of(server)
        spec = (recipe or world.group.recipe).spec
        plug = not (site.trial or server.busy or server.locked or server.status == "ERROR")
        ports = ports_in_service(world, site.turn)
        for port in ports:
            groups = security.in_service(world, port.security_group_ids, recipe.spec if recipe else None)
            if port.port_security and groups != port.security_group_ids:
                yield writes.UpdatePort(site.label("the group's security group changed"), port, groups, True)
            if plug and port.device_id != server.id:
                yield from _free(context, site, port)
                tag = spec.nics[port.nic].tag if recipe else None
                yield writes.AttachPort(site.label("it is not plugged in"), port, server.id, tag)
        # Without its recipe nobody knows how many NICs a server should have, but it needs one.
        wanted = range(len(spec.nics)) if recipe or not ports else ()
        for index in (it for it in wanted if plug and all(port.nic != it for port in ports)):
            label, port = site.label("the member's port is missing"), planned_port(world, site, spec, index)
            for kind in world.kinds.having("port_subnets"):
                where = site._replace(recipe=recipe or site.recipe)
                port = replace(port, subnet_ids=(yield from kind.port_subnets(context, where, index)))
            yield writes.CreatePort(label, port)
            yield writes.AttachPort(label, port, server.id, spec.nics[index].tag if recipe else None)

    def probe_address(self, world: World, member: Member, turn: Turn, so_far: str | None) -> str | None:
        port = next(iter(ports_in_service(world, turn)), None)
        return port.address if port and turn.server and port.device_id == turn.server.id else None

    def clear(self, context: Context, site: Site) -> Items:
        for port in site.turn.all(Port):
            yield from _delete(context, site, port)

    def undo(self, context: Context, site: Site) -> Items:
        for port in filter(context.is_new, site.turn.all(Port)):
            yield writes.DeletePort(site.label(), port)

    def drift(self, world: World, member: Member, server: Server) -> Iterator[str]:
        recipe = world.recipe_of(server)
        if recipe is None or server.status != "ACTIVE":
            return
        ports = ports_for(member.serving, recipe.spec)
        if {port and port.id for port in ports} != world.plugged_into(server.id, Port):
            yield "networks"
        groups = security.for_new_server(world, recipe.spec)
        wanted = ((nic.port_security, groups if nic.port_security else frozenset()) for nic in recipe.spec.nics)
        if any(it and (it.port_security, it.security_group_ids) != w for it, w in zip(ports, wanted, strict=True)):
            yield "security_groups"

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        port = next(iter(ports_in_service(world, turn) or turn.all(Port)), None)
        return dict.fromkeys(("fixed_ip", "address"), port.address if port else None)


def planned_port(world: World, site: Site, spec: LaunchSpec, index: int) -> Port:
    """The port for one NIC, as it should be made."""
    nic, number = spec.nics[index], site.member.number
    return Port(
        f"new port {number}.{site.turn.number}.{index} on {nic.network_id}",
        world.mark(ROLE, number, turn=site.turn.number, key=str(index)),
        port_name(site.member.name, index),
        network_id=nic.network_id,
        security_group_ids=security.for_new_server(world, spec) if nic.port_security else frozenset(),
        port_security=nic.port_security,
    )


@per_world
def _networks_in_use(world: World) -> set[str]:
    return {port.network_id for port in world.own(Port)}


def _unusable(context: Context, network_id: str, port_security: bool) -> Asking[str | None]:
    """Why no port can be made on a network, if so."""
    network, caller = (yield from context.ask(Network(network_id))), (yield from context.ask(WhoAsks()))
    if network is None:
        return f"its network {network_id} is gone. Give it a configuration with another."
    name = network["name"]
    if not network["subnets"]:
        return f"its network '{name}' has no subnet. Add one, or give it a configuration with another network."
    known = network_id in _networks_in_use(context.world)
    if not (network["project_id"] == caller.project_id or network.get("shared") or caller.admin or known):
        return (
            f"this project may not make ports on the network '{name}'. Give it a configuration with one of the "
            "project's networks. To be reached from an external network, members need `floating_ip`."
        )
    if network.get("port_security_enabled", True) != port_security:
        return (
            f"port security was turned {'off' if port_security else 'on'} for its network '{name}' after the "
            "configuration was made. Publish the configuration again, or give the `launch_spec` again."
        )
    return None


def _free(context: Context, site: Site, port: Port) -> Items:
    if not port.device_id or any(server.id == port.device_id for server in site.turn.servers):
        return
    if port.device_id in context.world.snapshot.resources:
        yield Problem(
            f"{site.member.name}: its port {port.id} is plugged into server {port.device_id}, which is not this "
            "member. Detach the port from that server."
        )
    else:
        yield writes.UnbindPort(site.label("it is bound to a server that is gone"), port)


def _delete(context: Context, site: Site, port: Port) -> Items:
    yield from _free(context, site, port)
    yield writes.DeletePort(site.label(), port)
