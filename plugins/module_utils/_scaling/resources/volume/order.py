# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The order in which a slot's servers meet its data volumes.

A volume that is added live comes last, wherever the recipe lists it. The next server must find each in the same place,
or its userdata may format one for another.
"""

from __future__ import annotations

from collections.abc import Iterable

from ...model.group import Group, Setting
from ...model.spec import Disk
from ...model.world import Member, World
from .model import DATA, Volume, find

VOLUME_ORDER: Setting[dict[str, tuple[str, ...]]] = Setting(
    "volume_order", dict[str, tuple[str, ...]], {}, option=False
)
"""By slot: the names of its data volumes, as its latest server had them."""


def in_order(world: World, member: Member, disks: Iterable[Disk]) -> list[Disk]:
    """Those that the slot has not had yet come last, in the order given."""
    by_name = {disk.name: disk for disk in disks}
    return [by_name[name] for name in dict.fromkeys((*_order(world, member), *by_name)) if name in by_name]


def attached(world: World, member: Member) -> dict[str, Volume]:
    """By name, in order: the data volumes that the member's server has."""
    volumes = _by_device(member)
    listed = (disk.name for disk in world.group.spec.data_volumes)
    return {name: volumes[name] for name in (*_order(world, member), *listed, *volumes) if name in volumes}


def _by_device(member: Member) -> dict[str, Volume]:
    server = member.server
    found = (
        it
        for it in member.all(Volume)
        if server and it.role == DATA and (server.id in it.server_ids or it.id in server.attachments)
    )
    return {it.mark.key: it for it in sorted(found, key=lambda it: it.position) if it.mark}


def noted(world: World) -> Group:
    """The record with each slot's order, for the day on which the slot has no server to show it."""
    orders = {
        str(member.number): _order(world, member)
        for member in world.members.values()
        if any(it.role == DATA for it in member.all(Volume))
    }
    return VOLUME_ORDER.set(world.group, {slot: names for slot, names in orders.items() if len(names) > 1})


def _order(world: World, member: Member) -> tuple[str, ...]:
    """A volume that is detached or lost keeps its place, for as long as the others keep theirs."""
    known = VOLUME_ORDER.of(world.group).get(str(member.number)) or _by_age(world, member)
    volumes = _by_device(member)
    seen = list(volumes) if all(it.device for it in volumes.values()) else []
    longer = tuple(dict.fromkeys((*known, *seen)))
    return longer if [it for it in longer if it in seen] == seen else tuple(dict.fromkeys((*seen, *known)))


def _by_age(world: World, member: Member) -> tuple[str, ...]:
    """Where the record is silent, as those of earlier releases are. Those of one second were made as listed."""
    listed = [disk.name for disk in world.group.spec.data_volumes]
    names = dict.fromkeys((*listed, *(it.mark.key for it in member.all(Volume) if it.mark and it.role == DATA)))
    volumes = {name: volume for name in names if (volume := find(member, DATA, name))}
    used = (member.slot and member.slot.served) or any(map(world.was_retained, volumes.values()))
    return tuple(sorted(volumes, key=lambda name: volumes[name].created)) if used else ()
