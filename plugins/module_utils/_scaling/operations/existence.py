# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a group exists, when its record and its resources may disagree."""

from __future__ import annotations

from collections import Counter

from ..._core.errors import InvalidInput, Refused
from ..model.group import Group, State
from ..model.marks import Mark
from ..model.resources import Snapshot


def orphans(name: str, snapshot: Snapshot) -> list[Mark]:
    return [it.mark for it in snapshot.resources.values() if it.mark and it.mark.group == name]


def refuse_orphans(name: str, snapshot: Snapshot) -> None:
    """For a group that has no record."""
    if marks := orphans(name, snapshot):
        found = ", ".join(f"{count} {role}" for role, count in Counter(mark.role for mark in marks).items())
        raise Refused(
            f"The record of group '{name}' is gone, but resources with its mark remain ({found}). Someone may have "
            "deleted its hidden image. Nothing was changed and the servers keep running. To start afresh, remove "
            "them with scaling_group and `state: absent`."
        )


def require(name: str, stored: Group | None, snapshot: Snapshot) -> Group:
    if stored is None:
        refuse_orphans(name, snapshot)
    if stored and stored.state is State.DELETING:
        raise Refused(f"Group '{name}' is being deleted. Finish that with `state: absent`, or create it again.")
    if stored is None or stored.state is State.DELETED:
        raise InvalidInput(
            f"There is no scaling group '{name}' in this project and region. Create it with scaling_group."
        )
    return stored
