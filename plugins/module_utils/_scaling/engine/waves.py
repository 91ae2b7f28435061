# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Members that come up at about the same time share one request, where each request is costly."""

from __future__ import annotations

from dataclasses import replace

from ..model.context import Context
from ..model.plan import On, Track, Wait, Write

GATHER_SECONDS = 30
"""The longest that a slow or sick member keeps the others waiting."""


def gather(context: Context, tracks: list[Track]) -> list[Track]:
    """The tracks, with each write that gathers held back while another track is on its way to the same request."""
    ready: dict[str, Write] = {}
    for track in tracks:
        if isinstance(head := track.items[0], Write) and head.gathers and track.number not in context.memory.in_flight:
            ready.setdefault(head.company, head)
    if not ready:
        return tracks
    coming = {company for track in tracks for company in _ahead(track)}
    pauses = {
        company: Wait(On.TIME, str(first.key), "the rest of the wave", GATHER_SECONDS)
        for company, first in ready.items()
        if company in coming
    }
    pauses = {company: it for company, it in pauses.items() if it not in context.memory.elapsed}

    def held(track: Track) -> Track:
        head = track.items[0]
        pause = pauses.get(head.company) if isinstance(head, Write) else None
        return replace(track, items=(pause, *track.items)) if pause else track

    return list(map(held, tracks))


def _ahead(track: Track) -> set[str]:
    """The requests that a track will come to in this call, not counting its next one."""
    found, head = set(), track.items[0]
    for item in track.items:
        if isinstance(item, Wait) and (item.on is On.ADDED_HOOK or item.takes_down):
            break
        if isinstance(item, Write) and item.takes_down:  # its successor belongs to a later wave
            break
        if isinstance(item, Write) and item.gathers:
            found.add(item.company)
    return found - {head.company} if isinstance(head, Write) else found
