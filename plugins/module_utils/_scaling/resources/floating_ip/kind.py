# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with floating IPs in each phase."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...._cloud.connection import Cloud
from ...model import by_hand
from ...model.by_hand import Comparer, Comparison, Found
from ...model.context import Asking, Context, Site
from ...model.group import Group, Slot
from ...model.observing import Observer, Records, Reporter
from ...model.phases import BootPart, Builder, Keeper, Recorder, Remover
from ...model.plan import Items, Notice, Problem
from ...model.snapshot import Resource, Server
from ...model.traffic import Traffic, Witness
from ...model.world import Member, Owner, Turn, View, World
from ...options.declaring import Declared, Declarer
from ..port.model import Port
from ..port.wanted import next_ports, planned_port, ports_taken_over
from ..replies import in_project
from . import model, options, reach, writes
from .model import FLOATING_IP, OWN, TRIAL, Address, address_of, has_address, retains, trial_address


class FloatingIpAddresses(
    Declarer, Recorder, Comparer, Observer, Owner, Keeper, BootPart, Builder, Traffic, Witness, Remover, Reporter
):
    settings = (FLOATING_IP,)

    def declare(self, task: Declared, group: Group) -> Group:
        return options.declare(task, group)

    def retaining(self, options: Mapping[str, Any], group: Group) -> Group:
        asked = (options[FLOATING_IP.name] or {}).get("retain")
        return FLOATING_IP.set(group, model.FloatingIps(retain=True)) if asked else group

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        return options.assign(context.world, slots)

    def read(self, cloud: Cloud, records: Records) -> list[Address]:
        fields = "floating_ip_address floating_network_id port_id"
        return [Address.of(item) for item in in_project(cloud, "floatingips", fields)]

    def given_away(self, world: World, member: Member) -> Iterator[Resource]:
        settings = FLOATING_IP.of(world.group)
        for address in (it for it in member.all(Address) if not world.marked_as(it)):
            idle = not (
                any(address.is_on(turn) for turn in member.turns) or (member.stays and has_address(world.group, member))
            )
            if (idle and (address.port_id or not address.remark)) or (settings and address.name in settings.addresses):
                yield address

    def serving_turn(self, world: World, member: Member, turns: Sequence[Turn]) -> Turn | None:
        address = address_of(world, member)
        return next((turn for turn in turns if address and address.is_on(turn)), None)

    def retained(self, world: World, member: Member) -> Iterator[tuple[Resource, View]]:
        for address in member.all(Address) if not (member.stays and has_address(world.group, member)) else ():
            if retains(world, address):
                yield address, {"type": "floating_ip", "id": address.id, "name": address.name, "slot": member.number}

    def compare(self, world: World, member: Member) -> Iterator[Comparison]:
        address, port = address_of(world, member), model.front_port(world, member, member.serving)
        if address and port and member.server and has_address(world.group, member):
            found = Found.AS_SET if address.port_id == port.id else Found.CUT_OFF
            change = "had its floating IP detached or moved by hand. It is left so"
            yield Comparison(FLOATING_IP.name, (address.id, port.id), found, change)

    def attached_by_hand(self, world: World, member: Member, *, surge: bool) -> Iterator[str]:
        """An address stays on a port that the next server takes over."""
        own, spec = address_of(world, member), world.group.spec
        for key in world.plugged_into(member.handle, Port):
            others = world.plugged_into(key, Address) - world.owned.keys() - {own.id if own else ""}
            if others and (surge or all(not it or it.id != key for it in ports_taken_over(world, member, spec))):
                yield from (f"the floating IP {world.snapshot.resources[it].name}" for it in sorted(others))

    def tend(self, context: Context, site: Site) -> Items:
        """The mark decides once the setting, or the record, is gone."""
        world = context.world
        for address in site.member.all(Address) if not context.intent.purge else ():
            mark, retain = address.mark, retains(world, address)
            mark = replace(mark, retain=retain) if mark and mark.retain != retain else mark
            if mark and mark != world.marked_as(address) and (site.member.stays or mark.retain):
                why = "its mark was edited" if mark == address.mark else "`retain` has changed"
                yield writes.MarkAddress(site.label(why), address, mark)

    def port_subnets(self, context: Context, site: Site, nic: int) -> Asking[tuple[str, ...]]:
        spec = site.recipe.spec
        if not has_address(context.group, site.member) or nic != model.front_nic(context.world, spec):
            return ()
        external = _external_id(context, site.member)
        return (yield from reach.subnets_for(context, spec.nics[nic].network_id, external, site.member.number))

    def check(self, context: Context, site: Site) -> Items:
        port, address = _next_front_port(context, site), address_of(context.world, site.member)
        if has_address(context.group, site.member) and not (address and address.port_id == port.id):
            yield from _check_supplied(context, site.member)
            yield from reach.check(context, port, _external_id(context, site.member))

    def prepare(self, context: Context, site: Site) -> Items:
        if not site.rehearsal:
            yield from _secure(context, site, _next_front_port(context, site))

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        world = context.world
        if not site.trial and FLOATING_IP.name in by_hand.changes(world, site.member):
            return
        port = model.front_port(world, site.member, site.turn)
        if port is None and not (server.busy or server.locked or server.status == "ERROR"):  # it is being made
            spec = (world.recipe_of(server) or site.recipe).spec
            port = planned_port(world, site, spec, model.front_nic(world, spec))
        if port:
            yield from _secure(context, site._replace(reason=site.reason or "the member has no address"), port)

    def publish(self, context: Context, site: Site) -> Items:
        """The handover of a surge."""
        if not site.trial or not has_address(context.group, site.member):
            return
        world, member, label = context.world, site.member, site.label("the new server passed its check")
        port, address = _next_front_port(context, site), address_of(world, member)
        trial = trial_address(member, site.turn) or Address("", None)
        if address:
            yield writes.HandOverAddress(label, trial, writes.AttachAddress(label, address, port))
        else:
            planned = _planned(context, site._replace(trial=False))
            yield writes.HandOverAddress(label, trial, writes.CreateAddress(label, planned, port))

    def doors(self, world: World, member: Member) -> dict[str, list[int]]:
        if not has_address(world.group, member):
            return {}
        address = address_of(world, member)
        return {"floating IP": [turn.number for turn in member.turns if address and address.is_on(turn)]}

    def probe_address(self, world: World, member: Member, turn: Turn, so_far: str | None) -> str | None:
        if not has_address(world.group, member):
            return so_far
        port, address = model.front_port(world, member, turn), model.attached(world, member, turn)
        if port is None or turn.server is None or port.device_id != turn.server.id:
            return None
        return port.address if world.group.check.use_fixed_ip else address.name if address else None

    def end_surge(self, context: Context, site: Site, *, planned: bool) -> Items:
        trials = [it for it in site.member.all(Address) if it.is_trial]
        if planned and not trials and has_address(context.group, site.member):
            trials = [_planned(context, site)]
        for address in trials:
            yield writes.DeleteTrialAddress(site.label(), address)

    def release(self, context: Context, site: Site, *, servers_gone: bool) -> Items:
        for address in site.member.all(Address) if not servers_gone else ():
            if context.intent.purge or not retains(context.world, address):
                yield from _delete(context, site._replace(reason=f"{site.reason}; releasing {address.name}"), address)

    def undo(self, context: Context, site: Site) -> Items:
        for address in filter(context.is_new, site.member.all(Address)):
            if not address.is_trial:
                yield writes.DeleteAddress(site.label(), address)

    def warnings(self, context: Context) -> Iterator[str]:
        return options.without_effect(context.world)

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        address, reached = address_of(world, member), model.attached(world, member, turn)
        port = model.front_port(world, member, turn)
        return {
            **(dict.fromkeys(("fixed_ip", "address"), port.address) if port else {}),
            **({"address": reached.name} if reached else {}),
            "floating_ip": address.name if address and (has_address(world.group, member) or reached) else None,
        }


