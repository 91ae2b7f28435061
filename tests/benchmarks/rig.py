# SPDX-License-Identifier: GPL-3.0-or-later
"""What the benchmarks on the sandbox share: a project, a stopwatch with a request counter, and tables."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.harness import sharing
from tests.harness.project import Project, temporary_project
from tests.harness.runner import BIN
from tests.harness.sandbox import Sandbox
from tests.sandbox import request_log
from tests.sandbox.layout import Layout
from tests.sandbox.request_log import Request

PEERS = Path(__file__).with_name("peers")
BOOT_SECONDS = 5


@dataclass
class Measure:
    began: float
    """On the clock of the request log."""
    seconds: float = 0
    cpu: float = 0
    """The seconds of the commands that it ran, in user and system mode."""
    requests: Sequence[Request] = ()
    """Every request that reached a service, from the client or from another service."""

    def of(self, agent: str) -> int:
        return sum(agent in request.agent.lower() for request in self.requests)


@contextmanager
def alone() -> Iterator[Sandbox]:
    with sharing.hold(Layout(), exclusive=True) as sandbox:
        yield sandbox


@contextmanager
def fresh_project(sandbox: Sandbox) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder, temporary_project(sandbox, Path(folder)) as project:
        project.forks = False
        project.env()  # makes the user, which is no part of anyone's time
        project.faults(boot_seconds=BOOT_SECONDS)
        yield project


@contextmanager
def measured(sandbox: Sandbox) -> Iterator[Measure]:
    measure, start, started = Measure(time.time()), sandbox.layout.requests.stat().st_size, time.monotonic()
    spent = _cpu_of_commands()
    yield measure
    measure.seconds, measure.cpu = time.monotonic() - started, _cpu_of_commands() - spent
    measure.requests = request_log.read(sandbox.layout.requests, start)


def _cpu_of_commands() -> float:
    times = os.times()
    return times.children_user + times.children_system


def execute(
    project: Project, *command: str | Path, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> str:
    """Returns all that it printed."""
    environment = {**project.env(), **(env or {})}
    done = subprocess.run(
        command, env=environment, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout + done.stderr


def play(project: Project, playbook: str | Path, **variables: object) -> None:
    execute(project, BIN / "ansible-playbook", playbook, "--extra-vars", json.dumps(variables))


def scale_with_flotilla(project: Project, size: int, **variables: object) -> None:
    play(project, PEERS / "flotilla.yml", size=size, **variables)


def require_size(project: Project, size: int) -> None:
    """A peer that did less than the job would look fast."""
    active = sum(server["status"] == "ACTIVE" for server in project.servers())
    attached = sum(bool(address["port_id"]) for address in project.floating_ips())
    if (active, attached) != (size, size):
        raise SystemExit(f"Wanted {size} members, but found {active} servers and {attached} addresses.")


def require_image(project: Project, name: str) -> None:
    [image] = project.api.find("glance", "/images", name=name)
    if others := [it["name"] for it in project.servers() if it["image"]["id"] != image["id"]]:
        raise SystemExit(f"{', '.join(others)} do not run {name}.")


def in_turn(names: Sequence[str], rounds: int) -> Iterator[tuple[int, str]]:
    """Each round begins with the next contender."""
    for turn in range(rounds):
        first = turn % len(names)
        yield from ((turn + 1, name) for name in (*names[first:], *names[:first]))


def median(runs: Iterable[Measure]) -> float:
    return statistics.median(it.seconds for it in runs)


def timing(runs: Sequence[Measure]) -> str:
    times = [it.seconds for it in runs]
    return f"{median(runs):.2f} s ({min(times):.1f} to {max(times):.1f})"


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (heads, ["---"] * len(heads), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
