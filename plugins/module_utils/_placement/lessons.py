# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run learns from its setbacks, in the form that the planner takes. It is also what makes every run end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from .model import Blocked, Method, Move, Server, Terms
from .planners.routes import NOUNS

MOST_REFUSALS = 10  # destinations tried for one server by one method
SCHEDULERS_TURN = 3  # refusals after which the scheduler may choose, once
MOST_RACES = 20


class Lessons:
    def __init__(self) -> None:
        self.doubted: dict[str, dict[str, str]] = {}  # refusals that may pass: server -> host -> why
        self._refused: dict[str, dict[str, str]] = {}
        self._refused_method: dict[str, Method] = {}
        self._ruled_out: dict[str, dict[Method, str]] = {}
        self._races: Counter[str] = Counter()

    def terms(self, given: Terms, *, doubted: bool) -> Terms:
        refused = {server: dict(hosts) for server, hosts in self._refused.items()}
        for server, hosts in self.doubted.items() if doubted else ():
            refused.setdefault(server, {}).update(hosts)
        return replace(given, refused=refused, ruled_out=self._ruled_out)

    def declined(self, move: Move, reason: str, *, may_pass: bool) -> None:
        server = move.servers[0].id
        if may_pass:
            self.doubted.setdefault(server, {})[move.destination] = reason
        elif not move.destination and server not in self._refused:
            self.failed(move.servers, move.method, f"Nova refused {NOUNS[move.method]}: {reason}")
        else:
            hosts = self._refused.setdefault(server, {})
            hosts[move.destination], self._refused_method[server] = reason, move.method
            if len(hosts) >= MOST_REFUSALS:
                reason = f"Nova refused {NOUNS[move.method]} {len(hosts)} times, and no more hosts were tried: {reason}"
                self.failed(move.servers, move.method, reason)

    def is_schedulers_turn(self, move: Move) -> bool:
        """The scheduler knows what the planner cannot, such as cells and traits, and so may find the one host."""
        hosts = self._refused.get(move.servers[0].id, {})
        return move.method is not Method.SHELVE and len(hosts) >= SCHEDULERS_TURN and "" not in hosts

    def failed(self, servers: Iterable[Server], method: Method, reason: str) -> None:
        for server in servers:
            self._ruled_out.setdefault(server.id, {})[method] = reason
            self._refused.pop(server.id, None)

    def raced(self, servers: Iterable[Server], reason: str) -> None:
        for server in servers:
            self._races[server.id] += 1
            if self._races[server.id] >= MOST_RACES:
                self.give_up(server, f"the cloud changed under it {MOST_RACES} times ({reason}); run again later")

    def give_up(self, server: Server, reason: str) -> None:
        self._ruled_out[server.id] = dict.fromkeys(Method, reason)

    def try_other_methods(self, blocked: Iterable[Blocked]) -> bool:
        """Rule out the method of each server that has run out of destinations. True if there was one."""
        stuck = [entry for entry in blocked if entry.server.id in self._refused and entry.server.id not in self.doubted]
        for entry in stuck:
            self.failed([entry.server], self._refused_method[entry.server.id], entry.reason)
        return bool(stuck)
