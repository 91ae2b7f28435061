# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 11 for moves: the guard that the move engine is handed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from ...._core.errors import FlotillaError
from ...._placement.guard import Guard, Hold
from ...._placement.model import Duty, PlacedServer
from ...engine.outside import Outside
from ...model.marks import METADATA_KEY, Mark, group_tag
from ...policy.status import status_of
from . import room
from .holding import drain_of, holding
from .returning import is_kept_out, return_of
from .visit import Visit, site_of

_TAG = group_tag("")


class GroupGuard(Guard):
    def __init__(self, outside: Outside, timeout: float) -> None:
        self._outside, self._timeout = outside, timeout

    def duties(self, servers: Sequence[PlacedServer], dead: Collection[str]) -> dict[str, Duty]:
        found: dict[str, Duty] = {}
        for visit, server_ids in self._visits(servers, dead):
            try:
                found |= _duties(visit, server_ids)
            except FlotillaError as error:
                why = f"scaling group '{visit.name}' cannot be kept serving meanwhile. {error.cause.rstrip('.')}"
                running = (it.id for it in servers if it.id in server_ids and it.status != "SHUTOFF")
                found |= dict.fromkeys(running, Duty(visit.name, why_no_more=why, unguarded=True))
        return found

    def hold(
        self, servers: Sequence[PlacedServer], budgeted: Collection[str], dead: Collection[str]
    ) -> AbstractContextManager[Hold]:
        return holding(self._visits(servers, dead), budgeted)

    def _visits(self, servers: Sequence[PlacedServer], dead: Collection[str]) -> list[tuple[Visit, list[str]]]:
        claimed: dict[tuple[str, str], list[str]] = {}
        for server in servers:
            for name in _claimants(server):
                claimed.setdefault((server.project, name), []).append(server.id)
        return [(Visit(self._outside, *group, self._timeout, dead), claimed[group]) for group in sorted(claimed)]


def _claimants(server: PlacedServer) -> set[str]:
    """Either of its marks may have been edited. The group's record decides whether it is a member."""
    mark = Mark.parse(server.metadata.get(METADATA_KEY))
    return {it.removeprefix(_TAG) for it in server.tags if it.startswith(_TAG)} | ({mark.group} if mark else set())


def _duties(visit: Visit, server_ids: Sequence[str]) -> dict[str, Duty]:
    leased = visit.has_lease_holder()
    if (context := visit.survey()) is None:
        return {}
    hopeful = leased or visit.has_lease_holder() or bool(visit.playbooks(context.group)) or room.may_get_room(context)
    found = {}
    for key in server_ids:
        if site := site_of(context, key):
            halted = site.turn.server and site.turn.server.halted
            may_pass = visit.can_probe(context) and not status_of(context, site.member).health.failed
            stays_out = not may_pass and is_kept_out(visit, context, site)
            owed = () if stays_out else _names(return_of(visit, context, site, unproved=False))
            pools = tuple(dict.fromkeys((*_names(drain_of(visit, context, site)), *(() if halted else owed))))
            back = tuple(it for it in pools if not halted or it in visit.proving_pools(context, site))
            found[key] = replace(
                room.duty(context, site.member, hopeful=hopeful),
                pools=pools,
                returns_to=() if stays_out else back,
                owed=owed,
            )
    return found


def _names(steps: Sequence[tuple[str, object]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(pool for pool, step in steps if pool))
