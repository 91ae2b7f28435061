# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The arithmetic of sizes."""

from __future__ import annotations

from ..._core.errors import InvalidInput
from ..model.group import MOST_MEMBERS

CHANGE, EXACT, PERCENT = ("change_in_capacity", "exact_capacity", "percent_change_in_capacity")


def adjusted(size: int, adjustment: int, kind: str, min_step: int | None = None) -> int:
    """The size that an adjustment asks for, before the bounds.

    A percentage is rounded as Heat does: towards zero, but never to zero. Unlike Heat's, its direction comes from
    the percentage, so that an empty group can grow.
    """
    if kind == EXACT:
        return adjustment
    if kind == CHANGE or adjustment == 0:
        return size + adjustment
    step = max(size * abs(adjustment) // 100, min_step or 1)
    return size + (step if adjustment > 0 else -step)


def check_bounds(min_size: int, max_size: int | None, **sizes: int | None) -> None:
    """`sizes` are the explicit ones, by option name."""
    for name, value in {"min_size": min_size, "max_size": max_size, **sizes}.items():
        if value is not None and not 0 <= value <= MOST_MEMBERS:
            raise InvalidInput(f"`{name}` must be from 0 to {MOST_MEMBERS}, the most members of a group, not {value}.")
    if max_size is not None and min_size > max_size:
        raise InvalidInput(f"`min_size` ({min_size}) is above `max_size` ({max_size}). Change one of them.")
    for name, value in sizes.items():
        if value is not None and value < min_size:
            raise InvalidInput(f"`{name}` ({value}) is below `min_size` ({min_size}). Change one of them.")
        if value is not None and max_size is not None and value > max_size:
            raise InvalidInput(f"`{name}` ({value}) is above `max_size` ({max_size}). Change one of them.")
