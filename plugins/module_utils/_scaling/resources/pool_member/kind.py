# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is done with a server's entries in pools in each phase."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress

from ...._cloud import balancers
from ...._cloud.connection import Cloud
from ...._core.errors import Refused
from ...model.context import Context, Site
from ...model.group import Group, State
from ...model.kind import Declared, Kind, Monitored, Records, View
from ...model.plan import Items
from ...model.snapshot import Effect, Resource, Server
from ...model.world import Member, Turn, World
from . import joining, leaving, options
from .model import FORMER, LOAD_BALANCERS, Entry, Pool, PoolNow, entries_of, entry_for, read_entries


class PoolMembers(Kind):
    settings = (LOAD_BALANCERS, FORMER)

    def declare(self, task: Declared, group: Group) -> Group:
        return options.declare(task, group)

    def note(self, context: Context) -> Group:
        used = {(it.pool_id, it.port) for it in context.world.own(Entry)}
        return FORMER.set(context.group, tuple(it for it in FORMER.of(context.group) if (it.pool_id, it.port) in used))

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
        entries = world.own(Entry)
        by_pool = world.group.check.by_pool and any(world.snapshot.find(Server, key) for key in awaited)
        pools = {it.pool_id for it in entries if it.id in awaited or (by_pool and it.operating_status != "ONLINE")}
        seen = {it.id: it for key in pools for it in read_entries(cloud, key)}
        known = [it.id for it in entries if it.pool_id in pools]
        statuses = {key: {"operating_status": seen[key].operating_status} for key in known if key in seen}
        return Effect(patch=statuses, drop=tuple(key for key in known if key not in seen))

    def keep(self, context: Context, site: Site, server: Server) -> Items:
        """An entry that is no longer wanted goes at once, unless it serves until its successor in that pool does.

        A server that is due joins no new pool, so it stays in the former ones until its turn comes.
        """
        if not site.trial and site.member.all(Entry):
            listed = {it.pool_id for it in LOAD_BALANCERS.of(context.group)}
            unwanted = [it for it in joining.surplus(context, site) if it.pool_id not in listed]
            unwanted = [] if site.due and listed else unwanted
            yield from _leave(context, site, [*unwanted, *_strays(site.member)])

    def join(self, context: Context, site: Site) -> Items:
        listed = LOAD_BALANCERS.of(context.group)
        if not listed or site.rehearsal:
            return
        if (yield from joining.join(context, site)) and not (site.planned or site.trial):
            ids = {it.pool_id for it in listed}
            yield from _leave(context, site, [it for it in joining.surplus(context, site) if it.pool_id in ids])

    def drain(self, context: Context, site: Site) -> Items:
        member = site.member
        if entries := [*entries_of(member, site.turn), *(_strays(member) if site.turn is member.serving else ())]:
            yield from leaving.leave(context, site, entries)

    def is_unserved(self, world: World, member: Member) -> bool:
        entries = (entry_for(world, member, member.serving, it) for it in LOAD_BALANCERS.of(world.group))
        return not world.is_out(member) and not all(it and it.enabled for it in entries)

    def is_drained(self, world: World, member: Member) -> bool:
        """One with no entry may never have had any: pools can come with a new version."""
        entries = entries_of(member, member.serving)
        return bool(entries) and not any(it.enabled for it in entries)

    def monitor(self, world: World, member: Member, turn: Turn) -> Monitored | None:
        found = []
        for item in LOAD_BALANCERS.of(world.group):
            pool, entry = world.snapshot.find(Pool, item.pool_id), entry_for(world, member, turn, item)
            if pool and pool.monitor_id and entry and entry.enabled and entry.operating_status != "NO_MONITOR":
                passes = {"ONLINE": True, "DRAINING": True, "ERROR": False}.get(entry.operating_status)
                detail = f"the monitor of pool {pool.name} reports {entry.operating_status}"
                found.append(Monitored(passes, detail, entry.created))
        return min(found, key=lambda it: (it.passes is not False, it.passes is True), default=None)

    def warnings(self, context: Context) -> Iterator[str]:
        world, group = context.world, context.group
        pools = [world.snapshot.find(Pool, it.pool_id) for it in LOAD_BALANCERS.of(group)]
        if group.check.by_pool and all(pools) and not any(it and it.monitor_id for it in pools):
            yield f"No pool of group '{group.name}' has a monitor now, so its `health_check` can judge no member."

    def owed(self, world: World) -> dict[str, list[str]]:
        return {"is not in its pools": [it.name for it in world.staying if it.server and self.is_unserved(world, it)]}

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


def _leave(context: Context, site: Site, surplus: list[Entry]) -> Items:
    if surplus:
        yield from leaving.leave(context, site._replace(reason="`load_balancers` no longer has that entry"), surplus)
