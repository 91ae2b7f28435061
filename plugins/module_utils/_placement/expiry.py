# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""No move is begun that the login would not last to finish."""

from __future__ import annotations

from collections.abc import Iterable

from .._cloud import lifetime
from .._cloud.connection import Cloud
from .._core.errors import Code, Refused
from .model import Method, Move
from .planners.explain import names


def require_time(cloud: Cloud, moves: Iterable[Move], timeout: float) -> None:
    """Nova finishes one server's live migration by itself. Any other move has a second half for the run to send."""
    move = next((it for it in moves if it.method is not Method.LIVE or len(it.servers) > 1), None)
    seconds = lifetime.seconds_for(2, timeout)
    if move and (end := cloud.lifetime.end_within(seconds, cloud.compute.now())) is not None:
        why = lifetime.too_short(end, seconds, "finishing it")
        raise Refused(f"The move of {names(move.servers)} ({move.method}) is not begun: {why}", code=Code.UNAUTHORIZED)
