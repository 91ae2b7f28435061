# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The whole plan: every slot's track, the shared ones, and the order between them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ..model.plan import (
    ROLLOUT,
    SECURITY_GROUP,
    SERVER_GROUP,
    Action,
    Item,
    Memory,
    On,
    Plan,
    Problem,
    Task,
    Track,
    Wait,
)
from ..model.resources import Server
from .context import Context
from .rollout import Rollout
from .shared import plan_security_group, plan_server_group
from .slots import plan_slot

_FOUNDATIONS = (Action.CREATE_SECURITY_GROUP, Action.CREATE_SECURITY_GROUP_RULES, Action.CREATE_SERVER_GROUP)
_TAKE_QUOTA = (Action.CREATE_PORT, Action.CREATE_FLOATING_IP, Action.CREATE_VOLUME, Action.CREATE_SERVER)
_NOTHING_DEPENDS_ON = (Action.DELETE_FLOATING_IP, Action.DELETE_TRIAL_FLOATING_IP, Action.MARK_FLOATING_IP)


def plan_group(context: Context) -> Plan:
    world, memory = context.world, context.memory
    rollout = None if memory.failed else Rollout.of(context)
    due = rollout.due if rollout else frozenset()
    planned: dict[int, Iterable[Item]] = {
        SECURITY_GROUP: plan_security_group(world),
        SERVER_GROUP: plan_server_group(world),
        **{number: plan_slot(context, held, due=number in due) for number, held in world.holdings.items()},
    }
    tracks = [Track(slot, items) for slot, planning in planned.items() if (items := _viable(planning, memory))]
    tracks = _take_turns(context, tracks)
    if not rollout or not due or any(isinstance(track.items[-1], Problem) for track in tracks):
        return Plan(tuple(tracks))
    staying = {held.number for held in world.staying}
    if memory.in_flight or any(track.slot in staying or not _is_hook(track.items[0]) for track in tracks):
        problem = rollout.problem()
        ahead = [Track(ROLLOUT, (Wait(On.OTHERS), problem))] if problem else rollout.forecast()
        return Plan((*tracks, *ahead))
    obstacles = [Track(ROLLOUT, (item,)) for item in rollout.obstacles()]
    if any(isinstance(track.items[0], Problem) for track in obstacles):
        return Plan((*tracks, *obstacles))
    return Plan((*tracks, *obstacles, *rollout.forecast()), revised=None if obstacles else rollout.admit())


def _viable(items: Iterable[Item], memory: Memory) -> tuple[Item, ...]:
    """Cut a track where this run has already failed."""
    kept: list[Item] = []
    for item in items:
        if memory.refused and isinstance(item, Task) and item in memory.refused:
            if item.tidying or item.action in _NOTHING_DEPENDS_ON:
                continue
            break
        if isinstance(item, Wait) and not item.ref and not kept and item.on is On.VOLUME:
            continue  # it would have followed a task that was skipped
        if memory.elapsed and item in memory.elapsed:
            continue
        if memory.problems and (
            item in memory.abandoned or (isinstance(item, Problem) and item.message in memory.problems)
        ):
            break
        kept.append(item)
        if isinstance(item, Problem):
            break
    return tuple(kept)


def _take_turns(context: Context, tracks: list[Track]) -> list[Track]:
    world, memory = context.world, context.memory
    staying = {held.number for held in world.staying}
    founding = not memory.failed.isdisjoint((SECURITY_GROUP, SERVER_GROUP)) or any(
        task.action in _FOUNDATIONS for track in tracks if track.slot < 0 for task in track.tasks
    )
    # What is being removed may hold the quota, or the host, that a new member needs.
    making_room = any(track.slot > 0 and track.slot not in staying and not _is_hook(track.items[0]) for track in tracks)
    # The scheduler cannot see a peer that has no host yet, and would put two on one host.
    serial = bool(world.group.placement and world.group.placement.hard)
    scheduling = serial and (
        any(task.action is Action.CREATE_SERVER for task in memory.in_flight.values())
        or any(it.status == "BUILD" and not it.host_id and not it.going for it in world.own(Server))
    )
    ordered = []
    for track in tracks:
        head = track.items[0]
        if isinstance(head, Task) and track.slot in staying and track.slot not in memory.failed:
            boots = head.action is Action.CREATE_SERVER
            if founding or (making_room and head.action in _TAKE_QUOTA) or (boots and scheduling):
                track = replace(track, items=(Wait(On.OTHERS), *track.items))
            elif boots:
                scheduling = serial
        ordered.append(track)
    return ordered


def _is_hook(item: Item) -> bool:
    return isinstance(item, Wait) and item.on is On.REMOVAL_HOOK
