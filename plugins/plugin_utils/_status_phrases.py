# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The pieces that the status is made of: text that is safe to show, with how much it matters."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ..module_utils._core.times import format_time, parse_time

NOTHING = "-"


class Level(IntEnum):
    FINE = 0
    NOTICE = 1
    TROUBLE = 2


@dataclass(frozen=True)
class Phrase:
    text: str
    level: Level = Level.FINE


Cells = Sequence[Phrase]


def worst(phrases: Iterable[Phrase]) -> Level:
    return max((phrase.level for phrase in phrases), default=Level.FINE)


def cell(text: str | None, level: Level = Level.FINE) -> Phrase:
    return Phrase(line(text or "") or NOTHING, level)


def line(text: str) -> str:
    """A name may hold line breaks, or characters that steer a terminal or turn the text around."""
    return "".join(char if char.isprintable() else "?" for char in " ".join(text.split()))


def some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def minute(seconds: float) -> str:
    return format_time(seconds)[:16].replace("T", " ") + " UTC"


def duration(seconds: float) -> str:
    """The largest unit of which there are two. The cloud's clock may be ahead of this machine's."""
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f}{unit}"
    return f"{max(int(seconds), 0)}s"


def age(time: str | None, now: float) -> str | None:
    return duration(now - parse_time(time)) if time else None
