# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A member's entries while a move or a host's drain interrupts its server. They are disabled, and stay in the pool."""

from __future__ import annotations

from dataclasses import replace

from ...model.context import Asking, Context, Site
from ...model.plan import Item, Items, Notice, On, Problem, Wait, Write
from ...model.traffic import MoveTraffic
from ...policy.status import lacks_setup
from ..questions import WhoAsks
from . import joining, leaving, ovn, readiness, writes
from .model import (
    MOVE_TAG,
    REMADE_TAG,
    Entry,
    Joining,
    Lookup,
    Pool,
    entries_of,
    entry_for,
    is_ovn,
    wanted_pools,
)


class PoolsInMoves(MoveTraffic):
    def drain_for_move(self, context: Context, site: Site) -> Items:
        for pool, entry in _places(context, site):
            if entry.enabled and (yield from _is_usable(context, pool)):
                drained = _tagged(replace(entry, enabled=False), MOVE_TAG)
                yield writes.DrainFromPool(site.label(), pool, drained, context.intent.timeout)
        if entries := [it for pool, it in _places(context, site) if it.enabled or it.awaits_move]:
            yield Wait(
                On.TIME, what=f"{site.member.name} to drain", seconds=leaving.drain_seconds(context.group, entries)
            )

    def serve_after_move(self, context: Context, site: Site, *, unproved: bool) -> Items:
        world, member = context.world, site.member
        disabled = [(pool, it) for pool, it in _places(context, site) if it.awaits_move and not unproved]
        for pool, entry in ovn.to_delete_first(disabled):
            if (yield from _is_usable(context, pool)):
                yield writes.LeavePool(site.label(), pool, entry, context.intent.timeout)
        for pool, entry in _places(context, site):
            is_due = MOVE_TAG in entry.tags and (not unproved or _proves(context, pool))
            if is_due and (yield from _is_usable(context, pool)):
                yield from _as_it_was(context, site, pool, entry)
        # With OVN an entry is made anew, and a run may have been killed after the deletion.
        for item in wanted_pools(world, member) if not unproved and _may_lack_entries(context, site) else ():
            found = world.snapshot.find(Pool, item.pool_id)
            if found and not entry_for(world, member, site.turn, item) and (yield from _is_usable(context, found)):
                yield from map(_as_remade, joining.join_one(context, site, item, found, None))

    def proving_doors(self, context: Context, site: Site) -> list[str]:
        pools = (pool for pool, it in _places(context, site) if it.enabled or it.awaits_move)
        return [it.name for it in pools if _proves(context, it)]

    def door_of(self, write: Write) -> str:
        return (
            write.pool.name if isinstance(write, writes.OnEntry) and not isinstance(write, writes.UpdateInPool) else ""
        )


def put_back(context: Context, site: Site) -> Items:
    """For the group's own run, on a member whose entries it otherwise leaves as somebody has set them."""
    for pool, entry in _places(context, site):
        if MOVE_TAG in entry.tags and not (yield from joining.obstacle(context, pool)):
            listed = Joining(pool.name, pool.id, entry.port)
            yield from readiness.await_service(context, site, listed, pool, moved=True) if entry.awaits_move else ()
            yield from _as_it_was(context, site._replace(reason="a move has left it out"), pool, entry)


def _as_it_was(context: Context, site: Site, pool: Pool, entry: Entry) -> Items:
    label, timeout, enabled = site.label(), context.intent.timeout, entry.enabling(context.memory.now)
    if entry.enabled:  # by hand. The tag has to go, or a later disabling would be taken for a move's
        yield writes.UpdateInPool(
            label, pool, replace(entry, tags=tuple(it for it in entry.tags if it != MOVE_TAG)), timeout
        )
    elif is_ovn((yield from context.ask(Lookup("loadbalancer", pool.balancer_id)))):
        yield writes.JoinSingly(label, pool, _tagged(enabled, REMADE_TAG), timeout)
    else:
        yield writes.EnableInPool(label, pool, enabled, timeout)


def _places(context: Context, site: Site) -> list[tuple[Pool, Entry]]:
    find = context.world.snapshot.find
    return [(pool, it) for it in entries_of(site.member, site.turn) if (pool := find(Pool, it.pool_id))]


def _tagged(entry: Entry, tag: str) -> Entry:
    return replace(entry, tags=tuple(sorted({*entry.tags, tag})))


def _as_remade(item: Item) -> Item:
    if isinstance(item, writes.OnEntry):
        return replace(item, entry=_tagged(item.entry, REMADE_TAG))
    return Problem(item.message) if isinstance(item, Notice) else item


def _may_lack_entries(context: Context, site: Site) -> bool:
    """Unless the group has begun to change the member, and so may have deleted them itself."""
    member, server = site.member, site.turn.server
    if not (server and server.was_pooled) or member.update or member.replacement:
        return False
    return not lacks_setup(context, member, server)


def _proves(context: Context, pool: Pool) -> bool:
    """HAProxy takes an entry that is enabled again for sick until it passes. An open port is no proof of a page."""
    if pool.monitor is None or pool.monitor.ovn or pool.monitor.type == "PING":
        return False
    return context.group.check.type not in ("http", "https") or pool.monitor.type.startswith("HTTP")


def _is_usable(context: Context, pool: Pool) -> Asking[bool]:
    """A group's owner can write any pool into its record, and an admin's login could change any."""
    balancer, caller = (
        (yield from context.ask(Lookup("loadbalancer", pool.balancer_id))),
        (yield from context.ask(WhoAsks())),
    )
    if balancer and balancer["project_id"] != caller.project_id:
        yield Problem(f"The pool {pool.id} belongs to another project, so a move does not change it.")
        return False
    if message := (yield from joining.obstacle(context, pool)):
        yield Problem(message)
    return not message
