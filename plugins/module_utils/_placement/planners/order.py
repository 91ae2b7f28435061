# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which moves of a plan may run side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..model import Move


def prerequisites(moves: Sequence[Move]) -> list[frozenset[int]]:
    """For each move, the earlier ones that must have ended: its group's last, and those that free its destination.

    The members of a scaling group are interrupted one after the other too.
    """
    last: dict[str, int] = {}
    departures: defaultdict[str, set[int]] = defaultdict(set)
    result = []
    for index, move in enumerate(moves):
        keys = {move.servers[0].group or move.servers[0].id}
        keys |= {f"{server.project} {server.duty.group}" for server in move.interrupted if server.duty}
        result.append(frozenset(departures[move.destination] | {last[key] for key in keys if key in last}))
        last |= dict.fromkeys(keys, index)
        for source in move.sources:
            departures[source].add(index)
    return result
