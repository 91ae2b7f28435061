# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking over a record that somebody has handed to the group, by writing `flotilla:GROUP` into its description."""

from __future__ import annotations

from dataclasses import replace

from ...._cloud.connection import Cloud
from ...model.context import Asking, Context, Site
from ...model.marks import group_tag
from ...model.snapshot import Effect
from .model import FORWARD, Dns, Named, Recordset
from .reading import ZoneContents
from .writes import UpdateRecordset


class TakeOverRecordset(UpdateRecordset):
    """The name resolves throughout."""

    action = "adopt_dns_record"

    def expected(self) -> Effect:
        return Effect(made=(self.record,))

    def send(self, cloud: Cloud) -> Effect:
        return Effect(made=super().send(cloud).put)


def is_handed_over(record: Named, group: str) -> bool:
    return record.mark is None and group_tag(group) in record.remark.split()


def takeover(context: Context, site: Site, settings: Dns, address: str | None) -> Asking[TakeOverRecordset | None]:
    """Only of a record that has the member's name and address already."""
    zone, group = (yield from context.ask(ZoneContents(settings.zone_id))), context.group.name
    found: list[Recordset] = zone.recordsets.get(settings.name_of(site.member.name), []) if zone else []
    for record in (it for it in found if is_handed_over(it, group) and it.values == (address,)):
        remark = " ".join(word for word in record.remark.split() if word != group_tag(group))
        wanted = replace(record, mark=context.world.mark(FORWARD, site.member.number), remark=remark, ttl=settings.ttl)
        return TakeOverRecordset(site.label("its record was handed to the group"), wanted, record)
    return None
