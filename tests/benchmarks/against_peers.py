# SPDX-License-Identifier: GPL-3.0-or-later
"""Twenty members, beside the floor of bare API calls, Heat and openstack.cloud. docs/benchmarks.md has the method."""

import argparse
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable

from tests.harness.project import Project
from tests.harness.runner import BIN
from tests.sandbox.layout import REPOSITORY

from .rig import PEERS, Measure, alone, execute, fresh_project, measured, print_table, require_size, scale_with_flotilla

STAGES = {"0 to 20": 20, "No change": 20, "20 to 10": 10}
OPENSTACK_CLOUD = REPOSITORY / ".cache/peers"


def floor(project: Project, size: int, stage: str) -> None:
    execute(project, sys.executable, PEERS / "floor.py", str(size))


def heat(project: Project, size: int, stage: str) -> None:
    execute(project, sys.executable, PEERS / "heat.py", str(size), *["--verify"] * (stage == "No change"))


def openstack_cloud(project: Project, size: int, stage: str) -> None:
    env = {"ANSIBLE_COLLECTIONS_PATH": str(OPENSTACK_CLOUD), "ANSIBLE_ASYNC_DIR": str(project.folder / "async")}
    execute(project, BIN / "ansible-playbook", PEERS / "openstack_cloud.yml", f"-esize={size}", env=env)


CONTENDERS: dict[str, Callable[[Project, int, str], None]] = {
    "floor": floor,
    "flotilla": lambda project, size, stage: scale_with_flotilla(project, size),
    "heat": heat,
    "openstack.cloud": openstack_cloud,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--skip", action="append", default=[], choices=list(CONTENDERS)[1:])
    options = parser.parse_args()
    names = [name for name in CONTENDERS if name not in options.skip]
    found: dict[tuple[str, str], list[Measure]] = defaultdict(list)
    with alone() as sandbox:
        for turn in range(options.rounds):
            for name in names[turn % len(names) :] + names[: turn % len(names)]:
                with fresh_project(sandbox) as project:
                    for stage, size in STAGES.items():
                        with measured(sandbox) as measure:
                            CONTENDERS[name](project, size, stage)
                        require_size(project, size)
                        found[name, stage].append(measure)
                        print(f"round {turn + 1}, {name}, {stage}: {measure.seconds:.1f} s", file=sys.stderr)

    def own_requests(name: str, stage: str) -> float:
        agent = {"floor": "peer", "flotilla": "flotilla"}.get(name)
        if agent:
            return statistics.median(it.of(agent) for it in found[name, stage])
        # Heat's clients do not name it. The services' calls to each other are taken to be as many as for the floor.
        among_services = statistics.median(len(it.requests) - it.of("peer") for it in found["floor", stage])
        return statistics.median(len(it.requests) for it in found[name, stage]) - among_services

    def cell(name: str, stage: str) -> str:
        times = [it.seconds for it in found[name, stage]]
        ratio = statistics.median(times) / statistics.median(it.seconds for it in found["floor", stage])
        spread = f"{min(times):.1f} to {max(times):.1f}"
        return f"{statistics.median(times):.1f} s ({spread}), {ratio:.2f} x, {own_requests(name, stage):.0f} requests"

    print_table(["", *STAGES], ([name, *(cell(name, stage) for stage in STAGES)] for name in names))


if __name__ == "__main__":
    main()
