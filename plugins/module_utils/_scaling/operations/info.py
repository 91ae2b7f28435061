# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading groups, for `scaling_group_info` and the inventory."""

from __future__ import annotations

import math
from dataclasses import asdict

from ..._cloud.connection import Cloud
from ..._core.errors import Refused
from ..._core.report import Report
from .. import results, store, views
from ..model.group import Group, State
from ..model.plan import Intent, Memory
from ..model.world import World
from ..observe import observe_all
from ..planners.context import Context
from ..planners.health import judge
from ..probing import survey
from . import existence


def describe(
    cloud: Cloud, name: str | None, report: Report, *, health: bool = False, deleted: bool = False
) -> list[views.View]:
    groups = {name: store.GroupStore(cloud, name).load()} if name else _readable_groups(cloud, report)
    described = []
    for key, snapshot in (observe_all(cloud, groups) if groups else {}).items():
        group = groups[key]
        if group is None:
            existence.refuse_orphans(key, snapshot)
        elif deleted or group.state is not State.DELETED:
            described.append(_view(cloud, World(group, snapshot), health=health))
    return described


def _readable_groups(cloud: Cloud, report: Report) -> dict[str, Group | None]:
    """One bad record must not hide the other groups."""
    groups: dict[str, Group | None] = {}
    for record in store.all_records(cloud):
        try:
            groups[record.name] = store.unpack(Group, record)
        except Refused as error:
            report.warn(str(error))
    return groups


def _view(cloud: Cloud, world: World, *, health: bool) -> views.View:
    view = {
        **views.scaling_group(world),
        "retained": results.retained(world),
        "cooldown_remaining": max(math.ceil(world.group.cooldown_until - cloud.image.now()), 0),
        "history": [asdict(activity) for activity in reversed(world.group.history)],
    }
    if health:
        context = Context(world, Intent(), Memory(now=cloud.compute.now()))
        survey(context)
        for member in view["members"]:
            held = world.holdings[member["slot"]]
            verdict = judge(context, held, held.serving)
            member |= {"health": verdict.health.value, "health_detail": verdict.detail}
    return view
