# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups in their records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from .._cloud.connection import Cloud
from .._cloud.records import Ledger, Record, read_all
from .._cloud.replies import Json
from .._core.errors import CloudError, Code, Refused
from .model.codec import decode, encode, unknown_fields
from .model.group import Group
from .model.handover import with_unnumbered_as_guessed
from .model.kinds import Kinds
from .model.marks import Mark
from .model.plan import Plan
from .model.snapshot import Notes
from .model.userdata import specs_of
from .model.world import World

KIND = "scaling_group"

# Characters of a packed record that a run may yet need.
_FOR_AN_ID = 22
_FOR_A_SLOT = 12
_FOR_HISTORY = 15_000

T = TypeVar("T")


def unpack(shape: type[T], record: Record) -> T:
    try:
        return decode(shape, record.data())
    except (TypeError, ValueError) as error:
        raise record.corrupt(str(error)) from None


def unpack_group(record: Record, kinds: Kinds) -> tuple[Group, Notes]:
    group, data = unpack(Group, record), record.data()
    try:
        for setting in kinds.settings:
            if setting.name in data:
                group = setting.set(group, decode(setting.shape, data[setting.name]))
        group = with_unnumbered_as_guessed(group) if record.of_old_format else group
        noted, own = data["notes"], {"group": group.name, "uid": group.uid}
        held = {
            it["id"]: decode(Mark, {**own, "slot": int(slot), **it})
            for slot, listed in noted.get("held", {}).items()
            for it in listed
        }
        return group, replace(decode(Notes, {**noted, "held": {}}), held=held)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise record.corrupt(str(error)) from None


def pack(group: Group, notes: Notes) -> Json:
    """What is held is listed slot by slot and in one order, since that is what packs well."""
    held: dict[str, list[Json]] = {}
    own = {("group", group.name), ("uid", group.uid)}
    for key, mark in sorted(notes.held.items(), key=lambda it: (it[1].turn, it[1].role, it[1].key, it[0])):
        words = {name: it for name, it in encode(mark).items() if name != "slot" and (name, it) not in own}
        held.setdefault(str(mark.slot), []).append({"id": key, **words})
    noted = {**encode(replace(notes, held={}, reply_lost=False, as_of=0)), "held": held}
    return {**encode(replace(group, settings={})), **encode(group.settings), "notes": noted}


def unknown_in_group(record: Record, kinds: Kinds) -> Iterator[str]:
    """For a record that `unpack_group` accepts."""
    data = dict(record.data())
    noted = data.pop("notes")
    for setting in kinds.settings:
        yield from unknown_fields(setting.shape, data.pop(setting.name)) if setting.name in data else ()
    yield from unknown_fields(Group, data)
    yield from unknown_fields(Notes, {**noted, "held": {}})
    for entry in (it for listed in noted.get("held", {}).values() for it in listed):
        yield from (name for name in unknown_fields(Mark, entry) if name != "id")


def room_for(plan: Plan) -> int:
    """How much the record may grow during a run. One that only removes needs none, so a full group can shrink."""
    lasting, passing, removes = 0, Counter[int](), False
    for track in plan.tracks:
        level = peak = 0
        for effect in (write.expected() for write in track.writes):
            level += len(effect.made) - len(effect.drop)
            peak, removes = max(peak, level), removes or level < 0
        lasting += max(level, 0)
        passing[track.batch] += peak - max(level, 0)
    ids = lasting + max(passing.values(), default=0)
    return 0 if removes and not ids else ids * _FOR_AN_ID + len(plan.tracks) * _FOR_A_SLOT + _FOR_HISTORY


def refuse_unknown(record: Record, fields: Iterable[str]) -> None:
    """Rewriting the record would drop them, and acting on it would ignore them."""
    if names := sorted(set(fields)):
        raise Refused(
            f"{record.title} has fields that this release of flotilla.openstack does not know: {', '.join(names)}. "
            "Upgrade the collection.",
            code=Code.BAD_RECORD,
            unchanged=True,
        )


def all_records(cloud: Cloud) -> list[Record]:
    """The latest record of each of the project's groups."""
    return [records[-1] for records in read_all(cloud, KIND).values()]


class GroupStore:
    """One group's record, as last read or written."""

    def __init__(self, cloud: Cloud, name: str, kinds: Kinds) -> None:
        self.ledger = Ledger(cloud, KIND, name)
        self.group: Group | None = None
        self.notes = Notes()
        self.exposed = False
        """The record in the cloud shows what `group` and `notes` no longer do."""
        self._kinds = kinds
        self._records: list[Record] = []
        self._leases: list[Record] = []

    def load(self) -> None:
        self._records, self._leases = self.ledger.read_with_lease()
        self.group, self.notes = unpack_group(self._records[-1], self._kinds) if self._records else (None, Notes())
        self.exposed = False

    @property
    def of_old_format(self) -> bool:
        return any(it.of_old_format for it in self._records[-1:])

    def hide(self, group: Group, notes: Notes) -> None:
        """Go by these, which are the record with its secrets sealed, until the next save writes them."""
        self.group, self.notes, self.exposed = group, notes, True

    def require_whole(self) -> None:
        """For a run that may write."""
        for record in self._records[-1:]:
            refuse_unknown(record, unknown_in_group(record, self._kinds))

    @property
    def unsettled(self) -> bool:
        """Another run is at work, or one died at it."""
        return bool(self._leases) or len(self._records) > 1

    def has_moved(self) -> bool:
        """Whether another run has written since `load`."""
        records, leases = self.ledger.read_with_lease()
        return bool(leases) or records != self._records

    def is_latest(self) -> bool:
        """For the holder of the lease: whether the record is still the one that it has."""
        return self.ledger.read() == self._records

    def check_size(self, world: World, plan: Plan) -> None:
        """Refuses a run that would outgrow the record on its way."""
        if world.group != self.group or plan.writes:
            self.ledger.text(pack(world.group, world.remembered().snapshot.notes), spare=room_for(plan))

    def save(self, group: Group, notes: Notes) -> None:
        if any(it.userdata for it in specs_of(group)):
            raise RuntimeError("userdata was about to be stored in clear")
        if self.exposed or (group, notes) != (self.group, self.notes):
            last = self._records[-1] if self._records else None
            self._records.append(self.ledger.append(pack(group, notes), after=last))
            self.group, self.notes, self.exposed = group, notes, False
        self.prune()

    def prune(self) -> None:
        with suppress(CloudError):  # what was saved stands, and the next run prunes
            self.ledger.delete(self._records[:-1])
            del self._records[:-1]

    def delete(self) -> None:
        self.ledger.delete(self._records)
        self._records, self.group, self.notes = [], None, Notes()
