# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Sets of snapshots of a group's data volumes. The record lists them, and Cinder says what is left of each."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum, auto

from ..._core.errors import InvalidInput
from ..._core.frozen import frozen
from .group import Group, Setting
from .snapshot import Resource

ROLE = "snapshot"
_SETS_NAMED = 10

Place = tuple[int, str]
"""A slot's number, and the name of one of its data volumes."""


@frozen
class VolumeSnapshot(Resource):
    noun = "snapshot"

    status: str = "creating"
    size: int = 0
    volume_id: str = ""
    updated: float = 0
    set_id: str = ""
    set_size: int = 0
    """How many snapshots its set has."""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    @property
    def going(self) -> bool:
        return self.status == "deleting"

    @property
    def sound(self) -> bool:
        return self.status in ("available", "backing-up")

    @property
    def deletable(self) -> bool:
        return self.status in ("available", "error")

    @property
    def in_transit(self) -> bool:
        return self.status in ("creating", "deleting")

    @property
    def place(self) -> Hashable:
        return self.id

    def could_be_made_by(self, member_name: str, *, linked: bool, surely_unrecorded: bool) -> bool:
        """Only `sets_of` can tell."""
        return False


class Stage(StrEnum):
    TAKING = auto()
    TAKEN = auto()
    DELETING = auto()


@frozen
class Part:
    slot: int
    key: str
    volume_id: str
    snapshot_id: str = ""
    """Empty while the set is being taken."""

    @property
    def place(self) -> Place:
        return self.slot, self.key


@frozen
class NotedSet:
    """A set as the record has it."""

    id: str
    """Its name, an @, and what tells it from the others of that name. It never changes."""
    created: int
    parts: tuple[Part, ...]
    stage: Stage = Stage.TAKEN
    stopped: bool = False
    """No server could write to its volumes while it was taken."""
    request: str = ""
    """A hash of the task's `request_id`."""


SNAPSHOT_SETS: Setting[tuple[NotedSet, ...]] = Setting("snapshot_sets", tuple[NotedSet, ...], (), option=False)
"""The oldest first."""


@frozen
class SnapshotSet:
    noted: NotedSet
    snapshots: Mapping[Place, VolumeSnapshot]
    """Those that exist."""

    @property
    def id(self) -> str:
        return self.noted.id

    @property
    def name(self) -> str:
        return self.id.partition("@")[0]

    @property
    def places(self) -> set[Place]:
        return {it.place for it in self.noted.parts}

    @property
    def intact(self) -> bool:
        return len(self.snapshots) == len(self.noted.parts) and all(it.sound for it in self.snapshots.values())

    @property
    def whole(self) -> bool:
        """Only such a set is a backup."""
        return self.noted.stage is Stage.TAKEN and self.intact

    @property
    def status(self) -> str:
        other = {Stage.TAKING: "unfinished", Stage.TAKEN: "damaged", Stage.DELETING: "deleting"}
        return "whole" if self.whole else other[self.noted.stage]

    def at(self, stage: Stage) -> NotedSet:
        """With the ids of its snapshots, so that from then on no mark has to tell which they are."""
        ids = {place: it.id for place, it in self.snapshots.items()}
        parts = (replace(it, snapshot_id=ids.get(it.place, it.snapshot_id)) for it in self.noted.parts)
        return replace(self.noted, stage=stage, parts=tuple(parts))


def snapshot_name(group: Group, set_id: str, place: Place) -> str:
    return f"{group.member_name(place[0])}-{place[1]}-{set_id}"


def sets_of(group: Group, listed: Iterable[VolumeSnapshot]) -> list[SnapshotSet]:
    """The group's sets among the project's snapshots, the oldest first. Clearing a snapshot's mark takes it out."""
    marked = {it.id: it for it in listed if it.mark and (it.mark.uid, it.mark.role) == (group.uid, ROLE)}
    # A create whose reply nobody has noted. Of several, the oldest is the one that was not copied.
    unnoted: dict[tuple[str, str], VolumeSnapshot] = {}
    for snapshot in sorted(marked.values(), key=lambda it: (it.created, it.id)):
        if snapshot.mark and snapshot.name == snapshot_name(group, snapshot.set_id, _place(snapshot)):
            unnoted.setdefault((snapshot.name, snapshot.volume_id), snapshot)

    def find(noted: NotedSet, part: Part) -> VolumeSnapshot | None:
        if part.snapshot_id:
            return marked.get(part.snapshot_id)
        return unnoted.get((snapshot_name(group, noted.id, part.place), part.volume_id))

    noted_sets = SNAPSHOT_SETS.of(group) or (() if group.spec.flavor_id else _from_marks(unnoted.values()))
    return [
        SnapshotSet(noted, {part.place: found for part in noted.parts if (found := find(noted, part))})
        for noted in noted_sets
    ]


def _place(snapshot: VolumeSnapshot) -> Place:
    return (snapshot.mark.slot, snapshot.mark.key) if snapshot.mark else (0, "")


def _from_marks(oldest_first: Iterable[VolumeSnapshot]) -> list[NotedSet]:
    """For a group that has lost its record. A set that lacks a snapshot gets a part that nothing fills."""
    found: dict[str, dict[Place, VolumeSnapshot]] = {}
    for snapshot in oldest_first:
        found.setdefault(snapshot.set_id, {}).setdefault(_place(snapshot), snapshot)
    sets = []
    for set_id, snapshots in found.items():
        first = next(iter(snapshots.values()))
        parts = [Part(*place, it.volume_id, it.id) for place, it in sorted(snapshots.items())]
        sets.append(NotedSet(set_id, int(first.created), (*parts, *[Part(0, "", "")] * (len(parts) != first.set_size))))
    return sets


def as_typed(given: str) -> str:
    """Names and ids are in lower case."""
    return given.strip().lower()


def resolve(group: Group, sets: Sequence[SnapshotSet], given: str) -> SnapshotSet:
    """The whole set that a user means by an id, or by a name, which stands for its newest."""
    meant = [it for it in sets if as_typed(given) in (it.id, it.name) and it.snapshots]
    if whole := [it for it in meant if it.whole]:
        return whole[-1]
    cause = f"Group '{group.name}' has no snapshot set {given!r:.120}."
    if meant:
        cause = f"The snapshot set {meant[-1].id} of group '{group.name}' is not whole: it is {meant[-1].status}."
    ids = [it.id for it in reversed(sets) if it.whole]
    more = f" and {len(ids) - _SETS_NAMED} more" * (len(ids) > _SETS_NAMED)
    if not ids:
        raise InvalidInput(f"{cause} It has no whole set. scaling_group_snapshot takes one.")
    raise InvalidInput(f"{cause} Its whole sets are, newest first: {', '.join(ids[:_SETS_NAMED])}{more}.")
