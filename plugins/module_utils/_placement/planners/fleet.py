# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Forecast a rolling maintenance: each batch of hosts is planned on the layout that those before it leave."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from ..model import Layout, Terms
from .outcome import after
from .restore import Restoring, homes, plan_restore
from .vacate import Vacating, WhenBlocked, plan_vacating


@dataclass(frozen=True, slots=True)
class FleetRun:
    batches: Sequence[Sequence[str]]
    finished: Collection[str] = ()  # need no maintenance
    stay_disabled: Collection[str] = ()
    when_blocked: WhenBlocked = field(default_factory=WhenBlocked)
    restore: bool = False


@dataclass(frozen=True, slots=True)
class Forecast:
    drains: tuple[Vacating, ...]  # one for each batch, up to the first that is blocked
    restoring: Restoring | None = None


def forecast(layout: Layout, run: FleetRun, terms: Terms) -> Forecast:
    finished, drains = set(run.finished), []
    every_host = {*finished, *(host for batch in run.batches for host in batch)}
    wanted = homes(layout, every_host)
    layout = _enabled(layout, finished - set(run.stay_disabled))
    for batch in run.batches:
        # A server that goes to a finished host need not move again. That is not worth leaving its zone for.
        zones = {layout.hosts[host].zone for host in batch}
        near = {host for host in finished if layout.hosts[host].zone in zones}
        drain = plan_vacating(layout, batch, replace(terms, prefer_hosts=terms.prefer_hosts | near), run.when_blocked)
        drains.append(drain)
        if drain.plan.blocked:
            return Forecast(tuple(drains))
        for move in drain.plan.moves:
            for server, source in zip(move.servers, move.sources, strict=True):
                if not server.home:  # a server keeps its first mark
                    wanted.setdefault(server.id, source)
        layout = _enabled(after(layout, drain.plan.moves), set(batch) - set(run.stay_disabled))
        finished.update(drain.hosts)
    if not run.restore:
        return Forecast(tuple(drains))
    return Forecast(tuple(drains), plan_restore(layout, wanted, every_host, terms))


def _enabled(layout: Layout, names: Iterable[str]) -> Layout:
    return replace(
        layout, hosts={**layout.hosts, **{name: replace(layout.hosts[name], enabled=True) for name in names}}
    )
