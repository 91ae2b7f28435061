# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping a group's placement policy as members come and go (promise 3)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...._cloud import compute
from ...._cloud.cells import CellDown
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import Code
from ...._core.frozen import frozen
from ...._placement import rules
from ...model.context import Context, Site
from ...model.group import Group, State
from ...model.marks import SHARED
from ...model.observing import Observer, Records, Reporter
from ...model.phases import BootOptions, BootPart, Builder, Scheduler, Shared, Updater
from ...model.plan import Items, Label, Notice, On, Problem, Question, Wait, Write
from ...model.snapshot import Resource, Server
from ...model.update import Change
from ...model.world import Dispensable, Member, View, World, per_world
from ...options.declaring import Declared, Declarer
from ..server.boots import retry_delay
from . import options, writes
from .adoption import adopted_outsiders
from .model import PLACEMENT, Placement, ServerGroup, hosts, insiders, server_group


@frozen
class HostCount(Question[int | None]):
    """Only an admin can count the hosts. For anyone else the first boot that finds none explains it."""

    def answer(self, cloud: Cloud) -> int | None:
        if "admin" not in cloud.roles:
            return None
        return len(cloud.compute.get("/os-services", params={"binary": "nova-compute"})["services"])


class ServerGroups(Dispensable, Declarer, Observer, Shared, Builder, Updater, BootPart, Scheduler, Reporter):
    settings = (PLACEMENT,)

    def concerns(self, world: World) -> bool:
        return PLACEMENT.of(world.group) is not None

    def declare(self, task: Declared, group: Group) -> Group:
        return options.declare(task, group)

    def read(self, cloud: Cloud, records: Records) -> list[ServerGroup]:
        group = next(iter(records.values()))[0] if len(records) == 1 else None
        placement = PLACEMENT.of(group) if group else None

        def is_the_one(item: Json) -> bool:
            if not group or not placement:
                return False
            return bool(item["id"] == placement.server_group_id or item["name"].endswith(group.uid))

        try:
            return [ServerGroup.of(item) for item in compute.server_groups(cloud, until=is_the_one)]
        except CellDown:
            if all(it and it.state is State.PRESENT and not PLACEMENT.of(it) for it, _notes in records.values()):
                return []
            raise

    def related(self, group: Group | None, concerned: Sequence[Resource], seen: Mapping[str, Resource]) -> set[str]:
        """The policy covers the other servers of the server group too."""
        placement = PLACEMENT.of(group) if group else None
        supplied = seen.get(placement.server_group_id or "") if placement else None
        return {key for it in (supplied, *concerned) if isinstance(it, ServerGroup) for key in it.members}

    def shared(self, context: Context, track: int) -> Items:
        world = context.world
        placement = PLACEMENT.of(world.group) if world.group.state is State.PRESENT else None
        kept = server_group(world) if placement else None
        for surplus in world.own(ServerGroup):
            in_use = any(key in world.owned for key in surplus.members)
            others = [key for key in surplus.members if key in world.snapshot.resources and key not in world.owned]
            if surplus != kept and others:
                yield Notice(
                    f"The server group {surplus.id} was not deleted, because server {others[0]} is in it. "
                    "It goes once that has changed."
                )
            elif surplus != kept and not (in_use and placement):
                if in_use:
                    yield Wait(On.OTHERS)
                yield writes.DeleteServerGroup(Label(track, world.group.name, "it is no longer needed"), surplus.id)
        if placement and kept is None and not placement.server_group_id:
            label = Label(track, world.group.name, f"the policy is {placement.policy}")
            yield writes.CreateServerGroup(label, world.mark(SHARED), placement)

    def check(self, context: Context, site: Site) -> Items:
        world, placement, member = context.world, PLACEMENT.of(context.group), site.member
        if placement is None:
            return
        if placement.server_group_id and server_group(world) is None:
            yield Problem(
                f"The server group {placement.server_group_id} of group '{world.group.name}' no longer exists, so no "
                "server can join it. Give the group another `placement`.",
                refuses=True,
            )
        if not placement.hard or site.rehearsal:
            return
        yield from _check_outsiders(context, site, placement)
        count = (yield from context.ask(HostCount())) if placement.policy == "anti-affinity" else None
        if count is not None and len(world.staying) > count * placement.max_server_per_host:
            yield Problem(
                f"Group '{world.group.name}' cannot have {len(world.staying)} members: anti-affinity allows "
                f"{placement.max_server_per_host} on each of the cloud's {count} hosts. "
                "Lower the size, add hosts or use a softer policy.",
                Code.NO_HOST,
                refuses=True,
            )
        if site.zone in context.memory.full_zones and not (member.slot and member.slot.replacement):
            yield Problem(f"{member.name} was not started, for the same reason.", Code.NO_HOST)

    def check_update(self, context: Context, site: Site, change: Change) -> Items:
        """Nova chooses the host of a resize, and keeps the policy only among the servers of the server group."""
        world, placement = context.world, PLACEMENT.of(context.group)
        if not (change.resizes and placement and placement.hard and len(hosts(world)) > 1):
            return
        if outside := _beyond_the_policy(world):
            yield Problem(
                f"{site.member.name} cannot be resized: Nova could not keep the {placement.policy} policy, because "
                f"{outside[0]} is not in the server group, which a server joins only when it boots. Replace that "
                "member first, or resize the servers by hand and check their hosts.",
                refuses=True,
            )

    def boot_options(self, context: Context, site: Site) -> BootOptions:
        found = server_group(context.world)
        if not PLACEMENT.of(context.group) or site.rehearsal:
            return BootOptions()
        return BootOptions(hints={"group": found.id} if found else None, quota={"server_group_members": 1})

    def freed_with(self, context: Context, member: Member, server: Server) -> dict[str, int]:
        return {"server_group_members": int(server.id in insiders(context.world) or context.is_new(server))}

    def quota_used(self, world: World) -> dict[str, int]:
        """Nova counts each user's servers, so only the group's own are certain."""
        return {"server_group_members": sum(key in world.owned for key in insiders(world))}

    def resizes_alone(self, world: World) -> bool:
        """Until it is confirmed, a resize counts on two hosts."""
        placement = PLACEMENT.of(world.group)
        return bool(placement and placement.hard)

    def boots_at_once(self, context: Context) -> int | None:
        """The scheduler cannot see a peer that has no host yet. For a soft policy it sees only those that run."""
        world, placement = context.world, PLACEMENT.of(context.group)
        if placement is None:
            return None
        booting = [it for it in world.own(Server) if it.status == "BUILD" and not it.going]
        if placement.hard:
            # A scheduler that has picked a peer's host once will do so again until that peer runs.
            booting = [it for it in booting if not it.host_id or context.memory.retries]
        elif _breaches(world) or (
            placement.policy == "soft-affinity" and hosts(world).keys() - {it.id for it in booting}
        ):
            return None  # taking turns has done what it can
        sent = any(isinstance(it, Write) and it.boots for it in context.memory.in_flight.values())
        return 0 if booting or sent else 1

    def confirm(self, context: Context, site: Site, server: Server) -> Items:
        placement = PLACEMENT.of(context.group)
        if placement and placement.hard and context.is_new(server) and server.id == _intruder(context, placement):
            yield Problem(
                f"{site.member.name} was placed against the {placement.policy} policy, so it was deleted. "
                "Another client may be using the server group; run again.",
                Code.NO_HOST,
                reject=server.id,
                retry=(yield from retry_delay(context, site, server)),
            )

    def drift(self, world: World, member: Member, server: Server) -> Iterator[str]:
        if PLACEMENT.of(world.group) and server.id not in insiders(world):
            yield "server_group"

    def explain_drift(self, world: World, member: Member, server: Server) -> dict[str, str]:
        return {"server_group": "not in the group's server group"}

    def warnings(self, context: Context) -> Iterator[str]:
        world, placement = context.world, PLACEMENT.of(context.group)
        for breach in _breaches(world) if placement and world.group.state is State.PRESENT else ():
            names = ", ".join(world.snapshot.resources[key].called for key in breach.servers[:10])
            if placement and placement.hard:
                yield f"{names} break the {placement.policy} policy. The server_group_compliance module can move them."
            elif placement:
                yield (
                    f"{names} do not meet the {placement.policy} policy, most likely because no host had room. "
                    "Once one has, the server_group_compliance module with `include_soft` can move them."
                )

    def group_view(self, world: World) -> View:
        found = server_group(world)
        return {"server_group_id": found.id if found else None}


