# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""host_maintenance_info: what a rolling maintenance would do, batch by batch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._core.errors import Refused
from ..._core.report import Report
from .. import outages
from ..act.claim import is_open
from ..act.coming_back import Foresight
from ..act.servers import MARKABLE
from ..causes import causes
from ..codes import code_of_run
from ..fitting import Fitting
from ..guard import Guard
from ..model import Blocked, Layout, MovePlan, PlacedServer, Terms
from ..observe import Observer
from ..planners.explain import listing, names
from ..planners.fleet import FleetRun, Forecast, forecast
from ..planners.vacate import Vacating, WhenBlocked
from ..remarks import cost_of, zones_crossed
from ..reopening import suppose_disabled
from ..results import identity, left_behind, planned
from ..setbacks import SetbackLog
from . import hosts
from .host_job import stays_disabled
from .restore import not_put_back


@dataclass(frozen=True)
class Maintenance:
    hosts: Sequence[str]
    finished: Sequence[str]
    batch_size: int
    reason: str
    when_blocked: WhenBlocked
    restore: bool


class Forecaster:
    def __init__(self, observer: Observer, report: Report, guard: Guard) -> None:
        observer.require_admin("host_maintenance_info")
        self._observer, self._report, self._guard = observer, report, guard
        suppose_disabled(observer)
        self._layout = self._at_rest(observer.layout(all_projects=True))

    def run(self, task: Maintenance, terms: Terms) -> None:
        layout, finished = self._layout, self._named(task.finished)
        due = [name for name in self._named(task.hosts) if name not in finished]
        batches = [due[start : start + task.batch_size] for start in range(0, len(due), task.batch_size)]
        kept = [
            name for name in (*finished, *due) if stays_disabled(self._observer.cloud, layout.hosts[name], task.reason)
        ]
        found = self._forecast(FleetRun(batches, finished, kept, task.when_blocked, task.restore), terms)
        entries = [self._batch(batch, drain) for batch, drain in zip(batches, found.drains, strict=False)]
        back = found.restoring
        restore = back and self._entry("restore", back.plan, back.plan.blocked, back.away, ())
        if back and back.unclaimed:
            self._report.warn(not_put_back(back.unclaimed))
        reached = {name for entry in entries for name in entry["hosts"]}
        pending = [name for name in due if name not in reached]
        parts = [*entries, *([restore] if restore else [])]
        self._report.values.update(
            batches=entries,
            restore=restore,
            summary=[
                *(line for part in parts for line in part["summary"]),
                *([f"not reached: {listing(pending)}"] if pending else []),
                *([f"stay disabled, as they are for another reason: {listing(kept)}"] if kept else []),
                f"moves in all: {sum(len(part['moves']) for part in parts)}",
            ],
        )
        last = back.plan if back else found.drains[-1].plan if found.drains else MovePlan()
        if last.blocked:
            step = "the restore" if back else listing(entries[-1]["hosts"])
            said = causes(last.blocked, self._observer.cloud.project_id, self._observer.project_name)
            code = code_of_run({entry.code for entry in last.blocked})
            raise Refused(" ".join([f"The run would fail at {step}.", *said]), code=code)

    def _forecast(self, run: FleetRun, terms: Terms) -> Forecast:
        layout, fitting = self._layout, Fitting(self._observer, None, force=False)
        foresight = Foresight(self._observer.cloud, setbacks := SetbackLog())
        while True:
            found = forecast(layout, run, setbacks.terms(terms, provisional=False))
            plans = [drain.plan for drain in found.drains] + ([found.restoring.plan] if found.restoring else [])
            moves = [move for plan in plans for move in plan.moves]
            interrupted = [server for move in moves for server in move.interrupted]
            interrupted += [entry.server for drain in found.drains for entry in drain.to_stop]
            if informed := fitting.inform(layout, moves) or outages.inform(self._guard, layout, interrupted):
                layout = informed
            elif not foresight.rules_out(moves):
                return found

    def _named(self, wanted: Sequence[str]) -> list[str]:
        project = [self._observer.cloud.project_id]
        return list(dict.fromkeys(hosts.resolve(self._layout.hosts, name, project) for name in wanted))

    def _batch(self, batch: Sequence[str], drain: Vacating) -> dict[str, Any]:
        refused = bool(drain.plan.blocked)
        stopped = [replace(entry, server=replace(entry.server, status="SHUTOFF")) for entry in drain.to_stop]
        blocked = (*drain.plan.blocked, *drain.skipped_for)
        if refused:
            entry = self._entry(listing(batch), MovePlan(), blocked, (), ())
        else:
            entry = self._entry(listing(batch), drain.plan, blocked, drain.left, stopped)
        skipped = [name for name in batch if name not in drain.hosts]
        if skipped:
            entry["summary"].append(f"  skipped: {listing(skipped)}")
        return {"hosts": list(batch), "skipped_hosts": skipped, "refused": refused, **entry}

    def _entry(
        self,
        title: str,
        plan: MovePlan,
        blocked: Sequence[Blocked],
        left: Sequence[Blocked],
        stopped: Sequence[Blocked],
    ) -> dict[str, Any]:
        moves = [{**entry, "status": "planned"} for move in plan.moves for entry in planned(move)]
        for cost in filter(None, (cost_of(move.method, server) for move in plan.moves for server in move.servers)):
            self._report.warn(cost)
        ways: dict[str, list[str]] = {}
        for move in moves:
            zones = zones_crossed(self._layout, move["source"], move["destination"])
            move["crosses_zones"] = zones is not None
            crossing = f", from zone {zones[0]} to {zones[1]}" if zones else ""
            way = f"{move['method']}, {move['source']} -> {move['destination']}{crossing}"
            if move["scaling_group"]:
                way += f", drained first and within the budget of scaling group '{move['scaling_group']}'"
            ways.setdefault(way, []).append(move["name"])
        lines = [f"{listing(servers)}: {way}" for way, servers in ways.items()]
        for label, entries in (("stop", stopped), ("leave", left), ("blocked:", blocked)):
            said = causes(entries, self._observer.cloud.project_id, self._observer.project_name)
            lines += [f"{label} {line}" for line in said]
        return {
            "moves": moves,
            "blocked": [{**identity(entry.server), "reason": entry.reason} for entry in blocked],
            "left": list(map(left_behind, (*left, *stopped))),
            "summary": [
                f"{title}: {len(moves)} {'move' if len(moves) == 1 else 'moves'}",
                *(f"  {it}" for it in lines),
            ],
        }

    def _at_rest(self, layout: Layout) -> Layout:
        """As it will be if what is under way ends well."""
        busy = [s for s in layout.servers.values() if (s.busy or is_open(s)) and (s.also_on or s.host)]
        if busy:
            self._report.warn(f"The forecast supposes that what is under way ends well for {names(busy)}.")
        return layout.with_servers(map(_settled, busy))


def _settled(server: PlacedServer) -> PlacedServer:
    status = server.mark.power if server.mark else server.status
    host = (server.also_on if server.moving else server.host) or server.host or server.also_on
    return replace(server, host=host, status=status if status in MARKABLE else "ACTIVE", task="", also_on="", mark=None)
