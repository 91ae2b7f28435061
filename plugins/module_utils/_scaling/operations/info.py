# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading groups, for `scaling_group_info` and the inventory."""

from __future__ import annotations

import difflib
from dataclasses import asdict

from ..._cloud.connection import Cloud
from ..._cloud.records import Ledger, Record, read_all_leases
from ..._core.errors import CloudError, InvalidInput, Refused
from ..._core.report import Report
from ..._core.times import format_time
from .. import store
from ..engine.observe import observe, opened
from ..engine.outside import Outside
from ..engine.probing import survey
from ..model.context import Context, Intent, Memory
from ..model.group import Group, State
from ..model.observing import Records
from ..model.snapshot import Notes, Resource
from ..model.world import World
from ..options.adopting import Recoverer
from ..policy import retention
from ..resources.registry import KINDS
from ..results import remedy, serving, summary, views
from . import existence, runs
from .adjust import cooldown_remaining
from .runs import Leases

_MOST_NAMED = 50


def describe(
    outside: Outside, name: str | None, report: Report, *, health: bool = False, deleted: bool = False
) -> list[views.View]:
    cloud = outside.cloud
    report.values["unreadable"] = []
    records, leases = _one(cloud, name) if name else _all(cloud, report)
    lost = [] if name else _other_groups(cloud, [*records, *report.values["unreadable"]])
    described = []
    for key, snapshot in (observe(cloud, KINDS, records) if records else {}).items():
        group = records[key][0]
        world = opened(key, group, snapshot, KINDS)
        if group is None:
            existence.refuse_orphans(world)
        elif deleted or group.state is not State.DELETED:
            described.append(_view(outside, world, leases[key], health=health))
    report.values["orphans"] = [it for key in lost for it in _orphans(cloud, key, report)]
    return described


def no_such_group(cloud: Cloud, name: str) -> InvalidInput:
    names = [it.name for it in store.all_records(cloud) if it.name != name]
    close = difflib.get_close_matches(name.lower(), names, n=1)
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return InvalidInput(
        f"There is no scaling group {name!r} in this project. "
        + (f"Did you mean '{close[0]}'? " if close else "")
        + (f"Its groups are: {', '.join(names[:_MOST_NAMED])}{more}." if names else "It has none.")
    )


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


def _one(cloud: Cloud, name: str) -> tuple[Records, dict[str, Leases]]:
    stored, leases = Ledger(cloud, store.KIND, name).read_with_lease()
    found = store.unpack_group(stored[-1], KINDS) if stored else (None, Notes())
    return {name: found}, {name: Leases.of(cloud, leases)}


def _all(cloud: Cloud, report: Report) -> tuple[Records, dict[str, Leases]]:
    records = _readable(store.all_records(cloud), report)
    listed = read_all_leases(cloud, store.KIND) if records else {}
    leases = {name: Leases.of(cloud, listed.get(name, ())) for name in records}
    doubted = {name for name, it in records.items() if runs.seems_killed(it[0], leases[name]) and name not in listed}
    if doubted:  # such a run may have ended between the two listings
        records |= _readable([it for it in store.all_records(cloud) if it.name in doubted], report)
    return records, leases


def _readable(stored: list[Record], report: Report) -> dict[str, tuple[Group, Notes]]:
    """One bad record must not hide the other groups."""
    records = {}
    for record in stored:
        try:
            records[record.name] = store.unpack_group(record, KINDS)
        except Refused as error:
            report.warn(str(error))
            report.values["unreadable"].append(record.name)
    return records


def _other_groups(cloud: Cloud, known: list[str]) -> list[str]:
    """Those that have servers and no record."""
    return sorted({name for kind in KINDS.of(Recoverer) for name in kind.other_groups(cloud, known)})


def _view(outside: Outside, world: World, leases: Leases, *, health: bool) -> views.View:
    cloud, group = outside.cloud, world.group
    context = Context(world, Intent(), Memory(now=cloud.compute.now(), before=frozenset(world.snapshot.resources)))
    if health:
        survey(outside, context)
    at_roles = runs.playbooks(group, cloud.image.now())
    view = {
        **serving.view(context, views.scaling_group(world), probed=health),
        "retained": [_retained(resource, shown) for resource, shown in retention.retained(world)],
        "cooldown_remaining": cooldown_remaining(group, cloud.image.now()),
        "history": [{**asdict(it), "members": list(it.members)} for it in reversed(group.history)],
        "owed": list(summary.owed(world)),
        "unfinished": leases.lapsed or summary.is_unfinished(world),
        "lease": leases.holder,
        "playbooks": at_roles,
        "last_run": runs.last_run(group, leases, at_roles),
    }
    found = remedy.of(context, view)
    return view | {"next": found and found.command, "next_reason": found and found.reason}


def _retained(resource: Resource, shown: views.View) -> views.View:
    created = format_time(resource.created) if resource.created else None
    return {"size": getattr(resource, "size", None), "created": created, **shown}
