# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that change a member's records."""

from __future__ import annotations

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.plan import Write
from ...model.snapshot import Effect
from .model import Named, Ptr, Recordset

_LONGEST_DESCRIPTION = 160


def _shared_fields(record: Named) -> Json:
    return {"ttl": record.ttl, "description": f"{record.mark} {record.remark}".strip()[:_LONGEST_DESCRIPTION]}


def _fields(record: Recordset) -> Json:
    return {"records": list(record.values), **_shared_fields(record)}


@frozen
class OnRecordset(Write):
    """`record` is as it should be."""

    record: Recordset

    @property
    def subject(self) -> str:
        return self.record.id

    @property
    def what(self) -> str:
        return f"{self.action.split('_')[0]} the DNS record '{self.record.name}'"

    @property
    def _collection(self) -> str:
        return f"/zones/{self.record.zone_id}/recordsets"


class CreateRecordset(OnRecordset):
    action = "create_dns_record"

    def expected(self) -> Effect:
        return Effect(made=(self.record,))

    def send(self, cloud: Cloud) -> Effect:
        body = {"name": self.record.name, "type": self.record.type, **_fields(self.record)}
        return Effect(made=(Recordset.of(cloud.dns.post(self._collection, body).body),))


@frozen
class UpdateRecordset(OnRecordset):
    """It sends only what differs from `seen`. Designate would hold even an unchanged TTL against its minimum."""

    action = "update_dns_record"

    seen: Recordset

    def expected(self) -> Effect:
        return Effect((self.record,))

    def send(self, cloud: Cloud) -> Effect:
        body = {name: it for name, it in _fields(self.record).items() if it != _fields(self.seen)[name]}
        return Effect((Recordset.of(cloud.dns.put(f"{self._collection}/{self.record.id}", body).body),))


class DeleteRecordset(OnRecordset):
    action = "delete_dns_record"

    def expected(self) -> Effect:
        return Effect(drop=(self.record.id,))

    def send(self, cloud: Cloud) -> Effect:
        cloud.dns.delete(f"{self._collection}/{self.record.id}")
        return self.expected()


@frozen
class SetPtr(Write):
    """`ptr` is as it should be, but for its id."""

    action = "set_ptr_record"

    ptr: Ptr
    floating_ip_id: str

    @property
    def what(self) -> str:
        return f"set the PTR record of {self.ptr.address}"

    def expected(self) -> Effect:
        return Effect(made=(self.ptr,))

    def send(self, cloud: Cloud) -> Effect:
        path, body = f"/reverse/floatingips/{cloud.region}:{self.floating_ip_id}", _shared_fields(self.ptr)
        return Effect(made=(Ptr.of(cloud.dns.send("PATCH", path, body={"ptrdname": self.ptr.name, **body}).body),))


@frozen
class DeletePtr(Write):
    """Once its floating IP is released, Designate goes on serving it and lets no member of the project remove it."""

    action = "delete_ptr_record"

    ptr: Ptr

    @property
    def subject(self) -> str:
        return self.ptr.id

    @property
    def what(self) -> str:
        return f"delete the PTR record of {self.ptr.address}"

    def expected(self) -> Effect:
        return Effect(drop=(self.ptr.id,))

    def send(self, cloud: Cloud) -> Effect:
        cloud.dns.send("PATCH", f"/reverse/floatingips/{self.ptr.id}", body={"ptrdname": None}, tolerate=(404,))
        return self.expected()
