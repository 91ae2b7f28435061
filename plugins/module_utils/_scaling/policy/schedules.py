# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of a group's schedules are in force."""

from __future__ import annotations

from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ..._core.errors import Code, Refused
from ..model.autoscale import DAYS, Schedule


def in_force(schedule: Schedule, now: float) -> bool:
    clock = _wall_clock(now, _zone(schedule))
    if schedule.is_dated:
        return schedule.from_ <= f"{clock:%Y-%m-%d %H:%M}" < schedule.to
    time, today, yesterday = f"{clock:%H:%M}", DAYS[clock.weekday()], DAYS[clock.weekday() - 1]
    if schedule.from_ < schedule.to:
        return today in schedule.days and schedule.from_ <= time < schedule.to
    return (today in schedule.days and time >= schedule.from_) or (yesterday in schedule.days and time < schedule.to)


def is_over(schedule: Schedule, now: float) -> bool:
    return schedule.is_dated and f"{_wall_clock(now, _zone(schedule)):%Y-%m-%d %H:%M}" >= schedule.to


def _wall_clock(now: float, zone: tzinfo) -> datetime:
    """It stands still while daylight saving repeats an hour, so that no window opens or closes twice."""
    while (clock := datetime.fromtimestamp(now, zone)).fold:
        now -= 60
    return clock


def _zone(schedule: Schedule) -> tzinfo:
    try:
        return UTC if schedule.time_zone == "UTC" else ZoneInfo(schedule.time_zone)
    except ZoneInfoNotFoundError:
        raise Refused(
            f"This machine does not know the time zone {schedule.time_zone} of schedule '{schedule.name}'. Install or "
            "update tzdata.",
            code=Code.MISSING_LIBRARY,
            unchanged=True,
        ) from None
