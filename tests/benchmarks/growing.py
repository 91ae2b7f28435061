# SPDX-License-Identifier: GPL-3.0-or-later
"""How soon 5 more members serve, with a warm pool and without. docs/contributing/benchmarks.md has the method."""

import argparse
import json
import os
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tests.harness import sharing
from tests.harness.balancers import Balancer
from tests.harness.project import Project
from tests.harness.runner import BIN
from tests.harness.sandbox import Sandbox
from tests.harness.waiting import wait_until
from tests.sandbox.layout import Layout
from tests.sandbox.settings import GUEST_PORT

from . import rig
from .peers import heat_pool
from .rig import Measure, median

MORE, BOOT_SECONDS, ROLE_SECONDS, RATE, TARGET = 5, 30, 30, 20, 0.25
COLD, WARM = "`scale`, cold", "`scale`, warm"


@dataclass(frozen=True)
class Scene:
    project: Project
    balancer: Balancer
    start_seconds: int
    """The part of a boot that a stopped server needs too."""


Growth = Callable[[], object]
"""A contender makes one member serve, and returns the command that adds the others. Only that is timed."""


def floor(scene: Scene, *, warm: bool) -> Growth:
    project, pool, names = scene.project, scene.balancer.pool_id, [f"web-{it + 2}" for it in range(MORE)]
    run = partial(rig.execute, project, sys.executable, rig.PEERS / "floor_pool.py")
    run("boot", pool, "0", "web-1")
    if not warm:
        return partial(run, "boot", pool, str(ROLE_SECONDS), *names)
    run("boot", "", "0", *names)
    for name in names:
        project.client().call("POST", "nova", f"/servers/{project.server(name)['id']}/action", {"os-stop": None})
    wait_until(lambda: stopped(project) == MORE, what="the servers to stop")
    return partial(run, "start", pool, "0", *names)


def flotilla(scene: Scene, *, warm: bool) -> Growth:
    web = {
        "launch_config": {"image": "cirros", "flavor": "m1.tiny", "network": "private"},
        "roles": ["app"],
        "initial_capacity": 1,
        "load_balancers": [{"pool": scene.balancer.pool_id, "port": GUEST_PORT}],
        "health_check": {"type": "http", "port": GUEST_PORT},
    } | ({"warm_pool": {"size": MORE}} if warm else {})
    folder = shutil.copytree(rig.PEERS / "growth", scene.project.folder / "growth")
    (folder / "group_vars").mkdir()
    (folder / "group_vars/all.json").write_text(json.dumps({"scaled_services": {"web": web}}))
    run = partial(rig.execute, scene.project, BIN / "ansible-playbook", cwd=folder)
    run("flotilla.openstack.deploy", env={"ROLE_SECONDS": "0"})
    if stopped(scene.project) != MORE * warm:
        raise SystemExit(f"Wanted {MORE * warm} warm servers, but found {stopped(scene.project)}.")
    scale = ("flotilla.openstack.scale", "-escale_group=web", f"-escale_adjustment={MORE}")
    return partial(run, *scale, env={"ROLE_SECONDS": str(ROLE_SECONDS)})


def heat(scene: Scene) -> Growth:
    """Its first member waits too, since another template would update that member."""
    wait = scene.start_seconds + ROLE_SECONDS
    apply = partial(heat_pool.apply, scene.project.conn.orchestration, pool=scene.balancer.pool_id, image="cirros")
    apply(1, join_seconds=wait)
    return partial(apply, 1 + MORE, join_seconds=wait)


CONTENDERS: dict[str, Callable[[Scene], Growth]] = {
    WARM: partial(flotilla, warm=True),
    COLD: partial(flotilla, warm=False),
    "Floor, warm": partial(floor, warm=True),
    "Floor, cold": partial(floor, warm=False),
    "Heat": heat,
}


def stopped(project: Project) -> int:
    return sum(it["status"] == "SHUTOFF" for it in project.servers())


def race(sandbox: Sandbox, name: str, start_seconds: int) -> tuple[Measure, Measure]:
    """Until the last new member's first answer, and until the command has ended."""
    with rig.fresh_project(sandbox) as project:
        project.faults(boot_seconds=0)
        balancer = project.balancer(monitor=False)
        grow = CONTENDERS[name](Scene(project, balancer, start_seconds))
        balancer.settled()
        project.faults(boot_seconds=BOOT_SECONDS - start_seconds, ready_seconds=start_seconds)
        time.sleep(start_seconds)  # the first member has to be that old to answer
        with balancer.load(RATE) as client:
            with rig.measured(sandbox) as command:
                grow()
            wait_until(lambda: len(client.answered) == 1 + MORE, what="every member to answer")
        if client.lost and name in (WARM, COLD):
            raise SystemExit(f"{name} lost {len(client.lost)} requests.")
        last = max(min(it.sent for it in client.outcomes if it.server_id == server) for server in client.answered)
        serving = Measure(command.began, last - command.began)
        said = f"{serving.seconds:.1f} s, ended at {command.seconds:.1f} s, {len(client.lost)} lost"
        print(f"{name}: {said}, load {os.getloadavg()[0]:.1f}", file=sys.stderr)
        return serving, command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--start-seconds", type=int, default=10, help="of the boot's 30, those that a start takes too")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    serving, ended = defaultdict[str, list[Measure]](list), defaultdict[str, list[Measure]](list)
    with sharing.hold(Layout(), exclusive=False) as sandbox:
        for _turn, name in rig.in_turn([WARM, COLD] if options.no_peers else list(CONTENDERS), options.rounds):
            served, command = race(sandbox, name, options.start_seconds)
            serving[name].append(served)
            ended[name].append(command)
    share = {name: median(runs) / median(serving[COLD]) for name, runs in serving.items()}
    rows = ([name, rig.timing(serving[name]), f"{share[name]:.2f} x", rig.timing(ended[name])] for name in serving)
    rig.print_table(["", f"Until {MORE} more serve", "To the cold `scale`", "Until the command ends"], rows)
    if share[WARM] > TARGET:
        raise SystemExit(f"The target of {TARGET} x was missed.")


if __name__ == "__main__":
    main()
