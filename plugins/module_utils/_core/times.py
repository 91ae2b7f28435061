# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Durations and timestamps. OpenStack writes the latter in UTC, with or without a zone."""

from __future__ import annotations

from datetime import UTC, datetime

from .errors import InvalidInput

MOST_SECONDS = 366 * 24 * 3600


def parse_time(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def format_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def check_seconds(option: str, seconds: int, *, least: int = 0) -> None:
    if seconds < least:
        raise InvalidInput(
            f"`{option}` is in seconds, and {f'must be at least {least}' if least else 'cannot be negative'}."
        )
    if seconds > MOST_SECONDS:
        raise InvalidInput(f"`{option}` is in seconds, and may be at most {MOST_SECONDS}, which is a year.")
