# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Stopping the servers that cannot leave a host, and starting them again.

The mark is written before the stop and cleared after the start, so that no kill leaves a server down and forgotten.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..._cloud import moves
from ..._core.errors import CloudError, Code, FlotillaError, Refused
from ..._core.progress import say
from ..member_marks import STOPPED_KEY
from ..model import PlacedServer
from .endings import Raced
from .servers import MARKABLE, ServerActions

Done = Callable[[PlacedServer], None]


def stop(actions: ServerActions, servers: Sequence[PlacedServer], done: Done) -> None:
    """All are marked first: if one cannot be, the host cannot go down, and none is stopped in vain."""
    for server in servers:
        if server.stopped_on != server.host_id:
            write_mark(actions, server, STOPPED_KEY, server.host_id)
    _switch(actions, servers, "stop", "SHUTOFF", done)


def start(actions: ServerActions, servers: Sequence[PlacedServer], done: Done) -> None:
    def started(server: PlacedServer) -> None:
        done(server)
        clear_mark(actions, server, STOPPED_KEY)

    _switch(actions, servers, "start", "ACTIVE", started)


def write_mark(actions: ServerActions, server: PlacedServer, key: str, value: str) -> None:
    try:
        moves.set_metadata(actions.cloud, server.id, key, value)
    except CloudError as error:
        way_out = "Delete one of its metadata items to make room." if error.code is Code.QUOTA else "Run again."
        said = f"{key} could not be written to the metadata of {server.name} ({error.detail.rstrip('.') or error})"
        raise Refused(f"{said}. {way_out}", code=error.code) from None


def clear_mark(actions: ServerActions, server: PlacedServer, key: str) -> None:
    moves.delete_metadata(actions.cloud, server.id, key)


def takes_marks(server: PlacedServer) -> bool:
    return server.status in MARKABLE and not server.busy


def _switch(actions: ServerActions, servers: Sequence[PlacedServer], verb: str, status: str, done: Done) -> None:
    """Side by side, and one that fails holds up no other."""
    failures: dict[str, FlotillaError] = {}

    def attempt(step: Done, server: PlacedServer) -> None:
        try:
            step(server)
        except Raced:
            say(f"{server.name}: deleted")
        except FlotillaError as error:
            failures[server.id] = Refused(f"{server.name} did not {verb}: {str(error).rstrip('.')}.", code=error.code)

    def send(server: PlacedServer) -> None:
        if (now := actions.idle(server)).status != status:
            actions.send_unless_underway(now, f"os-{verb}")

    def follow(server: PlacedServer) -> None:
        if (now := actions.idle(server)).status != status:
            raise Refused(f"it is {now.status}; see `openstack server event list {now.id}`", code=Code.CLOUD_ERROR)
        say(f"{server.name}: {status}")
        done(server)

    for step in (send, follow):
        for server in servers:
            if server.id not in failures:
                attempt(step, server)
    if failures:
        said = " ".join(map(str, failures.values()))
        raise Refused(f"{said} Run again once that is mended.", code=next(iter(failures.values())).code)
