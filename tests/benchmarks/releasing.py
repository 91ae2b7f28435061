# SPDX-License-Identifier: GPL-3.0-or-later
"""A release beside a hand-written play, and `deploy` with nothing to do. See docs/contributing/benchmarks.md."""

import argparse
import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.harness.project import Project
from tests.harness.runner import BIN
from tests.harness.sandbox import Sandbox
from tests.sandbox.layout import REPOSITORY
from tests.sandbox.settings import GUEST_PORT

from . import rig
from .rig import Measure, median

SIZE, BATCH, DRAIN_SECONDS = 10, 2, 3
MONITOR = {"delay": 3, "timeout": 3, "max_retries_down": 3}
DEPLOY = "flotilla.openstack.deploy"
BY_HAND, RELEASE = "A release by the hand-written play", "A release by `deploy`"
BARE, ONE, THREE = "No change, the bare task", "No change, `deploy` of one tier", "No change, `deploy` of three tiers"
TARGETS = {RELEASE: (BY_HAND, 1.25), ONE: (BARE, 1.3), THREE: (ONE, 1.5)}
MOST_LINES = 30

Found = dict[str, list[Measure]]


class Service:
    """The same members serve every contender. Each of those runs in a project's folder, as a user does."""

    def __init__(self, project: Project, *, monitor: bool) -> None:
        self.project, self.balancer = project, project.balancer(monitor=monitor and MONITOR)
        self.version = 1
        app = {
            "launch_config": {"image": "cirros", "flavor": "m1.tiny", "network": "private"},
            "roles": ["app"],
            "vars": {"app_version": "{{ release }}"},
            "health_check": {"type": "http", "port": GUEST_PORT},
        }
        web = app | {
            "desired_capacity": SIZE,
            "load_balancers": [{"pool": self.balancer.pool_id, "port": GUEST_PORT, "drain_seconds": DRAIN_SECONDS}],
            "rolling_update": {"max_unavailable": BATCH},
        }
        others = {"db": app | {"desired_capacity": 1}, "worker": app | {"desired_capacity": 2, "after": ["db"]}}
        self.one = self._folder("one", {"web": web})
        self.three = self._folder("three", others | {"web": web | {"after": ["db"]}})

    def _folder(self, name: str, tiers: object) -> Path:
        folder = shutil.copytree(rig.PEERS / "release", self.project.folder / name)
        (folder / "group_vars").mkdir()
        (folder / "group_vars/all.json").write_text(json.dumps({"scaled_services": tiers}))
        return folder

    def _play(self, folder: Path, *arguments: str, **env: str) -> str:
        return rig.execute(self.project, BIN / "ansible-playbook", *arguments, env=env, cwd=folder)

    def deploy(self, folder: Path) -> str:
        return self._play(folder, DEPLOY, f"-erelease={self.version}")

    def bare(self) -> str:
        return self._play(self.one, "bare.yml")

    def write_inventory(self) -> None:
        hosts = {it["name"]: {"ansible_host": it["address"]} for it in self.balancer.members()}
        shared = {"pool": self.balancer.pool_id, "app_port": GUEST_PORT, "drain_seconds": DRAIN_SECONDS}
        (self.one / "hosts.json").write_text(json.dumps({"web": {"hosts": hosts, "vars": shared}}))

    def by_hand(self) -> str:
        return self._play(
            self.one,
            *("serial.yml", "-ihosts.json", f"-eapp_version={self.version}"),
            ANSIBLE_COLLECTIONS_PATH=str(REPOSITORY / ".cache/peers"),
            ANSIBLE_SSH_COMMON_ARGS="-o StrictHostKeyChecking=accept-new",
        )

    def servers(self) -> dict[str, str]:
        return {it["name"]: it["id"] for it in self.project.servers() if it["name"].startswith("web-")}

    def require_release(self, servers: dict[str, str]) -> None:
        """A contender that did less than the job would look fast."""
        self.balancer.settled()
        running = [(self.project.home(it) / "app.running").read_text().split() for it in servers.values()]
        serving = [it["name"] for it in self.balancer.members() if it["admin_state_up"] and it["weight"] == 1]
        if self.servers() != servers or running != [[name, str(self.version)] for name in servers]:
            raise SystemExit(f"Wanted version {self.version} on the same servers, but found {running}.")
        if len(serving) != SIZE:
            raise SystemExit(f"Wanted {SIZE} members back in the pool, but found {serving}.")


def timed(sandbox: Sandbox, found: Found, name: str, run: Callable[[], str]) -> str:
    with rig.measured(sandbox) as measure:
        printed = run()
    found[name].append(measure)
    print(f"round {len(found[name])}, {name}: {measure.seconds:.2f} s", file=sys.stderr)
    return printed


def race_idle(sandbox: Sandbox, service: Service, rounds: int, found: Found) -> dict[str, int]:
    """Returns the most lines that each contender printed."""
    contenders = {
        BARE: service.bare,
        ONE: partial(service.deploy, service.one),
        THREE: partial(service.deploy, service.three),
    }
    lines = dict.fromkeys(contenders, 0)
    for _turn, name in rig.in_turn(list(contenders), rounds):
        with service.project.recording() as log:
            printed = timed(sandbox, found, name, contenders[name])
        if log.writes or "changed=0" not in printed:
            raise SystemExit(f"{name}: it had something to do.\n{printed}")
        lines[name] = max(lines[name], len(printed.splitlines()))
    return lines


def race_releases(sandbox: Sandbox, service: Service, rounds: int, found: Found) -> None:
    service.write_inventory()
    servers = service.servers()
    contenders = {BY_HAND: service.by_hand, RELEASE: partial(service.deploy, service.one)}
    for _turn, name in rig.in_turn(list(contenders), rounds):
        service.version += 1
        timed(sandbox, found, name, contenders[name])
        service.require_release(servers)


def report(found: Found, lines: dict[str, int]) -> None:
    rows, missed = [], [f"{name}: {it} lines" for name, it in lines.items() if it > MOST_LINES]
    for name, runs in found.items():
        compared = ""
        if name in TARGETS:
            other, most = TARGETS[name]
            ratio = median(runs) / median(found[other])
            compared = f"{ratio:.2f} x the row above (target {most})"
            missed += [f"{name}: {ratio:.2f} x"] * (ratio > most)
        rows.append([name, rig.timing(runs), compared, lines.get(name, "")])
    rig.print_table(["", "Time", "Ratio", f"Lines printed (target {MOST_LINES})"], rows)
    if missed:
        raise SystemExit(f"Targets were missed. {'; '.join(missed)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of releases")
    parser.add_argument("--idle-rounds", type=int, default=5)
    parser.add_argument("--monitor", action="store_true", help="give the pool one, which only `deploy` waits for")
    options = parser.parse_args()
    found: Found = defaultdict(list)
    with rig.alone() as sandbox, rig.fresh_project(sandbox) as project:
        project.faults(boot_seconds=0)  # no boot is timed
        service = Service(project, monitor=options.monitor)
        service.deploy(service.three)
        lines = race_idle(sandbox, service, options.idle_rounds, found)
        race_releases(sandbox, service, options.rounds, found)
    report(found, lines)


if __name__ == "__main__":
    main()
