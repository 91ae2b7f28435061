# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run has done with warm servers, in a few lines in place of one for each request."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.outcome import Outcome
from ..model.world import World


def slots(before: World, after: World, outcome: Outcome) -> set[int]:
    """Those that were warm, or are, or were in between."""
    seen = {it.number for side in (before, after) for it in side.members.values() if it.is_warm}
    return seen | {it.number for it in outcome.left.tracks if it.of_warm_pool}


def lines(before: World, after: World, outcome: Outcome) -> Iterator[tuple[str, str]]:
    """Each as words, and the name to put into them. A server counts as made once it is stopped."""
    for number in sorted(slots(before, after, outcome)):
        was, name = before.members.get(number), after.group.member_name(number)
        writes = [it for it in outcome.writes if it.label.track == number]
        deleted = {it.subject for it in writes if it.action == "delete_server"}
        is_own = bool(was and was.is_warm)
        started = is_own and any(it.restarts for it in writes)
        told = {
            "start {} from the warm pool": started,
            "remove {}, which only stood in for a member that was healed": started and deleted,
            "delete {} from the warm pool": is_own and deleted and not started,
            "make {} for the warm pool": any(it.action == "stop_server" and it.subject not in deleted for it in writes),
        }
        found = [words for words, holds in told.items() if holds]
        mended = writes and not any(it.boots for it in writes)
        yield from ((words, name) for words in found or ["mend {} in the warm pool"] * bool(mended))
