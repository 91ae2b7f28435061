# SPDX-License-Identifier: GPL-3.0-or-later
"""A load that rises fivefold and falls again, seen by the real Prometheus. See docs/contributing/benchmarks.md."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

from tests.harness import monitoring, sharing, wait_until
from tests.harness.sandbox import Sandbox
from tests.integration.scaling.support import SPEC
from tests.sandbox.layout import REPOSITORY, Layout

from .plot import Panel, steps_svg
from .rig import fresh_project, print_table

TARGET = 2
TOLERANCE = 10
"""Requests a second for each member."""
LOADS = (3.8, 19.0, 3.8)
EVALUATIONS = (2, 5, 5)
"""At each load."""
PAUSE, LEAD = 20, 5
"""Seconds to the next evaluation: from the end of the last, and from a change of load."""
QUERIES = {
    kind: f'{function}(rate(http_requests_total{{job="web"}}[10s]))'
    for kind, function in (("total", "sum"), ("average", "avg"))
}
PLOT = REPOSITORY / "docs/contributing/autoscaling.svg"


@dataclass(frozen=True)
class Trial:
    sizes: list[list[int]]
    """At each load: the servers in Nova after each evaluation."""
    panel: Panel


def follow(sandbox: Sandbox, kind: str) -> Trial:
    target = {"name": "requests", "kind": kind, "target": TARGET, "query": QUERIES[kind]}
    autoscale = {"targets": [target], "tolerance": TOLERANCE, "warmup": 15, "scale_in_after": 15}
    sizes: list[list[int]] = []
    needs, evaluations = [], []
    with fresh_project(sandbox) as project:
        bounds = {"initial_capacity": _right(LOADS[0]), "min_size": 1, "max_size": 20}
        project.module("scaling_group", name="web", launch_spec=SPEC, autoscale=autoscale, **bounds)
        with monitoring.prometheus(project) as prometheus, monitoring.load(project, LOADS[0]) as client:
            wait_until(lambda: len(prometheus.series("up")) == _right(LOADS[0]))
            start = time.monotonic()
            for rate, count in zip(LOADS, EVALUATIONS, strict=True):
                sizes.append([])
                for number in range(count):
                    time.sleep(PAUSE - LEAD)
                    if number == 0:
                        client.rate = rate
                        needs.append((time.monotonic() - start if needs else 0, rate / TARGET))
                    time.sleep(LEAD)
                    evaluations.append(time.monotonic() - start)
                    result = project.module("scaling_group_autoscale", group="web", prometheus={"url": prometheus.url})
                    print(f"{kind}: {result['recommendation']['reason']}", flush=True)
                    sizes[-1].append(len(project.servers()))
    active = [(max(when - start, 0), size) for when, size in client.sizes]
    return Trial(sizes, Panel(f"kind: {kind}", needs, active, evaluations))


def _right(rate: float) -> int:
    return math.ceil(rate / TARGET)


def verdict(sizes: list[list[int]]) -> tuple[list[float], int, int]:
    """The evaluations until the size is right after each change, the overshoot, and the turns of direction too many.

    A size is right from the least that carries the load within the tolerance, up to the overshoot that is allowed.
    """
    waits = [
        next(
            (n for n, size in enumerate(stage, 1) if _right(rate / (1 + TOLERANCE / 100)) <= size <= _right(rate) + 1),
            math.inf,
        )
        for rate, stage in zip(LOADS[1:], sizes[1:], strict=True)
    ]
    overshoot = max(max(sizes[1]) - _right(LOADS[1]), _right(LOADS[2]) - min(sizes[2]), 0)
    ups = [after > before for before, after in pairwise(sum(sizes, [_right(LOADS[0])])) if after != before]
    return waits, overshoot, sum(one != other for one, other in pairwise([True, *ups])) - 1


def main() -> None:
    with sharing.hold(Layout(), exclusive=False) as sandbox, ThreadPoolExecutor() as pool:
        trials = list(pool.map(lambda kind: follow(sandbox, kind), QUERIES))
    PLOT.write_text(steps_svg([it.panel for it in trials], "Load, in members", "ACTIVE members", "Evaluation"))
    verdicts = [verdict(it.sizes) for it in trials]
    print_table(
        ["Kind", "Size after each evaluation", "Evaluations to grow", "To shrink", "Overshoot", "Flaps"],
        (
            [kind, " / ".join(" ".join(map(str, stage)) for stage in trial.sizes), *waits, overshoot, flaps]
            for kind, trial, (waits, overshoot, flaps) in zip(QUERIES, trials, verdicts, strict=True)
        ),
    )
    if any(max(waits) > 2 or overshoot > 1 or flaps for waits, overshoot, flaps in verdicts):
        raise SystemExit("A group took over two evaluations, overshot by more than one member, or flapped.")


if __name__ == "__main__":
    main()
