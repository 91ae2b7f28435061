# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What was once reported as retained goes only by a purge, whatever the settings say later."""

from __future__ import annotations

from dataclasses import replace

from ..model import ownership
from ..model.kind import View
from ..model.snapshot import Resource, Snapshot
from ..model.world import World


def retained(world: World) -> list[tuple[Resource, View]]:
    """What the group keeps although no member uses it."""
    kinds = world.kinds.having("retained")[::-1]
    return [found for member in world.members.values() for kind in kinds for found in kind.retained(world, member)]


def remembering(world: World) -> World:
    """With what is retained now added to what the notes call so."""
    ids = {*world.snapshot.notes.retained, *world.group.retained, *(it.id for it, view in retained(world))}
    return world.with_snapshot(world.snapshot.noting(retained=frozenset(ids & world.owned.keys())))


def safeguarded(world: World) -> World:
    """With those ids in the record itself that would be deleted if the notes were lost."""
    kinds = world.kinds.having("would_release")
    at_risk = (it for member in world.members.values() for kind in kinds for it in kind.would_release(world, member))
    ids = sorted(it.id for it in at_risk if world.was_retained(it)) if world.snapshot.notes.retained else []
    return world.with_group(replace(world.group, retained=tuple(ids)))


def needs_record(world: World) -> bool:
    """For a deleted group: whether it has something left, or a run without its notes would take a copy for that."""
    unaided = ownership.claim(world.group, Snapshot(world.snapshot.resources))
    return any(not it.going for it in (*world.owned.values(), *unaided.values()))
