# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Running the health check against members, in parallel."""

from __future__ import annotations

from collections.abc import Collection

from ..model.context import Context, Probe
from ..policy.health import Health, judge, probe_address
from .outside import Outside


def probe(outside: Outside, context: Context, server_ids: Collection[str]) -> None:
    """Probe these servers once, and note the outcome in the run's memory."""
    world, check, noted = context.world, context.group.check, context.memory.probes
    targets = {
        turn.server.id: address
        for member in world.members.values()
        for turn in member.turns
        if turn.server and turn.server.id in server_ids and turn.server.runs
        if (address := probe_address(world, member, turn))
    }
    if not check.probes or not targets:
        return
    for server_id, failure in zip(targets, outside.probe(check, targets.values()), strict=True):
        in_a_row = noted.get(server_id, Probe(0)).failures + 1
        noted[server_id] = Probe(in_a_row, failure.detail, failure.answered) if failure else Probe(0)


def survey(outside: Outside, context: Context) -> None:
    """Probe every member, and those that fail again, until there is a verdict on each."""
    members = {
        member.server.id: member
        for member in context.world.staying
        if member.server and not context.world.is_out(member)
    }
    while members:
        probe(outside, context, members)
        members = {key: it for key, it in members.items() if judge(context, it, it.serving).health is Health.UNDECIDED}
        if members:
            outside.cloud.sleep(context.group.check.interval)
