# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Running the health check against members, in parallel."""

from __future__ import annotations

import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from ..._cloud import probes
from ..model.context import Context, Probe
from ..model.settings import HealthCheck
from ..policy.health import Health, judge, probe_address

_AT_ONCE = 64


def probe(context: Context, server_ids: Collection[str]) -> None:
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
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        failures = list(pool.map(lambda address: _probe(check, address), targets.values()))
    for server_id, failure in zip(targets, failures, strict=True):
        in_a_row = noted.get(server_id, Probe(0)).failures + 1
        noted[server_id] = Probe(in_a_row, failure.detail, failure.answered) if failure else Probe(0)


def survey(context: Context) -> None:
    """Probe every member, and those that fail again, until there is a verdict on each."""
    members = {
        member.server.id: member
        for member in context.world.staying
        if member.server and not context.world.is_out(member)
    }
    while members:
        probe(context, members)
        members = {key: it for key, it in members.items() if judge(context, it, it.serving).health is Health.UNDECIDED}
        if members:
            time.sleep(context.group.check.interval)


def _probe(check: HealthCheck, address: str) -> probes.Failure | None:
    if check.type == "tcp":
        return probes.tcp(address, check.port or 0, timeout=check.timeout)
    if check.tls:
        name, verify = check.tls.server_name, check.tls.validate_certs
        return probes.https_get(address, check.port or 443, check.path, timeout=check.timeout, name=name, verify=verify)
    return probes.http_get(address, check.port or 80, check.path, timeout=check.timeout)
