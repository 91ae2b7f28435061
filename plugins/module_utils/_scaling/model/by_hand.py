# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Telling what an operator has changed from what the group has yet to do.

Each time that the record is saved, it notes which settings each server has in full, unless the group is about to
change that server itself. A later difference in one of those is an operator's. Any other is unfinished work.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from ..._core.frozen import frozen
from .group import Group, Setting
from .kinds import Kind
from .world import Member, World

APPLIED: Setting[dict[str, dict[str, str]]] = Setting("applied", dict[str, dict[str, str]], {}, option=False)
"""By the id of a server or a security group, and then by setting: the checksum of what it was seen to have."""
ANY = ""
"""In place of a checksum, from a record of an earlier format."""

SERVER = "server"
"""In place of a setting: that the server is there at all."""


class Found(Enum):
    AS_SET = auto()
    CHANGED = auto()
    CUT_OFF = auto()
    """Changed so that some clients no longer reach the member."""


@frozen
class Comparison:
    """One setting, held against the cloud."""

    setting: str
    wanted: object
    """What it asks of this very resource, in plain types."""
    found: Found
    change: str
    """For a warning. Completes "web-1 ..."."""
    while_out: bool = False
    """It holds for a member that is out of service too."""

    @property
    def checksum(self) -> str:
        return f"{zlib.crc32(repr(self.wanted).encode()):x}"


class Comparer(Kind):
    """Has settings that an operator may go over. It leaves out any for which the group has a repair to make first."""

    def compare(self, world: World, member: Member) -> Iterable[Comparison]:
        return ()

    def compare_shared(self, world: World) -> Iterable[tuple[str, Comparison]]:
        """Each with the id of the resource."""
        return ()

    def attached_by_hand(self, world: World, member: Member, *, surge: bool) -> Iterable[str]:
        """What the member's server has that its successor would lack, each as in "the volume logs"."""
        return ()


def server_id(member: Member) -> str:
    """One that was deleted counts for as long as Nova shows it."""
    return member.serving.servers[0].id if member.serving.servers else ""


def comparisons(world: World, member: Member) -> Iterator[Comparison]:
    return (it for kind in world.at_work.of(Comparer) for it in kind.compare(world, member))


def shared_comparisons(world: World) -> Iterator[tuple[str, Comparison]]:
    return (it for kind in world.kinds.of(Comparer) for it in kind.compare_shared(world))


def is_by_hand(group: Group, key: str, comparison: Comparison) -> bool:
    noted = APPLIED.of(group).get(key, {}).get(comparison.setting)
    return comparison.found is not Found.AS_SET and noted in (ANY, comparison.checksum)


def changes(world: World, member: Member) -> dict[str, Comparison]:
    """By setting: what an operator has changed on a member. Many phases ask, so it is worked out once."""
    key = server_id(member)
    if member.slot is None or key not in APPLIED.of(world.group):
        return {}
    if (changes, key) not in world.memo:
        seen = comparisons(world, member)
        world.memo[changes, key] = {it.setting: it for it in seen if is_by_hand(world.group, key, it)}
    found: dict[str, Comparison] = world.memo[changes, key]
    return found


def shared_changes(world: World) -> dict[str, Comparison]:
    if shared_changes not in world.memo:
        seen = shared_comparisons(world)
        world.memo[shared_changes] = {it.setting: it for key, it in seen if is_by_hand(world.group, key, it)}
    found: dict[str, Comparison] = world.memo[shared_changes]
    return found


def is_cut_off(world: World, member: Member) -> bool:
    return any(it.found is Found.CUT_OFF for it in changes(world, member).values())


def attached(world: World, member: Member, *, surge: bool) -> list[str]:
    return [it for kind in world.at_work.of(Comparer) for it in kind.attached_by_hand(world, member, surge=surge)]


def undoing(group: Group, key: str, settings: Iterable[str]) -> Group:
    """The record with those changes as the group's to undo, which a run after a kill then goes on with."""
    applied, undone = APPLIED.of(group), set(settings)
    if not undone:
        return group
    return APPLIED.set(group, {**applied, key: {name: it for name, it in applied[key].items() if name not in undone}})
