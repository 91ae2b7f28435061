# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Snapshots of groups, from a number of requests that does not grow with their members."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from .._cloud import compute, lookup
from .._cloud.connection import Cloud
from .._cloud.replies import Json
from .._core.times import format_time
from . import reading
from .model.group import Group
from .model.marks import MEMBER_TAG, VOLUME_INDEX_KEY, group_tag
from .model.resources import Address, Port, Resource, Server, ServerGroup, Snapshot, Volume

_PORT_FIELDS = "id description network_id fixed_ips device_id security_groups port_security_enabled"
_ADDRESS_FIELDS = "id description floating_ip_address floating_network_id port_id"
_FEW = 2
"""Up to this many servers are fetched one by one rather than listed."""


def observe(cloud: Cloud, name: str, group: Group | None, *, expected: Collection[str] = ()) -> Snapshot:
    """`group` is None if there is no record. `expected` are servers to ask after if the listing lacks them."""
    return observe_all(cloud, {name: group}, expected=expected)[name]


def observe_all(
    cloud: Cloud, groups: Mapping[str, Group | None], *, expected: Collection[str] = ()
) -> dict[str, Snapshot]:
    only = next(iter(groups)) if len(groups) == 1 else None
    with_volumes = any(group.had_volumes if group else cloud.offers("block-storage") for group in groups.values())
    with ThreadPoolExecutor(6) as pool:
        security_groups = pool.submit(lookup.security_groups, cloud)
        listings: list[Callable[[], Sequence[Resource]]] = [
            lambda: _servers(cloud, tags=group_tag(only) if only else MEMBER_TAG),
            lambda: _ports(cloud),
            lambda: _addresses(cloud),
            lambda: _server_groups(cloud, groups[only] if only else None),
            lambda: _volumes(cloud, only) if with_volumes else [],
        ]
        found = [resource for listed in pool.map(lambda call: call(), listings) for resource in listed]
        found += map(reading.security_group, security_groups.result())
        default = next((it["id"] for it in security_groups.result() if it["name"] == "default"), None)
        seen = {resource.id: resource for resource in found}
        # A server that lost its tags, or whose cell is down, is missing from the listing but still holds its port.
        holders = {it.device_id for it in found if isinstance(it, Port) and it.mark and it.mark.group in groups}
        unlisted = sorted({*holders, *expected, *_peers(groups.values(), seen)} - {"", *seen})
        seen |= {server.id: server for server in pool.map(lambda key: _server(cloud, key), unlisted) if server}
    return {name: Snapshot(_of_group(name, group, seen), default) for name, group in groups.items()}


def refresh_servers(cloud: Cloud, name: str, snapshot: Snapshot, awaited: Collection[str]) -> Snapshot:
    """Look again at the awaited servers alone."""
    known = [snapshot.one(Server, key) for key in awaited]
    current: dict[str, Server] = {}
    going = [it for it in known if it.going]
    if len(going) > _FEW:  # the plain listing is much cheaper, and tells who is left
        left = _server_ids(cloud, tags=group_tag(name))
        current |= {it.id: it for it in going if it.id in left and len(left & {it.id for it in going}) > _FEW}
    if len(known) - len(going) > _FEW:
        since = format_time(min(it.created for it in known if not it.going) - 60)
        listed = _servers(cloud, tags=group_tag(name), **{"changes-since": since})
        current |= {it.id: it for it in listed if it.id in awaited and it.status != "DELETED"}
        # A boot that is queued on its host has never been updated, so `changes-since` leaves it out.
        if len(queued := [it for it in known if not it.going and it.id not in current]) > _FEW:
            building = _server_ids(cloud, tags=group_tag(name), status="BUILD")
            current |= {it.id: it for it in queued if it.id in building}
    unlisted = [key for key in awaited if key not in current]
    with ThreadPoolExecutor(4) as pool:
        current |= {server.id: server for server in pool.map(lambda key: _server(cloud, key), unlisted) if server}
    snapshot = snapshot.changed(current.values(), drop=(key for key in awaited if key not in current))
    booted = {(it.mark.slot, it.mark.turn) for it in current.values() if it.mark and it.status == "ACTIVE"}
    if any(it.mark and (it.mark.slot, it.mark.turn) in booted and not it.device_id for it in snapshot.all(Port)):
        snapshot = snapshot.changed(it for it in _ports(cloud) if it.id in snapshot.resources)
    return snapshot


def refresh_volumes(cloud: Cloud, name: str, snapshot: Snapshot, awaited: Collection[str]) -> Snapshot:
    current = {volume.id: volume for volume in _volumes(cloud, name) if volume.id in awaited}
    return snapshot.changed(current.values(), drop=(key for key in awaited if key not in current))


def _of_group(name: str, group: Group | None, seen: Mapping[str, Resource]) -> dict[str, Resource]:
    marked = {key: it for key, it in seen.items() if it.mark and it.mark.group == name}
    related = {it.device_id for it in marked.values() if isinstance(it, Port)} | _peers([group], seen)
    # Any address may be the user's own, or sit on one of the group's ports.
    others = {key: it for key, it in seen.items() if key in related or isinstance(it, Address | ServerGroup)}
    return others | marked


def _peers(groups: Iterable[Group | None], seen: Mapping[str, Resource]) -> set[str]:
    """The servers in a server group that the user supplied. The policy covers them too."""
    supplied = (seen.get(it.placement.server_group_id or "") for it in groups if it and it.placement)
    return {key for it in supplied if isinstance(it, ServerGroup) for key in it.members}


def _server(cloud: Cloud, server_id: str) -> Server | None:
    found = compute.server(cloud, server_id) if lookup.is_uuid(server_id) else None
    return reading.server(found) if found else None


def _servers(cloud: Cloud, **filters: str) -> list[Server]:
    return [reading.server(item) for item in cloud.compute.list("/servers/detail", "servers", params=filters)]


def _server_ids(cloud: Cloud, **filters: str) -> set[str]:
    return {item["id"] for item in cloud.compute.list("/servers", "servers", params=filters)}


def _neutron(cloud: Cloud, collection: str, fields: str) -> list[Json]:
    """Neutron shows an admin every project's resources unless it is told not to."""
    params = {"project_id": cloud.project_id, "fields": fields.split()}
    return cloud.network.list(f"/{collection}", collection, params=params)


def _ports(cloud: Cloud) -> list[Port]:
    return [port for port in map(reading.port, _neutron(cloud, "ports", _PORT_FIELDS)) if port.mark]


def _addresses(cloud: Cloud) -> list[Address]:
    return [reading.address(item) for item in _neutron(cloud, "floatingips", _ADDRESS_FIELDS)]


def _volumes(cloud: Cloud, name: str | None) -> list[Volume]:
    params = {"metadata": json.dumps({VOLUME_INDEX_KEY: name})} if name else None
    return [reading.volume(item) for item in cloud.volume.list("/volumes/detail", "volumes", params=params)]


def _server_groups(cloud: Cloud, group: Group | None) -> list[ServerGroup]:
    def is_the_one(item: Json) -> bool:
        if not group or not group.placement:
            return False
        return bool(item["id"] == group.placement.server_group_id or item["name"].endswith(group.uid))

    return [reading.server_group(item) for item in compute.server_groups(cloud, until=is_the_one)]
