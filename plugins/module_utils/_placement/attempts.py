# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes one attempt at a move, and enters how it ended in the journal and in the run's log of setbacks."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from .._core.errors import Code, FlotillaError
from .._core.progress import say
from .act.dispatch import TaskEnd
from .act.endings import Aborted, Declined, Disturbed, Failed, Moved, MoveStatus, Raced, RolledBack, moved_as
from .act.mover import JOINED, RESUMED, STALE_SECONDS, Mover
from .act.rollbacks import RESET_REASON
from .act.watch import OnTimeout
from .jobs.job import Job
from .journal import Journal
from .model import Access, Blocked, Layout, Method, Move, MovePlan, NoRoute
from .planners.explain import names
from .setbacks import SetbackLog

_MOST_MOVES = 3  # of one server in one run
_MOVED_TOO_OFTEN = f"it was moved {_MOST_MOVES} times; something else is moving it too"
_MOVED_IN_VAIN = "it was moved, but the scheduler's choice of host did not help; naming one needs the admin role"


class Attempts:
    """Safe to use from several threads."""

    def __init__(self, job: Job, mover: Mover, journal: Journal, *, allow_partial: bool) -> None:
        self._job, self._mover, self._journal, self.allow_partial = job, mover, journal, allow_partial
        self.setbacks = SetbackLog()
        self.incidents: dict[str, Blocked] = {}  # servers that a move left in need of attention
        self.under_way: list[Move] = []  # moves that have outlasted `timeout`. Each keeps its slot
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
            if isinstance(declined, RolledBack) and (
                self._job.destination or not self.setbacks.may_try_again(move.servers[0])
            ):
                return self._failed(move, Failed(str(declined)))
            self._declined(layout, move, declined)
            return TaskEnd.NOT_DONE
        except Aborted as aborted:
            return self._aborted(move, str(aborted))
        except (Failed, FlotillaError) as failure:
            return self._left(layout, move, failure) if failure.code is Code.TIMEOUT else self._failed(move, failure)
        finally:
            self.report_resets()
        return TaskEnd.DONE

    def held_back(self, move: Move, refusal: FlotillaError) -> TaskEnd:
        """It was not begun, for the sake of a scaling group."""
        reason = refusal.cause.rstrip(".")
        say(f"{title(move)}: held back: {reason}")
        with self._lock:
            self.setbacks.failed(move.servers, move.method, reason, refusal.code)
        return TaskEnd.NOT_DONE if self.allow_partial else TaskEnd.HALT

    def harmed(self, casualties: Sequence[Blocked]) -> TaskEnd:
        with self._lock:
            for entry in casualties:
                self.setbacks.give_up(entry.server, entry.reason, entry.code)
                self.incidents.setdefault(entry.server.id, entry)
        return TaskEnd.NOT_DONE if self.allow_partial else TaskEnd.HALT

    def report_resets(self) -> None:
        with self._lock:
            while self._mover.rollbacks.unreported:
                self._journal.step("reset_state", self._mover.rollbacks.unreported.pop(0).name, RESET_REASON)

    def refuses(self, plan: MovePlan) -> bool:
        """Whether none of its moves may be begun."""
        return bool(plan.blocked or self.incidents) and not self.allow_partial

    def release(self, layout: Layout) -> None:
        """Free the slots of the live migrations that have ended since they were left. Their marks do the rest."""
        for move in [move for move in self.under_way if move.method is Method.LIVE]:
            server = move.servers[0]
            if server.id not in layout.servers or not layout.servers[server.id].moving:
                self.under_way.remove(move)
                del self.incidents[server.id]
                self._journal.forget_progress(server)
                for peer in layout.peers(server):
                    self.setbacks.held.pop(peer.id, None)

    def _left(self, layout: Layout, move: Move, timeout: Failed | FlotillaError) -> TaskEnd:
        reason = str(timeout).rstrip(".")
        if move.method is not Method.LIVE and self._mover.watch.on_timeout is not OnTimeout.LEAVE:
            reason += ". `on_timeout` had no effect, since Nova can end only a live migration early"
        say(f"{title(move)}: still in progress")
        began_here = move.reason not in (RESUMED, JOINED)
        with self._lock:
            entries = moved_as(move, MoveStatus.IN_PROGRESS)
            self._journal.record((replace(entry, changed=began_here) for entry in entries), self._job.flavor)
            self.under_way.append(move)
            for server in move.servers:
                self.incidents[server.id] = Blocked(server, reason, Code.TIMEOUT)
                why = NoRoute(f"its peer {server.name} is still moving; run again once that has ended", Code.TIMEOUT)
                self.setbacks.held.update((peer.id, why) for peer in layout.peers(server))
                if move.method is not Method.LIVE:
                    self.setbacks.give_up(server, reason, Code.TIMEOUT)
            if move.method is Method.SHELVE and not began_here:  # it may have been sent further meanwhile
                self._journal.step("failed_move", names(move.servers), reason)
        return TaskEnd.UNDER_WAY if self.allow_partial else TaskEnd.HALT

    def _aborted(self, move: Move, reason: str) -> TaskEnd:
        server, cold = move.servers[0], self._mover.watch.on_timeout is OnTimeout.COLD
        say(f"{title(move)}: aborted")
        with self._lock:
            self._journal.record(moved_as(replace(move, reason=reason), MoveStatus.FAILED))
            self._journal.step("abort_migration", server.name, "it did not end within `timeout`")
            if cold:
                self.setbacks.go_cold(server, reason)
            else:
                way_out = "raise `timeout`, or set `on_timeout` to force_complete or cold"
                self.setbacks.give_up(server, f"{reason}; {way_out}", Code.TIMEOUT)
        return TaskEnd.NOT_DONE if cold or self.allow_partial else TaskEnd.HALT

    def _succeeded(self, layout: Layout, move: Move, entries: list[Moved]) -> None:
        with self._lock:
            self._journal.record(entries, self._job.flavor)
            done = len(self._journal.moved)
            if entries:
                status, host = entries[0].status, entries[0].destination or "its way"
                where = "Nova has accepted it" if status is MoveStatus.STARTED else f"{status}, on {host}"
                say(f"{title(move)}: {where} [{done}/{max(done, self.expected)}]")
            for entry in entries:
                self._times_moved[entry.server.id] += 1
                if layout.access < Access.ADMIN and move.reason not in (RESUMED, JOINED):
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

    def _failed(self, move: Move, failure: Failed | FlotillaError) -> TaskEnd:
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
        return TaskEnd.NOT_DONE if self.allow_partial else TaskEnd.HALT


def title(move: Move) -> str:
    route = f" {move.sources[0]} -> {move.destination}" if move.destination else ""
    return f"{names(move.servers)} ({move.method}{route})"
