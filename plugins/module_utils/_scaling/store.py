# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Groups in their records."""

from __future__ import annotations

from contextlib import suppress
from typing import TypeVar

from .._cloud.connection import Cloud
from .._cloud.records import Ledger, Record, read_all
from .._core.errors import CloudError
from .model.codec import decode, encode
from .model.group import Group

KIND = "scaling_group"

T = TypeVar("T")


def unpack(kind: type[T], record: Record) -> T:
    try:
        return decode(kind, record.data())
    except (TypeError, ValueError) as error:
        raise record.corrupt(str(error)) from None


def all_records(cloud: Cloud) -> list[Record]:
    """The latest record of each of the project's groups."""
    return [records[-1] for records in read_all(cloud, KIND).values()]


class GroupStore:
    """One group's record, as last read or written."""

    def __init__(self, cloud: Cloud, name: str) -> None:
        self.ledger = Ledger(cloud, KIND, name)
        self.group: Group | None = None
        self._records: list[Record] = []
        self._leases: list[Record] = []

    def load(self) -> Group | None:
        self._records, self._leases = self.ledger.read_with_lease()
        self.group = unpack(Group, self._records[-1]) if self._records else None
        return self.group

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
            self.ledger.text(encode(group))

    def save(self, group: Group) -> None:
        if group != self.group:
            self._records.append(self.ledger.append(encode(group), after=self._records[-1] if self._records else None))
            self.group = group
        self.prune()

    def prune(self) -> None:
        with suppress(CloudError):  # what was saved stands, and the next run prunes
            self.ledger.delete(self._records[:-1])
            del self._records[:-1]

    def delete(self) -> None:
        self.ledger.delete(self._records)
        self._records, self.group = [], None
