# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Random small clouds, and Nova's rules for them written out again with none of the planner's code."""

import random
from collections import Counter
from heapq import heappop, heappush

from tests.unit.placement.layouts import layout_of

POLICIES = ["anti-affinity", "anti-affinity", "anti-affinity", "affinity", "soft-affinity", "soft-anti-affinity"]


def random_layout(seed, host_count, server_count):
    """Tight on purpose: with little room to spare, many plans need a third server to give way."""
    rng = random.Random(seed)
    names = [f"h{index}" for index in range(host_count)]
    residents, servers = dict.fromkeys(names, ""), {}
    zones = {name: rng.choice(["a", "a", "b"]) for name in names}
    used = Counter()
    for index in range(server_count):
        name, host = f"s{index}", rng.choice(names)
        residents[host] += f" {name}"
        servers[name] = {
            "units": rng.choice([1, 1, 2, 3]),
            "locked": rng.random() < 0.04,
            "status": rng.choice(["ACTIVE"] * 4 + ["SHUTOFF"]),
            "pinned_zone": zones[host] if rng.random() < 0.15 else "",
        }
        if rng.random() < 0.03:
            servers[name] |= {"task": "migrating", "also_on": rng.choice([other for other in names if other != host])}
        used[host] += servers[name]["units"]
    hosts = {
        name: {
            "zone": zones[name],
            "capacity": used[name] + rng.choice([0, 1, 2, 2, 3, 5]),
            "enabled": rng.random() > 0.07,
        }
        for name in names
    }
    free, groups = rng.sample(sorted(servers), server_count), {}
    while len(free) > 1 and rng.random() < 0.9:
        members = [free.pop() for _member in range(min(len(free), rng.choice([1, 2, 2, 3, 3, 4])))]
        policy = rng.choice(POLICIES)
        groups[f"g{len(groups)}"] = (
            policy,
            " ".join(members),
            rng.choice([1, 1, 1, 2]) if policy == POLICIES[0] else 1,
        )
    return layout_of(residents, groups, hosts=hosts, servers=servers)


class Oracle:
    """`consenting` servers may be shelved; `closed` hosts take nobody."""

    def __init__(self, layout, consenting, closed=()):
        self.layout, self.consenting, self.closed = layout, set(consenting), set(closed)
        self.start = {server.id: server.host for server in layout.servers.values()}

    def legal(self, where, movers, host):
        servers, record = self.layout.servers, self.layout.hosts[host]
        if host in self.closed or not record.enabled or any(where[name] == host for name in movers):
            return False
        if any(servers[n].locked or servers[n].task or servers[n].pinned_zone not in ("", record.zone) for n in movers):
            return False
        arriving = sum(s.size[0] for s in servers.values() if where[s.id] == host or s.id in movers)
        if arriving - sum(s.size[0] for s in servers.values() if s.host == host) > record.free[0]:
            return False
        group = self.layout.groups.get(servers[movers[0]].group)
        if group and group.policy == "affinity":
            if set(movers) == set(group.members):
                return set(movers) <= self.consenting
            return len(movers) == 1 and any(where[name] == host for name in group.members)
        if group and group.policy == "anti-affinity":
            there = sum((where[name] == host) + (servers[name].also_on == host) for name in group.members)
            return len(movers) == 1 and there < group.max_per_host
        return len(movers) == 1

    def follow(self, moves):
        """Where the moves lead; each must be legal when its turn comes."""
        where = dict(self.start)
        for move in moves:
            movers = [server.id for server in move.servers]
            assert list(move.sources) == [where[name] for name in movers], move
            assert self.legal(where, movers, move.destination), move
            where.update(dict.fromkeys(movers, move.destination))
        return where

    def shortest(self, done):
        """The fewest server moves after which `done` holds, or None: every placement is tried."""
        units = [(name,) for name in self.start]
        units += [g.members for g in self.layout.groups.values() if g.policy == "affinity" and len(g.members) > 1]
        frontier, seen = [(0, tuple(self.start.values()))], set()
        while frontier:
            cost, state = heappop(frontier)
            if state in seen:
                continue
            seen.add(state)
            where = dict(zip(self.start, state, strict=True))
            if done(where):
                return cost
            for movers in units:
                for host in self.layout.hosts:
                    following = tuple((where | dict.fromkeys(movers, host)).values())
                    if following not in seen and self.legal(where, movers, host):
                        heappush(frontier, (cost + len(movers), following))
        return None


def holds(group, where):
    counts = Counter(where[name] for name in group.members)
    return len(counts) == 1 if group.policy == "affinity" else max(counts.values()) <= group.max_per_host
