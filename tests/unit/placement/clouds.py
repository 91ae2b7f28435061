# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded clouds that are filled as a scheduler would fill them, so that every policy holds."""

import random
from collections import Counter

from tests.unit.placement.layouts import layout_of

POLICIES = ["anti-affinity"] * 3 + ["soft-anti-affinity", "soft-affinity", "affinity"] + [""] * 10


def filled_cloud(seed, host_count, *, zones=1, capacities=(96,), full=0.75):
    """Servers of 1 to 8 units, over half of them in groups of 2 or 3, on hosts chosen at random."""
    rng = random.Random(seed)
    hosts = {f"h{n}": {"zone": f"az{n % zones}", "capacity": rng.choice(capacities)} for n in range(host_count)}
    residents, used, servers, groups = dict.fromkeys(hosts, ""), Counter(), {}, {}
    while used.total() < full * sum(host["capacity"] for host in hosts.values()):
        policy, units = rng.choice(POLICIES), rng.choice([1, 2, 2, 4, 4, 8])
        count = rng.choice([2, 3]) if policy else 1
        together = "anti" not in policy
        roomy = [name for name in hosts if used[name] + units * (count if together else 1) <= hosts[name]["capacity"]]
        if len(roomy) < (1 if together else count):
            continue
        names = [f"s{len(servers) + index}" for index in range(count)]
        for name, host in zip(
            names, [rng.choice(roomy)] * count if together else rng.sample(roomy, count), strict=True
        ):
            servers[name] = {"units": units}
            residents[host] += f" {name}"
            used[host] += units
        if policy:
            groups[f"g{len(groups)}"] = (policy, " ".join(names))
    return layout_of(residents, groups, hosts=hosts, servers=servers)


def fewest_moves(layout):
    """To drain every host in turn. Each server moves, and those of a zone's first host find no finished host in it."""
    first = {}
    for host in layout.hosts.values():
        first.setdefault(host.zone, host.name)
    return len(layout.servers) + sum(server.host in first.values() for server in layout.servers.values())
