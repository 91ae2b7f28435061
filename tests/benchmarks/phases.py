# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the time of a run goes, by the moments at which its requests reached the services."""

import statistics
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise

from tests.sandbox.request_log import Request

from .rig import Measure

Marks = Callable[[Sequence[Request]], list[float]]
"""The moments that divide a run, given its requests in order."""

OF_A_CHANGE = ("To the first request", "To the first write", "To the last write", "To the end")
OF_A_LOOK = ("To the first request", "To the last login", "To the last request", "To the end")


def by_writes(requests: Sequence[Request]) -> list[float]:
    """Records and leases, which go to Glance, do not count as writes."""
    writes = [it.time for it in requests if it.is_write and it.service != "glance"]
    return [requests[0].time, writes[0], writes[-1] + 1e-6]


def by_logins(requests: Sequence[Request]) -> list[float]:
    """Each run of a module begins by asking Keystone for its version."""
    logins = [it.time for it in requests if it.call == "GET /v3"]
    return [requests[0].time, logins[-1], requests[-1].time + 1e-6]


def cells(runs: Sequence[Measure], agent: str, marks: Marks) -> list[str]:
    """For each phase, the medians of its seconds and its requests."""
    phases = zip(*(_phases(run, agent, marks) for run in runs), strict=True)
    medians = (map(statistics.median, zip(*phase, strict=True)) for phase in phases)
    return [f"{seconds:.2f} s, {count:.0f}" for seconds, count in medians]


def _phases(run: Measure, agent: str, marks: Marks) -> list[tuple[float, int]]:
    requests = sorted((it for it in run.requests if agent in it.agent.lower()), key=lambda it: it.time)
    times, bounds = [it.time for it in requests], [run.began, *marks(requests), run.began + run.seconds]
    return [(end - start, bisect_left(times, end) - bisect_left(times, start)) for start, end in pairwise(bounds)]
