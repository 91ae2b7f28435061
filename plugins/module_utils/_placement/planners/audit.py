# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Judge server groups as they stand."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from .. import rules
from ..model import UNKNOWN, Layout, PlacedServer, PolicyGroup
from .explain import names


@dataclass(frozen=True, slots=True)
class Compliance:
    group: PolicyGroup
    members: tuple[PlacedServer, ...]
    breaches: tuple[rules.Breach, ...]

    @property
    def unreadable(self) -> list[PlacedServer]:
        return [server for server in self.members if server.status == UNKNOWN]

    def describe(self, breach: rules.Breach) -> str:
        who = names(server for server in self.members if server.id in breach.servers)
        if rules.gathers(self.group.policy):
            return f"{who} are spread over {len(breach.hosts)} hosts, where {self.group.policy} asks for one"
        return f"{who} share a host, where {self.group.policy} asks for at most {self.group.max_per_host} on each"


def audit(layout: Layout, groups: Iterable[PolicyGroup]) -> list[Compliance]:
    audited = []
    for group in sorted(groups, key=lambda group: (group.name, group.id)):
        members = sorted(layout.members(group), key=lambda server: (server.name, server.id))
        found = rules.breaches(group.policy, group.max_per_host, {server.id: server.host for server in members})
        audited.append(Compliance(group, tuple(members), tuple(found)))
    return audited


def new_breaches(before: Layout, after: Layout, moved: Collection[str]) -> list[tuple[Compliance, rules.Breach]]:
    """The hard breaches that a moved server made or worsened."""
    groups = {
        group.id: group for key in moved if key in after.servers and (group := after.hard_group(after.servers[key]))
    }
    found = []
    for compliance in audit(after, groups.values()):
        was = {server.id: server.host for server in before.members(compliance.group)}
        for breach in compliance.breaches:
            if rules.gathers(compliance.group.policy):
                worse = len(breach.hosts) > len(set(was.values()) - {""})
            else:
                worse = any(server in moved and was.get(server) != breach.hosts[0] for server in breach.servers)
            if worse:
                found.append((compliance, breach))
    return found
