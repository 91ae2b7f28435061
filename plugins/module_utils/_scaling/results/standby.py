# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a result says about members on standby, and about a group that is stopped or started."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.world import World
from .summary import listing


def warnings(before: World, world: World) -> Iterator[str]:
    group, members = world.group, world.staying
    if group.stopped and len(members) != group.desired_capacity:
        yield (
            f"Group '{group.name}' is stopped, so it has {len(members)} members and not {group.desired_capacity} "
            "until `power: running`."
        )
    if vacant := [it.name for it in members if world.is_out(it) and not it.server]:
        until = "`power: running`" if group.stopped else "`standby: false`"
        yield f"{listing(vacant)} has no server, and gets none until {until}."
    if before.group.stopped and not group.stopped:
        others = {slot.number for slot in before.group.slots if not (slot.asleep or slot.standby)}
        if left := [it.name for it in members if it.number in others and it.server and it.server.status == "SHUTOFF"]:
            yield f"{listing(left)} stays stopped, because it was not the group that stopped it. Start it by hand."
