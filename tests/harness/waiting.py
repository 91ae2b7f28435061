# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting for the cloud."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(predicate: Callable[[], T | None], timeout: float = 120, *, what: str | None = None) -> T:
    """Poll until the predicate gives something true, and return that."""
    __tracebackhide__ = True
    deadline, pause = time.monotonic() + timeout, 0.05
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s for {what or 'a condition'}; last saw {value!r}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)  # polling takes CPU from the services
    return value
