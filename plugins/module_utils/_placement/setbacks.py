# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The hosts and methods that a run has tried in vain, in the form that the planner takes. It makes every run end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from .._core.errors import Code
from .model import Blocked, Method, Move, NoRoute, PlacedServer, Terms
from .planners.routes import ACCEPTED_STATES, NOUNS

MOST_REFUSALS = 10  # destinations tried for one server by one method
SCHEDULERS_TURN = 3  # refusals after which the scheduler may choose, once
MOST_ROLLBACKS = 3
MOST_RACES = 20


class SetbackLog:
    def __init__(self) -> None:
        self.provisional: dict[str, dict[str, str]] = {}  # refusals that may pass: server -> host -> why
        self._refused: dict[str, dict[str, str]] = {}
        self._refusal_code: dict[str, Code] = {}  # of each server's last refusal
        self._refused_method: dict[str, Method] = {}
        self._ruled_out: dict[str, dict[Method, NoRoute]] = {}
        self._races: Counter[str] = Counter()
        self._rollbacks: Counter[str] = Counter()
        self._may_stop: set[str] = set()
        self.held: dict[str, NoRoute] = {}  # servers that must wait for a peer whose move goes on
        self.outwaited: set[str] = set()  # servers that were still busy after `timeout`

    def terms(self, given: Terms, *, provisional: bool) -> Terms:
        refused = {server: dict(hosts) for server, hosts in self._refused.items()}
        for server, hosts in self.provisional.items() if provisional else ():
            refused.setdefault(server, {}).update(hosts)
        ruled_out = self._ruled_out | {server: dict.fromkeys(Method, why) for server, why in self.held.items()}
        may_stop, outwaited = given.downtime_for | self._may_stop, frozenset(self.outwaited)
        return replace(given, refused=refused, ruled_out=ruled_out, downtime_for=may_stop, outwaited=outwaited)

    def may_try_again(self, server: PlacedServer) -> bool:
        """Count a live migration that was rolled back. Each costs a copy of its memory, so few hosts are tried."""
        self._rollbacks[server.id] += 1
        return self._rollbacks[server.id] < MOST_ROLLBACKS

    def go_cold(self, server: PlacedServer, reason: str) -> None:
        self.failed([server], Method.LIVE, reason, Code.TIMEOUT)
        if server.status in ACCEPTED_STATES[Method.COLD]:  # any other would be shelved, and lose its memory
            self._may_stop.add(server.id)

    def declined(self, move: Move, reason: str, code: Code, *, may_pass: bool) -> None:
        server = move.servers[0].id
        if may_pass:
            self.provisional.setdefault(server, {})[move.destination] = reason
        elif not move.destination and server not in self._refused:
            self.failed(move.servers, move.method, f"Nova refused {NOUNS[move.method]}: {reason}", code)
        else:
            hosts = self._refused.setdefault(server, {})
            hosts[move.destination], self._refused_method[server] = reason, move.method
            self._refusal_code[server] = code
            if len(hosts) >= MOST_REFUSALS:
                reason = f"Nova refused {NOUNS[move.method]} {len(hosts)} times, and no more hosts were tried: {reason}"
                self.failed(move.servers, move.method, reason, code)

    def is_schedulers_turn(self, move: Move) -> bool:
        """The scheduler knows what the planner cannot, such as cells and traits, and so may find the one host."""
        hosts = self._refused.get(move.servers[0].id, {})
        return move.method is not Method.SHELVE and len(hosts) >= SCHEDULERS_TURN and "" not in hosts

    def failed(self, servers: Iterable[PlacedServer], method: Method, reason: str, code: Code) -> None:
        for server in servers:
            self._ruled_out.setdefault(server.id, {})[method] = NoRoute(reason, code)
            self._refused.pop(server.id, None)

    def raced(self, servers: Iterable[PlacedServer], reason: str) -> None:
        for server in servers:
            self._races[server.id] += 1
            if self._races[server.id] >= MOST_RACES:
                why = f"the cloud changed under it {MOST_RACES} times ({reason}); run again later"
                self.give_up(server, why, Code.CONFLICT)

    def give_up(self, server: PlacedServer, reason: str, code: Code) -> None:
        self._ruled_out[server.id] = dict.fromkeys(Method, NoRoute(reason, code))

    def try_other_methods(self, blocked: Iterable[Blocked]) -> bool:
        """Rule out the method of each server that has run out of destinations. True if there was one."""
        stuck = [
            entry for entry in blocked if entry.server.id in self._refused and entry.server.id not in self.provisional
        ]
        for entry in stuck:
            key = entry.server.id
            self.failed([entry.server], self._refused_method[key], entry.reason, self._refusal_code[key])
        return bool(stuck)
