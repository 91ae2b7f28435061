# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which snapshots a slot is restored from, and for how long that decision stands."""

from __future__ import annotations

from dataclasses import replace

from ..model.action import Action
from ..model.context import Context
from ..model.group import Group, Restore, Slot
from ..model.snapshot_sets import SNAPSHOT_SETS
from .status import is_released


def restore_of(group: Group, action: Action, slot: int) -> Restore | None:
    """None if the action has no snapshot for any volume that the slot is to have."""
    parts = (it for noted in SNAPSHOT_SETS.of(group) if noted.id == action.snapshot_set for it in noted.parts)
    names = {disk.name for recipe in group.recipes.values() for disk in recipe.spec.data_volumes}
    snapshots = {it.key: it.snapshot_id for it in parts if it.slot == slot and it.key in names}
    return Restore(action.key, snapshots) if snapshots else None


def is_committed(slot: Slot) -> bool:
    """Whether its restore is past the point of no return."""
    return bool(slot.restore and slot.restore.volumes)


def reconsidered(context: Context, slot: Slot) -> Slot:
    """Only its own action goes on with one that can still be given up: it may have been stopped on purpose."""
    member = context.world.members.get(slot.number)
    if not (slot.restore and member) or is_committed(slot):
        return slot
    carried = slot.replacement or slot.update or member.server is None or member.server.stillborn
    in_hand = context.intent.action == slot.restore.action or (is_released(member) and not context.intent.roll)
    return slot if slot.stays and carried and in_hand else given_up(slot)


def given_up(slot: Slot) -> Slot:
    """With the update or the replacement that was to carry it out."""
    return (
        replace(slot, restore=None, update=None, replacement=None) if slot.restore and not is_committed(slot) else slot
    )
