# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The cloud as a planner's scratch pad: who is where, which moves are legal, and undo."""

from __future__ import annotations

import operator
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto

from .. import rules
from ..model import MEMORY, UNKNOWN, Layout, Method, Move, NoRoute, PlacedServer, Resources, Terms
from . import consent, evacuation, routes

Unit = tuple[PlacedServer, ...]  # what moves in one step: a server, or a whole affinity group
_Pool = tuple[str, frozenset[int], bool]  # hosts that rank alike: one zone, the same aggregates, preferred or not


class Obstacle(Enum):
    CLOSED = auto()
    UNLISTED = auto()
    OTHER_ZONE = auto()
    DOWN = auto()
    DISABLED = auto()
    ZONE = auto()
    UNFIT = auto()
    REFUSED = auto()
    APART = auto()
    PEERS = auto()
    ROOM = auto()


def size_of(unit: Sequence[PlacedServer]) -> Resources:
    if len(unit) == 1:
        return unit[0].size
    return tuple(map(sum, zip(*(server.size for server in unit), strict=True)))


def fits(size: Sequence[int], free: Sequence[int]) -> bool:
    # A host may be overcommitted in a class that the server does not use.
    for wanted, left in zip(size, free, strict=True):  # noqa: SIM110 (the planners' innermost loop)
        if wanted > left and wanted:
            return False
    return True


