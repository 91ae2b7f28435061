# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs tasks side by side, each once those that it depends on have succeeded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from enum import Enum, auto


class TaskEnd(Enum):
    DONE = auto()
    NOT_DONE = auto()  # what depends on it is skipped
    UNDER_WAY = auto()  # as NOT_DONE, and it keeps its slot
    HALT = auto()  # nothing more is started


def dispatch(
    prerequisites: Sequence[frozenset[int]], run: Callable[[int, bool], TaskEnd], limit: int, hosts: Sequence[str] = ()
) -> bool:
    """Call `run(index, last)`, where `last` says that nothing waits for its turn. True if every task was done.

    A task blocks its thread while it waits, so one slow move holds up only those that depend on it. If this is
    interrupted, the tasks under way are seen through: a shelved server must not be left down.

    `hosts` has each task's host. A free slot goes to the host that has the fewest, since each host has its own queue.
    """
    waiting = list(range(len(prerequisites)))
    running: dict[Future[TaskEnd], int] = {}
    done: set[int] = set()
    slots: Counter[str] = Counter()
    hosts = hosts or [""] * len(waiting)
    with ThreadPoolExecutor(limit) as pool:
        while True:
            ready, started = [index for index in waiting if prerequisites[index] <= done], []
            while ready and slots.total() < limit:
                started.append(index := min(ready, key=lambda index: slots[hosts[index]]))
                slots[hosts[index]] += 1
                ready.remove(index)
                waiting.remove(index)
            running.update((pool.submit(run, index, not waiting), index) for index in started)
            if not running:
                return len(done) == len(prerequisites)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index, result = running.pop(future), future.result()
                if result is not TaskEnd.UNDER_WAY:
                    slots[hosts[index]] -= 1
                if result is TaskEnd.DONE:
                    done.add(index)
                elif result is TaskEnd.HALT:
                    waiting = []
