# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with ports in each phase."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...._cloud.connection import Cloud
from ...model import by_hand
from ...model.by_hand import Comparer, Comparison, Found
from ...model.context import Asking, Context, Site
from ...model.group import Group, Slot
from ...model.observing import Observer, Records, Reporter
from ...model.phases import BootOptions, BootPart, Builder, Keeper, Recorder, Remover, Scheduler, Updater
from ...model.plan import Items, Problem, Question, Write
from ...model.snapshot import Effect, Resource, Server, Snapshot
from ...model.traffic import Witness
from ...model.update import Change
from ...model.world import Member, Owner, Turn, View, World
from ...options.declaring import Declared, Declarer
from ...options.resolving import Resolver
from ..questions import Network, is_routed
from ..security_group import model as security
from . import checks, drift, fixed_ips, updating, wanted, writes
from .adoption import with_former_addresses
from .model import ROLE, Port, port_name, ports_for, ports_in_service, read_ports

_NETWORKS = "networks"


class Ports(
    Declarer,
    Recorder,
    Comparer,
    Observer,
    Owner,
    Keeper,
    Builder,
    BootPart,
    Scheduler,
    Updater,
    Witness,
    Remover,
    Reporter,
):
    settings = (fixed_ips.FIXED_IPS, wanted.FROM_RECIPES)

    def declare(self, task: Declared, group: Group) -> Group:
        return wanted.with_extras_noted(task.before, fixed_ips.declare(task, group))

    def answers(self, resolver: Resolver) -> dict[Question[Any], Any]:
        return {Network(key): network for key, network in resolver.networks.items()}

    def allows_surge(self, world: World) -> bool:
        return not fixed_ips.FIXED_IPS.of(world.group)

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        fixed_ips.require_enough(context.group, slots)
        return slots

    def read(self, cloud: Cloud, records: Records) -> list[Port]:
        return read_ports(cloud)

    def related(self, group: Group | None, concerned: Sequence[Resource], seen: Mapping[str, Resource]) -> set[str]:
        return {it.device_id for it in concerned if isinstance(it, Port) and it.device_id}

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        """A server that has booted with a loose port may have lost it to its twin, or the snapshot may be behind.

        On a routed network a port gets its address only once its server has a host.
        """
        turns = (turn for member in world.members.values() for turn in member.turns)
        booted = (it for it in turns if it.server and it.server.id in awaited and it.server.status == "ACTIVE")
        if all(port.device_id and port.fixed_ips for turn in booted for port in ports_in_service(world, turn)):
            return Effect()
        return Effect(tuple(port for port in read_ports(cloud) if port.id in world.snapshot.resources))

    def recognise(self, group: Group, snapshot: Snapshot, owned: Mapping[str, Resource]) -> Iterator[Port]:
        """For a record without notes: a port that is plugged into a member and still has the name that it was given.

        After a kill: one that was made to take the place of the slot's port, and so has the same mark.
        """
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
            elif (
                port.mark
                and port.mark.uid == group.uid
                and port.id not in owned
                and port.id not in snapshot.notes.copies
            ):
                yield from [port] * wanted.supersedes(group, port, owned.values())

    def compare(self, world: World, member: Member) -> Iterator[Comparison]:
        server, ports = member.server, ports_in_service(world, member.serving)
        if not (server and server.launched and ports):
            return
        found = Found.AS_SET if all(it.device_id == server.id for it in ports) else Found.CUT_OFF
        yield Comparison(_NETWORKS, [it.id for it in ports], found, "had a port unplugged by hand. It is left so")
        if (own := security.own_group(world)) and security.for_rules(world):
            secured = [it for it in ports if it.port_security]
            found = Found.AS_SET if all(own.id in it.security_group_ids for it in secured) else Found.CUT_OFF
            change = f"was taken out of the security group {own.name} by hand. It is left so"
            yield Comparison(security.RULES.name, [own.id, *(it.id for it in secured)], found, change)

    def tend(self, context: Context, site: Site) -> Items:
        for port in site.member.all(Port) if site.member.stays else ():
            if port.mark and context.world.marked_as(port) != port.mark:
                yield writes.MarkPort(site.label("its mark was edited"), port, port.mark)

    def check(self, context: Context, site: Site) -> Items:
        return checks.check(context, site)

    def prepare(self, context: Context, site: Site) -> Items:
        """A port that the new server does not need stays until that runs, in case the old one has to be put back."""
        for index, port in enumerate(wanted.next_ports(context, site)):
            if port is None:
                yield (yield from _new_port(context, site, index))
            else:
                yield from _free(context, site, port)
                yield from _adapt(context, site, index, port)

    def boot_options(self, context: Context, site: Site) -> BootOptions:
        spec = site.recipe.spec
        ids = [port.id if port else "" for port in wanted.next_ports(context, site)]
        networks = [
            {"port": key, **({"tag": nic.tag} if nic.tag else {})} for key, nic in zip(ids, spec.nics, strict=True)
        ]
        return BootOptions({"networks": networks}, attaches=lambda server: {key: {"device_id": server} for key in ids})

    def tidy(self, context: Context, site: Site, *, planned: bool) -> Items:
        needed = wanted.next_ports(context, site) if planned else ports_for(site.turn, site.recipe.spec)
        for port in site.turn.all(Port):
            loose = not port.device_id or (planned and any(port.device_id == it.id for it in site.turn.servers))
            if loose and port not in needed:
                yield writes.DeletePort(site.label("the server does not need it"), port)

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        world, recipe = context.world, context.world.recipe_of(server)
        spec = (recipe or world.group.recipe).spec
        plug = not (site.trial or server.busy or server.locked or server.status == "ERROR")
        ports, left = ports_in_service(world, site.turn), {} if site.trial else by_hand.changes(world, site.member)
        plug = plug and _NETWORKS not in left
        for port in ports:
            groups = security.in_service(world, port.security_group_ids, recipe.spec if recipe else None)
            if port.port_security and groups != port.security_group_ids and security.RULES.name not in left:
                yield writes.UpdatePort(site.label("the group's security group changed"), port, groups, True)
            if site.trial and recipe:  # the member may have been given another since its surge began
                nic = spec.nics[port.nic]
                pairs = wanted.address_pairs(world, nic, port, wanted.predecessor(site.member, nic, port.nic))
                if pairs != port.address_pairs:
                    yield writes.SetAddressPairs(site.label("its address pairs differ"), port, pairs)
            if plug and port.device_id != server.id and not port.is_forecast:
                yield from _free(context, site, port)
                tag = spec.nics[port.nic].tag if recipe else None
                yield writes.AttachPort(site.label("it is not plugged in"), port, server.id, tag)
        # Without its recipe nobody knows how many NICs a server should have, but it needs one.
        needed = range(len(spec.nics)) if recipe or not ports else ()
        for index in (it for it in needed if plug and all(port.nic != it for port in ports)):
            where = site._replace(recipe=recipe or site.recipe, reason="the member's port is missing")
            yield (create := (yield from _new_port(context, where, index)))
            yield writes.AttachPort(create.label, create.port, server.id, spec.nics[index].tag if recipe else None)

    def update(self, context: Context, site: Site, change: Change) -> Items:
        return updating.update(context, site, change)

    def misplaced(self, world: World, server: Server) -> str | None:
        return None if fixed_ips.are_held(world, server) else "`fixed_ips` gives it another address"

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
        return iter(drift.differences(world, member, server))

    def explain_drift(self, world: World, member: Member, server: Server) -> dict[str, str]:
        return drift.differences(world, member, server)

    def group_view(self, world: World) -> View:
        return {"fixed_ips": {it.network_name: list(it.addresses) for it in fixed_ips.FIXED_IPS.of(world.group)}}

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        port = next(iter(ports_in_service(world, turn) or turn.all(Port)), None)
        return dict.fromkeys(("fixed_ip", "address"), port.address if port else None)


