# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The last look before a move, and the mark that keeps two runs from moving peers at once.

Each run marks its server and only then reads the peers. Of two that race, at least one sees the other and steps back.
Two that mark the same server write the same item. Each waits before it reads that again, for longer than the other
needs from its own last look to its move. So the later one finds the server busy, or the earlier finds its mark gone.
"""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from ..._cloud.lease import Lease
from ..._cloud.records import Ledger
from ..._core.errors import CloudError, Code, FlotillaError
from .. import rules
from ..model import AWAITING_CONFIRMATION, Method, Move, MoveMark, PlacedServer, PolicyGroup, host_id
from .coming_back import require_way_back
from .endings import Failed, Raced, refusal_code
from .servers import LONGEST_TASK, MARKABLE, ServerActions

CLAIM_SECONDS = 15
"""How long a mark is respected while nothing happens to its server."""
_SETTLE_SECONDS = (1, 5)  # the least and the most


def is_open(server: PlacedServer) -> bool:
    """It carries the mark of a move that can still be carried on or cleared."""
    if server.mark is None:
        return False
    if server.status == AWAITING_CONFIRMATION:
        return server.mark.method is Method.COLD
    if server.status.startswith("SHELVED"):
        return server.mark.method is Method.SHELVE
    return server.moving or server.status in MARKABLE


def has_begun(server: PlacedServer) -> bool:
    """Something has happened to a marked server since its mark was written."""
    resting = server.status != AWAITING_CONFIRMATION and not server.status.startswith("SHELVED")
    return server.mark is not None and (server.moving or server.host_id != server.mark.source or not resting)


@contextmanager
def taken_over(servers: ServerActions, marked: Sequence[PlacedServer]) -> Iterator[list[PlacedServer]]:
    """The servers of another run's shelving, for this run alone to bring up. Others that want them wait for a lease.

    Where the project's images leave no room for one, it goes without: that risks less than leaving them down.
    """
    first = marked[0]
    ledger = Ledger(servers.cloud.in_project(first.project), "move", first.group or first.id)
    with ExitStack() as stack:
        try:
            stack.enter_context(Lease(ledger, timeout=LONGEST_TASK))
        except FlotillaError as error:
            if error.code not in (Code.QUOTA, Code.FORBIDDEN, Code.INVALID_INPUT):
                raise
        yield _stand_by(servers, marked)


def _stand_by(servers: ServerActions, marked: Sequence[PlacedServer]) -> list[PlacedServer]:
    """The servers of another run's shelving, once it has let them stand for longer than a living run would.

    Nova takes no metadata for a shelved server, so a run has no other way to show that it lives.
    """
    seen, since = None, 0.0
    while True:
        fresh = [now for server in marked if (now := servers.observer.server(server.id, server.group))]
        if not any(server.mark for server in fresh):
            raise Raced(f"another run has moved {marked[0].name}")
        if busy := [server for server in fresh if server.busy]:
            servers.outlasted(busy[0])
            continue
        if fresh != seen:
            seen, since = fresh, time.monotonic()
        still = max(time.monotonic() - since, servers.cloud.compute.now() - max(server.updated for server in fresh))
        if (left := CLAIM_SECONDS - still) <= 0:
            return fresh
        time.sleep(min(left, 1))


class Claims:
    """`live` tells a mark that may have a run behind it from one that this run has already dealt with."""

    def __init__(self, servers: ServerActions, job: str, run: str, live: Callable[[PlacedServer], bool]) -> None:
        self._servers, self._job, self._live = servers, job, live
        self.run = run

    def take(self, move: Move, group: PolicyGroup | None, *, mark: bool, force: bool) -> list[PlacedServer]:
        """The move's servers as they are now, marked if asked. `group` is their hard group."""
        require_way_back(self._servers.cloud, move)
        began = time.monotonic()
        fresh = [self._servers.read(server) for server in move.servers]
        for planned, source, now in zip(move.servers, move.sources, fresh, strict=True):
            as_planned = (now.host, now.status, now.consent) == (source, planned.status, planned.consent)
            if not as_planned or now.busy or now.locked or self._live(now):
                raise Raced(f"{now.name} has changed")
        try:
            fresh = [self._mark(server, move) for server in fresh] if mark else fresh
            if group:
                self._check_peers(move, group, force)
            elif len(fresh) > 1:
                raise Raced("its group is gone")
            if mark:
                _settle(time.monotonic() - began, move.method)
            if mark and not self._still_ours(fresh):
                raise Raced("another run has taken it over")
        except (Raced, Failed):
            current = [self._servers.read(server) for server in fresh] if mark else []
            # The marks may have replaced those of a run that has set out since, and a move must never be without.
            for server in () if any(map(has_begun, current)) else current:
                self._servers.unmark(server, self.run)
            time.sleep(random.uniform(0, 2))  # or two runs that step back together would meet again
            raise
        return fresh

    def leave_mark(self, server: PlacedServer, move: Move) -> None:
        """For a move that needed no mark to begin, but is left for the next run to see to."""
        with suppress(Raced, Failed):
            self._mark(server, move)

    def _mark(self, server: PlacedServer, move: Move) -> PlacedServer:
        if server.status not in MARKABLE:  # in ERROR on a dead host, perhaps with the mark of an earlier try
            return server
        target = host_id(server.project, move.destination)
        mark = MoveMark(move.method, server.host_id, target, server.status, self._job, self.run)
        try:
            self._servers.mark(server, mark)
        except CloudError as error:
            if error.status == 409:
                raise Raced(f"{server.name} has changed") from None
            if error.status != 403:
                raise
            said = f"the move could not be recorded in the metadata of {server.name} ({error.detail.rstrip('.')})"
            if refusal_code(error) is Code.FORBIDDEN:
                raise Failed(f"{said}; that needs the member role", Code.FORBIDDEN) from None
            raise Failed(f"{said}; delete one of its metadata items to make room", Code.QUOTA) from None
        return replace(server, mark=mark)

    def _still_ours(self, servers: list[PlacedServer]) -> bool:
        """Another run may have marked them too, taken the mark for stale, or even moved them since the first look."""
        looks = ((server, self._servers.read(server)) for server in servers)
        return all((now.mark, now.host) == (then.mark, then.host) and not now.busy for then, now in looks)

    def _check_peers(self, move: Move, group: PolicyGroup, force: bool) -> None:
        movers = {server.id for server in move.servers}
        others = []
        for peer in self._servers.observer.peers(move.servers[0]):
            if peer.id in movers:
                if not peer.mark or peer.mark.run != self.run:
                    raise Raced(f"another run is moving {peer.name}")
            elif peer.moving or self._live(peer):
                raise Raced(f"its peer {peer.name} is moving")
            elif peer.host:
                others.append(peer)
        if force or not move.destination:
            return
        there = [peer.name for peer in others if move.destination in (peer.host, peer.also_on)]
        if group.policy == rules.ANTI_AFFINITY and len(there) >= group.max_per_host:
            raise Raced(f"its peer {there[0]} is on {move.destination} by now")
        if group.policy == rules.AFFINITY and others and not there:
            raise Raced(f"its peer {others[0].name} is not on {move.destination}")


def _settle(took: float, method: Method) -> None:
    """`took` is the time of the claim's several requests, and so a measure of how slow the cloud is now."""
    least, most = _SETTLE_SECONDS
    time.sleep(min(max(2 * took, least if method is Method.SHELVE else 0), most))
