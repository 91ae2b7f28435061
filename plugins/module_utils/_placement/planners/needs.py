# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a plan has to bring about. No server belongs to two needs, so their distances add up to a lower bound."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from .. import rules
from ..model import PlacedServer, PolicyGroup
from .board import Board, Unit

_FRESH_HOSTS = 8  # how many hosts without a member a soft-affinity group tries to gather on


@dataclass(frozen=True, slots=True)
class Wish:
    unit: Unit
    host: str = ""  # empty for any


class Need(Protocol):
    @property
    def servers(self) -> Unit: ...

    @property
    def reason(self) -> str: ...

    def distance(self, board: Board) -> int:
        """The fewest moves that could meet the need; no move changes this by more than the servers it moves."""

    def attempts(self, board: Board) -> Iterator[list[Wish]]:
        """Ways to come closer, best first. Each is granted whole or not at all."""

    def unmet(self, board: Board) -> list[Wish]:
        """The servers to report when no attempt works."""


@dataclass(frozen=True, slots=True)
class Relocate:
    """Servers have to be on `host` or, without one, off the closed hosts. Several are one affinity group."""

    servers: Unit
    reason: str
    host: str = ""

    def distance(self, board: Board) -> int:
        return len(self.unmet(board))

    def attempts(self, board: Board) -> Iterator[list[Wish]]:
        group = self.servers[0].group
        yield self.unmet(board)
        if group in board.tied and len(whole := board.whole(group)) > 1 and self.host not in board.counts[group]:
            yield [Wish(whole, self.host)]

    def unmet(self, board: Board) -> list[Wish]:
        if self.host:
            return [Wish((s,), self.host) for s in self.servers if board.host_of[s.id] != self.host]
        return [Wish((s,)) for s in self.servers if board.host_of[s.id] in board.closed]


@dataclass(frozen=True, slots=True)
class Spread:
    """No host may hold more than `limit` members."""

    group: PolicyGroup
    servers: Unit
    reason: str
    limit: int

    def distance(self, board: Board) -> int:
        return rules.excess(self.group.policy, self.limit, board.counts[self.group.id].values())

    def attempts(self, board: Board) -> Iterator[list[Wish]]:
        return ([Wish((server,))] for server in self._crowded(board))

    def unmet(self, board: Board) -> list[Wish]:
        return [Wish((server,)) for server in self._crowded(board)]

    def _crowded(self, board: Board) -> list[PlacedServer]:
        """Members of overfull hosts, those first whose move would be noticed least."""
        counts = board.counts[self.group.id]
        crowded = [server for server in self.servers if counts[board.host_of[server.id]] > self.limit]
        return sorted(crowded, key=lambda server: (board.disruption(server), server.size))


@dataclass(frozen=True, slots=True)
class Gather:
    """All members have to share a host."""

    group: PolicyGroup
    servers: Unit
    reason: str

    def distance(self, board: Board) -> int:
        return rules.excess(self.group.policy, 1, board.counts[self.group.id].values())

    def attempts(self, board: Board) -> Iterator[list[Wish]]:
        hosts = self._fullest_first(board)
        if not self.group.hard:
            hosts += islice(board.destinations(self.servers), _FRESH_HOSTS)
        for host in hosts:
            yield self._join(board, host)
        if self.group.hard:
            yield [Wish(self.servers)]

    def unmet(self, board: Board) -> list[Wish]:
        return self._join(board, self._fullest_first(board)[0])

    def _fullest_first(self, board: Board) -> list[str]:
        counts = board.counts[self.group.id]
        disruption = dict.fromkeys(counts, 0)
        for server in self.servers:
            disruption[board.host_of[server.id]] += board.disruption(server)
        # Among equals, those stay whose move would be noticed most.
        return sorted(counts, key=lambda host: (-counts[host], -disruption[host], host))

    def _join(self, board: Board, host: str) -> list[Wish]:
        return [Wish((server,), host) for server in self.servers if board.host_of[server.id] != host]


def by_server(needs: list[Need]) -> dict[str, Need]:
    return {server.id: need for need in needs for server in need.servers}