def _new_port(context: Context, site: Site, index: int) -> Asking[writes.CreatePort]:
    spec = site.recipe.spec
    port = yield from with_former_addresses(context, site, wanted.planned_port(context.world, site, spec, index))
    for kind in context.world.at_work.of(BootPart) if not port.subnet_ids else ():
        port = replace(port, subnet_ids=port.subnet_ids or (yield from kind.port_subnets(context, site, index)))
    create = writes.CreatePort(site.label(), port, spec.nics[index].own_port_security)
    if create.key in context.memory.uncertain or is_routed((yield from context.ask(Network(port.network_id)))):
        return writes.CreateLonePort(create.label, port, create.own_port_security)
    return create


def _adapt(context: Context, site: Site, index: int, port: Port) -> Items:
    """Make a port that the slot has fit for its next server. Neutron allows address pairs only with port security."""
    world, nic = context.world, site.recipe.spec.nics[index]
    groups = security.for_new_server(world, site.recipe.spec) if nic.port_security else frozenset()
    pairs = wanted.address_pairs(world, nic, port, wanted.predecessor(site.member, nic, index) if site.trial else None)
    steps: list[Write] = []
    if (port.security_group_ids, port.port_security) != (groups, nic.port_security):
        steps.append(writes.UpdatePort(site.label("its security groups differ"), port, groups, nic.port_security))
    if port.address_pairs != pairs:
        steps.append(writes.SetAddressPairs(site.label("its address pairs differ"), port, pairs))
    yield from steps if nic.port_security else reversed(steps)
    if port.vnic_type != (vnic_type := wanted.vnic_type(world, nic, port)):
        yield writes.SetVnicType(site.label("its vNIC type differs"), port, vnic_type)
    if port.mark and port.nic != index:
        yield writes.MarkPort(site.label("the NICs have another order"), port, replace(port.mark, key=str(index)))


def _free(context: Context, site: Site, port: Port) -> Items:
    if not port.device_id or any(server.id == port.device_id for server in site.turn.servers):
        return
    if port.device_id in context.world.snapshot.resources:
        yield Problem(
            f"{site.member.name}: its port {port.id} is plugged into server {port.device_id}, which is not this "
            "member. Detach the port from that server."
        )
    elif not (port.mark and port.mark.passed):
        yield writes.UnbindPort(site.label("it is bound to a server that is gone"), port)


def _delete(context: Context, site: Site, port: Port) -> Items:
    yield from _free(context, site, port)
    yield writes.DeletePort(site.label(), port)
