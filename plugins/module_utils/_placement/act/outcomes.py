# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How one move can end. Any FlotillaError besides these leaves its server in a state that someone must look at."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from ..model import Method, Move, Server


class Status(StrEnum):
    PLANNED = "planned"
    STARTED = "started"
    UNCONFIRMED = "unconfirmed"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Moved:
    server: Server
    method: Method
    source: str
    destination: str
    status: Status
    reason: str


def outcomes(move: Move, status: Status) -> list[Moved]:
    pairs = zip(move.servers, move.sources, strict=True)
    return [Moved(server, move.method, source, move.destination, status, move.reason) for server, source in pairs]


class Setback(Exception):
    """The move did not happen, and the server is as it was."""


class Raced(Setback):
    """The cloud is no longer as it was observed: look again."""


class Declined(Setback):
    """Nova refused the destination before touching the guest. Another may do."""


class Disturbed(Declined):
    """As `Declined`, but the attempt has left a trace, so the task has changed something."""


class Failed(Setback):
    """This method does not work for this server."""
