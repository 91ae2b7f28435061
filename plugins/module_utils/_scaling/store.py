# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups in their records."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from .._cloud.connection import Cloud
from .._cloud.records import Ledger, Record, read_all
from .._cloud.replies import Json
from .._core.errors import CloudError, Code, Refused
from .model.codec import decode, encode, newer_fields, unknown_fields
from .model.group import Group, Stored
from .model.kind import Kinds
from .model.marks import Mark
from .model.snapshot import Notes

KIND = "scaling_group"

T = TypeVar("T")


def unpack(shape: type[T], record: Record) -> T:
    try:
        return decode(shape, record.data())
    except (TypeError, ValueError) as error:
        raise record.corrupt(str(error)) from None


def unpack_group(record: Record, kinds: Kinds) -> tuple[Group, Notes]:
    group, data, noted = unpack(Group, record), record.data(), record.notes()
    try:
        for setting in kinds.settings:
            place = noted if setting.stored is Stored.NOTES else data
            if setting.name in place:
                group = setting.set(group, decode(setting.shape, place[setting.name]))
    except (TypeError, ValueError) as error:
        raise record.corrupt(str(error)) from None
    if len(extras := noted.get("history", ())) == len(group.history):
        history = zip(group.history, extras, strict=True)
        activities = (replace(it, user=user, members=tuple(names), count=n) for it, (user, names, n) in history)
        group = replace(group, history=tuple(activities))
    marks = {key: Mark.parse(f"{_mark_prefix(group)}{text}") for key, text in noted.get("held", {}).items()}
    return group, Notes(
        {key: mark for key, mark in marks.items() if mark},
        frozenset(noted.get("copies", ())),
        frozenset((*noted.get("retained", ()), *group.retained)),
        bool(noted.get("complete")),
    )


def pack(group: Group, kinds: Kinds) -> tuple[Json, set[str]]:
    """The document, and the fields in it that format 1 cannot hold."""
    data, uses = encode(group), set(newer_fields(group))
    for setting in kinds.settings:
        value = setting.of(group)
        if setting.stored is Stored.FORMAT_1 and value is not None:
            data[setting.name] = encode(value)
            uses |= set(newer_fields(value))
        elif setting.stored is Stored.FORMAT_2 and value != setting.default:
            data[setting.name] = encode(value)
            uses.add(setting.name)
    return data, uses


def pack_notes(group: Group, notes: Notes, kinds: Kinds) -> Json:
    settings = (it for it in kinds.settings if it.stored is Stored.NOTES and it.of(group) != it.default)
    return {
        "held": {key: str(mark).removeprefix(_mark_prefix(group)) for key, mark in notes.held.items()},
        "copies": sorted(notes.copies),
        "retained": sorted(notes.retained),
        "complete": notes.complete,
        "history": [[it.user, list(it.members), it.count] for it in group.history],
        **{setting.name: encode(setting.of(group)) for setting in settings},
    }


def refuse_unknown(record: Record, fields: Iterable[str]) -> None:
    """Rewriting the record would drop them, and acting on it would ignore them."""
    if names := sorted(set(fields)):
        raise Refused(
            f"{record.title} has fields that this release of flotilla.openstack does not know: {', '.join(names)}. "
            "Nothing was changed. Upgrade the collection.",
            code=Code.BAD_RECORD,
        )


def all_records(cloud: Cloud) -> list[Record]:
    """The latest record of each of the project's groups."""
    return [records[-1] for records in read_all(cloud, KIND).values()]


def _mark_prefix(group: Group) -> str:
    return str(Mark(group.name, group.uid, ""))


class GroupStore:
    """One group's record, as last read or written."""

    def __init__(self, cloud: Cloud, name: str, kinds: Kinds) -> None:
        self.ledger = Ledger(cloud, KIND, name)
        self.group: Group | None = None
        self.notes = Notes()
        self._kinds = kinds
        self._records: list[Record] = []
        self._leases: list[Record] = []

    def load(self) -> None:
        self._records, self._leases = self.ledger.read_with_lease()
        self.group, self.notes = unpack_group(self._records[-1], self._kinds) if self._records else (None, Notes())

    def require_whole(self) -> None:
        """For a run that may write."""
        for record in self._records[-1:]:
            data = record.data()
            settings = [setting for setting in self._kinds.settings if setting.name in data]
            unknown = [name for it in settings for name in unknown_fields(it.shape, data.pop(it.name))]
            refuse_unknown(record, [*unknown, *unknown_fields(Group, data)])

    @property
    def unsettled(self) -> bool:
        """Another run is at work, or one died at it."""
        return bool(self._leases) or len(self._records) > 1

    def has_moved(self) -> bool:
        """Whether another run has written since `load`."""
        records, leases = self.ledger.read_with_lease()
        return bool(leases) or records != self._records

    def check_size(self, group: Group) -> None:
        if group != self.group:
            self.ledger.text(pack(group, self._kinds)[0])

    def save(self, group: Group, notes: Notes) -> None:
        if (group, notes) != (self.group, self.notes):
            (data, uses), last = pack(group, self._kinds), self._records[-1] if self._records else None
            noted = pack_notes(group, notes, self._kinds)
            self._records.append(self.ledger.append(data, after=last, uses=uses, notes=noted))
            self.group, self.notes = group, notes
        self.prune()

    def prune(self) -> None:
        with suppress(CloudError):  # what was saved stands, and the next run prunes
            self.ledger.delete(self._records[:-1])
            del self._records[:-1]

    def delete(self) -> None:
        self.ledger.delete(self._records)
        self._records, self.group, self.notes = [], None, Notes()
