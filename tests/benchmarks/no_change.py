# SPDX-License-Identifier: GPL-3.0-or-later
"""A run that changes nothing in 20 members: where its time goes, and what the launcher saves."""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import yaml

from tests.harness.project import Project
from tests.harness.runner import BIN, COLLECTIONS_PATH

from . import rig
from .rig import PEERS, Measure, execute

SIZE = 20
OPTIONS = {
    "name": "web",
    "launch_spec": {"image": "cirros", "flavor": "m1.tiny", "network": "private"},
    "desired_capacity": SIZE,
    "floating_ip": {"network": "public"},
    "health_check": {"type": "status"},
}
FLOOR, EMPTY, TASK, PACKED = "The floor", "An empty playbook", "The task", "The task, without the launcher"
PING, ALONE = "A playbook of one `ping`", "The module, without Ansible"


def playbook(project: Project, action: str, options: object) -> Callable[[], str]:
    path = project.folder / f"{action}.yml"
    path.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": [{action: options}]}]))
    plugins = {"ANSIBLE_ACTION_PLUGINS": str(PEERS / "packed/action_plugins")}
    return partial(execute, project, BIN / "ansible-playbook", path, env=plugins)


def contenders(bare: Project, project: Project) -> dict[str, Callable[[], str]]:
    options = project.folder / "options.json"
    options.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": OPTIONS}))
    in_parts = [sys.executable, Path(__file__).with_name("module_parts.py"), options]
    return {
        FLOOR: partial(execute, bare, sys.executable, PEERS / "floor.py", str(SIZE)),
        EMPTY: partial(execute, project, BIN / "ansible-playbook", PEERS / "empty.yml"),
        PING: playbook(project, "ansible.builtin.ping", {}),
        TASK: playbook(project, "flotilla.openstack.scaling_group", OPTIONS),
        PACKED: playbook(project, "packed_scaling_group", OPTIONS),
        ALONE: partial(execute, project, *in_parts, env={"PYTHONPATH": str(COLLECTIONS_PATH)}),
    }


def race(rounds: int) -> tuple[dict[str, list[Measure]], list[dict[str, float]]]:
    found: dict[str, list[Measure]] = defaultdict(list)
    parts = []
    with rig.alone() as sandbox, rig.fresh_project(sandbox) as bare, rig.fresh_project(sandbox) as project:
        runs = contenders(bare, project)
        for run in runs.values():  # makes the members, and the bytecode
            run()
        for _turn, name in rig.in_turn(list(runs), rounds):
            with rig.measured(sandbox) as measure:
                printed = runs[name]()
            if any(it.is_write for it in measure.requests if "flotilla" in it.agent):
                raise SystemExit(f"{name} has changed something.")
            found[name].append(measure)
            parts += [json.loads(printed.splitlines()[0])] if name == ALONE else []
    return {name: found[name] for name in runs}, parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    found, parts = race(parser.parse_args().rounds)
    wall = {name: rig.median(runs) for name, runs in found.items()}
    cpu = {name: statistics.median(it.cpu for it in runs) for name, runs in found.items()}
    rows = [[name, rig.timing(runs), f"{cpu[name]:.2f} s"] for name, runs in found.items()]
    rows += [
        ["The task, to the limit", *(f"{it[TASK] / (it[FLOOR] + it[EMPTY]):.2f} x" for it in (wall, cpu))],
        ["The launcher saves", *(f"{1 - it[TASK] / it[PACKED]:.0%}" for it in (wall, cpu))],
    ]
    rig.print_table(["No change", "Time", "CPU"], rows)

    of_module = {name: statistics.median(it[name] for it in parts) for name in parts[0]}
    profile = {
        "Ansible starts and ends, as for an empty playbook": cpu[EMPTY],
        "Ansible runs a task, and the module exits": cpu[TASK] - cpu[EMPTY] - sum(of_module.values()),
        **of_module,
    }
    rig.print_table(["The task's parts", "CPU"], ([name, f"{it:.2f} s"] for name, it in profile.items()))


if __name__ == "__main__":
    main()
