# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes one attempt at a move, and enters how it ended in the journal and in the run's lessons."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from .._core.errors import FlotillaError
from .._core.progress import say
from .act.dispatch import Result
from .act.mover import RESUMED, STALE_SECONDS, Mover
from .act.outcomes import Declined, Disturbed, Failed, Moved, Raced, Status, outcomes
from .jobs.job import Job
from .journal import Journal
from .lessons import Lessons
from .model import Blocked, Method, Move, Role, Snapshot
from .planners.explain import names

_MOST_MOVES = 3  # of one server in one run
_MOVED_TOO_OFTEN = f"it was moved {_MOST_MOVES} times; something else is moving it too"
_MOVED_IN_VAIN = "it was moved, but the scheduler's choice of host did not help; naming one needs the admin role"


class Attempts:
    """Safe to use from several threads."""

    def __init__(self, job: Job, mover: Mover, journal: Journal, *, allow_partial: bool) -> None:
        self._job, self._mover, self._journal, self._allow_partial = job, mover, journal, allow_partial
        self.lessons = Lessons()
        self.incidents: dict[str, Blocked] = {}  # servers that a move left in need of attention
        self.expected = 0  # how many moves the run will have made if all goes well
        self._lock = threading.Lock()
        self._first_refused: dict[tuple[str, str], float] = {}
        self._times_moved: Counter[str] = Counter()

    def make(self, cloud: Snapshot, move: Move, work: Callable[[], list[Moved]]) -> Result:
        try:
            self._succeeded(cloud, move, work())
        except Raced as raced:
            say(f"{title(move)}: put off, since {raced}")
            with self._lock:
                self.lessons.raced(move.servers, str(raced))
            return Result.NOT_DONE
        except Declined as declined:
            self._declined(cloud, move, str(declined), intact=not isinstance(declined, Disturbed))
            return Result.NOT_DONE
        except (Failed, FlotillaError) as failure:
            self._failed(move, str(failure).rstrip("."), intact=isinstance(failure, Failed))
            return Result.NOT_DONE if self._allow_partial else Result.HALT
        return Result.DONE

    def _succeeded(self, cloud: Snapshot, move: Move, entries: list[Moved]) -> None:
        with self._lock:
            self._journal.record(entries, self._job.flavor)
            done = len(self._journal.moved)
            if entries:
                where = f"{entries[0].status}, on {entries[0].destination or 'its way'}"
                say(f"{title(move)}: {where} [{done}/{max(done, self.expected)}]")
            for entry in entries:
                self._times_moved[entry.server.id] += 1
                if cloud.role < Role.ADMIN and move.reason != RESUMED:
                    self.lessons.give_up(entry.server, _MOVED_IN_VAIN)
                elif self._times_moved[entry.server.id] >= _MOST_MOVES:
                    self.lessons.give_up(entry.server, _MOVED_TOO_OFTEN)

    def _declined(self, cloud: Snapshot, move: Move, reason: str, *, intact: bool) -> None:
        say(f"{title(move)}: refused: {reason}")
        since = self._first_refused.setdefault((move.servers[0].id, move.destination), time.monotonic())
        may_pass = (
            "no valid host" in reason.lower()
            and time.monotonic() - since < STALE_SECONDS
            and self._mover.may_pass(cloud, move)
        )
        with self._lock:
            self._journal.refusal(move, reason)
            self.lessons.declined(move, reason + (self._job.advice(cloud, move) if intact else ""), may_pass=may_pass)
            if not intact:
                self._journal.step("failed_move", names(move.servers), reason)

    def _failed(self, move: Move, reason: str, *, intact: bool) -> None:
        say(f"{title(move)}: failed: {reason}")
        with self._lock:
            self._journal.record(outcomes(replace(move, reason=reason), Status.FAILED))
            self.lessons.failed(move.servers, move.method, reason)
            # Shelved and brought back, or left in some other state: either way its owner has noticed.
            if move.method is Method.SHELVE or not intact:
                self._journal.step("failed_move", names(move.servers), reason)
            for server in () if intact else move.servers:
                self.lessons.give_up(server, reason)
                self.incidents[server.id] = Blocked(server, reason)


def title(move: Move) -> str:
    route = f" {move.sources[0]} -> {move.destination}" if move.destination else ""
    return f"{names(move.servers)} ({move.method}{route})"
