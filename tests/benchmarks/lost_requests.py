# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that a client of a load balancer loses while a group changes. See docs/contributing/benchmarks.md."""

import argparse
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from tests.harness import sharing
from tests.harness.balancers import Balancer
from tests.harness.project import Project
from tests.harness.sandbox import Sandbox
from tests.harness.waiting import wait_until
from tests.sandbox.layout import Layout
from tests.sandbox.settings import GUEST_PORT, PROVIDERS

from .peers import heat_pool
from .rig import BOOT_SECONDS, fresh_project, print_table

RATE = 20
DRAIN_SECONDS = 3
FAULTS = {"boot_seconds": BOOT_SECONDS, "request_seconds": 2, "apply_seconds": 1}
MONITOR = {"delay": 3, "timeout": 3, "max_retries_down": 3}
IMAGES = ("cirros", "cirros-next")


@dataclass(frozen=True)
class Stage:
    size: int
    version: int
    surge: bool = True
    fails: bool = False
    """Once one new server runs, no other boots from its image."""

    @property
    def image(self) -> str:
        return IMAGES[self.version % 2]


START = Stage(2, 0)
STAGES = {
    "2 to 4": Stage(4, 0),
    "Rollout in place": Stage(4, 1, surge=False),
    "Rollout by surge": Stage(4, 2),
    "Rollback": Stage(4, 3, fails=True),
    "4 to 2": Stage(2, 2),
}


class Unfinished(Exception):
    """The contender gave up on a stage."""


def flotilla(project: Project, balancer: Balancer, stage: Stage) -> None:
    (project.fail if stage.fails else project.run)(
        "scaling_group",
        name="web",
        launch_spec={"image": stage.image, "flavor": "m1.tiny", "network": "private"},
        desired_capacity=stage.size,
        load_balancers=[{"pool": balancer.pool_id, "port": GUEST_PORT, "drain_seconds": DRAIN_SECONDS}],
        health_check={"type": "http", "port": GUEST_PORT},
        rolling_update={"max_surge": int(stage.surge), "max_unavailable": int(not stage.surge), "rollback": True},
    )


def heat(project: Project, balancer: Balancer, stage: Stage, drain_seconds: int = 0) -> None:
    status = heat_pool.apply(project.conn.orchestration, stage.size, balancer.pool_id, stage.image, drain_seconds)
    if not status.endswith("COMPLETE") or status.startswith("ROLLBACK") != stage.fails:
        raise Unfinished(status)


Contender = Callable[[Project, Balancer, Stage], None]
CONTENDERS: dict[str, Contender] = {
    "flotilla": flotilla,
    "heat": heat,
    "heat+delay": partial(heat, drain_seconds=DRAIN_SECONDS),
}


def images_in_service(project: Project, balancer: Balancer) -> list[str]:
    """That of the running server behind each enabled member of the pool."""
    names = {image["id"]: image["name"] for image in project.api.find("glance", "/images", visibility="public")}
    servers = (it for it in project.servers() if it["status"] == "ACTIVE" and it["addresses"])
    running = {it["addresses"]["private"][0]["addr"]: names[it["image"]["id"]] for it in servers}
    return [running.get(it["address"], "no server") for it in balancer.members() if it["admin_state_up"]]


def go_through(project: Project, balancer: Balancer, contender: Contender, stage: Stage) -> None:
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(contender, project, balancer, stage)
        if stage.fails:
            wait_until(lambda: running.done() or stage.image in images_in_service(project, balancer), timeout=600)
            project.faults(**FAULTS, fail_boot_image=f"^{stage.image}$")
        running.result()
    project.faults(**FAULTS)
    balancer.settled()
    # A contender that did less than the job would lose nothing.
    wanted, found = [IMAGES[(stage.version - stage.fails) % 2]] * stage.size, images_in_service(project, balancer)
    if found != wanted:
        raise SystemExit(f"Wanted {wanted} in the pool, but found {found}.")


def measure(sandbox: Sandbox, name: str, start: Stage, titles: list[str], provider: str) -> list[str]:
    """A cell for each stage. After one that the contender gave up on, the others get a new group."""
    cells: list[str] = []
    with fresh_project(sandbox) as project:
        balancer = project.balancer(provider=provider, monitor=MONITOR)
        go_through(project, balancer, CONTENDERS[name], start)
        for title in titles:
            remark = ""
            with balancer.load(RATE) as load:
                time.sleep(2)  # so that requests are under way from the first write
                try:
                    go_through(project, balancer, CONTENDERS[name], STAGES[title])
                except Unfinished as error:
                    remark = f", and `{error}`"
            cells.append(f"{len(load.lost)} of {load.sent:,}{remark}")
            print(f"{name}, {provider}, {title}: {cells[-1]}", file=sys.stderr)
            start = start if STAGES[title].fails else STAGES[title]
            if remark:
                break
    left = titles[len(cells) :]
    return cells + (measure(sandbox, name, start, left, provider) if left else [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip", action="append", default=[], choices=CONTENDERS)
    skipped, rows = parser.parse_args().skip, []
    with sharing.hold(Layout(), exclusive=False) as sandbox, ThreadPoolExecutor() as pool:
        for name in (it for it in CONTENDERS if it not in skipped):
            found = pool.map(partial(measure, sandbox, name, START, list(STAGES)), PROVIDERS)
            rows += [[name, provider, *cells] for provider, cells in zip(PROVIDERS, found, strict=True)]
    print_table(["", "Provider", *STAGES], rows)
    if any(not cell.startswith("0 of") for name, provider, *cells in rows if name == "flotilla" for cell in cells):
        raise SystemExit("The collection lost requests.")


if __name__ == "__main__":
    main()
