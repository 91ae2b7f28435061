# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What Nova's four server group policies demand. Hosts are opaque keys: a name or a hostId will do."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

AFFINITY = "affinity"
ANTI_AFFINITY = "anti-affinity"
SOFT_AFFINITY = "soft-affinity"
SOFT_ANTI_AFFINITY = "soft-anti-affinity"


@dataclass(frozen=True, slots=True)
class Breach:
    """Members that share a host and should not, or that are spread and should not be."""

    hard: bool
    hosts: tuple[str, ...]
    servers: tuple[str, ...]
    excess: int  # the fewest servers that have to move to mend it


def is_hard(policy: str) -> bool:
    return policy in (AFFINITY, ANTI_AFFINITY)


def gathers(policy: str) -> bool:
    return policy in (AFFINITY, SOFT_AFFINITY)


def excess(policy: str, max_per_host: int, counts: Collection[int]) -> int:
    """The fewest members that have to move, given how many each host holds."""
    if gathers(policy):
        return sum(counts) - max(counts, default=0)
    return sum(count - max_per_host for count in counts if count > max_per_host)


def breaches(policy: str, max_per_host: int, hosts: Mapping[str, str]) -> list[Breach]:
    """Judge one group from server id -> host key. A server whose key is empty is on no host and breaks nothing."""
    residents: dict[str, list[str]] = {}
    for server, host in sorted(hosts.items()):
        if host:
            residents.setdefault(host, []).append(server)
    # A split affinity group is one breach; anti-affinity is broken host by host.
    scopes = [sorted(residents)] if gathers(policy) else [[host] for host in sorted(residents)]
    return [
        Breach(is_hard(policy), tuple(scope), tuple(server for host in scope for server in residents[host]), count)
        for scope in scopes
        if (count := excess(policy, max_per_host, [len(residents[host]) for host in scope]))
    ]
