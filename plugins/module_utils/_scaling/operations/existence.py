# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a group exists, when its record and its resources may disagree."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ..._core.errors import Code, InvalidInput, Refused
from ..model.group import Group, State
from ..model.world import World


def orphans(before: World) -> World | None:
    """For a group that has no record: what its marks alone would make of it."""
    marks = (it.mark for it in before.snapshot.resources.values() if it.mark and it.mark.group == before.group.name)
    worlds = (before.with_group(replace(before.group, uid=uid)) for uid in sorted({mark.uid for mark in marks}))
    return next((world for world in worlds if any(not it.going for it in world.owned.values())), None)


def refuse_orphans(before: World) -> None:
    if world := orphans(before):
        found = ", ".join(f"{count} {noun}" for noun, count in Counter(it.noun for it in world.owned.values()).items())
        raise Refused(
            f"The record of group '{world.group.name}' is gone, but resources with its mark remain ({found}). Someone "
            "may have deleted its hidden image. Nothing was changed and the servers keep running. To start afresh, "
            "remove them with scaling_group and `state: absent`.",
            code=Code.BAD_RECORD,
        )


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
