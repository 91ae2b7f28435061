# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where shelved servers may come back. Once they are down there is no time to plan again, so the list is made first."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

from ..model import Layout, PlacedServer, Terms
from .board import Board, Obstacle

_ALTERNATIVES = 5


def landings(
    layout: Layout,
    servers: Sequence[PlacedServer],
    source: str,
    planned: str,
    closed: Collection[str],
    *,
    only: bool,
    terms: Terms | None = None,
) -> list[str]:
    """Hosts to try in turn, the planned one first. An empty name leaves the choice to the scheduler."""
    if not layout.unshelves_to_host or source not in layout.hosts:
        return [""]
    # Judged as if nothing had happened yet, whichever of them are shelved or back by now.
    unit = tuple(replace(server, host=source, also_on="") for server in servers)
    wishes = replace(terms, force=False) if terms else Terms()
    board = Board(layout.with_servers(unit), wishes, (server.id for server in unit), closed)
    # Room on the planned host may be taken by these very servers, or be freed by an earlier move.
    first = [planned] if planned in layout.hosts and board.obstacle(unit, planned) in (None, Obstacle.ROOM) else []
    others = (host for host in board.destinations(unit) if host != planned and not board.obstacle(unit, host))
    return first + list(islice(others, 0 if only else _ALTERNATIVES))
