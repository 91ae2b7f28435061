# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The services' JSON as the model's resources."""

from __future__ import annotations

from .._cloud.replies import Json
from .._core.times import parse_time
from .._placement.marks import KEY as MOVE_KEY
from .model.marks import METADATA_KEY, Mark, Role
from .model.resources import Address, Port, SecurityGroup, Server, ServerGroup, Volume
from .model.settings import Placement, Rule


def server(item: Json) -> Server:
    """A server in a cell that is down shows little more than its id, and the status UNKNOWN."""
    metadata, flavor = item.get("metadata") or {}, item.get("flavor") or {}
    launched = item.get("OS-SRV-USG:launched_at")
    return Server(
        item["id"],
        Mark.parse(metadata.get(METADATA_KEY)),
        name=item.get("name", ""),
        status=item["status"],
        task=item.get("OS-EXT-STS:task_state"),
        created=_time(item, "created"),
        launched=parse_time(launched) if launched else None,
        updated=_time(item, "updated"),
        host_id=item.get("hostId", ""),
        zone=item.get("OS-EXT-AZ:availability_zone") or None,
        locked=bool(item.get("locked")),
        fault=(item.get("fault") or {}).get("message", ""),
        vcpus=flavor.get("vcpus", 0),
        ram=flavor.get("ram", 0),
        tags=tuple(item.get("tags", ())),
        moving=MOVE_KEY in metadata,
    )


def port(item: Json) -> Port:
    return Port(
        item["id"],
        Mark.parse(item.get("description")),
        network_id=item["network_id"],
        fixed_ips=tuple(entry["ip_address"] for entry in item["fixed_ips"]),
        device_id=item["device_id"],
        security_group_ids=frozenset(item.get("security_groups", ())),
        port_security=item.get("port_security_enabled", True),
    )


def address(item: Json) -> Address:
    return Address(
        item["id"],
        Mark.parse(item.get("description")),
        ip=item["floating_ip_address"],
        network_id=item["floating_network_id"],
        port_id=item["port_id"],
    )


def volume(item: Json) -> Volume:
    return Volume(
        item["id"],
        Mark.parse((item.get("metadata") or {}).get(METADATA_KEY)),
        name=item.get("name") or "",
        status=item["status"],
        size=item["size"],
        zone=item.get("availability_zone"),
        server_ids=tuple(it["server_id"] for it in item.get("attachments", ()) if it.get("server_id")),
        created=_time(item),
    )


def security_group(item: Json) -> SecurityGroup:
    rules = {rule["id"]: Rule.of(rule) for rule in item["security_group_rules"]}
    return SecurityGroup(item["id"], Mark.parse(item.get("description")), rules, _time(item))


def server_group(item: Json) -> ServerGroup:
    placement = Placement(item["policy"], int((item.get("rules") or {}).get("max_server_per_host", 1)))
    prefix, *parts = item["name"].split(":")
    own = prefix == "flotilla" and len(parts) == 2 and len(parts[1]) == 32
    return ServerGroup(
        item["id"], Mark(parts[0], parts[1], Role.SHARED) if own else None, placement, tuple(item["members"])
    )


def server_group_name(mark: Mark) -> str:
    """A server group has no metadata, and its name allows no `=`."""
    return f"flotilla:{mark.group}:{mark.uid}"


def _time(item: Json, key: str = "created_at") -> float:
    return parse_time(item[key]) if item.get(key) else 0
