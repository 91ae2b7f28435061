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
    key, replacement = slot.restore.action, slot.replacement
    replaces = bool(replacement and replacement.action == key and replacement.server_id == member.handle)
    carried = (slot.update and slot.update.action == key) or member.server is None or member.server.stillborn
    return slot if slot.stays and (replaces or (carried and context.intent.action == key)) else given_up(slot)


def given_up(slot: Slot) -> Slot:
    """With the update that was to carry it out."""
    if not slot.restore or is_committed(slot):
        return slot
    if slot.replacement and slot.replacement.action:  # a server that is gone is still made again
        slot = replace(slot, replacement=replace(slot.replacement, reason="its restore was given up"))
    return replace(slot, restore=None, update=None if slot.update and slot.update.action else slot.update)
