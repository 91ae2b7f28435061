# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How much of each quota a plan needs at its peak, beyond what the project uses now."""

from __future__ import annotations

from collections import Counter
from itertools import groupby

from ..model.plan import Action, Plan, Task, Track
from ..model.resources import Server, Volume
from ..model.world import World
from .shared import missing_rules

_SIMPLE = {
    Action.CREATE_PORT: {"ports": 1},
    Action.DELETE_PORT: {"ports": -1},
    Action.CREATE_FLOATING_IP: {"floating_ips": 1},
    Action.CREATE_TRIAL_FLOATING_IP: {"floating_ips": 1},
    Action.DELETE_FLOATING_IP: {"floating_ips": -1},
    Action.DELETE_TRIAL_FLOATING_IP: {"floating_ips": -1},
    Action.CREATE_SECURITY_GROUP: {"security_groups": 1, "security_group_rules": 2},
    Action.CREATE_SERVER_GROUP: {"server_groups": 1},
    Action.DELETE_SERVER_GROUP: {"server_groups": -1},
}


def peak_demand(world: World, plan: Plan) -> dict[str, int]:
    """Removals come first, then the repairs and new members at once, then the rollout batch by batch."""
    staying = {held.number for held in world.staying}

    def stage(track: Track) -> int:
        return track.batch if track.slot < 0 or track.slot in staying else -1

    level: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for tracks in (list(found) for number, found in groupby(sorted(plan.tracks, key=stage), key=stage)):
        high = level.copy()
        for track in tracks:
            running: Counter[str] = Counter()
            highest: Counter[str] = Counter()
            for task in track.tasks:
                running.update(_effect(world, task))
                highest |= running
            high.update(highest)
            level.update(running)
        peak |= high
    return dict(peak)


def _effect(world: World, task: Task) -> dict[str, int]:
    spec = world.group.spec
    members = int(world.group.placement is not None)
    subject = world.snapshot.resources.get(task.ref)
    if task.action is Action.CREATE_SERVER:
        return {"instances": 1, "cores": spec.vcpus, "ram": spec.ram, "server_group_members": members}
    if task.action is Action.DELETE_SERVER and isinstance(subject, Server):
        attached = (it for it in world.holdings[task.slot].volumes if subject.id in it.server_ids)
        sizes = [it.size for it in attached if it.dies_with_server]
        freed = {"instances": 1, "cores": subject.vcpus, "ram": subject.ram, "server_group_members": members}
        return {name: -count for name, count in {**freed, "volumes": len(sizes), "gigabytes": sum(sizes)}.items()}
    if task.action is Action.CREATE_BOOT_VOLUME and spec.boot_volume:
        return {"volumes": 1, "gigabytes": spec.boot_volume.size}
    if task.action is Action.CREATE_VOLUME:
        return {"volumes": 1, "gigabytes": next(disk.size for disk in spec.data_volumes if disk.name == task.ref)}
    if task.action is Action.DELETE_VOLUME and isinstance(subject, Volume):
        return {"volumes": -1, "gigabytes": -subject.size}
    if task.action is Action.CREATE_SECURITY_GROUP_RULES:
        return {"security_group_rules": len(missing_rules(world))}
    return _SIMPLE.get(task.action, {})
