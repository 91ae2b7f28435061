# SPDX-License-Identifier: GPL-3.0-or-later
"""Twenty members, beside the floor of bare API calls, Heat and openstack.cloud. See docs/contributing/benchmarks.md."""

import argparse
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat

from tests.harness.project import Project
from tests.harness.runner import BIN
from tests.sandbox.layout import REPOSITORY

from . import phases, rig
from .rig import PEERS, Measure, execute, median, play, scale_with_flotilla

GROW, IDLE, ROLL, SHRINK = STAGES = ("0 to 20", "No change", "A rollout, 5 at a time", "20 to 10")
EMPTY, DEPLOY = "An empty playbook", "No change, through `deploy`"
OLD, NEW, BATCH = "cirros", "cirros-next", 5
TARGETS = {GROW: 1.05, IDLE: 1.15, ROLL: 1.05, SHRINK: 1.05}
"""Times the limit for anything in Ansible, which is the floor plus an empty playbook."""
REPEATS = 3
"""Of the short stages, in each round."""
OPENSTACK_CLOUD = REPOSITORY / ".cache/peers"

Stages = Iterator[tuple[str, Callable[[], None]]]
"""Only the calls that a contender yields are timed."""


def floor(project: Project) -> Stages:
    run = partial(execute, project, sys.executable, PEERS / "floor.py")
    yield GROW, partial(run, "20")
    yield from repeat((IDLE, partial(run, "20")), REPEATS)
    yield ROLL, partial(run, "20", NEW, str(BATCH))
    yield SHRINK, partial(run, "10")


def flotilla(project: Project) -> Stages:
    run = partial(scale_with_flotilla, project)
    yield GROW, partial(run, 20)
    yield from [(IDLE, partial(run, 20)), (EMPTY, partial(play, project, PEERS / "empty.yml"))] * REPEATS
    service = {"name": "web", "image": OLD, "flavor": "m1.tiny", "network": "private", "desired_capacity": 20}
    variables = {f"scaled_service_{key}": it for key, it in {**service, "floating_ip_network": "public"}.items()}
    deploy = partial(play, project, "flotilla.openstack.deploy", **variables)
    deploy()  # gives the same recipe a name
    yield DEPLOY, deploy
    yield ROLL, partial(run, 20, image=NEW, batch=BATCH)
    yield SHRINK, partial(run, 10, image=NEW, batch=BATCH)


def heat(project: Project) -> Stages:
    run = partial(execute, project, sys.executable, PEERS / "heat.py")
    yield GROW, partial(run, "20", OLD, str(BATCH))
    yield IDLE, partial(run, "20", OLD, str(BATCH), "--verify")
    yield ROLL, partial(run, "20", NEW, str(BATCH))
    yield SHRINK, partial(run, "10", NEW, str(BATCH))


def openstack_cloud(project: Project) -> Stages:
    env = {"ANSIBLE_COLLECTIONS_PATH": str(OPENSTACK_CLOUD), "ANSIBLE_ASYNC_DIR": str(project.folder / "async")}
    run = partial(execute, project, BIN / "ansible-playbook", PEERS / "openstack_cloud.yml", env=env)
    yield GROW, partial(run, "-esize=20")
    yield IDLE, partial(run, "-esize=20")
    yield SHRINK, partial(run, "-esize=10")


CONTENDERS = {"floor": floor, "flotilla": flotilla, "heat": heat, "openstack.cloud": openstack_cloud}
AGENTS = {"floor": "peer", "flotilla": "flotilla"}
Found = dict[tuple[str, str], list[Measure]]


def race(names: list[str], rounds: int, peer_rounds: int) -> Found:
    found: Found = defaultdict(list)
    with rig.alone() as sandbox:
        for turn, name in rig.in_turn(names, rounds):
            if name not in AGENTS and turn > peer_rounds:
                continue
            with rig.fresh_project(sandbox) as project:
                for stage, run in CONTENDERS[name](project):
                    with rig.measured(sandbox) as measure:
                        run()
                    rig.require_size(project, 10 if stage == SHRINK else 20)
                    if stage == ROLL:
                        rig.require_image(project, NEW)
                    found[name, stage].append(measure)
                    print(f"round {turn}, {name}, {stage}: {measure.seconds:.2f} s", file=sys.stderr)
    return found


def own_requests(found: Found, name: str, stage: str) -> float:
    if agent := AGENTS.get(name):
        return statistics.median(it.of(agent) for it in found[name, stage])
    # Heat's clients do not name it. The services' calls to each other are taken to be as many as for the floor.
    among_services = statistics.median(len(it.requests) - it.of("peer") for it in found["floor", stage])
    return statistics.median(len(it.requests) for it in found[name, stage]) - among_services


def limit(found: Found, stage: str) -> float:
    return median(found["floor", stage]) + median(found["flotilla", EMPTY])


def row(found: Found, name: str, stage: str) -> list[str]:
    runs = found[name, stage]
    to_floor, to_limit = median(runs) / median(found["floor", stage]), median(runs) / limit(found, stage)
    target = f"{TARGETS[stage]} x, {'met' if to_limit <= TARGETS[stage] else 'missed'}" if name == "flotilla" else ""
    requests = f"{own_requests(found, name, stage):.0f}"
    return [name, str(len(runs)), rig.timing(runs), f"{to_floor:.2f} x", f"{to_limit:.2f} x", target, requests]


def print_profile(found: Found) -> None:
    for heads, marks, stages in (
        (phases.OF_A_CHANGE, phases.by_writes, (GROW, ROLL, SHRINK)),
        (phases.OF_A_LOOK, phases.by_logins, (IDLE, DEPLOY)),
    ):
        rows = [
            [f"{stage}: {name}", *phases.cells(runs, agent, marks)]
            for stage in stages
            for name, agent in AGENTS.items()
            if (runs := found[name, stage])
        ]
        rig.print_table(["Seconds, requests", *heads], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--peer-rounds", type=int, default=1, help="in how many of them the slow peers take part")
    parser.add_argument("--skip", action="append", default=[], choices=list(CONTENDERS)[2:])
    options = parser.parse_args()
    names = [name for name in CONTENDERS if name not in options.skip]
    found = race(names, options.rounds, options.peer_rounds)
    for stage in STAGES:
        heads = ["Runs", "Time", "To the floor", f"To the limit, {limit(found, stage):.2f} s", "Target", "Requests"]
        rig.print_table([stage, *heads], (row(found, name, stage) for name in names if found[name, stage]))
    bare, empty, deployed = (found["flotilla", stage] for stage in (IDLE, EMPTY, DEPLOY))
    rows = [
        [EMPTY, rig.timing(empty), ""],
        [DEPLOY, rig.timing(deployed), f"{median(deployed) / median(bare):.2f} x the bare task"],
    ]
    rig.print_table(["", "Time", "Ratio"], rows)
    print_profile(found)


if __name__ == "__main__":
    main()
