# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes a run into its report as it goes."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import Any

from .._core.report import Report, Step
from .act.endings import Moved, MoveStatus
from .model import Blocked, Flavor, Method, Move, PlacedServer
from .results import identity, scaling_group
from .summary import Summary, route

_ACTIONS = {
    Method.LIVE: "live_migrate",
    Method.COLD: "cold_migrate",
    Method.EVACUATE: "evacuate",
    Method.SHELVE: "shelve_and_unshelve",
    Method.RESIZE: "resize",
}


class Journal:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.moved: list[Moved] = []
        self._summary = Summary()
        self._lock = threading.Lock()
        report.values.update(summary=[], moves=[], blocked=[], refusals=[])

    def step(self, action: str, target: str, reason: str, *, in_short: str = "") -> None:
        with self._lock:
            self.report.steps.append(Step(action, target, reason))
            self._summary.add(action, target, in_short or reason)
            self.report.summary = self._summary.lines()

    def change(self, key: str, before: Any, after: Any) -> None:
        self.report.before.setdefault(key, before)
        self.report.after[key] = after

    def record(self, entries: Iterable[Moved], flavor: Flavor | None = None) -> None:
        for entry in entries:
            self._record(entry, flavor)

    def forget_progress(self, server: PlacedServer) -> None:
        """Its move is no longer in progress."""
        moves = self.report.values["moves"]
        moves[:] = [move for move in moves if (move["server"], move["status"]) != (server.id, MoveStatus.IN_PROGRESS)]

    def refusal(self, move: Move, reason: str) -> None:
        entry = {**identity(move.servers[0]), "method": str(move.method), "destination": move.destination or None}
        self.report.values["refusals"].append({**entry, "reason": reason})

    def block(self, blocked: Iterable[Blocked]) -> None:
        self.report.values["blocked"] = [{**identity(entry.server), "reason": entry.reason} for entry in blocked]

    def _record(self, entry: Moved, flavor: Flavor | None) -> None:
        server = entry.server
        self.report.values["moves"].append(
            {
                **identity(server),
                "method": str(entry.method),
                "source": entry.source,
                "destination": entry.destination or None,
                "status": str(entry.status),
                "reason": entry.reason,
                "scaling_group": scaling_group(entry.method, server),
            }
        )
        if entry.status is MoveStatus.FAILED or not entry.changed:
            return
        if entry.status is not MoveStatus.IN_PROGRESS:
            self.moved.append(entry)
        destination = entry.destination or "the scheduler's choice"
        before, after = {"host": entry.source}, {"host": destination}
        in_short = route(entry.source, destination)
        if flavor and entry.method is Method.RESIZE:
            before["flavor"], after["flavor"] = server.flavor, flavor.name
            in_short = f"confirm {flavor.name}" if flavor.is_on(server) else f"{server.flavor} -> {flavor.name}"
        if entry.status is MoveStatus.IN_PROGRESS:
            in_short += ", still in progress"
        reason = f"{entry.reason} ({entry.source} -> {destination})"
        self.step(_ACTIONS[entry.method], server.name, reason, in_short=in_short)
        self.change(f"{server.name} ({server.id})", before, after)