def _next_front_port(context: Context, site: Site) -> Port:
    """Of the turn's next server."""
    spec = site.recipe.spec
    nic = model.front_nic(context.world, spec)
    return next_ports(context, site)[nic] or planned_port(context.world, site, spec, nic)


def _external_id(context: Context, member: Member) -> str:
    """A trial address comes from where the slot's own does, since that one has to reach the new port too."""
    address, settings = address_of(context.world, member), FLOATING_IP.of(context.group)
    return address.network_id if address else (settings and settings.network_id) or ""


def _planned(context: Context, site: Site) -> Address:
    number, settings = site.member.number, FLOATING_IP.of(context.group)
    if site.trial:
        mark = context.world.mark(TRIAL, number, turn=site.turn.number)
    else:
        mark = context.world.mark(OWN, number, retain=bool(settings and settings.retain))
    return Address(f"new {mark}", mark, network_id=_external_id(context, site.member))


def _secure(context: Context, site: Site, port: Port) -> Items:
    """Have the slot's address, or a trial address, on a port."""
    world, member = context.world, site.member
    address = trial_address(member, site.turn) if site.trial else address_of(world, member)
    if not has_address(context.group, member):
        if address and not site.trial:
            yield from _give_up(context, site._replace(reason="`floating_ip` is turned off"), address)
        return
    occupant = model.by_port(world).get(port.id)
    if occupant and address and occupant.id == address.id:
        return
    # The slot's own is on its way back to the serving turn, and a trial address goes with the end of its surge.
    if occupant and occupant not in (address_of(world, member), trial_address(member, site.turn)):
        yield Problem(
            f"{member.name}: its port holds the floating IP {occupant.name}, which is not this slot's. "
            "Detach that address."
        )
    yield from _check_supplied(context, member)
    yield from reach.check(context, port, _external_id(context, member))
    if address is None:
        create = writes.CreateTrialAddress if site.trial else writes.CreateAddress
        yield create(site.label(), _planned(context, site), port)
    else:
        why = f"{address.name} is the slot's address and is {'on another port' if address.port_id else 'not attached'}"
        yield writes.AttachAddress(site.label(why), address, port)


