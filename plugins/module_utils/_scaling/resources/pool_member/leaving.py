# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking a server out of its pools: disable it, wait for its open requests, and delete its entry."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...model.context import Context, Site
from ...model.plan import Items, Notice, On, Problem, Wait
from ..port.model import Port
from . import writes
from .joining import obstacle
from .model import FORMER, LOAD_BALANCERS, Entry, Joining, Pool


def leave(context: Context, site: Site, entries: Sequence[Entry]) -> Items:
    """Nothing says when a member is drained, so that is a timer. A run that takes over waits all of it again."""
    group, timeout = context.group, context.intent.timeout
    listed = LOAD_BALANCERS.of(group)
    terms = {(it.pool_id, it.port): it.drain_seconds for it in (*FORMER.of(group), *listed)}
    found: list[tuple[Pool, Entry]] = []
    for entry in entries:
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
    seconds = max((terms.get((it.pool_id, it.port), Joining.drain_seconds) for pool, it in found), default=0)
    if answers and seconds:
        yield Wait(On.TIME, found[-1][1].id, f"{site.member.name} to drain", seconds, always=True)
    for pool, entry in found:
        yield writes.LeavePool(site.label(), pool, entry, timeout)


def _may_answer(site: Site) -> bool:
    """A server in ERROR may. So may one that was detached, of which the group sees neither server nor port."""
    if server := site.turn.server:
        return bool(server.launched) and server.status not in ("SHUTOFF", "SHELVED", "SHELVED_OFFLOADED")
    return site.member.slot is None and not site.member.all(Port)
