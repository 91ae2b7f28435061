# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What was once reported as retained goes only by a purge, whatever the settings say later."""

from __future__ import annotations

from ..model import handover, ownership
from ..model.snapshot import Resource, Snapshot
from ..model.world import Owner, View, World


def retained(world: World) -> list[tuple[Resource, View]]:
    """What the group keeps although no member uses it."""
    kinds = world.kinds.of(Owner)[::-1]
    of_slots = [it for member in world.members.values() for kind in kinds for it in kind.retained(world, member)]
    return [*of_slots, *(it for kind in kinds for it in kind.retained_by_group(world))]


def remembering(world: World) -> World:
    """With what is retained now, or was adopted as retained, added to what the notes call so."""
    adopted = (key for key, mark in handover.arriving(world.group).items() if mark.retain)
    ids = {*world.snapshot.notes.retained, *adopted, *(it.id for it, view in retained(world) if view["slot"])}
    return world.noting(retained=frozenset(ids & world.owned.keys()))


def needs_record(world: World) -> bool:
    """For a deleted group: whether it has something left, or a run without its record would take a copy for that."""
    unaided = ownership.claim(world.group, Snapshot(world.snapshot.resources))
    return any(not it.going for it in (*world.owned.values(), *unaided.values()))
