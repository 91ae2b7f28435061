# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A run's changes in a few lines for a person: servers that share a change share a line."""

from __future__ import annotations

from .model import is_host_id
from .planners.explain import listing

MOST_LINES = 20
_VERBS = {
    "live_migrate": "live migrate",
    "cold_migrate": "cold migrate",
    "shelve_and_unshelve": "shelve and unshelve",
    "disable_host": "disable",
    "note_host": "note",
    "forget_note": "delete the note on",
    "enable_host": "enable",
    "abort_migration": "abort the live migration of",
    "reset_state": "reset the ERROR of",
    "clear_mark": "clear the move mark of",
    "remember_host": "remember the host of",
    "forget_host": "forget the former host of",
    "failed_move": "failed to move",
    "drain_from_pool": "drain",
    "enable_in_pool": "give traffic to",
}


class Summary:
    def __init__(self) -> None:
        self._targets: dict[tuple[str, str], list[str]] = {}

    def add(self, action: str, target: str, detail: str) -> None:
        self._targets.setdefault((action, detail), []).append(target)

    def lines(self) -> list[str]:
        changes = list(self._targets.items())
        lines = [
            f"{_VERBS.get(action, action)} {listing(targets)}: {detail}"
            for (action, detail), targets in changes[:MOST_LINES]
        ]
        if more := sum(len(targets) for _change, targets in changes[MOST_LINES:]):
            lines.append(f"and {more} more, which `plan` lists")
        return lines


def route(source: str, destination: str) -> str:
    """The start of a hostId is enough to tell hosts apart."""
    return " -> ".join(f"host {host[:8]}" if is_host_id(host) else host for host in (source, destination))
