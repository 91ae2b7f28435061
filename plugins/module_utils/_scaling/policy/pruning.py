# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which sets of snapshots `keep` lets go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from ..model.snapshot_sets import Place, SnapshotSet


def surplus(
    sets: Sequence[SnapshotSet], new: SnapshotSet, keep: int | None, in_use: Collection[Place]
) -> list[SnapshotSet]:
    """Of `sets`, the oldest first: those that `new` pushes out. `in_use` are the volumes that the members should have.

    Sets are counted for each volume, so that one of some members takes no backup from the others. A volume that no
    member uses any more keeps its last set.
    """
    if keep is None or not new.whole:
        return []
    rivals = [it for it in sets if it.whole and it.name == new.name]
    newer: Counter[Place] = Counter()
    found, older_than_new = [], False
    for each in reversed(rivals):
        replaced = (
            (place in new.places and newer[place] >= keep) if place in in_use else newer[place] for place in each.places
        )
        if older_than_new and all(replaced):
            found.append(each)
        else:
            newer.update(each.places)
        older_than_new = older_than_new or each.id == new.id
    return found[::-1]
