# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting for the cloud."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from .errors import TimedOut

T = TypeVar("T")


def interval(waited: float) -> float:
    """Seconds until the next look: soon at first, less often as a wait drags on."""
    return min(max(0.5, waited / 5), 5.0)


def wait_for(look: Callable[[], T | None], *, timeout: float, what: str) -> T:
    """Call `look` until it returns something other than None. `what` completes "waiting for ..."."""
    started = time.monotonic()
    while (found := look()) is None:
        waited = time.monotonic() - started
        if waited >= timeout:
            raise TimedOut(gave_up(what, timeout))
        time.sleep(min(interval(waited), timeout - waited))
    return found


def gave_up(what: str, timeout: float) -> str:
    return f"Gave up after {timeout:g} s of waiting for {what}. Run again to go on, or raise `timeout`."
