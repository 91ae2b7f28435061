# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Adopted servers and the placement policy. A server cannot join a server group after its boot."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...model.context import Context, Site
from ...model.group import Group
from ...model.handover import ADOPTED
from ...model.phases import BootOptions, BootPart, Builder
from ...model.plan import Items, Problem
from ...model.snapshot import Server
from ...model.spec import Recipe
from ...model.world import Dispensable, World, per_world
from ...options.adopting import Adopter, Describer, Newcomer
from .model import PLACEMENT, Placement, ServerGroup, hosts, insiders


class PlacementAdoption(Dispensable, Describer, Adopter, Builder, BootPart):
    def concerns(self, world: World) -> bool:
        return bool(ADOPTED.of(world.group))

    def propose(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        ids = {it.server.id for it in newcomers}
        shared = (it for it in newcomers[0].world.snapshot.all(ServerGroup) if ids <= set(it.members) and not it.mark)
        placement = next((replace(it.placement, server_group_id=it.id) for it in shared), None)
        return PLACEMENT.set(group, placement)

    def claim(self, newcomer: Newcomer, group: Group, slot: int, recipe: Recipe) -> Group:
        world, server, placement = newcomer.world, newcomer.server, PLACEMENT.of(group)
        if server.id in insiders(world):
            return group
        for other in (it for it in world.snapshot.all(ServerGroup) if server.id in it.members):
            newcomer.warn(
                f"{newcomer.title} is in the server group {other.name}, and the slot's next server will not be."
            )
        if placement:
            newcomer.warn(
                f"{newcomer.title} cannot join the server group of group '{group.name}', since a server does that only "
                f"when it boots. Where it stands, it {_verdict(newcomer, placement)} the {placement.policy} policy. "
                "The slot's next server joins."
            )
        return group

    def check(self, context: Context, site: Site) -> Items:
        """A boot is verified, and a wrong one deleted. That will do for an empty slot, not for emptying one."""
        placement, others = PLACEMENT.of(context.group), _staying_outside(context, site)
        if not (placement and placement.hard and others) or site.rehearsal:
            return
        anchors = (hosts(context.world).keys() & insiders(context.world)) - {site.member.handle}
        if not (placement.policy == "affinity" and anchors):
            yield Problem(
                f"Nova cannot keep the {placement.policy} policy for the next server of {site.member.name}, because "
                f"{others[0].name} was adopted and is not in the server group. Roll out with `max_surge`, replace all "
                "adopted members in one scaling_group_member task, or delete this server to have it replaced anyway.",
                refuses=True,
                only_if_serving=True,
            )

    def boot_options(self, context: Context, site: Site) -> BootOptions:
        """A scheduler without the filters for these hints passes over them, so each boot is verified all the same."""
        placement, others = PLACEMENT.of(context.group), _staying_outside(context, site)
        if not (placement and placement.hard and others) or site.rehearsal:
            return BootOptions()
        if placement.policy == "affinity":
            return BootOptions(hints={"same_host": [others[0].id]})
        counts = Counter(hosts(context.world).values())
        full = [it.id for it in others if counts[it.host_id] >= placement.max_server_per_host]
        given = site.recipe.spec.scheduler_hints.get("different_host") or []
        return BootOptions(
            hints={"different_host": [*full, *([given] if isinstance(given, str) else given)]} if full else None
        )


@per_world
def adopted_outsiders(world: World) -> dict[str, Server]:
    servers = (world.owned.get(it.server_id) for it in ADOPTED.of(world.group))
    return {it.id: it for it in servers if isinstance(it, Server) and not it.going and it.id not in insiders(world)}


def _staying_outside(context: Context, site: Site) -> list[Server]:
    outsiders = adopted_outsiders(context.world)
    replacements = (it.replacement for it in context.group.slots) if outsiders else ()
    going = {it.server_id for it in replacements if it and not it.surge} | (
        set() if site.trial else {site.member.handle}
    )
    return [it for it in outsiders.values() if it.id not in going]


def _verdict(newcomer: Newcomer, placement: Placement) -> str:
    world, server = newcomer.world, newcomer.server
    peers = {**hosts(world), **{it.id: it.host_id for it in newcomer.companions}, server.id: server.host_id}
    beside = sum(host == server.host_id for host in peers.values())
    fits = beside <= placement.max_server_per_host if "anti" in placement.policy else beside == len(peers)
    return "meets" if fits else "breaks"
