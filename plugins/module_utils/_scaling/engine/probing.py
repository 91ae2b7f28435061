# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Running the health check against members, in parallel."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..model.context import Context, Probe
from ..model.snapshot import Server
from ..model.world import Member, Turn
from ..policy.health import Health, judge, probe_address
from ..policy.holds import is_out
from .outside import Outside


def probe(outside: Outside, context: Context, server_ids: Collection[str]) -> None:
    """Probe these servers once, and note the outcome in the run's memory."""
    world, check, noted = context.world, context.group.check, context.memory.probes
    targets = {
        server.id: address
        for member, turn, server in servers_of(context, server_ids)
        if server.may_answer and (address := probe_address(world, member, turn))
    }
    if not check.probes or not targets:
        return
    for server_id, failure in zip(targets, outside.probe(check, targets.values()), strict=True):
        in_a_row = noted.get(server_id, Probe(0)).failures + 1
        noted[server_id] = (
            Probe(in_a_row, failure.detail, failure.answered, failure.server_error) if failure else Probe(0)
        )


def survey(outside: Outside, context: Context, *, once: bool = False) -> None:
    """Probe every member, and those that fail again, until there is a verdict on each."""
    members = (it for it in context.world.members.values() if it.slot and not is_out(context.world, it))
    wanted = {turn.server.id for it in members for turn in it.turns if turn.server}
    while wanted and context.group.check.probes:
        probe(outside, context, wanted)
        unsure = (
            it
            for it in servers_of(context, wanted)
            if judge(context, *it[:2], monitors=False).health is Health.UNDECIDED
        )
        if wanted := set() if once else {server.id for member, turn, server in unsure}:
            outside.cloud.sleep(context.group.check.interval)


def servers_of(context: Context, server_ids: Collection[str]) -> Iterator[tuple[Member, Turn, Server]]:
    for member in context.world.members.values():
        yield from ((member, it, it.server) for it in member.turns if it.server and it.server.id in server_ids)
