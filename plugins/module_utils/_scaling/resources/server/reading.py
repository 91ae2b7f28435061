# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Servers, as Nova shows them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ...._cloud import compute, lookup, moves
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.times import format_time
from ...._placement import member_marks
from ...model.marks import METADATA_KEY, Mark, group_tag
from ...model.snapshot import Effect, Server
from ..replies import time_of

ROLE = "server"
_RUNNING, _PAUSED, _SHUTDOWN = 1, 3, 4
_FEW = 2
"""Up to this many servers are fetched one by one rather than listed."""
_SMALL = 50
"""A group of up to this many servers is listed whole, in one request, rather than only what has changed, in two."""


def server_of(item: Json) -> Server:
    """A server in a cell that is down shows little more than its id, and the status UNKNOWN."""
    metadata, flavor = item.get("metadata") or {}, item.get("flavor") or {}
    attached = item.get("os-extended-volumes:volumes_attached") or ()
    addresses = (it for listed in (item.get("addresses") or {}).values() for it in listed)
    return Server(
        item["id"],
        Mark.parse(metadata.get(METADATA_KEY)),
        name=item.get("name", ""),
        created=time_of(item, "created"),
        zone=item.get("OS-EXT-AZ:availability_zone") or None,
        status=item["status"],
        task=item.get("OS-EXT-STS:task_state"),
        launched=time_of(item, "OS-SRV-USG:launched_at") or None,
        updated=time_of(item, "updated"),
        host_id=item.get("hostId", ""),
        locked=bool(item.get("locked")),
        fault=(item.get("fault") or {}).get("message", ""),
        image_id=(item.get("image") or {}).get("id"),
        flavor_name=flavor.get("original_name", ""),
        vcpus=flavor.get("vcpus", 0),
        ram=flavor.get("ram", 0),
        key_name=item.get("key_name") or None,
        config_drive=str(item.get("config_drive")).lower() == "true",
        fixed_ips=tuple(it["addr"] for it in addresses if it.get("OS-EXT-IPS:type") == "fixed"),
        root_gb=flavor.get("disk", 0),
        ephemeral_gb=flavor.get("ephemeral", 0),
        description=item.get("description") or None,
        tags=tuple(item.get("tags", ())),
        metadata=metadata,
        attachments={it["id"]: bool(it.get("delete_on_termination")) for it in attached},
        powered_off=item.get("OS-EXT-STS:power_state") == _SHUTDOWN,
        powered_on=item.get("OS-EXT-STS:power_state") == _RUNNING,
        moving=member_marks.MOVE_KEY in metadata,
        stopped_by_drain=member_marks.STOPPED_KEY in metadata,
        drained=member_marks.decode_drained(metadata.get(member_marks.DRAINED_KEY)),
    )


def _examined(cloud: Cloud, item: Json) -> Server:
    server = server_of(item)
    if server.status != "ERROR" or item.get("OS-EXT-STS:power_state") not in (_RUNNING, _PAUSED):
        return server
    return replace(server, rolled_back=moves.since_live_migration(cloud, server.id) is not None)


def listed(cloud: Cloud, **filters: str) -> list[Server]:
    filters |= {"all_tenants": "true", "project_id": cloud.project_id} if cloud.visits else {}
    return [_examined(cloud, item) for item in cloud.compute.list("/servers/detail", "servers", params=filters)]


def fetched(cloud: Cloud, ids: Collection[str]) -> list[Server]:
    """Without those that Nova says are gone."""
    with cloud.executor(4) as pool:
        found = pool.map(lambda key: compute.server(cloud, key), sorted(filter(lookup.is_uuid, ids)))
        return [_examined(cloud, item) for item in found if item and _is_in_project(cloud, item)]


def _is_in_project(cloud: Cloud, item: Json) -> bool:
    """A group's owner can write any id into its record, and an admin's login can read any server."""
    return not cloud.visits or item.get("tenant_id") == cloud.project_id


def missing(cloud: Cloud, recorded: set[str], related: set[str]) -> list[Server]:
    """A listing leaves out a cell that is down, so a server that still holds a port is asked after by its id."""
    if len(recorded | related) <= _FEW:
        return fetched(cloud, recorded | related)
    found = [server for server in listed(cloud) if server.id in recorded | related]
    return found + fetched(cloud, related - {server.id for server in found})


def refreshed(cloud: Cloud, group_name: str, known: list[Server], size: int) -> Effect:
    awaited, tags = {it.id for it in known}, group_tag(group_name)
    current: dict[str, Server] = {}
    going = [it for it in known if it.going]
    if len(going) > _FEW:  # the plain listing is much cheaper, and tells who is left
        left = _ids(cloud, tags=tags)
        current |= {it.id: it for it in going if it.id in left and len(left & {it.id for it in going}) > _FEW}
    if len(known) - len(going) > 1 and size <= _SMALL:
        current |= {it.id: it for it in listed(cloud, tags=tags) if it.id in awaited}
    elif len(known) - len(going) > _FEW:
        since = format_time(min(it.created for it in known if not it.going) - 60)
        changed = listed(cloud, tags=tags, **{"changes-since": since})
        current |= {it.id: it for it in changed if it.id in awaited and it.status != "DELETED"}
        # A boot that is queued on its host has never been updated, so `changes-since` leaves it out.
        if len(queued := [it for it in known if not it.going and it.id not in current]) > _FEW:
            building = _ids(cloud, tags=tags, status="BUILD")
            current |= {it.id: it for it in queued if it.id in building}
    current |= {server.id: server for server in fetched(cloud, awaited - current.keys())}
    return Effect(tuple(current.values()), drop=tuple(awaited - current.keys()))


def _ids(cloud: Cloud, **filters: str) -> set[str]:
    return {item["id"] for item in cloud.compute.list("/servers", "servers", params=filters)}
