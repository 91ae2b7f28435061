# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The setting `autoscale`. It holds nothing in the cloud, and only `scaling_group_autoscale` acts on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._core.errors import InvalidInput
from ..._core.times import format_time
from ..model.autoscale import AUTOSCALE, AVERAGE, TREND, Autoscale, Trend
from ..model.group import Group, State
from ..model.observing import Reporter
from ..model.world import View, World
from ..options.autoscale import autoscale, no_maximum
from ..options.declaring import Declared, Declarer
from ..policy.schedules import is_over


class Autoscaling(Declarer, Reporter):
    settings = (AUTOSCALE, TREND)

    def declare(self, task: Declared, group: Group) -> Group:
        options, before = task.options, task.before.group
        if options["min_size"] is not None:
            group = replace(group, may_empty=options["min_size"] == 0)
        if options["autoscale"] is not None:
            group = AUTOSCALE.set(group, autoscale(options["autoscale"], task.warn))
        settings, former = AUTOSCALE.of(group), AUTOSCALE.of(before)
        if settings:
            _check(task, group, settings)
        for schedule in (
            (it for it in settings.schedules if not (former and it in former.schedules)) if settings else ()
        ):
            if is_over(schedule, task.resolver.cloud.compute.now()):
                task.warn(f"Schedule '{schedule.name}' has no effect, because it ended at {schedule.to}.")
        if settings and any(options[name] is not None for name in ("autoscale", "min_size", "max_size")):
            for advice in _advice(group, settings):
                task.warn(advice)
        if settings and former and options["desired_capacity"] not in (None, before.desired_capacity):
            task.warn(f"Group '{group.name}' is autoscaled, so its `desired_capacity` holds only until an evaluation.")
        if not (settings and former and before.state is State.PRESENT):
            return TREND.set(group, Trend())
        # The load was low by other targets, or before a stop.
        void = settings.targets != former.targets or group.stopped
        return TREND.set(group, Trend(None, TREND.of(group).grew_from)) if void else group

    def group_view(self, world: World) -> View:
        lull, size = TREND.of(world.group).lull, world.group.desired_capacity
        return {"load_low_since": format_time(lull.since) if lull and lull.size == size else None}


def _check(task: Declared, group: Group, settings: Autoscale) -> None:
    """A task that gives a size and neither `autoscale` nor a recipe is a resize by hand, which is allowed."""
    options = task.options
    if settings.targets and group.max_size is None and (options["autoscale"] or options["max_size"] is not None):
        raise InvalidInput(no_maximum(group))
    shrinks = group.desired_capacity < task.before.group.desired_capacity
    deploys = options["launch_config"] or options["launch_spec"]
    if options["desired_capacity"] is not None and (options["autoscale"] or (deploys and shrinks)):
        raise InvalidInput(
            f"Group '{group.name}' has `autoscale`, and each run of this task would put it back to its "
            f"`desired_capacity` ({group.desired_capacity}), whatever the load. Write `initial_capacity` instead. "
            "To resize the group once, use scaling_adjustment."
        )


def _advice(group: Group, settings: Autoscale) -> Iterator[str]:
    name = group.name
    for schedule in settings.schedules:
        if schedule.min_size is not None and group.clamp(schedule.min_size) < schedule.min_size:
            yield (
                f"Schedule '{schedule.name}' wants at least {schedule.min_size} members, but group '{name}' stops at "
                f"its `max_size` ({group.max_size})."
            )
        if schedule.max_size is not None and schedule.max_size < group.min_size:
            yield (
                f"Schedule '{schedule.name}' allows at most {schedule.max_size} members, but group '{name}' keeps its "
                f"`min_size` ({group.min_size})."
            )
    if not settings.targets:
        if all(schedule.max_size is None for schedule in settings.schedules):
            yield f"Nothing shrinks group '{name}' when a schedule ends. Add a target, or a schedule with `max_size`."
        return
    if (group.may_empty or not group.desired_capacity) and all(it.kind == AVERAGE for it in settings.targets):
        yield (
            f"While group '{name}' has no members, it has no average to make it grow. Give it `min_size: 1`, or a "
            "target of the kind `total`."
        )
