# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""No move is begun that the login would not last to finish."""

from __future__ import annotations

from collections.abc import Iterable

from .._cloud import lifetime
from .._cloud.connection import Cloud
from .._core.errors import Code, Refused
from .model import AWAITING_CONFIRMATION, Method, Move
from .planners.explain import names


def require_time(cloud: Cloud, moves: Iterable[Move], timeout: float) -> None:
    move = next(filter(_has_second_half, moves), None)
    seconds = lifetime.seconds_for(2, timeout)
    if move and (end := cloud.lifetime.end_within(seconds, cloud.compute.now())) is not None:
        why = lifetime.too_short(end, seconds, "finishing it")
        raise Refused(f"The move of {names(move.servers)} ({move.method}) is not begun: {why}", code=Code.UNAUTHORIZED)


def _has_second_half(move: Move) -> bool:
    """Nova finishes one server's live migration by itself, and an evacuation, whose server is down until it is sent."""
    if move.method is Method.LIVE:
        return len(move.servers) > 1
    return move.method is not Method.EVACUATE and move.servers[0].status != AWAITING_CONFIRMATION
