# SPDX-License-Identifier: GPL-3.0-or-later
"""Time the planners on 1,000 slots, the limit, and ten times as many: `python -m tests.benchmarks.planning_slots`."""

import gc
import statistics
import time
from dataclasses import replace

from ansible_collections.flotilla.openstack.plugins.module_utils._ansible.runner import collect_rarely
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.settings import RollingUpdate

from tests.unit.scaling.scenes import NEW, context, group, members, planned

from .rig import print_table

SIZES, RUNS = (1_000, 10_000), 5


def cases(slots: int) -> dict[str, tuple]:
    running = members(slots)
    return {
        "No change": (group(slots), running),
        "From 0": (replace(group(0), desired_capacity=slots, availability_zones=("a", "b", "c")), []),
        "To half": (group(slots, desired_capacity=slots // 2), running),
        "A rollout, one at a time": (group(slots, NEW, rolling_update=RollingUpdate()), running),
    }


def seconds(wanted: object, resources: list) -> float:
    gc.collect()  # a module starts with no garbage either
    started = time.process_time()
    planned(context(wanted, resources))
    return time.process_time() - started


def main() -> None:
    collect_rarely()
    small, large = map(cases, SIZES)
    rows = []
    for name in small:
        # The sizes take turns, since a shared machine's speed drifts by more than their ratio may.
        rounds = [(seconds(*small[name]), seconds(*large[name])) for _ in range(RUNS)]
        few, many = map(statistics.median, zip(*rounds, strict=True))
        rows.append([name, f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}"])
    print_table(["Seconds of CPU", *(f"{size:,} slots" for size in SIZES), "Ratio"], rows)


if __name__ == "__main__":
    main()
