# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finishing an adoption or a detachment that the record has decided."""

from __future__ import annotations

from ..model.context import Context
from ..model.group import Group
from ..model.handover import ADOPTED, ARRIVING, DEPARTING, REMOVED_NAMES, Adopted, departing
from ..model.observing import Reporter
from ..model.phases import Shared
from ..model.plan import Amend, Items, Label
from ..model.world import World
from ..options.adopting import Adopter


class Handovers(Shared, Reporter):
    settings = (ARRIVING, DEPARTING, ADOPTED, REMOVED_NAMES)

    def shared(self, context: Context, track: int) -> Items:
        world, left = context.world, []
        for key, mark in departing(world.group).items():
            if resource := world.snapshot.resources.get(key):
                label = Label(track, world.group.member_name(mark.slot), "it is detached")
                left += [it for kind in world.kinds.of(Adopter) for it in kind.detach(context, label, resource)]
        yield from left
        group = _without_what_is_done(world)
        if not left:
            group = DEPARTING.set(group, ())
        if group != world.group:
            yield Amend(group)

    def owed(self, world: World) -> dict[str, list[str]]:
        group = world.group
        arriving = {it.id for it in ARRIVING.of(group)}
        return {
            "is being adopted": [group.member_name(it.slot) for it in ADOPTED.of(group) if it.server_id in arriving],
            "is being detached": [group.member_name(mark.slot) for mark in departing(group).values()],
        }


def _without_what_is_done(world: World) -> Group:
    group = ADOPTED.set(world.group, tuple(it for it in ADOPTED.of(world.group) if _is_still_so(world, it)))
    arrived = (world.owned[it.id] for it in ARRIVING.of(group) if it.id in world.owned)
    return ARRIVING.set(group, ()) if all(it.mark == world.marked_as(it) for it in arrived) else group


def _is_still_so(world: World, adopted: Adopted) -> bool:
    if adopted.server_id in world.owned:
        return True
    member = world.members.get(adopted.slot)
    return bool(member and member.stays and not (member.server and member.server.launched))
