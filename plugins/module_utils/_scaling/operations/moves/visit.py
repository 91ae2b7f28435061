# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One group, as a move sees it. A move reads the record and takes the lease, but never writes the record.

So an operator needs no key of the project's, and leaves the record in the format that its owner's release reads.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace

from ...._cloud import moves
from ...._cloud.lease import holder_of
from ...._core.errors import Refused
from ...._placement.member_marks import DRAINED_KEY, DrainMark, encode_drained
from ...._placement.model import host_id
from ...engine import rivals
from ...engine.observe import observe, opened
from ...engine.outside import Outside
from ...engine.probing import probe, servers_of, survey
from ...model.context import Context, Intent, Memory, Probe, Site
from ...model.group import Group, State
from ...model.plan import Item, Problem, Question, Wait, Write
from ...model.playbooks import Playbook
from ...model.snapshot import Server
from ...model.traffic import MoveTraffic
from ...resources.registry import FOR_MOVES, KINDS
from ...store import GroupStore

Phase = Callable[[MoveTraffic, Context, Site], Iterable[Item]]
NOT_PASSED_SINCE = "it has not passed its health check since an earlier move"


class Visit:
    def __init__(self, outside: Outside, project: str, name: str, timeout: float, dead: Collection[str]) -> None:
        self.outside, self.name, self.timeout = outside.in_project(project), name, timeout
        self.cloud = self.outside.cloud
        self._store = GroupStore(self.cloud, name, KINDS)
        self._dead = {host_id(project, it) for it in dead}
        self._probes: dict[str, Probe] = {}
        self.reaches_members = False
        """Whether this machine can run the health check."""

    def lease(self) -> AbstractContextManager[object]:
        return self.outside.lease(self._store, timeout=self.timeout, looks_free=False)

    def has_lease_holder(self) -> bool:
        return holder_of(self.cloud, self._store.ledger.lease().read()) is not None

    def playbooks(self, group: Group) -> list[Playbook]:
        """Those that may be running roles on members. They hold no lease meanwhile."""
        return [it for it in rivals.at_roles(group, self.cloud.image.now()) if rivals.is_running(it) is not False]

    def survey(self) -> Context | None:
        """A look, with the members' health. Another project's addresses may lead anywhere, so none is probed."""
        self._probes.clear()
        self.reaches_members = not self.cloud.visits
        context = self.look()
        if context and self.reaches_members:
            survey(self.outside, context, once=True)
            self.reaches_members = any(it.server_error or not it.failures for it in self._probes.values())
            if self.reaches_members and any(it.failures for it in self._probes.values()):
                survey(self.outside, context)
        return context and self._judged(context)

    def look(self) -> Context | None:
        """None if there is no such group."""
        self._store.load()
        if (group := self._store.group) is None or group.state is not State.PRESENT:
            return None
        snapshot = observe(self.cloud, FOR_MOVES, {self.name: (group, self._store.notes)})[self.name]
        now = self.cloud.compute.now()
        memory = Memory(now, now, frozenset(snapshot.resources), probes=self._probes)
        memory.condemned = {it.id: "its host is down" for it in snapshot.all(Server) if it.host_id in self._dead}
        world = opened(self.name, group, snapshot, FOR_MOVES)
        return self._judged(Context(world, Intent(timeout=self.timeout), memory))

    def probe(self, context: Context, server: Server) -> None:
        probe(self.outside, context, [server.id])

    def mark(self, server_id: str, mark: DrainMark) -> None:
        moves.set_metadata(self.cloud, server_id, DRAINED_KEY, encode_drained(mark))

    def forget_probes(self, server_id: str) -> None:
        self._probes.pop(server_id, None)

    def planned(self, context: Context, site: Site, phase: Phase) -> Iterator[tuple[str, Write | Wait]]:
        """A phase's steps, each write with the name of its pool. A problem is raised."""
        context = self._as_stored(context)
        for kind in FOR_MOVES.of(MoveTraffic):
            for item in phase(kind, context, site):
                if isinstance(item, Question):
                    context.memory.answers |= self.outside.answer([item])
                elif isinstance(item, Problem):
                    raise Refused(item.message, code=item.code)
                elif isinstance(item, Write | Wait):
                    yield kind.door_of(item) if isinstance(item, Write) else "", item

    def proving_pools(self, context: Context, site: Site) -> list[str]:
        return [name for it in FOR_MOVES.of(MoveTraffic) for name in it.proving_doors(self._as_stored(context), site)]

    def can_probe(self, context: Context) -> bool:
        return self.reaches_members and context.group.check.probes

    def _as_stored(self, context: Context) -> Context:
        """With the health check that `_judged` may have set aside."""
        return context.with_group(self._store.group or context.group)

    def _judged(self, context: Context) -> Context:
        """Without probes, Nova and the pools' monitors are all the evidence, but for what an earlier move has seen."""
        group = context.group
        if self.reaches_members or not group.check.probes:
            return context
        self._probes.clear()
        sick = (it.id for it in context.world.snapshot.all(Server) if it.came_back_sick)
        context.memory.condemned |= dict.fromkeys(sick, NOT_PASSED_SINCE)
        return context.with_group(replace(group, health_check=replace(group.check, type="status")))


def site_of(context: Context, server_id: str) -> Site | None:
    """None if the server is not the group's."""
    found = servers_of(context, [server_id])
    return next((context.site(it, turn, "it is moved", trial=turn is it.trial) for it, turn, server in found), None)
