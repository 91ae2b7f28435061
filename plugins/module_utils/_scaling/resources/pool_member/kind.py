# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with a server's entries in pools in each phase."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from ...._cloud import balancers
from ...._cloud.connection import Cloud
from ...._core.errors import Refused
from ...model import by_hand
from ...model.by_hand import Comparer, Comparison
from ...model.context import Context, Site
from ...model.group import Group, State
from ...model.handover import ADOPTED
from ...model.observing import Observer, Records, Reporter
from ...model.phases import Builder, Keeper, Recorder, Updater
from ...model.plan import Items, Problem
from ...model.snapshot import Effect, Resource, Server, Snapshot
from ...model.traffic import Monitored, Traffic, Witness
from ...model.update import Change, Route
from ...model.world import Dispensable, Member, Owner, Turn, View, World
from ...options.declaring import Declared, Declarer
from ...policy.holds import is_out, is_waking
from ..port.model import Port
from . import comparing, evidence, interrupting, joining, leaving, moving, options, ovn
from .model import (
    CAME_WITH_VERSION,
    FOR_NEW_VERSION,
    FORMER,
    LOAD_BALANCERS,
    REMADE_TAG,
    WENT_WITH_VERSION,
    Entry,
    Pool,
    PoolNow,
    entries_of,
    entry_for,
    pool_of,
    read_entries,
)


class PoolMembers(
    Dispensable, Declarer, Recorder, Comparer, Observer, Owner, Keeper, Traffic, Witness, Builder, Updater, Reporter
):
    settings = (LOAD_BALANCERS, FORMER, FOR_NEW_VERSION, CAME_WITH_VERSION, WENT_WITH_VERSION)

    def concerns(self, world: World) -> bool:
        return bool(LOAD_BALANCERS.of(world.group) or world.snapshot.all(Pool) or ADOPTED.of(world.group))

    def declare(self, task: Declared, group: Group) -> Group:
        return options.declare(task, group)

    def note(self, context: Context) -> Group:
        used = {(it.pool_id, it.port) for it in context.world.own(Entry)}
        world, group = context.world, context.group
        if FOR_NEW_VERSION.of(group) and any(_waits_for_new_pools(world, it) for it in world.staying):
            return group
        if FOR_NEW_VERSION.of(group) and FORMER.of(group) and not group.rejection:
            group = WENT_WITH_VERSION.set(CAME_WITH_VERSION.set(group, FOR_NEW_VERSION.of(group)), FORMER.of(group))
        group = FOR_NEW_VERSION.set(group, ())
        return FORMER.set(group, tuple(it for it in FORMER.of(group) if (it.pool_id, it.port) in used))

    def roll_back(self, world: World) -> Group:
        """Not while somebody has taken a member out of the new pools: it would join the former ones."""
        group = world.group
        new, former = FOR_NEW_VERSION.of(group), FORMER.of(group)
        if not (new and former) or any(by_hand.is_cut_off(world, it) for it in world.staying):
            return group
        group = LOAD_BALANCERS.set(group, (*(it for it in LOAD_BALANCERS.of(group) if it not in new), *former))
        return FORMER.set(FOR_NEW_VERSION.set(group, ()), new)

    def read(self, cloud: Cloud, records: Records) -> list[Resource]:
        groups = [group for group, notes in records.values() if group]
        ids = {it.pool_id for group in groups for it in (*LOAD_BALANCERS.of(group), *FORMER.of(group))}
        # A group whose record was lost may be in any pool.
        if any(it.state is State.DELETING and not it.spec.flavor_id for it in groups) and cloud.offers("load-balancer"):
            with suppress(Refused):  # whoever may not list pools has joined none
                ids |= {it["id"] for it in balancers.pools(cloud)}
        pools = filter(None, (PoolNow(key).answer(cloud) for key in sorted(ids)))
        return [resource for pool in pools for resource in (pool, *pool.entries.values())]

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        """A wait for a server is also one for what its monitors say."""
        turns = (
            (it, turn)
            for it in world.members.values()
            for turn in it.turns
            if turn.server and turn.server.id in awaited
        )
        watched = {it.id for it in world.snapshot.all(Pool) if it.monitor}
        pools = {it.pool_id for member, turn in turns for it in entries_of(member, turn) if it.enabled} & watched
        pools |= {it.pool_id for key in awaited if (it := world.snapshot.find(Entry, key))}
        seen = {it.id: it for key in sorted(pools) for it in read_entries(cloud, key)}
        known = [it.id for it in world.snapshot.all(Entry) if it.pool_id in pools]
        said = {
            key: {"operating_status": it.operating_status, "seen": it.seen} for key in known if (it := seen.get(key))
        }
        return Effect(patch=said, drop=tuple(key for key in known if key not in seen))

    def recognise(self, group: Group, snapshot: Snapshot, owned: Mapping[str, Resource]) -> Iterator[Entry]:
        """What a move has made anew, if it leads to the member that its mark names."""
        for entry in (it for it in snapshot.all(Entry) if REMADE_TAG in it.tags and it.id not in owned):
            if (mark := entry.mark) and mark.uid == group.uid and mark.key == entry.pool_id:
                ports = (it for it in owned.values() if isinstance(it, Port) and it.mark and it.mark.slot == mark.slot)
                yield from [entry] * any(entry.address in it.fixed_ips for it in ports)

    def compare(self, world: World, member: Member) -> Iterator[Comparison]:
        return comparing.compare(world, member)

    def check(self, context: Context, site: Site) -> Items:
        yield from _require_monitor(context, only_if_serving=not site.trial)

    def check_update(self, context: Context, site: Site, change: Change) -> Items:
        yield from _require_monitor(context, only_if_serving=False) if site.route is not Route.LIVE else ()

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        """An entry that is no longer wanted goes once the server is in the pools that are, or cannot serve anyway."""
        member = site.member
        if site.trial or not member.all(Entry):
            return
        halted = server.halted and not (server.task or is_waking(member))
        surplus = joining.surplus(context, site) if halted or not LOAD_BALANCERS.of(context.group) else []
        surplus = [*surplus, *ovn.harmed_by(context.world, member, site.turn, surplus)]
        yield from moving.give_up(context, site, [*surplus, *_strays(member)])
        if halted:
            yield from leaving.suspend(context, site, [it for it in entries_of(member, site.turn) if it not in surplus])

    def join(self, context: Context, site: Site) -> Items:
        listed = LOAD_BALANCERS.of(context.group)
        if not listed or site.rehearsal:
            return
        if LOAD_BALANCERS.name in by_hand.changes(context.world, site.member) and not (site.planned or site.trial):
            yield from interrupting.put_back(context, site)
            return
        yield from moving.move(context, site)

    def drain(self, context: Context, site: Site) -> Items:
        member = site.member
        others = (
            [*_strays(member), *(yield from leaving.handed_over(context, site))] if site.turn is member.serving else []
        )
        if entries := [*entries_of(member, site.turn), *others]:
            yield from leaving.leave(context, site, entries)

    def doors(self, world: World, member: Member) -> dict[str, list[int]]:
        return evidence.doors(world, member)

    def shares_requests(self, world: World) -> bool:
        return bool(LOAD_BALANCERS.of(world.group))

    def changes_doors(self, world: World) -> bool:
        return bool(FORMER.of(world.group) or FOR_NEW_VERSION.of(world.group))

    def watches(self, context: Context) -> bool:
        return bool(_monitored_pools(context))

    def skips_security_groups(self, context: Context) -> bool:
        pools = _monitored_pools(context)
        return bool(pools) and all(it.checked_by_ovn for it in pools)

    def monitors(self, context: Context, member: Member, turn: Turn) -> Iterator[Monitored]:
        return evidence.monitors(context, member, turn)

    def warnings(self, context: Context) -> Iterator[str]:
        world, group = context.world, context.group
        pools = [world.snapshot.find(Pool, it.pool_id) for it in LOAD_BALANCERS.of(group)]
        if group.check.by_pool and all(pools) and not any(it and it.monitor for it in pools):
            yield f"No pool of group '{group.name}' has a monitor now, so its `health_check` can judge no member."

    def outages(self, world: World) -> list[str]:
        gone = (it.pool for it in LOAD_BALANCERS.of(world.group) if not world.snapshot.find(Pool, it.pool_id))
        return [f"the pool {it} is gone" for it in gone]

    def owed(self, world: World) -> dict[str, list[str]]:
        return {"is not in its pools": [it.name for it in world.staying if it.server and _is_unserved(world, it)]}

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        shown = []
        order = [it.pool_id for it in (*LOAD_BALANCERS.of(world.group), *FORMER.of(world.group))]
        for entry in (it for key in dict.fromkeys(order) for it in entries_of(member, turn) if it.pool_id == key):
            pool = world.snapshot.find(Pool, entry.pool_id)
            shown.append(
                {
                    "pool": pool.name if pool else entry.pool_id,
                    "pool_id": entry.pool_id,
                    "id": entry.id,
                    "address": entry.address,
                    "port": entry.port,
                    "enabled": entry.enabled,
                    "operating_status": entry.operating_status,
                }
            )
        return {"pools": shown}


