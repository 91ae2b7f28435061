# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which resources are the group's.

The record decides: what it lists is the group's even if its mark was edited, and a mark that was copied proves nothing.
The record cannot list what a killed run had just made, or what an earlier release made. For those the marks have to do,
and whatever is in doubt counts as somebody else's.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

from . import handover
from .group import Group
from .marks import Mark
from .snapshot import Resource, Snapshot


def claim(group: Group, snapshot: Snapshot) -> dict[str, Resource]:
    """The group's resources by id, each with the mark that it should carry."""
    notes = snapshot.notes
    owned: dict[str, Resource] = {}
    unrecorded: list[Resource] = []
    arriving, departing = handover.arriving(group), handover.departing(group)
    for key, resource in snapshot.resources.items():
        if key in departing:
            continue
        mark, recorded = resource.mark, notes.held.get(key) or arriving.get(key)
        if recorded and recorded.uid == group.uid:
            owned[key] = resource if _agrees(mark, recorded) else replace(resource, mark=recorded)
            if mark and _agrees(mark, recorded) and recorded.is_sealed_form_of(mark) and mark.key not in group.recipes:
                owned[key] = replace(resource, mark=replace(mark, key=recorded.key))
        elif mark and mark.uid == group.uid:
            unrecorded.append(resource)
    if unrecorded:
        _infer(group, snapshot, owned, unrecorded)
    return owned


def _agrees(mark: Mark | None, recorded: Mark) -> bool:
    """The group itself changes the other words of a mark, and may be killed before it records that."""
    return mark is not None and (mark.uid, mark.slot, mark.turn) == (recorded.uid, recorded.slot, recorded.turn)


def _infer(group: Group, snapshot: Snapshot, owned: dict[str, Resource], unrecorded: list[Resource]) -> None:
    notes = snapshot.notes
    holders: dict[Hashable, Resource] = {it.place: it for it in owned.values() if not it.going}
    credible = {it.id: it for it in unrecorded if not notes.complete and it.id not in notes.copies} | owned
    linked = set()
    for resource in (*owned.values(), *unrecorded):
        for other in filter(None, map(snapshot.resources.get, resource.links)):
            for this, that in ((resource, other), (other, resource)):
                witness = credible.get(that.id)
                if this.mark and witness and witness.mark and witness.mark.slot == this.mark.slot:
                    linked.add(this.id)

    for resource in sorted(unrecorded, key=lambda it: (it.going, it.id not in linked, it.created, it.id)):
        sure, rival = resource.id not in credible, holders.get(resource.place)
        name = group.member_name(resource.mark.slot if resource.mark else 0)
        if rival is None or resource.going:
            ours = resource.could_be_made_by(name, linked=resource.id in linked, surely_unrecorded=sure)
        else:
            ours = not sure and resource.repeats(rival, reply_lost=notes.reply_lost)
        if ours:
            owned[resource.id] = resource
            if not resource.going:
                holders.setdefault(resource.place, resource)
