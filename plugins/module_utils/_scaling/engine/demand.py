# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a plan fits the project's quotas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby

from ..._cloud import quotas
from ..._cloud.connection import Cloud
from ..._core.errors import Code
from ..._core.frozen import frozen
from ..model.context import Asking, Context
from ..model.phases import Scheduler
from ..model.plan import Problem, Question, Track
from ..model.world import World
from ..policy import advice, budget


@frozen
class Quotas(Question[Mapping[str, tuple[int, int]]]):
    service: str

    def answer(self, cloud: Cloud) -> Mapping[str, tuple[int, int]]:
        return quotas.read(cloud, self.service)


def peak_demand(world: World, tracks: Iterable[Track]) -> dict[str, int]:
    """The most of each quota that is needed beyond today's use, at any step that takes some.

    It can be 0 or less: a project that is over its quota cannot boot even the server that it has just deleted.
    Removals come first, then the repairs and new members at once, then the rollout batch by batch.
    """

    def stage(track: Track) -> int:
        return track.batch if track.batch or track.number <= 0 or world.members[track.number].stays else -1

    level: Counter[str] = Counter()
    peak: dict[str, int] = {}
    for together in (list(found) for number, found in groupby(sorted(tracks, key=stage), key=stage)):
        high: Counter[str] = Counter()
        before = level.copy()
        for track in together:
            running: Counter[str] = Counter()
            highest: dict[str, int] = {}
            for name, amount in (pair for write in track.writes for pair in write.quota().items()):
                running[name] += amount
                if amount > 0:
                    highest[name] = max(highest.get(name, running[name]), running[name])
            high.update(highest)
            level.update(running)
        for name, amount in high.items():
            peak[name] = max(peak.get(name, before[name] + amount), before[name] + amount)
    return peak


def shortfall(context: Context, tracks: list[Track]) -> Asking[Problem | None]:
    world, short = context.world, []
    demand = peak_demand(world, tracks)
    counted = {name: n for kind in world.kinds.of(Scheduler) for name, n in kind.quota_used(world).items()}
    for name, needed in demand.items():
        limit, used = (yield from context.ask(Quotas(quotas.service_of(name)))).get(name, (None, 0))
        used = counted.get(name, used)
        if limit is not None and used + needed > limit:
            more = f"{needed} more needed" if needed > 0 else "so nothing can be made again"
            short.append(f"{name} (limit {limit}, {used} used, {more})")
    if not short:
        return None
    trials = (write for track in tracks for write in track.writes if write.boots)
    beside = any(it.label.turn > world.members[it.label.track].serving.number for it in trials)
    surge = budget.budgets(context)[1]
    way_out = advice.WITHOUT_REHEARSAL if beside else "lower the size"
    if beside and surge:
        way_out = "lower `max_surge` or the size" if surge > 1 else "set `max_surge: 0` and `max_unavailable: 1`"
    return Problem(
        f"Group '{world.group.name}' does not fit the project's quota of {' and '.join(short)}. "
        f"Have the quota raised, or {way_out}.",
        Code.QUOTA,
        refuses=True,
    )