def _strays(member: Member) -> list[Entry]:
    """The entries of turns of which nothing else is left. They would serve their address's next holder."""
    turns = {turn.number for turn in member.turns}
    return [it for it in member.all(Entry) if it.mark and it.mark.turn not in turns]


def _monitored_pools(context: Context) -> list[Pool]:
    ids, snapshot = (it.pool_id for it in LOAD_BALANCERS.of(context.group)), context.world.snapshot
    pools = (snapshot.find(Pool, key) or context.memory.answers.get(PoolNow(key)) for key in ids)
    return [it for it in pools if it and it.monitor]


def _is_unserved(world: World, member: Member) -> bool:
    entries = (entry_for(world, member, member.serving, it) for it in LOAD_BALANCERS.of(world.group))
    aside = is_out(world, member) or by_hand.is_cut_off(world, member)
    aside = aside or bool(member.server and member.server.in_maintenance)
    return not aside and not all(it and it.enabled for it in entries)


def _require_monitor(context: Context, *, only_if_serving: bool) -> Items:
    pools = []
    for item in LOAD_BALANCERS.of(context.group) if context.group.check.by_pool else ():
        pools.append((yield from pool_of(context, item.pool_id)))
    if pools and all(it and not it.monitor for it in pools):
        yield Problem(
            f"No pool of group '{context.group.name}' has a listener and a monitor now, so its `health_check` could "
            "pass no server. Add them, or give the check another type.",
            refuses=True,
            only_if_serving=only_if_serving,
        )


def _waits_for_new_pools(world: World, member: Member) -> bool:
    """An outdated member that has joined the group's first pools is reached through them, like any other."""
    entries = (entry_for(world, member, member.serving, it) for it in FOR_NEW_VERSION.of(world.group))
    joined = not FORMER.of(world.group) and all(it and it.enabled for it in entries)
    return bool(member.server and world.outdated(member.server)) and not joined
