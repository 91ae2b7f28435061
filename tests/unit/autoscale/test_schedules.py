# SPDX-License-Identifier: GPL-3.0-or-later
"""When a schedule is in force. In 2026 Paris skips 02:00 to 03:00 on 29 March, and repeats it on 25 October."""

import random
from datetime import UTC, datetime, timedelta
from itertools import groupby

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import InvalidInput, Refused
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.model.autoscale import DAYS, Schedule
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.policy.schedules import in_force

from tests.unit.autoscale.settings import schedule

PARIS = "time_zone: Europe/Paris"


def windows(of, first_day, days=3):
    """In UTC, found by asking at every fifth minute."""
    start = datetime.fromisoformat(f"2026-{first_day}").replace(tzinfo=UTC)
    step = timedelta(minutes=5)
    moments = (start + step * number for number in range(days * 288))
    runs = (list(run) for on, run in groupby(moments, lambda it: in_force(of, it.timestamp())) if on)
    return [f"{run[0]:%a %H:%M} - {run[-1] + step:%a %H:%M}" for run in runs]


@pytest.mark.parametrize(
    ("typed", "first_day", "expected"),
    [
        ("days: mon-fri, from: 08:00, to: '20:00'", "01-09", ["Fri 08:00 - Fri 20:00"]),
        # Across midnight, a window belongs to the day on which it opens.
        ("days: fri, from: '22:00', to: 06:00", "01-09", ["Fri 22:00 - Sat 06:00"]),
        ("days: sun, from: '22:00', to: 06:00", "01-11", ["Sun 22:00 - Mon 06:00"]),
        ("days: fri, from: '22:00'", "01-09", ["Fri 22:00 - Sat 00:00"]),
        ("days: fri, from: '22:00', to: 00:00", "01-09", ["Fri 22:00 - Sat 00:00"]),
        ("days: fri, from: 06:00, to: 06:00", "01-09", ["Fri 06:00 - Sat 06:00"]),
        ("days: [fri, sat]", "01-09", ["Fri 00:00 - Sun 00:00"]),
        # The day is the zone's.
        ("days: sat, from: 08:00, to: '20:00', time_zone: Pacific/Auckland", "01-09", ["Fri 19:00 - Sat 07:00"]),
        ("days: fri, from: 08:00, to: '20:00', time_zone: Asia/Kathmandu", "01-09", ["Fri 02:15 - Fri 14:15"]),
        # Daylight saving begins.
        (f"days: sat-sun, from: 8, to: 20, {PARIS}", "03-28", ["Sat 07:00 - Sat 19:00", "Sun 06:00 - Sun 18:00"]),
        (f"days: sat, from: '22:00', to: 06:00, {PARIS}", "03-28", ["Sat 21:00 - Sun 04:00"]),
        (f"days: sun, from: 02:30, to: 04:00, {PARIS}", "03-28", ["Sun 01:00 - Sun 02:00"]),
        (f"days: sun, from: 01:00, to: 02:30, {PARIS}", "03-28", ["Sun 00:00 - Sun 01:00"]),
        (f"days: sun, from: 02:10, to: 02:50, {PARIS}", "03-28", []),
        # It ends. A time that comes twice counts the first time.
        (f"days: sat, from: '22:00', to: 06:00, {PARIS}", "10-24", ["Sat 20:00 - Sun 05:00"]),
        (f"days: sun, from: 02:30, to: 04:00, {PARIS}", "10-24", ["Sun 00:30 - Sun 03:00"]),
        (f"days: sun, from: 01:00, to: 02:30, {PARIS}", "10-24", ["Sat 23:00 - Sun 00:30"]),
        (f"days: sun, from: 02:00, to: 03:00, {PARIS}", "10-24", ["Sun 00:00 - Sun 02:00"]),
        # With dates it opens once, however YAML has read them.
        ("from: '2026-01-09 06:00', to: '2026-01-10 23:00'", "01-09", ["Fri 06:00 - Sat 23:00"]),
        ("from: '2025-01-09 06:00', to: '2025-01-10 23:00'", "01-09", []),
        ("from: 2026-01-10, to: 2026-01-10", "01-09", ["Sat 00:00 - Sun 00:00"]),
        ("from: 2026-01-09 06:00:00, to: '2026-01-10T23:00:00'", "01-09", ["Fri 06:00 - Sat 23:00"]),
        ("from: '2026/1/9, 6am', to: ' 2026-01-10  8 PM '", "01-09", ["Fri 06:00 - Sat 20:00"]),
        (f"from: '2026-03-28 06:00', to: '2026-03-29 06:00', {PARIS}", "03-28", ["Sat 05:00 - Sun 04:00"]),
        (f"from: 2026-01-09T06:00:00Z, to: '2026-01-09 20:00 -05:00', {PARIS}", "01-09", ["Fri 06:00 - Sat 01:00"]),
        # Santiago changes at midnight.
        ("days: sat, time_zone: America/Santiago", "04-04", ["Sat 03:00 - Sun 04:00"]),
        ("days: sun, time_zone: America/Santiago", "09-05", ["Sun 04:00 - Mon 03:00"]),
    ],
)
def test_windows(typed, first_day, expected):
    assert windows(schedule(typed), first_day) == expected


@pytest.mark.parametrize(
    ("zone", "first_day"),
    [
        ("Europe/Paris", "03-28"),
        ("Europe/Paris", "10-24"),
        ("Australia/Lord_Howe", "04-03"),
        ("America/Havana", "10-31"),
    ],
)
def test_day_and_night_share_out_all_time_and_take_turns_once_a_day(zone, first_day):
    chance = random.Random(zone + first_day)
    start = datetime.fromisoformat(f"2026-{first_day}").replace(tzinfo=UTC).timestamp()
    for _ in range(15):
        dawn = f"{chance.randrange(4):02}:{chance.randrange(60):02}"
        day, night = Schedule("day", DAYS, dawn, "15:00", zone), Schedule("night", DAYS, "15:00", dawn, zone)
        seen = [(in_force(day, at), in_force(night, at)) for at in range(int(start), int(start) + 3 * 86400, 600)]
        assert set(seen) == {(True, False), (False, True)}
        assert len(list(groupby(seen))) <= 8  # a turn too many would add two


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("from: '2026-01-09 06:00'", "only one of `from` and `to`"),
        ("from: '2026-01-09 06:00', to: '23:00'", "only one of `from` and `to`"),
        ("from: '09/01/2026', to: '10/01/2026'", "with the year first"),
        ("from: '26 Nov 2026', to: '27 Nov 2026'", "with the year first"),
        ("from: '2026-02-30', to: '2026-03-01'", "with the year first"),
        ("from: '2026-01-09 25:00', to: '2026-01-10'", "must be a time of day"),
        ("from: '2026-01-10', to: '2026-01-09'", "not after it begins"),
        ("from: '2026-01-09', to: '2026-01-20', days: mon-fri", "Leave out `days`"),
    ],
)
def test_dates_that_cannot_be_meant_are_refused(typed, cause):
    with pytest.raises(InvalidInput, match=cause):
        schedule(typed)


def test_a_zone_that_the_evaluating_machine_lacks_is_named():
    with pytest.raises(Refused, match="time zone Mars/Olympus of schedule 'day'"):
        in_force(Schedule("day", time_zone="Mars/Olympus"), 0)
