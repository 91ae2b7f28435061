# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Nothing is taken down on a hope (promise 9). No planner has to remember it: every track passes through here.

A step that takes a server down starts only if the rest of its track holds no problem and no open question. If a
successor is to boot afterwards, the quotas must hold too, and the loop lets it start only on a fresh look.
availability.py has the second rule, and expiry.py the one for a login that is about to end.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ..model.context import Context
from ..model.plan import Item, Problem, Question, Track, Write, takes_down
from . import availability, expiry
from .demand import shortfall


def guard(context: Context, tracks: list[Track]) -> list[Track]:
    """The tracks, with each that must not begin replaced by the reason."""
    tracks = [_closed(context, track, track.items[-1]) if takes_down(track.items) else track for track in tracks]
    if any(map(deletes_first, tracks)) and (obstacle := quota_obstacle(context, tracks)):
        tracks = [_closed(context, track, obstacle) if deletes_first(track) else track for track in tracks]
    tracks = [_closed(context, it, end) if (end := expiry.obstacle(context, it)) else it for it in tracks]
    return availability.guard(context, tracks)


def deletes_first(track: Track) -> bool:
    """Whether the track takes a server down before its successor exists, or in order to resize it."""
    down = False
    for item in track.items:
        down = down or takes_down([item])
        if down and isinstance(item, Write) and (item.boots or item.restarts):
            return True
    return False


def stops_track(problem: Problem, before: Iterable[Item]) -> bool:
    """Whether a problem stops a track that has these items before it."""
    return not problem.only_if_serving or takes_down(before)


def quota_obstacle(context: Context, tracks: list[Track]) -> Item | None:
    """The problem, or the question that has to be answered first."""
    try:
        return next(shortfall(context, tracks))
    except StopIteration as ended:
        problem: Problem | None = ended.value
        return problem


def _closed(context: Context, track: Track, end: Item) -> Track:
    if isinstance(end, Question):
        return replace(track, items=(end,))
    if isinstance(end, Problem):
        stays = context.world.members[track.number].stays
        return replace(track, items=(replace(end, refuses=end.refuses or stays),))
    return track
