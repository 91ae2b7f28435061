# SPDX-License-Identifier: GPL-3.0-or-later
"""Time the scaling planners on 10,000 slots, ten times the limit: `python -m tests.benchmarks.planning_slots`."""

import statistics
import time
from dataclasses import replace

from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.runner import collect_rarely
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import RollingUpdate

from tests.unit.scaling.scenes import NEW, context, group, members, planned

from .rig import print_table

SLOTS, RUNS = 10_000, 5


def main() -> None:
    collect_rarely()
    running = members(SLOTS)
    cases = {
        "No change": (group(SLOTS), running),
        "From 0": (replace(group(0), desired_capacity=SLOTS, availability_zones=("a", "b", "c")), []),
        "To half": (group(SLOTS, desired_capacity=SLOTS // 2), running),
        "A rollout, one at a time": (group(SLOTS, NEW, rolling_update=RollingUpdate()), running),
    }
    rows = []
    for name, (wanted, resources) in cases.items():
        times = []
        for _ in range(RUNS):
            started = time.process_time()
            plan = planned(context(wanted, resources))
            times.append(time.process_time() - started)
        rows.append([name, f"{statistics.median(times):.2f}", len(plan.writes)])
    print_table([f"{SLOTS:,} slots", "Seconds of CPU", "Steps"], rows)


if __name__ == "__main__":
    main()
