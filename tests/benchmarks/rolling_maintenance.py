# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Count the moves of a rolling maintenance on seeded clouds that are 75% full.

It exits with 1 if a run is blocked, or makes over 5% more moves than the fewest that are possible.
"""

from __future__ import annotations

import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / ".dev"))

from ansible_collections.flotilla.openstack.plugins.module_utils._placement.model import Terms
from ansible_collections.flotilla.openstack.plugins.module_utils._placement.planners.fleet import FleetRun, forecast

from tests.unit.placement.clouds import fewest_moves, filled_cloud

SEEDS, TARGET_PERCENT = 5, 5
CASES = {
    "One zone": (range(5, 51), {}),
    "Three zones": (range(15, 51, 3), {"zones": 3}),
    "Hosts of two sizes": (range(6, 51, 4), {"capacities": (96, 128)}),
}


def main() -> int:
    print("| Clouds | Runs | Blocked | Mean excess | Worst | Moves to restore |\n|---|---|---|---|---|---|")
    missed = False
    for name, (sizes, options) in CASES.items():
        excess, back, blocked = [], [], 0
        for size, seed in ((size, seed) for size in sizes for seed in range(SEEDS)):
            layout = filled_cloud(1000 * size + seed, size, **options)
            run = FleetRun([[host] for host in layout.hosts], restore=True)
            found = forecast(layout, run, Terms(allow_downtime=True))
            if found.restoring is None or found.restoring.plan.blocked:
                blocked += 1
                continue
            excess.append(100 * (sum(drain.plan.length for drain in found.drains) / fewest_moves(layout) - 1))
            back.append(found.restoring.plan.length / len(layout.servers))
        figures = f"{statistics.mean(excess):z.1f}% | {max(excess):.1f}% | {statistics.mean(back):.2f} for each server"
        print(
            f"| {name}, {sizes[0]} to {sizes[-1]} hosts | {len(excess) + blocked} | {blocked} | {figures} |", flush=True
        )
        missed |= bool(blocked) or max(excess) > TARGET_PERCENT
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
