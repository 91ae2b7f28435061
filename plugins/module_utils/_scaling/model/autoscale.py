# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings for autoscaling as they are stored, and the little that one evaluation leaves for the next."""

from __future__ import annotations

from ..._core.frozen import frozen
from .group import Setting

AVERAGE, TOTAL = "average", "total"
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


@frozen
class Target:
    name: str
    target: float
    kind: str = AVERAGE
    query: str | None = None


@frozen
class Schedule:
    name: str
    days: tuple[str, ...] = DAYS
    """Those on which the window opens."""
    from_: str = "00:00"
    to: str = "24:00"
    """Unless it is later than `from_`, it is on the next day. For a window that opens once, both begin with a date."""
    time_zone: str = "UTC"
    min_size: int | None = None
    max_size: int | None = None

    @property
    def is_dated(self) -> bool:
        return " " in self.from_


@frozen
class Autoscale:
    targets: tuple[Target, ...] = ()
    tolerance: float = 10.0
    warmup: int = 120
    scale_in_after: int = 300
    schedules: tuple[Schedule, ...] = ()


@frozen
class LowLoadPeriod:
    """The load has been too low for `size` members at every evaluation since then."""

    since: int
    size: int


@frozen
class Trend:
    lull: LowLoadPeriod | None = None
    grew_from: int | None = None
    """If the last change was a growth: how many members carried the load then."""


@frozen
class Reading:
    """A target's value. With a problem, it may be too low, and is good only for growth."""

    value: float | None = None
    problem: str | None = None


AUTOSCALE: Setting[Autoscale | None] = Setting("autoscale", Autoscale | None, None)
TREND: Setting[Trend] = Setting("autoscale_trend", Trend, Trend(), option=False)
