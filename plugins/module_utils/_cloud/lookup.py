# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding a resource by its name or its id."""

from __future__ import annotations

import re
from collections.abc import Iterable
from urllib.parse import quote

from .._core.errors import InvalidInput
from .connection import Cloud
from .replies import Json


def is_uuid(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text) is not None


def pick(kind: str, wanted: str, items: Iterable[Json]) -> Json:
    """The one item that has this id or, failing that, exactly this name."""
    by_id = {str(item["id"]): item for item in items}
    if wanted in by_id:
        return by_id[wanted]
    named = sorted(key for key, item in by_id.items() if item.get("name") == wanted)
    if len(named) > 1:
        raise InvalidInput(f"The {kind} name '{wanted}' is ambiguous. Use one of these ids: {', '.join(named)}.")
    if not named:
        raise InvalidInput(f"No {kind} with the name or id '{wanted}' is visible to this project.")
    return by_id[named[0]]


def image(cloud: Cloud, wanted: str) -> Json:
    if is_uuid(wanted) and (found := cloud.image.find(f"/images/{wanted}")):
        return found
    # Glance reads "word:" at the start of a name filter as an operator.
    named = cloud.image.list("/images", "images", params={"name": f"eq:{wanted}"})
    return pick("image", wanted, _usable_first(cloud, named, wanted))


def flavors(cloud: Cloud) -> list[Json]:
    """Public flavors, and the private ones that the caller may see."""
    return cloud.compute.list("/flavors/detail", "flavors", params={"is_public": "None"})


def flavor(cloud: Cloud, wanted: str) -> Json:
    return pick("flavor", wanted, flavors(cloud))


def network(cloud: Cloud, wanted: str) -> Json:
    if is_uuid(wanted) and (found := cloud.network.find(f"/networks/{wanted}")):
        return dict(found["network"])
    named = cloud.network.list("/networks", "networks", params={"name": wanted})
    return pick("network", wanted, _usable_first(cloud, named, wanted))


def security_groups(cloud: Cloud) -> list[Json]:
    """The project's own security groups."""
    return cloud.network.list("/security-groups", "security_groups", params={"project_id": cloud.project_id})


def security_group(cloud: Cloud, wanted: str) -> Json:
    by = "id" if is_uuid(wanted) else "name"
    found = cloud.network.list("/security-groups", "security_groups", params={by: wanted})
    if not found and wanted == "default":  # a new project gets it at the first listing of its own groups
        found = security_groups(cloud)
    return pick("security group", wanted, _usable_first(cloud, found, wanted))


def has_key_pair(cloud: Cloud, name: str) -> bool:
    return cloud.compute.find(f"/os-keypairs/{quote(name, safe='')}") is not None


def _usable_first(cloud: Cloud, items: list[Json], wanted: str) -> list[Json]:
    """An admin sees other projects' private things. They must neither be picked by name nor make a name ambiguous."""
    if "admin" not in cloud.roles:
        return items

    def usable(item: Json) -> bool:
        own = cloud.project_id in (item.get("project_id"), item.get("owner"))
        offered = item.get("shared") or item.get("router:external") or item.get("visibility") == "public"
        return bool(own or offered or item["id"] == wanted)

    return [item for item in items if usable(item)]
