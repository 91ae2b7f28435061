# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""host_drain with `state: restored`: put back the servers that drains with `remember` have moved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import marks
from ..act import power
from ..act.servers import ServerActions
from ..causes import causes
from ..journal import Journal
from ..model import Blocked, Layout, MovePlan, PlacedServer, Terms
from ..observe import Observer
from ..outages import Outages
from ..planners.cap import capped
from ..planners.explain import names
from ..planners.restore import homes, plan_restore
from ..results import due_moves, left_behind
from .host_job import HostJob


def not_put_back(unclaimed: Sequence[PlacedServer]) -> str:
    return (
        f"Not put back, since the drain of a host that is not among these noted their home: {names(unclaimed)}. "
        f"Restore that host too, or delete their metadata item {marks.HOME_KEY}."
    )


class Restore(HostJob):
    KIND = "Restore"
    names_every_host = True

    def __init__(
        self, observer: Observer, terms: Terms, wanted: Sequence[str], max_moves: int | None, journal: Journal
    ) -> None:
        super().__init__(observer, replace(terms, to_hosts=frozenset(), same_zone=False), wanted, journal)
        self._max_moves = max_moves
        self._marked: list[PlacedServer] = []
        self._away: tuple[Blocked, ...] = ()
        self._unclaimed: tuple[PlacedServer, ...] = ()
        self._gone: set[str] = set()

    def observe(self) -> Layout:
        return self.observer.layout(all_projects=True)

    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan:
        wanted = homes(layout, self._names)
        found = plan_restore(layout, wanted, self._names, terms)
        self._marked, self._away = [layout.servers[key] for key in wanted], found.away
        self._unclaimed = found.unclaimed
        self._gone = {key for key, host in wanted.items() if not host}
        gives_way = {key for key, host in wanted.items() if host not in self._names}
        self._journal.report.values["due"] = due_moves(found.plan, terms, lambda move: move.servers[0].id in gives_way)
        return capped(found.plan, self._max_moves, moves_made, "the restore")

    def owns(self, server: PlacedServer) -> bool:
        return super().owns(server) or any(server.id == marked.id for marked in self._marked)

    def finish(self, outages: Outages, timeout: float, *, check_mode: bool) -> None:
        """The marks go last, since a server that is at home may yet have to give way to another."""
        actions, report = ServerActions(self.observer, timeout), self._journal.report
        later = {entry.server.id for entry in self._away} - self._gone
        for server in self._marked:
            if server.id not in later and power.takes_marks(server):
                if not check_mode:
                    power.clear_mark(actions, server, marks.HOME_KEY)
                self._journal.step("forget_host", server.name, "the restore has ended")
        report.values["left"] = list(map(left_behind, self._away))
        if self._away:
            said = causes(self._away, self.observer.cloud.project_id, self.observer.project_name)
            report.warn(" ".join(["Not put back:", *said]))
        if self._unclaimed:
            report.warn(not_put_back(self._unclaimed))

    def aftermath(self, journal: Journal) -> str:
        way_out = f"To leave a server where it is, delete its metadata item {marks.HOME_KEY}."
        return f"{way_out} {super().aftermath(journal)}"
