# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every planner starts from."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ..._placement import rules
from ..model.group import Group
from ..model.plan import Action, Intent, Memory, Task
from ..model.resources import Resource, Server
from ..model.settings import RollingUpdate, rolling_for
from ..model.world import Holdings, World


@dataclass(frozen=True)
class Context:
    world: World
    intent: Intent
    memory: Memory

    @property
    def group(self) -> Group:
        return self.world.group

    @property
    def rolling(self) -> RollingUpdate | None:
        """None unless this run is to replace outdated members."""
        return rolling_for(self.group.rolling_update, self.intent.one_off_rollout) if self.intent.roll else None

    def is_new(self, resource: Resource) -> bool:
        """Whether this run made it."""
        return resource.id not in self.memory.before

    @cached_property
    def hosts(self) -> dict[str, str]:
        """The host of each server that the placement policy covers."""
        servers = [it for held in self.world.holdings.values() for bay in held.bays for it in bay.servers]
        if self.world.server_group:
            peers = (self.world.snapshot.resources.get(key) for key in self.world.server_group.members)
            servers += [it for it in peers if isinstance(it, Server)]
        return {it.id: it.host_id for it in servers if it.host_id and not it.going and not it.stillborn}

    @cached_property
    def intruder(self) -> str | None:
        """The newest server of this run whose host breaks the hard policy, or worsens a breach."""
        placement = self.group.placement
        if not placement or not placement.hard:
            return None
        counts = Counter(self.hosts.values())

        def excess(counted: Counter[str]) -> int:
            return rules.excess(placement.policy, placement.max_server_per_host, counted.values())

        if not (with_all := excess(counts)):
            return None
        new = (it for it in self.world.own(Server) if self.is_new(it) and it.status == "ACTIVE" and it.id in self.hosts)
        at_fault = [it for it in new if excess(counts - Counter([it.host_id])) < with_all]
        return max(at_fault, key=lambda it: (it.created, it.id)).id if at_fault else None


def task(held: Holdings, action: Action, reason: str, *, turn: int = 0, ref: str = "") -> Task:
    return Task(action, held.name, reason, held.number, turn, ref)
