# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a result says about members on standby, and about a group that is stopped."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.group import State
from ..model.world import World
from ..policy.holds import is_out
from .summary import listing


def warnings(before: World, world: World) -> Iterator[str]:
    group, members = world.group, world.staying
    until = "`power: running`" if group.stopped else "`standby: false`"
    if group.stopped and len(members) != group.desired_capacity:
        yield (
            f"Group '{group.name}' is stopped, so it has {len(members)} members and not {group.desired_capacity} "
            "until `power: running`."
        )
    if vacant := [it.name for it in members if is_out(world, it) and not it.server]:
        yield f"{listing(vacant)} has no server, and gets none until {until}."
    changed = before.group.state is State.PRESENT and (
        before.group.spec != group.spec
        or any(it.of(before.group) != it.of(group) for it in world.kinds.settings if it.option)
    )
    if changed and (out := [it.name for it in members if is_out(world, it)]):
        yield f"No change is made to {listing(out)} until {until}."