def _check_supplied(context: Context, member: Member) -> Items:
    supplied, address = member.slot.address if member.slot else None, address_of(context.world, member)
    if supplied and not address:
        yield Problem(
            f"{member.name}: its address {supplied} is no longer allocated to the project. "
            "Allocate it again, or take it out of `floating_ip.addresses`."
        )
    elif supplied and address and _is_used_by_another(context.world, address):
        yield Problem(
            f"{member.name}: its address {supplied} is attached to port {address.port_id}, which is not the group's. "
            "Detach it, or take it out of `floating_ip.addresses`."
        )


def _is_used_by_another(world: World, address: Address) -> bool:
    return address.port_id is not None and address.port_id not in world.owned


def _give_up(context: Context, site: Site, address: Address) -> Items:
    if not retains(context.world, address):
        yield from _delete(context, site, address)
    elif address.is_on(site.turn):
        yield writes.DetachAddress(site.label(), address)


def _delete(context: Context, site: Site, address: Address) -> Items:
    if address.port_id and address.port_id not in context.world.snapshot.resources:
        # Ports and addresses are listed apart, so Nova may have deleted this port in between.
        address = replace(address, port_id=(yield from context.ask(model.PortOf(address.id))))
    if _is_used_by_another(context.world, address):
        yield Notice(
            f"The floating IP {address.name} of {site.member.name} was not released, because port {address.port_id} "
            "uses it. Detach it and run again, or clear its description to keep it."
        )
    else:
        yield writes.DeleteAddress(site.label(), address)
