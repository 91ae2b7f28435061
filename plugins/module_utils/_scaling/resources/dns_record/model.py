# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A member's name in Designate, and the reverse record of its floating IP."""

from __future__ import annotations

from collections.abc import Hashable

from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.group import Setting
from ...model.snapshot import Resource
from ..replies import described

FORWARD = "dns"
REVERSE = "ptr"


@frozen
class Dns:
    zone: str
    """As Designate spells it, with its final dot."""
    zone_id: str
    ttl: int
    ptr: bool = False

    def name_of(self, member_name: str) -> str:
        """In lower case, as the names of records are read and compared."""
        return self.spelling_of(member_name).lower()

    def spelling_of(self, member_name: str) -> str:
        """Designate takes a new record only if its name ends in the zone's, capitals included."""
        return f"{member_name.lower()}.{self.zone}"


DNS: Setting[Dns | None] = Setting("dns", Dns | None, None)


@frozen
class Named(Resource):
    """Its `name` is a name in DNS, with its final dot."""

    ttl: int | None = None
    failed: bool = False
    """Designate could not get it to its nameservers."""

    def could_be_made_by(self, member_name: str, *, linked: bool, surely_unrecorded: bool) -> bool:
        return not surely_unrecorded and self.name.startswith(f"{member_name.lower()}.")


@frozen
class Recordset(Named):
    noun = "DNS record"

    zone_id: str = ""
    type: str = "A"
    values: tuple[str, ...] = ()

    @classmethod
    def of(cls, item: Json) -> Recordset:
        return cls(
            **{**described(item), "name": item["name"].lower()},
            ttl=item["ttl"],
            failed=item["status"] == "ERROR",
            zone_id=item["zone_id"],
            type=item["type"],
            values=tuple(item["records"]),
        )

    @property
    def place(self) -> Hashable:
        return super().place, self.zone_id, self.type


@frozen
class Ptr(Named):
    """Designate knows it by its floating IP, so its id is REGION:ID of that."""

    noun = "PTR record"

    address: str = ""

    @classmethod
    def of(cls, item: Json) -> Ptr:
        fields = {**described(item), "name": item["ptrdname"].lower()}
        return cls(**fields, ttl=item["ttl"], failed=item["status"] == "ERROR", address=item["address"])

    @property
    def place(self) -> Hashable:
        return super().place, self.address


def type_of(address: str) -> str:
    return "AAAA" if ":" in address else "A"
