# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Dates, days, times of day and time zones as people type them, each in one spelling."""

from __future__ import annotations

import difflib
import re
import zoneinfo
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from typing import Any

from ..._core.errors import InvalidInput
from ..model.autoscale import DAYS

_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPANS = {"weekday": "mon-fri", "weekdays": "mon-fri", "weekend": "sat-sun", "weekends": "sat-sun", "daily": "mon-sun"}
_TIME = re.compile(r"([0-9]{1,2})(?::([0-5][0-9])(?::00)?)? ?([ap]m)?")
_DATED = re.compile(
    r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?:(?:,?\s+|t)(.+?)\s*(z|utc|[-+][0-9]{2}:?[0-9]{2})?)?"
)
_DAY = 24 * 60
_BY_CITY = "Name a zone of the package tzdata by its city, such as Europe/Paris, which follows daylight saving too."


def days(given: Iterable[Any], subject: str) -> tuple[str, ...]:
    """In the order of the week. A range such as fri-mon runs over its end."""

    def number(word: str) -> int:
        for index, name in enumerate(_NAMES):
            if len(word) > 1 and name.startswith(word):
                return index
        raise InvalidInput(f"{subject} has '{word}' in `days`. Use names such as mon, or a range such as mon-fri.")

    found: set[int] = set()
    text = re.sub(r"\s*(-|\N{EN DASH}|\.\.|\bto\b)\s*", "-", ",".join(map(str, given)).lower())
    for word in re.findall(r"[^\s,]+", text):
        first, dash, last = _SPANS.get(word, word).partition("-")
        start, end = number(first), number(last if dash else first)
        found.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    if not found:
        raise InvalidInput(f"{subject} has empty `days`. Name some, or leave the option out for every day.")
    return tuple(DAYS[index] for index in sorted(found))


def time_of_day(given: Any, subject: str) -> str:
    """HH:MM, from 00:00 to 24:00."""
    advice = f'{subject} must be a time of day with a colon and in quotes, such as "07:00" or "20:30"'
    if isinstance(given, int) and given > 24:
        raise InvalidInput(f"{advice}. Without quotes it arrives as the number {given}, which could be several times.")
    minutes = _minutes(str(given).strip().lower())
    if minutes is None or minutes > _DAY:
        raise InvalidInput(f"{advice}, not {given!r}.")
    return f"{minutes // 60:02}:{minutes % 60:02}"


def has_date(given: Any) -> bool:
    """Also one that is written wrongly."""
    return bool(re.search(r"[0-9][-/.][0-9]+[-/.][0-9]|[A-Za-z]{3}.*[0-9]{4}", str(given)))


def date_and_time(given: Any, subject: str, zone: str, *, midnight: str) -> str:
    """YYYY-MM-DD HH:MM in that zone. `midnight` is the time of a date that has none."""
    match = _DATED.fullmatch(str(given).strip().lower())
    try:
        day = date(*map(int, match.group(1, 2, 3))) if match else None
    except ValueError:
        day = None
    if not (match and day):
        raise InvalidInput(
            f'{subject} must be a date with the year first, such as "2027-11-26" or "2027-11-26 06:00", not {given!r}.'
        )
    time = time_of_day(match[4], f"The time in {subject}") if match[4] else midnight
    if not match[5]:
        return f"{day} {time}"
    start = datetime.fromisoformat(f"{day}T00:00{'Z' if match[5].isalpha() else match[5]}").timestamp()
    moment = datetime.fromtimestamp(
        start + 60 * (_minutes(time) or 0), UTC if zone == "UTC" else zoneinfo.ZoneInfo(zone)
    )
    return f"{moment:%Y-%m-%d %H:%M}"


def time_zone(given: str, subject: str, warn: Callable[[str], None]) -> str:
    name = given.strip().replace(" ", "_").lower()
    if name in ("", "utc", "z"):
        return "UTC"
    # `localtime` would be another zone on each machine that evaluates.
    known = {zone.lower(): zone for zone in zoneinfo.available_timezones() - {"localtime"}}
    if name not in known:
        advice = _instead(name, known.values())
        raise InvalidInput(f"{subject} has the `time_zone` '{given}', which this machine does not know. {advice}")
    if offset := re.fullmatch(r"etc/gmt([-+])([1-9][0-9]?)", name):
        side = "behind" if offset[1] == "+" else "ahead of"
        warn(f"{subject} has the `time_zone` {known[name]}, which is {offset[2]} h {side} UTC. {_BY_CITY}")
    return known[name]


def _instead(name: str, zones: Iterable[str]) -> str:
    """Only a city is suggested. Names that are nearly alike are hours apart: CEST and EST, GMT+2 and Etc/GMT+2."""
    cities = {it.rpartition("/")[2].lower(): it for it in sorted(zones) if "/" in it and not it.startswith("Etc/")}
    near = difflib.get_close_matches(name.rpartition("/")[2], cities, 1, 0.9)
    return f"Did you mean {cities[near[0]]}?" if near else _BY_CITY


def _minutes(text: str) -> int | None:
    match = _TIME.fullmatch(text)
    if not match or (match[3] and not 1 <= int(match[1]) <= 12):
        return None
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
    return hour * 60 + int(match[2] or 0)
