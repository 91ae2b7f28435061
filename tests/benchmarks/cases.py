# SPDX-License-Identifier: GPL-3.0-or-later
"""Benchmarks that run once: `python -m tests.benchmarks.cases [CASE...]`. See docs/contributing/benchmarks.md."""

import re
import resource
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from tests.harness.project import Project
from tests.harness.sandbox import Sandbox
from tests.integration.scaling.support import HTTP, NEXT, SPEC, addresses, polling, web
from tests.sandbox import seed

from .filling import filled
from .rig import BOOT_SECONDS, alone, fresh_project, measured, print_table, require_size, scale_with_flotilla

MIGRATE_SECONDS = 5
WIDE_CIDR = "127.67.0.0/21"
"""A test project's own subnet has room for 253 members."""


def _large(sandbox: Sandbox, size: int) -> None:
    """It needs many small hosts: at each boot, Nova asks Placement about every server on that host."""
    rows = []
    with fresh_project(sandbox) as project:
        subnet = seed.add_network(project.api, project.id, WIDE_CIDR, name="wide")
        seed.add_router(project.api, project.id, subnet["id"])
        idle, _cpu = _cost(project, 0)
        for stage in (f"0 to {size}", f"No change at {size}"):
            with measured(sandbox) as run:
                memory, cpu = _cost(project, size)
            require_size(project, size)
            requests = run.of("flotilla")
            rows.append(
                [
                    stage,
                    f"{run.seconds:.1f} ({run.seconds / size:.3f})",
                    f"{cpu:.1f} ({cpu / size:.3f})",
                    f"{requests} ({requests / size:.2f})",
                    f"{memory:.0f} MiB ({(memory - idle) * 1024 / size:.0f} KiB)",
                ]
            )
    print_table(["In all (for each member)", "Seconds", "The module's CPU seconds", "Requests", "Peak memory"], rows)


def large(sandbox: Sandbox) -> None:
    _large(sandbox, 200)


def largest(sandbox: Sandbox) -> None:
    _large(sandbox, 1000)


def latency(sandbox: Sandbox) -> None:
    rows = []
    with fresh_project(sandbox) as project:
        sandbox.faults(latency=0.1)
        for stage, size in {"0 to 20": 20, "No change": 20, "20 to 10": 10}.items():
            with measured(sandbox) as run:
                scale_with_flotilla(project, size)
            require_size(project, size)
            rows.append([stage, f"{run.seconds:.1f}", run.of("flotilla")])
        sandbox.faults()
    print_table(["With 100 ms on each request", "Seconds", "Requests"], rows)


def drain(sandbox: Sandbox) -> None:
    def serially(project: Project, servers: list[str], host: str) -> None:
        for server in servers:
            project.act(server, "os-migrateLive", {"host": None, "block_migration": "auto"})

    def with_flotilla(project: Project, servers: list[str], host: str) -> None:
        project.run("flotilla.openstack.host_drain", hosts=[host], role="admin")

    rows, host = [], sandbox.hosts[-1]
    for name, empty in (("A loop of live migrations", serially), ("host_drain", with_flotilla)):
        with fresh_project(sandbox) as project:
            project.faults(migrate_seconds=MIGRATE_SECONDS, concurrent_migrations=4)
            servers = [project.boot(f"server-{number}", host, network=False)["id"] for number in range(20)]
            with measured(sandbox) as run:
                empty(project, servers, host)
            if any(server["OS-EXT-SRV-ATTR:host"] == host for server in project.servers()):
                raise SystemExit(f"{name} left servers on {host}.")
            rows.append([name, f"{run.seconds:.1f}"])
        sandbox.enable(host)
    print_table(["Emptying a host of 20 servers", "Seconds"], rows)


def reads(sandbox: Sandbox) -> None:
    rows, (*others, host) = [], sandbox.hosts
    for size in (100, 1000):
        with fresh_project(sandbox) as project:
            project.faults()
            group = project.server_group("web", "anti-affinity")
            model = project.boot("web-1", others[0], group, network=False)["id"]
            for number in range(10):
                project.boot(f"server-{number}", host, None if number else group, network=False)
            with filled(sandbox, model, size - 11, others):
                if len(sandbox.api.find("nova", "/servers", all_tenants=True)) != size:
                    raise SystemExit(f"Nova does not list {size} servers.")
                for stage, check in (("Check mode", True), ("The drain", False), ("Again, now disabled", False)):
                    with measured(sandbox) as run:
                        project.module("host_drain", host=host, role="admin", check=check)
                    own = [it for it in run.requests if "flotilla" in it.agent.lower() and not it.is_write]
                    rows.append([stage, size, len(own), f"{sum(it.size for it in own) / 1024:.0f}"])
            if any(server["OS-EXT-SRV-ATTR:host"] == host for server in project.servers()):
                raise SystemExit(f"Servers are left on {host}.")
        sandbox.enable(host)
    print_table(["Emptying a host of 10 servers", "Servers in the cloud", "Reads", "KiB"], rows)


def handover(sandbox: Sandbox) -> None:
    with fresh_project(sandbox) as project:
        project.module("scaling_group", **web(3, health_check=HTTP))
        with polling(project, addresses(project).values(), pause=0.02) as seen:
            project.module("scaling_group", name="web", launch_spec=NEXT, rolling_update={"max_surge": 1})
    answered = [[when for when, answer in polls if answer] for polls in seen.values()]
    gap = max(later - earlier for times in answered for earlier, later in pairwise(times))
    polls = sum(map(len, seen.values()))
    row = [polls, polls - sum(map(len, answered)), f"{gap * 1000:.0f} ms"]
    print_table([f"Polls in a surge rollout of 3, {BOOT_SECONDS} s a boot", "Unanswered", "Longest gap"], [row])


def _cost(project: Project, size: int) -> tuple[float, float]:
    """Run the module as a bare process. Returns its peak resident MiB, and its seconds of CPU."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options = web(size, launch_spec={**SPEC, "network": "wide"}, timeout=3600)
    process, peak = project.spawn("scaling_group", **options), 0.0
    while process.running:
        with suppress(OSError):
            found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = int(found[1]) / 1024 if found else peak
        time.sleep(0.05)
    if process.result()["failed"]:
        raise SystemExit(process.result()["msg"])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return peak, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


CASES: dict[str, Callable[[Sandbox], None]] = {
    case.__name__: case for case in (handover, latency, drain, reads, large, largest)
}

if __name__ == "__main__":
    with alone() as held:
        for chosen in sys.argv[1:] or CASES:
            CASES[chosen](held)
