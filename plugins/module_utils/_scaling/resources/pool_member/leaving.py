# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking a server out of its pools: disable it, wait for its open requests, and delete its entry."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ...._cloud import balancers
from ...._cloud.connection import Cloud
from ...._core.errors import Refused
from ...._core.frozen import frozen
from ...model.context import Asking, Context, Site
from ...model.group import Group, State
from ...model.handover import adopted_server
from ...model.marks import group_tag
from ...model.plan import Items, Notice, On, Problem, Question, Wait
from ..port.model import Port
from . import writes
from .joining import is_inherited, obstacle
from .model import FORMER, LOAD_BALANCERS, Entry, Joining, Pool, others_entries, read_entries


def leave(context: Context, site: Site, entries: Sequence[Entry]) -> Items:
    """Nothing says when a member is drained, so that is a timer. A run that takes over waits all of it again.

    The first entry is drained first, and deleted last.
    """
    group, timeout = context.group, context.intent.timeout
    listed = LOAD_BALANCERS.of(group)
    found: list[tuple[Pool, Entry]] = []
    for entry in (it for it in entries if not is_inherited(context, it)):
        pool = context.world.snapshot.find(Pool, entry.pool_id)
        message = (yield from obstacle(context, pool)) if pool else None
        if message and any(it.pool_id == entry.pool_id for it in listed):
            yield Problem(message, refuses=True)
        elif message:  # the user has given the pool up, which is the way out that the message names
            yield Notice(f"The group's members are left in a former pool for now. {message}")
        elif pool:
            found.append((pool, entry))
    answers = _may_answer(site)
    serving = answers and not site.trial
    for pool, entry in found if answers else ():
        if entry.enabled:
            yield writes.DrainFromPool(site.label(), pool, replace(entry, enabled=False), timeout, serving)
    seconds = drain_seconds(group, [it for pool, it in found])
    if answers and seconds:
        last = found[-1][1]  # one that was enabled again is drained anew
        yield Wait(On.TIME, f"{last.id} {last.enabled_at}", f"{site.member.name} to drain", seconds, always=True)
    for pool, entry in reversed(found):
        yield writes.LeavePool(site.label(), pool, entry, timeout)


def drain_seconds(group: Group, entries: Sequence[Entry]) -> int:
    """For all of these at once."""
    terms = {(it.pool_id, it.port): it.drain_seconds for it in (*FORMER.of(group), *LOAD_BALANCERS.of(group))}
    return max((terms.get((it.pool_id, it.port), Joining.drain_seconds) for it in entries), default=0)


def suspend(context: Context, site: Site, entries: Sequence[Entry]) -> Items:
    """For a server that is off. A monitor would see to that, and let it in again as soon as it is back."""
    for entry in entries:
        pool = context.world.snapshot.find(Pool, entry.pool_id)
        if pool and entry.enabled and not pool.monitor and not (yield from obstacle(context, pool)):
            label = site.label("its server does not run")
            yield writes.DrainFromPool(label, pool, replace(entry, enabled=False), context.intent.timeout)


@frozen
class AllPools(Question[list[Pool]]):
    """Those of the project, as far as the caller may see."""

    def answer(self, cloud: Cloud) -> list[Pool]:
        with suppress(Refused):
            listed = balancers.pools(cloud) if cloud.offers("load-balancer") else []
            return [Pool.of(it, read_entries(cloud, it["id"]), None) for it in listed if it["loadbalancers"]]
        return []


def handed_over(context: Context, site: Site) -> Asking[list[Entry]]:
    """Somebody else's entries that lead to the server. Those with the group's tag are its own to drain."""
    world, member, tag = context.world, site.member, group_tag(context.group.name)
    if not site.turn.resources:
        return []
    pools = {it.id: it for it in world.snapshot.all(Pool)}
    goes = member.server is not None and (not member.stays or bool(member.replacement and member.replacement.surge))
    adopted = goes and member.handle == adopted_server(context.group, member.number)
    unlisted = [it for it in (yield from context.ask(AllPools())) if it.id not in pools] if adopted else []
    found = others_entries(world, site.turn, [*pools.values(), *unlisted])
    own = [it for it in found if tag in it.tags and not it.mark and it.pool_id in pools]
    for entry in (it for it in found if goes and it.enabled and it not in own):
        message = (
            f"{member.name} gets requests through the member {entry.id} of pool {entry.pool_id}, which is not the "
            "group's to drain. Delete that member, or list the pool in `load_balancers` and hand it to the group with "
            f"`openstack loadbalancer member set --tag {tag} {entry.pool_id} {entry.id}`."
        )
        yield Problem(message, refuses=True) if context.group.state is State.PRESENT else Notice(message)
    return own


def _may_answer(site: Site) -> bool:
    """Whether the server may still be answering requests, and so needs draining. One that was detached is not seen."""
    if server := site.turn.server:
        return bool(server.launched) and server.status not in ("SHUTOFF", "SHELVED", "SHELVED_OFFLOADED")
    return site.member.slot is None and not site.member.all(Port)
