# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Noticing that somebody has put another volume in the place of a slot's own, as in a restore by hand."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.frozen import frozen
from ...model.plan import Items, Problem
from ...model.world import Member, World
from .model import DATA, Volume, find


@frozen
class Swap:
    group: str
    member: str
    own: str
    other: str
    """Each as in "the volume logs"."""

    def about(self, consequence: str) -> str:
        return (
            f"{self.member} has {self.other} in place of {self.own}. {consequence}. To restore a member's data, detach "
            f"what was attached by hand, and run the playbook `rollout` with `-e rollout_group={self.group} "
            "-e rollout_action=restore -e rollout_snapshot=NAME`. To go on with the member's own volume, attach that "
            "again, or detach the other."
        )


def strangers(world: World, member: Member) -> Iterator[str]:
    """The volumes that somebody has attached to the member's server."""
    server, own = member.server, {it.id for it in member.resources}
    for key in sorted(server.attachments.keys() - own) if server and server.launched else ():
        volume = world.snapshot.find(Volume, key)
        if not (volume and server and volume.was_made_for(server)):
            yield f"the volume {volume.title if volume else key}"


def swap_of(world: World, member: Member) -> Swap | None:
    """Nothing tells a substitute from a volume that is there for another reason, so any counts."""
    server, others = member.server, list(strangers(world, member))
    recipe = world.recipe_of(server) or world.group.recipe if server and others else None
    for disk in recipe.spec.data_volumes if recipe else ():
        own = find(member, DATA, disk.name)
        if server and not (own and (server.id in own.server_ids or own.id in server.attachments)):
            lacking = f"its own volume {own.title}" if own else f"its own volume '{disk.name}', which is gone"
            return Swap(world.group.name, member.name, lacking, " and ".join(others))
    return None


def check(world: World, member: Member) -> Items:
    """Before the member would get its own volumes again."""
    if swap := swap_of(world, member):
        yield Problem(swap.about("Going on would undo that, and leave it with older data or none"), refuses=True)
