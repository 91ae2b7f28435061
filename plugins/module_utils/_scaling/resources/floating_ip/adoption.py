# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking in the floating IP of an adopted server, and letting that of a detached one go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ...._cloud.connection import Cloud
from ...model.context import Context, Site
from ...model.group import Group
from ...model.handover import ADOPTED, adopted_server
from ...model.phases import Builder, Recorder
from ...model.plan import Items, Label, Notice, Problem
from ...model.snapshot import Effect, Resource
from ...model.spec import Recipe
from ...model.world import Dispensable, Member, World
from ...options.adopting import Adopter, Describer, Newcomer
from ..port.adoption import in_order
from . import model
from .model import BROUGHT, FLOATING_IP, OWN, Address, FloatingIps
from .writes import OnAddress


class UnmarkAddress(OnAddress):
    action = "unmark_floating_ip"
    independent = True

    def expected(self) -> Effect:
        return Effect(patch={self.address.id: {"mark": None}})

    def send(self, cloud: Cloud) -> Effect:
        return self._describe(cloud, self.address.remark)


class AddressAdoption(Dispensable, Recorder, Describer, Adopter, Builder):
    settings = (BROUGHT,)

    def concerns(self, world: World) -> bool:
        return bool(ADOPTED.of(world.group))

    def note(self, context: Context) -> Group:
        group = context.group
        brought = () if FLOATING_IP.of(group) else BROUGHT.of(group)
        return BROUGHT.set(group, tuple(key for key in brought if key in context.world.owned))

    def propose(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        """New members get an address only if every server has one: none is opened to the outside unasked."""
        fleet = [
            [
                (port.network_id, it.network_id)
                for port in in_order(one, group.spec)
                for it in one.plugged(Address, port)
            ]
            for one in newcomers
        ]
        if not all(fleet):
            if any(fleet):
                newcomers[0].warn("Only some servers have a floating IP. Their slots keep it, and new slots get none.")
            return group
        inside, outside = Counter(pairs[0] for pairs in fleet).most_common(1)[0][0]
        nat = inside if any(nic.network_id == inside for nic in group.spec.nics[1:]) else None
        name = newcomers[0].resolver.network(outside).get("name")
        return FLOATING_IP.set(group, FloatingIps(outside, name, retain=True, nat_network_id=nat))

    def claim(self, newcomer: Newcomer, group: Group, slot: int, recipe: Recipe) -> Group:
        world, settings = newcomer.world, FLOATING_IP.of(group)
        ports = in_order(newcomer, group.spec)
        front = ports[model.front_nic(world, recipe.spec)]
        own = model.by_port(world).get(front.id)
        if others := [it.name for port in ports for it in newcomer.plugged(Address, port) if it != own]:
            if settings and not own:
                raise newcomer.refusal(
                    f"its floating IP {others[0]} is on another NIC than the group's members have theirs. Name that "
                    "NIC's network in `floating_ip.nat_destination`."
                )
            newcomer.warn(
                f"The floating IP {', '.join(others)} of {newcomer.title} stays on its port, but is not the group's: "
                "a slot has one, on the NIC of `floating_ip.nat_destination` or else the first."
            )
        if own is None:
            return group
        if settings and own.name in settings.addresses:  # the user's own, which goes to the slot that has its port
            if holder := next((it for it in group.slots if it.address == own.name), None):
                raise newcomer.refusal(f"its floating IP {own.name} is that of {group.member_name(holder.number)}.")
            return group
        group = newcomer.take(group, own, world.mark(OWN, slot, retain=True))
        return group if settings else BROUGHT.set(group, (*BROUGHT.of(group), own.id))

    def check(self, context: Context, site: Site) -> Items:
        """A surge boots on new ports."""
        member = site.member
        adopted = member.server and member.server.id == adopted_server(context.group, member.number)
        if not (adopted and site.trial and not site.rehearsal):
            return
        port = model.front_port(context.world, member, member.serving)
        loss = f"{member.name} was adopted with the fixed address {port and port.address}, which a surge cannot keep."
        if model.has_address(context.group, member):
            yield Notice(f"{loss} Its floating IP stays.")
        else:
            yield Problem(f"{loss} Replace it in place, with `max_surge: 0` and `max_unavailable: 1`.", refuses=True)

    def hand_over(self, world: World, member: Member) -> Iterator[Resource]:
        yield from (it for it in member.all(Address) if not it.is_trial and it.is_on(member.serving))

    def detach(self, context: Context, label: Label, resource: Resource) -> Items:
        if isinstance(resource, Address) and resource.mark and resource.mark.uid == context.group.uid:
            yield UnmarkAddress(label, resource)
