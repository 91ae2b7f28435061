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
    """Each as words, and the name to put into them."""
    numbers = slots(before, after, outcome)
    for write in (it for it in outcome.writes if it.label.track in numbers):
        was = before.members.get(write.label.track)
        started = any(it.restarts and it.subject == write.subject for it in outcome.writes)
        if write.restarts and was and was.is_warm:
            yield "start {} from the warm pool", write.label.target
        elif write.boots:
            yield "make {} for the warm pool", write.label.target
        elif write.action == "delete_server" and started:
            yield "remove {}, which only stood in for a member that was healed", write.label.target
        elif write.action == "delete_server" and was and was.is_warm:
            yield "delete {} from the warm pool", write.label.target
        elif write.action == "stop_server" and was and was.is_warm and write.subject == was.handle:
            yield "make {} for the warm pool", write.label.target
