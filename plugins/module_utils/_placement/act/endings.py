# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How one move can end. Any FlotillaError besides these leaves its server in a state that someone must look at."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from ..._core.errors import CloudError, Code, FlotillaError
from ..model import Method, Move, PlacedServer


class MoveStatus(StrEnum):
    PLANNED = "planned"
    STARTED = "started"
    IN_PROGRESS = "in_progress"
    UNCONFIRMED = "unconfirmed"
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Moved:
    server: PlacedServer
    method: Method
    source: str
    destination: str
    status: MoveStatus
    reason: str
    changed: bool = True  # False where the run only watched


def moved_as(move: Move, status: MoveStatus) -> list[Moved]:
    pairs = zip(move.servers, move.sources, strict=True)
    return [Moved(server, move.method, source, move.destination, status, move.reason) for server, source in pairs]


class Setback(Exception):
    """The move did not happen, and the server is as it was. `code` is the task's, should nothing else work."""

    code = Code.BLOCKED

    def __init__(self, message: str, code: Code | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class Raced(Setback):
    """The cloud is no longer as it was observed: look again."""


class Declined(Setback):
    """Nova refused the destination before touching the guest. Another may do."""


class Disturbed(Declined):
    """As `Declined`, but the attempt has left a trace, so the task has changed something."""


class RolledBack(Declined):
    """A live migration failed on its way, which may be the fault of that one destination."""

    code = Code.MOVE_FAILED


class Aborted(Setback):
    """A live migration was too slow, and `on_timeout` ended it."""

    code = Code.TIMEOUT


class Failed(Setback):
    """This method does not work for this server."""

    code = Code.MOVE_FAILED


class MoveFailed(FlotillaError):
    """The move left its server in ERROR, down, or otherwise not as it was."""

    code = Code.MOVE_FAILED


def refusal_code(error: CloudError) -> Code:
    """Nova answers 403 for its policy, for quota, and for some requests that no role may make."""
    if "policy doesn't allow" in error.detail.lower():
        return Code.FORBIDDEN
    return Code.QUOTA if error.code is Code.QUOTA else Code.BLOCKED
