# SPDX-License-Identifier: GPL-3.0-or-later
"""0 to 20 under anti-affinity, beside the same without a policy. It needs a sandbox with `--hosts 20`."""

import argparse
import statistics
import sys

from . import rig

SIZE = 20
CONTENDERS = {"No policy": {}, "Anti-affinity": {"policy": "anti-affinity"}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    found: dict[str, list[rig.Measure]] = {name: [] for name in CONTENDERS}
    with rig.alone() as sandbox:
        for turn, name in rig.in_turn(list(CONTENDERS), parser.parse_args().rounds):
            with rig.fresh_project(sandbox) as project:
                with rig.measured(sandbox) as measure:
                    rig.scale_with_flotilla(project, SIZE, **CONTENDERS[name])
                rig.require_size(project, SIZE)
                if CONTENDERS[name] and len({it["hostId"] for it in project.servers()}) < SIZE:
                    raise SystemExit("Two members share a host.")
            found[name].append(measure)
            print(f"round {turn}, {name}: {measure.seconds:.2f} s", file=sys.stderr)
    free = rig.median(found["No policy"])
    rows = [
        [
            name,
            rig.timing(runs),
            f"{rig.median(runs) / free:.2f} x",
            statistics.median(it.of("flotilla") for it in runs),
        ]
        for name, runs in found.items()
    ]
    rig.print_table([f"0 to {SIZE} on {SIZE} hosts", "Time", "Ratio", "Requests"], rows)


if __name__ == "__main__":
    main()
