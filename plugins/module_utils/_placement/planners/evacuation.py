# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A hard affinity group on a dead host. The scheduler sends a member only to another, so the first has to be forced."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import rules
from ..model import Layout, Method, Move

NEEDS_CONSENT = (
    "that bypasses the scheduler and splits the group until the rest have followed; set allow_downtime to accept that"
)
ONLY_WITHOUT_LATE_CHECK = (
    "An affinity group leaves a dead host by a forced evacuation of its first member. Where the destination checks the "
    "policy again, as it does by default, it refuses that, and the group stays as it is."
)
REFUSED_BY_LATE_CHECK = (
    "the destination checks the policy again, and refused the forced evacuation. Bring the host back, or set "
    "[workarounds] disable_group_policy_check_upcall on the destination's compute service for one run. Deleting the "
    "server group also works, but frees its members for good"
)


def leaves_dead_host_as_one(layout: Layout, move: Move) -> bool:
    """Not so a member that joins a peer, which is an evacuation like any other."""
    group = layout.hard_group(move.servers[0])
    if move.method is not Method.EVACUATE or group is None or group.policy != rules.AFFINITY:
        return False
    return len(move.servers) == sum(bool(member.host) for member in layout.members(group))


def one_by_one(layout: Layout, moves: Sequence[Move]) -> list[Move]:
    """The moves as Nova takes them. A running member goes first: only it can be put back after a refusal."""
    result = []
    for move in moves:
        if not leaves_dead_host_as_one(layout, move):
            result.append(move)
            continue
        pairs = sorted(zip(move.servers, move.sources, strict=True), key=lambda pair: pair[0].status == "SHUTOFF")
        result += [
            replace(move, servers=(server,), sources=(source,), forced=not index)
            for index, (server, source) in enumerate(pairs)
        ]
    return result
