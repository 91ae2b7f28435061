# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `scaling_group_autoscale` asks for: one evaluation of a group's targets and schedules."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..._cloud.connection import Cloud
from ..._cloud.keyring import Locked
from ..._cloud.prometheus import NoSample, Prometheus, Sample
from ..._core.errors import Code, InvalidInput, Refused
from ..._core.report import Report
from ..model.autoscale import AUTOSCALE, TREND, Autoscale, Reading, Target, Trend
from ..model.context import Context
from ..model.group import Group
from ..options import userdata
from ..options.autoscale import no_maximum
from ..options.readings import aged, of_answer, reading
from ..policy import autoscale, history
from ..policy.autoscale import Recommendation
from ..resources.registry import KINDS
from ..results.report import stored_size
from ..store import GroupStore

MODULE = "scaling_group_autoscale"
ASK_AGAIN_AFTER = 15
"""Seconds, for an evaluation that has had to wait for another run."""


class Gauges:
    """The values of the targets: those that the task gives, and for the others Prometheus's."""

    def __init__(self, values: Mapping[Any, Any], prometheus: Prometheus | None) -> None:
        self._values = {str(name).strip(): value for name, value in values.items()}
        self._prometheus = prometheus
        self._answers: dict[str, Sample | NoSample] = {}
        self._given = self._asked = time.monotonic()

    def read(self, group: Group, settings: Autoscale, now: float) -> dict[str, Reading]:
        names = [target.name for target in settings.targets]
        if unknown := [name for name in self._values if name not in names]:
            raise InvalidInput(
                f"`values` has '{unknown[0]}', which is no target of group '{group.name}'. Its targets are: "
                f"{', '.join(names) or 'none'}."
            )
        queries = {it.query for it in settings.targets if it.query and it.name not in self._values}
        if self._prometheus and (queries - self._answers.keys() or time.monotonic() - self._asked > ASK_AGAIN_AFTER):
            self._answers, self._asked = self._prometheus.ask(queries), time.monotonic()
        return {target.name: self._reading(target, now) for target in settings.targets}

    def _reading(self, target: Target, now: float) -> Reading:
        if target.name in self._values:
            return aged(reading(self._values[target.name], "`values`"), time.monotonic() - self._given)
        if not target.query:
            return Reading(problem="It has no `query`, and `values` does not name it.")
        answer = self._answers.get(target.query, NoSample("It has a `query`, but the task has no `prometheus` to ask."))
        return of_answer(answer, now)


class Evaluation:
    def __init__(self, cloud: Cloud, name: str, gauges: Gauges, report: Report) -> None:
        self._cloud = cloud
        self._gauges = gauges
        self._report = report
        self._found: Recommendation | None = None
        self._size = 0
        self._warnings: list[str] = []
        self._most: int | None = None
        self._no_room = ""
        self._size_at_start = _settled_size(cloud, name)

    def resize(self, context: Context) -> Group:
        group = context.group
        self._size, self._warnings = group.desired_capacity, []
        found = self._recommend(context)
        if found.size < self._size and isinstance(userdata.in_clear(self._cloud.keys, group.spec), Locked):
            why = "the group cannot decrypt its userdata, and so could not grow again"
            found = replace(found, size=self._size, reason=f"The size stays at {self._size}: {why}.")
        self._found = found
        return TREND.set(replace(group, desired_capacity=found.size), found.trend)

    def settles_for_less(self, refusal: Refused) -> bool:
        """Whether to try again, with half the growth that the quota has refused. Later evaluations take the rest."""
        growth = self._found.size - self._size if self._found else 0
        if refusal.code is not Code.QUOTA or growth < 2 or self._report.steps:
            return False
        self._most = self._size + growth // 2
        self._no_room = self._no_room or refusal.cause
        return True

    def reason(self) -> str:
        """For the history. A repair's is always the same, so that one that keeps failing takes one entry."""
        found = self._found
        return f"{MODULE}: {found.reason.partition(': ')[2]}" if found and found.size != self._size else MODULE

    def tell(self) -> None:
        """Report the last decision, once the run is over."""
        found, report = self._found, self._report
        if found is None:
            return
        report.values["recommendation"] = {
            "size": found.size,
            "reason": found.reason,
            "targets": [
                {"name": it.target.name, "value": it.reading.value, "size": it.size, "problem": it.reading.problem}
                for it in found.needs
            ],
            "schedules": [it.name for it in found.schedules],
        }
        if found.size != self._size and stored_size(report) == found.size:
            report.summary.append(found.reason)
        for warning in self._warnings:
            report.warn(warning)

    def _recommend(self, context: Context) -> Recommendation:
        group, now = context.group, self._cloud.compute.now()
        settings, trend, size = AUTOSCALE.of(group), TREND.of(group), group.desired_capacity
        if context.intent.resumes:
            return Recommendation(size, f"The size stays at {size}: this call only finishes an evaluation.", trend)
        if settings is None:
            self._warnings.append(f"Group '{group.name}' has no `autoscale`. Set that with scaling_group.")
            return Recommendation(size, f"The size stays at {size}: the group has no `autoscale`.", trend)
        if group.stopped:
            return Recommendation(size, f"The size stays at {size}: the group has `power: stopped`.", trend)
        if settings.targets and group.max_size is None:
            return self._by_schedules_alone(group, settings, now)
        readings = self._gauges.read(group, settings, now)
        self._warnings += [
            f"Group '{group.name}' will not scale in, because '{name}' has no valid value. {it.problem}"
            for name, it in readings.items()
            if it.problem
        ]
        members = autoscale.census(context, settings.warmup)
        members = replace(members, overtaken=size != self._size_at_start)
        found = autoscale.recommend(group, settings, trend, members, readings, now)
        if self._most is None or found.size <= max(self._most, size):
            return found
        self._warnings.append(f"Group '{group.name}' grows by less than it needs. {self._no_room}")
        fitting = max(self._most, size)
        why = f"{found.reason.partition(': ')[2].removesuffix('.')}; the quota has no room for {found.size}"
        return replace(found, size=fitting, reason=f"The size goes from {size} to {fitting}: {why}.")

    def _by_schedules_alone(self, group: Group, settings: Autoscale, now: float) -> Recommendation:
        """For a group that an earlier release stored. It fails so that somebody hears of it, but not a due schedule."""
        found = autoscale.recommend(group, replace(settings, targets=()), Trend(), autoscale.Census(), {}, now)
        if found.size == group.desired_capacity:
            raise InvalidInput(f"{no_maximum(group)} Until then it does not follow its load.")
        self._warnings.append(no_maximum(group))
        return found


def _settled_size(cloud: Cloud, name: str) -> int | None:
    """None while another run is changing it, or if one died at that."""
    store = GroupStore(cloud, name, KINDS)
    store.load()
    last = store.group.history[-1:] if store.group and store.unsettled else ()
    resizing = any(it.action == "scale" and it.outcome == history.RUNNING for it in last)
    return store.group.desired_capacity if store.group and not resizing else None
