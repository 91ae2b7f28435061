# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What was once reported as retained goes only by a purge, whatever the settings say later."""

from __future__ import annotations

from dataclasses import replace

from ..model import handover, ownership
from ..model.group import Group
from ..model.snapshot import Resource, Snapshot
from ..model.spared import SPARED
from ..model.world import Member, Owner, View, World


def retained(world: World) -> list[tuple[Resource, View]]:
    """What the group keeps although no member uses it."""
    return [*_of_slots(world), *(it for kind in world.kinds.of(Owner)[::-1] for it in kind.retained_by_group(world))]


def _of_slots(world: World) -> list[tuple[Resource, View]]:
    kinds = world.kinds.of(Owner)[::-1]
    members = (it for it in world.members.values() if not it.is_warm)
    return [it for member in members for kind in kinds for it in kind.retained(world, member)]


def remembering(world: World) -> World:
    """With what is retained now, or was adopted as retained, added to what the notes call so."""
    adopted = (key for key, mark in handover.arriving(world.group).items() if mark.retain)
    ids = {*world.snapshot.notes.retained, *adopted, *(it.id for it, view in _of_slots(world))}
    return world.noting(retained=frozenset(ids & world.owned.keys()))


def sparing(world: World, other: Group) -> Group:
    """The record with what the other settings would retain, and its own would not."""
    ids = _outliving_slots(world.with_group(other)) - _outliving_slots(world)
    return SPARED.set(world.group, SPARED.of(world.group) | ids)


def _outliving_slots(world: World) -> set[str]:
    return {key for member in world.members.values() for key in outliving(world, member)}


def outliving(world: World, member: Member) -> set[str]:
    """The ids of what would be retained if the member went."""
    gone = replace(member, slot=None)
    return {it.id for kind in world.kinds.of(Owner) for it, view in kind.retained(world, gone)}


def needs_record(world: World) -> bool:
    """For a deleted group: whether it has something left, or a run without its record would take a copy for that."""
    unaided = ownership.claim(world.group, Snapshot(world.snapshot.resources))
    return any(not it.going for it in (*world.owned.values(), *unaided.values()))
