# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Time the move planner on 1,000 hosts, 20,000 servers and 2,000 groups: `python tests/benchmarks/planning_moves.py`.

Each case runs in a process of its own, so that its peak memory is its own. It exits with 1 if a target is missed.
"""

from __future__ import annotations

import random
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / ".dev"))

from ansible_collections.flotilla.openstack.plugins.module_utils._placement import rules
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import (
    MEMORY,
    Host,
    Layout,
    PlacedServer,
    PolicyGroup,
    Terms,
)
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.balance import Aim, plan_balance
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.drain import plan_drain
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.repair import plan_repair

HOSTS, SERVERS, GROUPS, MEMBERS = 1_000, 20_000, 2_000, 5
RUNS = 5
TARGET_SECONDS, TARGET_MEGABYTES = 2.0, 300
POLICIES = [rules.ANTI_AFFINITY] * 6 + [rules.SOFT_ANTI_AFFINITY] * 2 + [rules.AFFINITY, rules.SOFT_AFFINITY]


@dataclass(frozen=True)
class Case:
    name: str
    spare: int  # the most vCPUs that a host has free
    drained: int = 0
    breached: float = 0.0  # the share of groups
    balance: Aim | None = None


CASES = [
    Case("Drain 1 host", spare=64, drained=1),
    Case("Drain 50 hosts", spare=64, drained=50),
    Case("Drain 10 hosts, cloud 96% full", spare=7, drained=10),
    Case("Drain 50 hosts, cloud too full", spare=4, drained=50),
    Case("Repair 10% of the groups", spare=64, breached=0.1),
    Case("Repair every group", spare=64, breached=1.0),
    Case("Repair 10%, cloud 96% full", spare=7, breached=0.1),
    Case("Spread to 10 points", spare=64, balance=Aim(MEMORY, pack=False, threshold=10)),
    Case("Spread as far as it goes", spare=64, balance=Aim(MEMORY, pack=False, threshold=0)),
    Case("Spread, cloud 96% full", spare=7, balance=Aim(MEMORY, pack=False, threshold=2)),
    Case("Pack to 80%", spare=64, balance=Aim(MEMORY, pack=True, threshold=80)),
    Case("Pack to 80%, cloud 37% full", spare=256, balance=Aim(MEMORY, pack=True, threshold=80)),
]


def build(case: Case) -> Layout:
    """Three zones, servers of 1 to 8 vCPUs, a fifth of them pinned, half of them in groups of five."""
    rng = random.Random(1)
    hosts = {}
    for index in range(HOSTS):
        free = rng.randint(0, case.spare)
        hosts[f"host{index}"] = Host(f"host{index}", f"az{index % 3}", (free, 0, free * 2048, free * 20))
    names = list(hosts)
    places: list[tuple[str, str]] = []
    groups = {}
    for index in range(GROUPS):
        name, policy = f"group{index}", POLICIES[index % len(POLICIES)]
        zone = names[index % 3 :: 3]
        seats = [rng.choice(zone)] * MEMBERS if rules.gathers(policy) else rng.sample(zone, MEMBERS)
        if rng.random() < case.breached:
            seats[0] = rng.choice(zone) if rules.gathers(policy) else seats[1]
        groups[name] = PolicyGroup(name, name, policy, tuple(f"server{len(places) + seat}" for seat in range(MEMBERS)))
        places += [(host, name) for host in seats]
    places += [(rng.choice(names), "") for _server in range(SERVERS - len(places))]
    servers = {}
    for index, (host, group) in enumerate(places):
        name, cpus = f"server{index}", rng.choice([1, 2, 4, 8])
        pin = hosts[host].zone if rng.random() < 0.2 else ""
        servers[name] = PlacedServer(
            name, name, host, group=group, size=(cpus, 0, cpus * 2048, cpus * 20), pinned_zone=pin
        )
    return Layout(hosts, servers, groups)


def measure(case: Case) -> tuple[float, int, str]:
    layout, terms, seconds = build(case), Terms(allow_downtime=True), []
    for _run in range(RUNS):
        start = time.process_time()
        if case.drained:
            plan = plan_drain(layout, list(layout.hosts)[: case.drained], terms)
        elif case.balance:
            plan = plan_balance(layout, layout.hosts, case.balance, Terms(same_zone=True), None)
        else:
            plan = plan_repair(layout, list(layout.groups.values()), terms)
        seconds.append(time.process_time() - start)
    search = "greedy" if case.balance else "proven" if plan.exact else "bound hit"
    outcome = f"{plan.length} | {len(plan.blocked)} | {search}"
    return statistics.median(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, outcome


def main() -> int:
    print("| Case | CPU seconds | Peak MB | Moves | Blocked | Search |\n|---|---|---|---|---|---|")
    missed = False
    for case in CASES:
        with ProcessPoolExecutor(1) as pool:
            seconds, megabytes, outcome = pool.submit(measure, case).result()
        print(f"| {case.name} | {seconds:.2f} | {megabytes} | {outcome} |", flush=True)
        missed |= seconds >= TARGET_SECONDS or megabytes >= TARGET_MEGABYTES
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