class Board:
    """`subjects` are the servers that the user's consent covers; any other is a bystander and suffers no harm."""

    def __init__(
        self,
        layout: Layout,
        terms: Terms,
        subjects: Iterable[str],
        closed: Iterable[str] = (),
        soft_limits: Mapping[str, int] | None = None,
    ) -> None:
        self.layout = layout
        self.subjects = frozenset(subjects)
        self.closed = frozenset(closed)
        self.terms = replace(terms, allow_downtime=terms.allow_downtime or terms.method in (Method.COLD, Method.SHELVE))
        self.moves: list[Move] = []
        self.limits = dict(soft_limits or {})
        self.limits.update((g.id, g.max_per_host) for g in layout.groups.values() if g.policy == rules.ANTI_AFFINITY)
        self.tied = {group.id for group in layout.groups.values() if group.policy == rules.AFFINITY}
        if terms.force:
            self.limits, self.tied = {}, set()
        self.host_of = {server.id: server.host for server in layout.servers.values()}
        self.free = {name: host.free for name, host in layout.hosts.items()}
        self.residents: defaultdict[str, dict[str, PlacedServer]] = defaultdict(dict)
        self.counts: defaultdict[str, dict[str, int]] = defaultdict(dict)  # group -> host -> members
        self.held: defaultdict[str, dict[str, int]] = defaultdict(dict)  # the same for the other end of their moves
        self._unreadable: dict[str, PlacedServer] = {}
        self._routes: dict[tuple[str, bool, bool], Method | NoRoute] = {}
        for server in layout.servers.values():
            self._seat(server)
        self.open = [
            name for name, host in layout.hosts.items() if host.enabled and host.up and name not in self.closed
        ]
        if terms.to_hosts:
            self.open = [name for name in self.open if name in terms.to_hosts]
        self._pools: dict[_Pool, list[tuple[int, str]]] = {}
        self._ranking_of = {name: self._pools.setdefault(self._pool(name), []) for name in self.open}
        for name, ranking in self._ranking_of.items():
            insort(ranking, (-self.free[name][MEMORY], name))
        self._prefers_other_zones = bool(terms.prefer_hosts) and self._zones(terms.prefer_hosts).isdisjoint(
            self._zones(self.host_of.get(server, "") for server in self.subjects)
        )

    def route(self, unit: Unit) -> Method | NoRoute:
        """How the unit would move from where it is now."""
        if len(unit) == 1 and not self._alone_in_affinity_group(unit[0]):
            return self._route(unit[0], as_one=False)
        if unit[0].id not in self.subjects:
            return NoRoute("it is not among the servers to move")
        dead = [server for server in unit if self.layout.hosts[self.host_of[server.id]].forced_down]
        if dead and len(dead) < len(unit):
            return NoRoute(
                f"{dead[0].name} is on a dead host, and must join its peers before the group can move as one"
            )
        for server in unit:
            route = self._route(server, as_one=True)
            if isinstance(route, NoRoute):
                return NoRoute(self._as_one(unit, server, route.reason, dead=bool(dead)), route.code)
        return Method.EVACUATE if dead else Method.SHELVE

    def disruption(self, server: PlacedServer) -> int:
        """How much its owner would notice a move, from 0 up. A server that cannot move ranks last."""
        route = self.route((server,))
        if isinstance(route, NoRoute):
            return len(Method)
        return 0 if route is Method.COLD and server.status == "SHUTOFF" else list(Method).index(route)

    def is_open(self, host: str) -> bool:
        return host in self._ranking_of

    def whole(self, group: str) -> Unit:
        return tuple(server for server in self.layout.members(self.layout.groups[group]) if server.host)

    def barrier(self, unit: Unit, host: str) -> Obstacle | None:
        """What keeps the unit off a host however the other servers move."""
        record = self.layout.hosts[host]
        if host not in self._ranking_of:
            if self.terms.to_hosts and host not in self.terms.to_hosts:
                return Obstacle.UNLISTED
            return Obstacle.CLOSED if host in self.closed else Obstacle.DISABLED if record.up else Obstacle.DOWN
        for server in unit:
            if server.pinned_zone and record.zone and server.pinned_zone != record.zone:
                return Obstacle.ZONE
            if self.terms.same_zone and record.zone != self.layout.hosts[server.host].zone:
                return Obstacle.OTHER_ZONE
            if host in server.unfit:
                return Obstacle.UNFIT
            if host in self.terms.refused.get(server.id, ()):
                return Obstacle.REFUSED
        return None

    def obstacle(self, unit: Unit, host: str) -> Obstacle | None:
        """What keeps the unit off a host as things stand."""
        if barrier := self.barrier(unit, host):
            return barrier
        group = unit[0].group
        if group in self.limits and self.occupancy(group, host) >= self.limits[group]:
            return Obstacle.PEERS
        # Nova admits a lone member of an affinity group only where another one already is.
        counts = self.counts[group]
        if group in self.tied and host not in counts and len(unit) < sum(counts.values()):
            return Obstacle.APART
        return None if fits(size_of(unit), self.free[host]) else Obstacle.ROOM

    def occupancy(self, group: str, host: str) -> int:
        return self.counts[group].get(host, 0) + self.held[group].get(host, 0)

    def destinations(self, unit: Unit, *, tightest: bool = False) -> Iterator[str]:
        """Open hosts, best first: by soft policy, preference and likeness to the present host, then free memory."""
        sources = {self.host_of[server.id] for server in unit}
        ranked = (host for host in self._ranked(self.host_of[unit[0].id], tightest) if host not in sources)
        group = self.layout.groups.get(unit[0].group)
        if group is None or group.policy == rules.ANTI_AFFINITY:
            yield from ranked
            return
        counts = self.counts[group.id]
        shared = sorted(
            (host for host in counts if host in self._ranking_of and host not in sources), key=counts.__getitem__
        )
        if rules.gathers(group.policy):
            yield from reversed(shared)
        yield from (host for host in ranked if host not in counts)
        if not rules.gathers(group.policy):
            yield from shared

    def apply(self, unit: Unit, host: str, method: Method, reason: str) -> None:
        self.moves.append(Move(unit, tuple(self.host_of[server.id] for server in unit), host, method, reason))
        for server in unit:
            self._shift(server, host)

    def rewind(self, length: int) -> None:
        """Undo moves until `length` are left."""
        while len(self.moves) > length:
            move = self.moves.pop()
            for server, source in zip(move.servers, move.sources, strict=True):
                self._shift(server, source)

    def replay(self, moves: Sequence[Move]) -> None:
        """Stand where these moves lead from the start."""
        shared = 0
        while shared < min(len(moves), len(self.moves)) and moves[shared] == self.moves[shared]:
            shared += 1
        self.rewind(shared)
        for move in moves[shared:]:
            self.apply(move.servers, move.destination, move.method, move.reason)

    def _seat(self, server: PlacedServer) -> None:
        if server.host:
            self.residents[server.host][server.id] = server
        if not server.group:
            return
        if server.status == UNKNOWN:
            self._unreadable[server.group] = server
        for table, host in ((self.counts[server.group], server.host), (self.held[server.group], server.also_on)):
            if host:
                table[host] = table.get(host, 0) + 1

    def _shift(self, server: PlacedServer, host: str) -> None:
        source = self.host_of[server.id]
        self.host_of[server.id] = host
        self.residents[host][server.id] = self.residents[source].pop(server.id)
        for name, change in ((source, operator.add), (host, operator.sub)):
            before = self.free[name]
            self.free[name] = after = tuple(map(change, before, server.size))
            if ranking := self._ranking_of.get(name):
                del ranking[bisect_left(ranking, (-before[MEMORY], name))]
                insort(ranking, (-after[MEMORY], name))
        if server.group:
            counts = self.counts[server.group]
            counts[host] = counts.get(host, 0) + 1
            counts[source] -= 1
            if not counts[source]:
                del counts[source]

    def _pool(self, host: str) -> _Pool:
        return self.layout.hosts[host].zone, self.layout.hosts[host].aggregates, host in self.terms.prefer_hosts

    def _zones(self, hosts: Iterable[str]) -> set[str]:
        return {self.layout.hosts[name].zone for name in hosts if name in self.layout.hosts}

    def _ranked(self, source: str, tightest: bool) -> Iterator[str]:
        """No server leaves its zone for a preferred host, unless the user can have meant nothing else."""
        zone, aggregates = self._pool(source)[:2]

        def rank(pool: _Pool) -> tuple[bool, bool, bool, bool, tuple[int, str]]:
            first = pool[2] and self._prefers_other_zones
            return not first, pool[0] != zone, not pool[2], pool[:2] != (zone, aggregates), self._pools[pool][0]

        for pool in sorted(self._pools, key=rank):
            yield from (entry[1] for entry in self._pools[pool][:: -1 if tightest else 1])

    def _alone_in_affinity_group(self, server: PlacedServer) -> bool:
        # The scheduler counts the moving server itself, so even the only member is tied to its host.
        return server.group in self.tied and sum(self.counts[server.group].values()) == 1

    def _route(self, server: PlacedServer, *, as_one: bool) -> Method | NoRoute:
        key = (server.id, self.host_of[server.id] == server.host, as_one)
        if key not in self._routes:
            self._routes[key] = self._find_route(server, as_one)
        return self._routes[key]

    def _find_route(self, server: PlacedServer, as_one: bool) -> Method | NoRoute:
        source = self.layout.hosts[self.host_of[server.id]]
        terms = self.terms
        if (peer := self._unreadable.get(server.group)) and self.layout.hard_group(server):
            return NoRoute(f"Nova cannot locate its peer {peer.name}, as when a cell is down; run again later")
        if server.id not in self.subjects:
            if not terms.make_room:
                return NoRoute("make_room is off")
            if not consent.may_give_way(server, terms):
                return NoRoute("it is not to be moved for others")
            route = routes.choose(self.layout, server, source, Terms(ruled_out=terms.ruled_out))
            return route if route in (Method.LIVE, Method.COLD) else NoRoute("moving it would harm it")
        if as_one and source.forced_down:
            route = routes.choose(self.layout, server, source, terms)
            return (
                route
                if isinstance(route, NoRoute) or consent.may_stop(server, terms)
                else NoRoute(evacuation.NEEDS_CONSENT)
            )
        if as_one:
            if terms.method not in (None, Method.SHELVE):
                return NoRoute(f"method is {terms.method}; use auto or shelve")
            terms = replace(terms, method=Method.SHELVE)
        return routes.choose(self.layout, server, source, terms)

    def _as_one(self, unit: Unit, culprit: PlacedServer, reason: str, *, dead: bool) -> str:
        name = self.layout.groups[culprit.group].name
        if dead:
            who = "" if reason in (evacuation.NEEDS_CONSENT, evacuation.REFUSED_BY_LATE_CHECK) else f"{culprit.name}: "
            return f"affinity group '{name}' can leave a dead host only if one member is forced: {who}{reason}"
        if len(unit) == 1:
            return (
                f"Nova lets even the only member of affinity group '{name}' change hosts only by shelving, or with "
                f"server_migrate's force, which breaks no policy here: {reason}"
            )
        return f"affinity group '{name}' can change hosts only by shelving all its members: {culprit.name}: {reason}"
