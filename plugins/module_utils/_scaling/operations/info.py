# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading groups, for `scaling_group_info` and the inventory."""

from __future__ import annotations

from dataclasses import asdict

from ..._cloud.connection import Cloud
from ..._cloud.records import Record
from ..._core.errors import CloudError, Refused
from ..._core.report import Report
from .. import store
from ..engine.observe import observe, opened
from ..engine.outside import Outside
from ..engine.probing import survey
from ..model.context import Context, Intent, Memory
from ..model.group import Group, State
from ..model.observing import Records
from ..model.snapshot import Notes
from ..model.world import World
from ..options.adopting import Recoverer
from ..policy import retention
from ..policy.health import judge
from ..resources.registry import KINDS
from ..results import summary, views
from . import existence
from .adjust import cooldown_remaining


def describe(
    outside: Outside, name: str | None, report: Report, *, health: bool = False, deleted: bool = False
) -> list[views.View]:
    cloud = outside.cloud
    stored = [] if name else store.all_records(cloud)
    lost = [] if name else _other_groups(cloud, [it.name for it in stored])
    records = _one(cloud, name) if name else _readable(stored, report)
    described = []
    for key, snapshot in (observe(cloud, KINDS, records) if records else {}).items():
        group = records[key][0]
        world = opened(key, group, snapshot, KINDS)
        if group is None:
            existence.refuse_orphans(world)
        elif deleted or group.state is not State.DELETED:
            described.append(_view(outside, world, health=health))
    report.values["orphans"] = [it for key in lost for it in _orphans(cloud, key, report)]
    return described


def _orphans(cloud: Cloud, name: str, report: Report) -> list[views.View]:
    """They are looked for in every service, and one that fails must not hide the other groups."""
    try:
        world = existence.orphans(opened(name, None, observe(cloud, KINDS, {name: (None, Notes())})[name], KINDS))
    except (CloudError, Refused) as error:
        report.warn(f"Group '{name}' has servers, but its record is gone. What else it has cannot be listed: {error}")
        return []
    if world is None:
        return []
    report.warn(existence.about_orphans(world))
    return [
        {"group": name, "type": it.noun.lower().replace(" ", "_"), "id": it.id, "name": it.name}
        for it in world.owned.values()
    ]


def _one(cloud: Cloud, name: str) -> Records:
    found = store.GroupStore(cloud, name, KINDS)
    found.load()
    return {name: (found.group, found.notes)}


def _readable(stored: list[Record], report: Report) -> Records:
    """One bad record must not hide the other groups."""
    records: dict[str, tuple[Group | None, Notes]] = {}
    for record in stored:
        try:
            records[record.name] = store.unpack_group(record, KINDS)
        except Refused as error:
            report.warn(str(error))
    return records


def _other_groups(cloud: Cloud, known: list[str]) -> list[str]:
    """Those that have servers and no record."""
    return sorted({name for kind in KINDS.of(Recoverer) for name in kind.other_groups(cloud, known)})


def _view(outside: Outside, world: World, *, health: bool) -> views.View:
    cloud = outside.cloud
    view = {
        **views.scaling_group(world),
        "retained": [shown for resource, shown in retention.retained(world)],
        "cooldown_remaining": cooldown_remaining(world.group, cloud.image.now()),
        "history": [{**asdict(it), "members": list(it.members)} for it in reversed(world.group.history)],
        "owed": list(summary.owed(world)),
    }
    if health:
        context = Context(world, Intent(), Memory(now=cloud.compute.now()))
        survey(outside, context)
        for shown in view["members"]:
            member = world.members[shown["slot"]]
            verdict = judge(context, member, member.serving)
            shown |= {"health": verdict.health.value, "health_detail": verdict.detail}
    return view
