# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Cutting a rollout into batches that keep within its two budgets."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from ..model.settings import RollingUpdate, amount


@dataclass(frozen=True)
class Standing:
    slot: int
    ready: bool
    outdated: bool
    replaceable: bool = True
    stable: bool = False
    """It runs the version that a canary keeps, so a canary of an earlier version goes before it."""


@dataclass(frozen=True)
class Batch:
    in_place: tuple[int, ...]
    surge: tuple[int, ...]


@dataclass(frozen=True)
class Schedule:
    batches: tuple[Batch, ...]
    stuck: tuple[int, ...]
    """Members that would be replaced, if those that are unready did not use up `max_unavailable`."""


def budgets(rolling: RollingUpdate, size: int) -> tuple[int, int]:
    """(max_unavailable, max_surge). Each rounds to the safe side, but never both to 0."""
    surge = amount(rolling.max_surge, size, round_up=True)
    unavailable = amount(rolling.max_unavailable, size, round_up=False)
    return (unavailable if unavailable or surge else 1), surge


def due(members: Sequence[Standing], rolling: RollingUpdate) -> list[Standing]:
    """The members to replace, in order. An unready one comes first, since replacing it costs nothing."""
    queue = sorted(
        (it for it in members if it.outdated and it.replaceable), key=lambda it: (it.ready, it.stable, it.slot)
    )
    if rolling.canary is None:
        return queue
    allowed = amount(rolling.canary, len(members), round_up=True) - sum(not it.outdated for it in members)
    return queue[: max(allowed, 0)]


def schedule(members: Sequence[Standing], rolling: RollingUpdate) -> Schedule:
    """Every batch, supposing that each succeeds before the next begins."""
    max_unavailable, max_surge = budgets(rolling, len(members))
    queue = deque(due(members, rolling))
    unready = sum(not it.ready for it in members)
    batches = []
    while queue:
        in_place: list[Standing] = []
        # Even members that look down go only `max_unavailable` at a time: the check itself may be blind.
        while queue and not queue[0].ready and len(in_place) < max_unavailable:
            in_place.append(queue.popleft())
        surge = [queue.popleft() for place in range(min(max_surge, len(queue)))]
        in_place += [queue.popleft() for place in range(min(max_unavailable - unready, len(queue)))]
        if not in_place and not surge:
            break
        unready -= sum(not it.ready for it in in_place + surge)
        batches.append(Batch(tuple(it.slot for it in in_place), tuple(it.slot for it in surge)))
    return Schedule(tuple(batches), tuple(it.slot for it in queue))
