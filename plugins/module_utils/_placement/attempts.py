# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes one attempt at a move, and enters how it ended in the journal and in the run's log of setbacks."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from .._core.errors import Code, FlotillaError
from .._core.progress import say
from .act.dispatch import TaskEnd
from .act.endings import Declined, Disturbed, Failed, Moved, MoveStatus, Raced, moved_as
from .act.mover import RESUMED, STALE_SECONDS, Mover
from .jobs.job import Job
from .journal import Journal
from .model import Access, Blocked, Layout, Method, Move
from .planners.explain import names
from .setbacks import SetbackLog

_MOST_MOVES = 3  # of one server in one run
_MOVED_TOO_OFTEN = f"it was moved {_MOST_MOVES} times; something else is moving it too"
_MOVED_IN_VAIN = "it was moved, but the scheduler's choice of host did not help; naming one needs the admin role"


class Attempts:
    """Safe to use from several threads."""

    def __init__(self, job: Job, mover: Mover, journal: Journal, *, allow_partial: bool) -> None:
        self._job, self._mover, self._journal, self._allow_partial = job, mover, journal, allow_partial
        self.setbacks = SetbackLog()
        self.incidents: dict[str, Blocked] = {}  # servers that a move left in need of attention
        self.expected = 0  # how many moves the run will have made if all goes well
        self._lock = threading.Lock()
        self._first_refused: dict[tuple[str, str], float] = {}
        self._times_moved: Counter[str] = Counter()

    def make(self, layout: Layout, move: Move, work: Callable[[], list[Moved]]) -> TaskEnd:
        try:
            self._succeeded(layout, move, work())
        except Raced as raced:
            say(f"{title(move)}: put off, since {raced}")
            with self._lock:
                self.setbacks.raced(move.servers, str(raced))
            return TaskEnd.NOT_DONE
        except Declined as declined:
            self._declined(layout, move, declined)
            return TaskEnd.NOT_DONE
        except (Failed, FlotillaError) as failure:
            self._failed(move, failure)
            return TaskEnd.NOT_DONE if self._allow_partial else TaskEnd.HALT
        return TaskEnd.DONE

    def _succeeded(self, layout: Layout, move: Move, entries: list[Moved]) -> None:
        with self._lock:
            self._journal.record(entries, self._job.flavor)
            done = len(self._journal.moved)
            if entries:
                where = f"{entries[0].status}, on {entries[0].destination or 'its way'}"
                say(f"{title(move)}: {where} [{done}/{max(done, self.expected)}]")
            for entry in entries:
                self._times_moved[entry.server.id] += 1
                if layout.access < Access.ADMIN and move.reason != RESUMED:
                    self.setbacks.give_up(entry.server, _MOVED_IN_VAIN, Code.FORBIDDEN)
                elif self._times_moved[entry.server.id] >= _MOST_MOVES:
                    self.setbacks.give_up(entry.server, _MOVED_TOO_OFTEN, Code.CONFLICT)

    def _declined(self, layout: Layout, move: Move, declined: Declined) -> None:
        reason, intact = str(declined), not isinstance(declined, Disturbed)
        say(f"{title(move)}: refused: {reason}")
        since = self._first_refused.setdefault((move.servers[0].id, move.destination), time.monotonic())
        may_pass = (
            "no valid host" in reason.lower()
            and time.monotonic() - since < STALE_SECONDS
            and self._mover.may_pass(layout, move)
        )
        with self._lock:
            self._journal.refusal(move, reason)
            advice = self._job.advice(layout, move) if intact else ""
            self.setbacks.declined(move, reason + advice, declined.code, may_pass=may_pass)
            if not intact:
                self._journal.step("failed_move", names(move.servers), reason)

    def _failed(self, move: Move, failure: Failed | FlotillaError) -> None:
        reason, intact = str(failure).rstrip("."), isinstance(failure, Failed)
        # Once a server needs attention, no refusal is all that is wrong, whichever role its message names.
        code = Code.MOVE_FAILED if not intact and failure.code in (Code.FORBIDDEN, Code.BLOCKED) else failure.code
        say(f"{title(move)}: failed: {reason}")
        with self._lock:
            self._journal.record(moved_as(replace(move, reason=reason), MoveStatus.FAILED))
            self.setbacks.failed(move.servers, move.method, reason, code)
            # Shelved and brought back, or left in some other state: either way its owner has noticed.
            if move.method is Method.SHELVE or not intact:
                self._journal.step("failed_move", names(move.servers), reason)
            for server in () if intact else move.servers:
                self.setbacks.give_up(server, reason, code)
                self.incidents[server.id] = Blocked(server, reason, code)


def title(move: Move) -> str:
    route = f" {move.sources[0]} -> {move.destination}" if move.destination else ""
    return f"{names(move.servers)} ({move.method}{route})"
