# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Sends writes, several at a time. It decides nothing."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from ..._cloud.lease import LeaseLost
from ..._core.errors import FlotillaError
from ..model.plan import Write
from ..model.snapshot import Effect

WORKERS = 8
_ROUNDS = 8
"""Planning takes longer the larger a group is. So that it does not grow with the square, a large group's writes are
queued in about this many rounds, and it is planned again only when the queue has run out."""


class Dispatcher:
    def __init__(self, send: Callable[[Sequence[Write]], Effect]) -> None:
        self._send = send
        self._pool = ThreadPoolExecutor(WORKERS)
        self._flights: dict[Future[Effect], Sequence[Write]] = {}

    def close(self) -> None:
        """Waits for what is being sent, and drops what is queued."""
        self._pool.shutdown(cancel_futures=True)

    def start(self, writes: Sequence[Write], urgent: Collection[int]) -> list[Write]:
        """Returns those that there was room for."""
        started: list[Write] = []
        room = max(WORKERS, len(writes) // _ROUNDS)
        for request in requests(writes):
            # What takes a server down for a successor rests on a fresh look, so it does not wait in a queue.
            if len(self._flights) >= (WORKERS if request[0].label.track in urgent else room):
                break
            self._flights[self._pool.submit(self._send, request)] = request
            started += request
        return started

    def land(self, within: float | None) -> Iterator[tuple[Sequence[Write], Effect | FlotillaError]]:
        """Wait for that many seconds, or until a write has ended. Yields all that have."""
        if not self._flights:
            time.sleep(within or 0)
            return
        ended, running = wait(self._flights, within, FIRST_COMPLETED)
        while len(running) > WORKERS:
            running = wait(running, return_when=FIRST_COMPLETED).not_done
            ended = self._flights.keys() - running
        for future in [future for future in self._flights if future in ended]:
            writes = self._flights.pop(future)
            try:
                yield writes, future.result()
            except LeaseLost:
                raise
            except FlotillaError as error:
                yield writes, error


def requests(writes: Sequence[Write]) -> Iterator[Sequence[Write]]:
    """Boots go first, since they take longest."""
    alike: dict[str, list[Write]] = {}
    for write in sorted(writes, key=lambda it: not it.boots):
        if write.together == 1:
            yield [write]
        else:
            alike.setdefault(write.company, []).append(write)
    for found in alike.values():
        yield from (found[start : start + found[0].together] for start in range(0, len(found), found[0].together))
