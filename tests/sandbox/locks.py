# SPDX-License-Identifier: GPL-3.0-or-later
"""File locks between the processes that share a sandbox. The kernel frees them when a holder dies."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from .layout import Layout


@contextmanager
def locked(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[IO[str]]:
    """The file, created if need be, open for reading and appending."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        fcntl.flock(file, mode)
        file.seek(0)
        yield file


@contextmanager
def use(layout: Layout, *, exclusive: bool) -> Iterator[None]:
    """Share the sandbox, or have it alone.

    flock lets new sharers overtake a waiting exclusive user for ever. So everyone waits inside a
    turnstile, which keeps later arrivals out.
    """
    with ExitStack() as held:
        with locked(layout.locks / "turnstile"):
            held.enter_context(locked(layout.locks / "use", fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH))
        yield
