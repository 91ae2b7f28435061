# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Cutting a rollout into batches that keep within its two budgets."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from itertools import islice

from ..._core.frozen import frozen
from ..model.settings import RollingUpdate
from ..model.update import Route


@frozen
class Standing:
    slot: int
    ready: bool
    outdated: bool
    replaceable: bool = True
    down: bool = False
    """One that is only unready may still answer some clients."""
    new: bool = False
    """This run has made it. Check mode cannot see it yet, and so picks another for a canary."""
    stable: bool = False
    """It runs the version that a canary keeps, so a canary of an earlier version goes before it."""
    drifted: bool = False
    """It differs from its recipe, and the rollout is to mend that."""
    route: Route = Route.REPLACE
    witness: bool = True
    """On the new version, it counts towards a step."""
    place: int = 0
    """In the order that the user has given."""
    last: bool = False
    """It goes after all that are not, whatever its state."""


@frozen
class Batch:
    in_place: tuple[int, ...] = ()
    surge: tuple[int, ...] = ()
    updated: tuple[int, ...] = ()
    """These keep their servers."""

    @property
    def slots(self) -> tuple[int, ...]:
        return (*self.in_place, *self.surge, *self.updated)


@frozen
class Schedule:
    batches: tuple[Batch, ...]
    stuck: tuple[int, ...]
    """Members that would be replaced, if those that are unready did not use up `max_unavailable`."""


def due(members: Sequence[Standing], rolling: RollingUpdate) -> list[Standing]:
    """The members to change, in order. An unready one comes first, since replacing it costs nothing."""
    free = sorted(
        (it for it in members if it.replaceable),
        key=lambda it: (it.last, it.ready, not it.down, it.stable, it.new, it.place, it.slot),
    )
    if rolling.canary is not None:  # a server that stays, and was sick before, would show nothing
        free.sort(key=lambda it: (it.last, not it.ready and it.route is not Route.REPLACE))
    queue = [it for it in free if it.outdated]
    if (canary := rolling.canary_size(len(members))) is not None:
        allowed = canary - sum(not it.outdated for it in members)
        queue = queue[: max(allowed, 0)]
    return sorted([*queue, *(it for it in free if it.drifted and not it.outdated)], key=lambda it: (it.last, it.ready))


def witnesses(members: Sequence[Standing]) -> int:
    return sum(it.witness and not it.outdated for it in members)


def in_steps(members: Sequence[Standing], rolling: RollingUpdate, sizes: Sequence[int]) -> list[list[Standing]]:
    """Those that are due, by step. `sizes` are those of the steps before the last, and the first may be complete."""
    found: list[list[Standing]] = [[] for step in range(len(sizes) + 1)]
    new = witnesses(members)
    for member in due(members, rolling):
        found[bisect_right(sizes, new) if member.outdated else 0].append(member)
        new += member.outdated
    return found


def schedule(
    members: Sequence[Standing],
    rolling: RollingUpdate,
    budgets: tuple[int, int],
    *,
    resizes_alone: bool = False,
    steps: Sequence[int] = (),
) -> Schedule:
    """Every batch, supposing that each succeeds before the next begins. A batch has one route, and is of one step."""
    max_unavailable, max_surge = budgets
    queues: dict[Route, deque[Standing]] = {route: deque() for route in Route}
    by_step = in_steps(members, rolling, steps)
    later = deque([it for it in step if it.last == last] for step in by_step for last in (False, True))
    unready = {it.slot for it in members if not it.ready}

    def next_batch(route: Route) -> Batch:
        queue, room = queues[route], max_unavailable - len(unready)
        if route is Route.LIVE:
            return Batch(updated=_take(queue, len(queue)))
        most = min(max_unavailable, 1) if route is Route.RESIZE and resizes_alone else max_unavailable
        # Even members that look down go only `max_unavailable` at a time: the check itself may be blind.
        in_place = _take(queue, sum(not it.ready for it in islice(queue, most)))
        room = max(min(room, most - len(in_place)), 0)
        surge = _take(queue, max_surge if route is Route.REPLACE else 0)
        in_place += _take(queue, room)
        return Batch(in_place, surge) if route is Route.REPLACE else Batch(updated=in_place)

    batches: list[Batch] = []
    while True:
        while later and not any(queues.values()):
            for member in later.popleft():
                queues[member.route].append(member)
        routes = sorted((route for route in Route if queues[route]), key=lambda route: queues[route][0].ready)
        batch = next((it for it in map(next_batch, routes) if it.slots), None)
        if batch is None:
            return Schedule(tuple(batches), tuple(it.slot for queue in (*queues.values(), *later) for it in queue))
        unready.difference_update(batch.slots)
        batches.append(batch)


def _take(queue: deque[Standing], most: int) -> tuple[int, ...]:
    return tuple(queue.popleft().slot for place in range(min(most, len(queue))))