@per_world
def _breaches(world: World) -> list[rules.Breach]:
    placement = PLACEMENT.of(world.group)
    return list(rules.breaches(placement.policy, placement.max_server_per_host, hosts(world))) if placement else []


@per_world
def _outsiders(world: World) -> list[Member]:
    servers = ((member, member.server) for member in world.staying)
    known = insiders(world) | adopted_outsiders(world).keys()
    return [member for member, it in servers if it and it.host_id and it.id not in known]


@per_world
def _beyond_the_policy(world: World) -> list[str]:
    """The names of the members that are not in the server group, adopted or not."""
    return [it.name for it in world.staying if it.handle in hosts(world) and it.handle not in insiders(world)]


def _check_outsiders(context: Context, site: Site, placement: Placement) -> Items:
    """Nova keeps the policy only among the servers that booted into the server group."""
    others = [
        it.name
        for it in _outsiders(context.world)
        if it.server and not context.is_new(it.server) and (site.trial or it.number != site.member.number)
    ]
    if others:
        yield Problem(
            f"Nova cannot keep the {placement.policy} policy for a new server of group '{context.group.name}': the "
            f"server group that {', '.join(others[:5])} booted into is gone, and a server cannot join one later. "
            "Create another group. Scaling this one to 0 and back also works, but deletes all of its servers at once.",
            refuses=True,
            only_if_serving=placement.policy == "anti-affinity",  # a free host is likely, and the boot is verified
        )


def _intruder(context: Context, placement: Placement) -> str | None:
    """The newest server of this run whose host breaks the hard policy, or worsens a breach."""
    world = context.world
    if not _breaches(world):
        return None
    counts = Counter(hosts(world).values())

    def excess(counted: Counter[str]) -> int:
        return rules.excess(placement.policy, placement.max_server_per_host, counted.values())

    new = (it for it in world.own(Server) if context.is_new(it) and it.status == "ACTIVE" and it.id in hosts(world))
    at_fault = [it for it in new if excess(counts - Counter([it.host_id])) < excess(counts)]
    return max(at_fault, key=lambda it: (it.created, it.id)).id if at_fault else None
