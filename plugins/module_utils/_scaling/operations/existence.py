# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a group exists, when its record and its resources may disagree."""

from __future__ import annotations

from dataclasses import replace

from ..._core.errors import Code, InvalidInput, Refused
from ..model.group import Group, State
from ..model.snapshot import Server
from ..model.world import World
from ..results.summary import listing


def orphans(before: World) -> World | None:
    """For a group that has no record: what its marks alone would make of it."""
    marks = (it.mark for it in before.snapshot.resources.values() if it.mark and it.mark.group == before.group.name)
    worlds = (before.with_group(replace(before.group, uid=uid)) for uid in sorted({mark.uid for mark in marks}))
    living = (world for world in worlds if any(not it.going for it in world.owned.values()))
    return max(living, key=lambda it: len(it.own(Server)), default=None)


def about_orphans(world: World) -> str:
    names: dict[str, list[str]] = {}
    for resource in sorted(world.owned.values(), key=lambda it: (not isinstance(it, Server), it.noun, it.called)):
        names.setdefault(resource.noun, []).append(resource.called)
    found = "; ".join(f"{noun} {listing(called)}" for noun, called in names.items())
    return (
        f"The record of group '{world.group.name}' is gone, but resources with its mark remain: {found}. Someone may "
        "have deleted its hidden image. Run scaling_group with the group's `launch_spec` or `launch_config`: that "
        "rebuilds the record and keeps every member, protected."
    )


def refuse_orphans(before: World) -> None:
    if world := orphans(before):
        raise Refused(about_orphans(world), code=Code.BAD_RECORD, unchanged=True)


def to_delete(before: World) -> World | None:
    """For a group that has no record. Only that could tell which members are protected, so all count as such."""
    world = orphans(before)
    if world and any(not it.going for it in world.own(Server)):
        raise Refused(
            f"{about_orphans(world)} The group can be deleted once that protection is lifted.",
            code=Code.BAD_RECORD,
            unchanged=True,
        )
    return world


def require(stored: Group | None, before: World) -> Group:
    name = before.group.name
    if stored is None:
        refuse_orphans(before)
    if stored and stored.state is State.DELETING:
        raise Refused(f"Group '{name}' is being deleted. Finish that with `state: absent`, or create it again.")
    if stored is None or stored.state is State.DELETED:
        raise InvalidInput(
            f"There is no scaling group '{name}' in this project and region. Create it with scaling_group."
        )
    return stored
