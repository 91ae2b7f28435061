# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The layout that a plan leads to, from which the next can be planned."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from dataclasses import replace

from ..model import Layout, Move, host_id


def after(layout: Layout, moves: Iterable[Move]) -> Layout:
    hosts, servers = dict(layout.hosts), dict(layout.servers)
    for move in moves:
        for server, source in zip(move.servers, move.sources, strict=True):
            seen_as = host_id(server.project, move.destination)
            servers[server.id] = replace(servers[server.id], host=move.destination, host_id=seen_as)
            for name, change in ((source, operator.add), (move.destination, operator.sub)):
                hosts[name] = replace(hosts[name], free=tuple(map(change, hosts[name].free, server.size)))
    return replace(layout, hosts=hosts, servers=servers)
