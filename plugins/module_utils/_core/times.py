# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Durations and timestamps. OpenStack writes the latter in UTC, with or without a zone."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any

from .errors import InvalidInput

MOST_SECONDS = 366 * 24 * 3600

_UNITS = {
    word: seconds
    for seconds, words in (
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (24 * 3600, "d day days"),
        (7 * 24 * 3600, "w week weeks"),
    )
    for word in words.split()
}
_NUMBER = r"[0-9]{1,30}(?:\.[0-9]{1,30})?"
_PART = re.compile(rf"({_NUMBER})\s*([A-Za-z]+)\s*")


def parse_time(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def format_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_seconds(option: str, given: Any) -> int:
    """From a number of seconds, or from text such as 90s, 5 min, 1.5h or 1h30m. The range is the caller's to check."""
    text = str(given).strip()
    parts = _PART.findall(text) if re.fullmatch(f"(?:{_PART.pattern})+", text) else []
    seconds = None
    if re.fullmatch(f"[-+]?{_NUMBER}", text):
        seconds = Fraction(text)
    elif parts and all(unit.lower() in _UNITS and unit != "M" for number, unit in parts):  # M may mean months
        seconds = sum((Fraction(number) * _UNITS[unit.lower()] for number, unit in parts), Fraction())
    if seconds is None or seconds.denominator != 1:
        raise InvalidInput(f"`{option}` must be whole seconds, or text such as 90s, 5m, 12h or 30d, not {given!r:.40}.")
    return int(seconds)


def check_seconds(option: str, seconds: int, *, least: int = 0) -> None:
    if seconds < least:
        raise InvalidInput(f"`{option}` {f'must be at least {least} s' if least else 'cannot be negative'}.")
    if seconds > MOST_SECONDS:
        raise InvalidInput(f"`{option}` may be at most a year, which is {MOST_SECONDS} s.")
