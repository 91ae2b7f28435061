# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the pools tell about whether a member serves."""

from __future__ import annotations

from collections.abc import Iterator

from ...model.context import Context
from ...model.traffic import Monitored
from ...model.update import Route
from ...model.world import Member, Turn, World
from ...policy.status import was_sick
from . import ovn
from .model import FORMER, LOAD_BALANCERS, Entry, Pool, entries_of, others_entries, wanted_pools

_PASSES = {"ONLINE": True, "DRAINING": True, "ERROR": False}


def doors(world: World, member: Member) -> dict[str, list[int]]:
    """One for each pool that is meant for the member. Another that it is still in, or already, stands in for those."""
    listed = LOAD_BALANCERS.of(world.group)
    if not listed:
        return {}
    found: dict[str, list[int]] = {}
    for pool in world.snapshot.all(Pool):
        least = min((it.weight for it in listed if it.pool_id == pool.id), default=0) > 0
        turns = (turn for turn in member.turns if any(it.weight >= least for it in _enabled(world, member, turn, pool)))
        found[pool.id] = [turn.number for turn in turns]
    wanted = {it.pool_id for it in wanted_pools(world, member) if it in listed} & found.keys()
    others = [number for key in found.keys() - wanted for number in found[key]]
    if not wanted and (others or FORMER.of(world.group)):
        return {listed[0].pool_id: others}
    return {key: found[key] + others for key in wanted}


def monitors(context: Context, member: Member, turn: Turn) -> Iterator[Monitored]:
    """For each pool, the word on the server's best entry: it may be in there with two ports."""
    world, listed = context.world, LOAD_BALANCERS.of(context.group)
    pools = [it for it in world.snapshot.all(Pool) if it.monitor and any(_enabled(world, member, turn, it))]
    meant = (wanted_pools(world, member) or FORMER.of(world.group)) if pools and turn is not member.trial else listed
    judging = {it.id for it in pools}.intersection(it.pool_id for it in meant)
    for pool in pools:
        watched = (it for it in _enabled(world, member, turn, pool) if it.operating_status != "NO_MONITOR")
        seen = [_said(context, member, pool, it) for it in watched]
        if judging and pool.id not in judging:  # a pool that it is to leave only tells that clients still get answers
            seen = [it for it in seen if it.passes and it.settled]
        yield from sorted(seen, key=lambda it: (not it.passes, it.passes is False, not it.settled))[:1]


def _enabled(world: World, member: Member, turn: Turn, pool: Pool) -> Iterator[Entry]:
    own = [it for it in entries_of(member, turn) if it.pool_id == pool.id]
    yield from (it for it in own if it.enabled and not ovn.is_shadowed(pool, it, own))
    yield from (it for it in others_entries(world, turn, [pool]) if it.enabled)


def _said(context: Context, member: Member, pool: Pool, entry: Entry) -> Monitored:
    passes = _PASSES.get(entry.operating_status)
    detail = f"the monitor of pool {pool.name} reports {entry.operating_status}"
    settled = seconds_to_go(context, member, pool, entry) <= 0
    return Monitored(f"monitor {pool.id} {entry.port}", passes, detail, entry.created, settled)


def seconds_to_go(context: Context, member: Member, pool: Pool, entry: Entry) -> float:
    """Until the monitor's word on an entry counts. It goes by the entry's age, whichever run has made it."""
    monitor, since = pool.monitor, entry.enabled_at or entry.created
    maybe_cured = member.server.updated if member.server and was_sick(member) else 0
    if monitor is None or (entry.operating_status == "ERROR" and not (entry.enabled_at or maybe_cured)):
        return 0
    if not _PASSES.get(entry.operating_status):
        return max(max(since, maybe_cured) + monitor.seconds_to_pass - entry.seen, 0)
    until = since + monitor.seconds_to_fail(context.group.check)
    if member.update and member.update.route is Route.NETWORK and not member.update.undone:
        # Its security groups may have shut the monitor out. The server's new mark is written after them.
        marked = member.server and member.server.mark and member.server.mark.key == member.update.to
        changed = member.server.updated if member.server and marked else context.memory.started
        until = max(until, changed + monitor.seconds_to_notice)
    return max(until - entry.seen, 0)
