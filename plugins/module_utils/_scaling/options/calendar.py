# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Days, times of day and time zones as people type them, each in one spelling."""

from __future__ import annotations

import difflib
import re
import zoneinfo
from collections.abc import Callable, Iterable
from typing import Any

from ..._core.errors import InvalidInput
from ..model.autoscale import DAYS

_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPANS = {"weekday": "mon-fri", "weekdays": "mon-fri", "weekend": "sat-sun", "weekends": "sat-sun", "daily": "mon-sun"}
_TIME = re.compile(r"([0-9]{1,2})(?::([0-5][0-9])(?::00)?)? ?([ap]m)?")
_DAY = 24 * 60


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


def time_of_day(given: Any, subject: str, warn: Callable[[str], None]) -> str:
    """HH:MM, from 00:00 to 24:00."""
    # YAML reads an unquoted 20:00 as 1200, in base 60. It makes nothing below 60 of a time, so that is an hour.
    unquoted = isinstance(given, int) and given >= 60
    minutes = _minutes(str(given).strip().lower()) if not unquoted else given
    if unquoted and given >= 3600 and given % 60 == 0:  # 20:00:00
        minutes = given // 60
    if minutes is None or minutes > _DAY:
        raise InvalidInput(f'{subject} must be a time of day in quotes, such as "08:00" or "20:30", not {given!r}.')
    time = f"{minutes // 60:02}:{minutes % 60:02}"
    if unquoted:
        warn(f"{subject} is the number {given}, which is how YAML reads {time}, and is taken for that. Quote the time.")
    return time


def time_zone(given: str, subject: str) -> str:
    name = given.strip().replace(" ", "_")
    if name.upper() in ("", "UTC", "Z"):
        return "UTC"
    # `localtime` would be another zone on each machine that evaluates.
    known = {zone.lower(): zone for zone in zoneinfo.available_timezones() - {"localtime"}}
    if name.lower() in known:
        return known[name.lower()]
    cities = [zone for zone in sorted(known) if zone.endswith(f"/{name.lower()}")]
    near = cities or difflib.get_close_matches(name.lower(), known, 1, 0.85)
    advice = f"Did you mean {known[near[0]]}?" if near else "Use a name such as Europe/Paris, from the package tzdata."
    raise InvalidInput(f"{subject} has the `time_zone` '{given}', which this machine does not know. {advice}")


def _minutes(text: str) -> int | None:
    match = _TIME.fullmatch(text)
    if not match or (match[3] and not 1 <= int(match[1]) <= 12):
        return None
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
    return hour * 60 + int(match[2] or 0)
