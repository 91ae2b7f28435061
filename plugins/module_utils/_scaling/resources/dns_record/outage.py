# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""While Designate is down, a run does all that leaves each name on its address, such as healing."""

from __future__ import annotations

from collections.abc import Iterator

from ...._core.errors import CloudError, Code
from ...._core.frozen import frozen
from ...model.context import Context, Site
from ...model.group import State
from ...model.observing import Records
from ...model.plan import Items, Problem
from ...model.snapshot import Resource
from ...model.world import World
from .model import DNS, FORWARD, REVERSE, Named

_ID = "Designate's outage"


@frozen
class Outage(Resource):
    """Its `remark` is the error."""

    always_seen = True


@frozen
class Unread(Named):
    """Stands for a record that the notes list, so that it stays the group's."""

    noun = "DNS record"


def stand_ins(error: CloudError, records: Records) -> list[Resource]:
    """Raises the error unless the notes tell which records there are, which they may not after a kill."""
    users = [
        (group, notes) for group, notes in records.values() if group and (DNS.of(group) or not group.spec.flavor_id)
    ]
    known = all(group.state is State.PRESENT and DNS.of(group) and notes.complete for group, notes in users)
    if not (known and (error.status is None or error.status >= 500)):
        raise error
    held = (it for group, notes in records.values() for it in notes.held.items())
    unread = (Unread(key, mark) for key, mark in held if mark.role in (FORWARD, REVERSE))
    return [Outage(_ID, None, remark=str(error)), *unread]


def of(world: World) -> Outage | None:
    return world.snapshot.find(Outage, _ID)


def problem(context: Context, site: Site) -> Items:
    """For a step that needs the member's record to change."""
    if outage := of(context.world):
        message = f"The DNS record of {site.member.name} would have to change, and cannot. {outage.remark}"
        yield Problem(message, Code.CLOUD_ERROR, refuses=True)


def warnings(world: World) -> Iterator[str]:
    if (outage := of(world)) and DNS.of(world.group):
        yield f"The DNS records of group '{world.group.name}' were neither checked nor mended. {outage.remark}"
