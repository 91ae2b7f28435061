# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `autoscale` as a stored setting, and a value from anywhere as a reading."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from ..._core.errors import InvalidInput
from ..._core.times import check_seconds
from ..model.autoscale import DAYS, Autoscale, Schedule, Target
from ..model.group import Group
from ..policy.capacity import check_bounds
from . import calendar
from .readings import number

Options = Mapping[str, Any]


def autoscale(options: Options, warn: Callable[[str], None]) -> Autoscale | None:
    if not options["enabled"]:
        return None
    targets = tuple(_target(it, warn) for it in options["targets"] or ())
    schedules = tuple(_schedule(it, warn) for it in options["schedules"] or ())
    if not targets and not schedules:
        raise InvalidInput(
            "`autoscale` needs `targets` or `schedules`. It replaces the stored setting whole, so give them again."
        )
    for noun, names in (("targets", [it.name for it in targets]), ("schedules", [it.name for it in schedules])):
        if not all(names):
            raise InvalidInput(f"Each of the `{noun}` of `autoscale` needs a `name`.")
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise InvalidInput(f"Two `{noun}` of `autoscale` are named '{twice[0]}'. Rename one.")
    given = {name: options[name] for name in ("warmup", "scale_in_after") if options[name] is not None}
    for name, seconds in given.items():
        check_seconds(name, seconds)
    return Autoscale(targets, _tolerance(options["tolerance"], warn), schedules=schedules, **given)


def no_maximum(group: Group) -> str:
    return (
        f"Group '{group.name}' has `autoscale` targets and no `max_size`, so one wrong value could ask for any number "
        "of members. Give it a `max_size` with scaling_group."
    )


def _target(options: Options, warn: Callable[[str], None]) -> Target:
    name, target = (options["name"] or "").strip(), number(options["target"])
    if target is None or not 0 < target < math.inf:
        raise InvalidInput(f"The `target` of '{name}' must be a number above 0, not {options['target']!r}.")
    query = (options["query"] or "").strip()
    if re.search(r"\bor\s+(on\s*\(\s*\)\s*)?vector\s*\(\s*0\s*\)", query, re.IGNORECASE):
        warn(
            f"The `query` of '{name}' has `or vector(0)`, so the group shrinks when its exporters are down. "
            'Use `or 0 * (min(up{job="JOB"}) == 1)`, which gives 0 only while they are all up.'
        )
    return Target(name, target, options["kind"] or Target.kind, query or None)


def _tolerance(given: Any, warn: Callable[[str], None]) -> float:
    percent = Autoscale.tolerance if given is None else number(given)
    if percent is None or not 0 <= percent < 100:
        raise InvalidInput(f"`tolerance` must be a percentage from 0 to below 100, not {given!r}.")
    if 0 < percent < 1 and "%" not in str(given):
        warn(f"`tolerance` is in percent, so {percent:g} is next to none. For {percent:.0%}, write {percent * 100:g}.")
    return percent


def _schedule(options: Options, warn: Callable[[str], None]) -> Schedule:
    name, low, high = (options["name"] or "").strip(), options["min_size"], options["max_size"]
    subject = f"Schedule '{name}'"
    if low is None and high is None:
        raise InvalidInput(f"{subject} needs a `min_size` or a `max_size`.")
    try:
        check_bounds(low or 0, high)
    except InvalidInput as error:
        raise InvalidInput(f"{subject}: {error}") from None
    days = DAYS if options["days"] is None else calendar.days(options["days"], subject)
    zone = calendar.time_zone(options["time_zone"] or "", subject, warn)
    if any(calendar.has_date(options[key]) for key in ("from", "to")):
        if days != DAYS:
            raise InvalidInput(f"{subject} has dates, so it is in force once, without a break. Leave out `days`.")
        return Schedule(name, days, *_dated_window(options, name, zone), zone, low, high)
    start, end = (
        default if options[key] is None else calendar.time_of_day(options[key], f"`{key}` of schedule '{name}'")
        for key, default in (("from", Schedule.from_), ("to", Schedule.to))
    )
    if start == "24:00":
        raise InvalidInput(f'{subject} cannot begin at 24:00. Use "00:00", on the next day.')
    return Schedule(name, days, start, "24:00" if end == "00:00" else end, zone, low, high)


def _dated_window(options: Options, name: str, zone: str) -> tuple[str, str]:
    """A date without a time stands for the whole day."""
    if not all(calendar.has_date(options[key]) for key in ("from", "to")):
        raise InvalidInput(f"Schedule '{name}' has a date in only one of `from` and `to`. Give both one.")
    start, end = (
        calendar.date_and_time(options[key], f"`{key}` of schedule '{name}'", zone, midnight=midnight)
        for key, midnight in (("from", Schedule.from_), ("to", Schedule.to))
    )
    if end <= start:
        raise InvalidInput(f"Schedule '{name}' ends at {end}, which is not after it begins at {start}.")
    return start, end
