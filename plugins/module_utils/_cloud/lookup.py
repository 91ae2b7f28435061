# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding a resource by its name or its id."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from .._core.errors import InvalidInput
from . import extensions
from .connection import Cloud
from .replies import Json

_IMAGE_SCOPES: tuple[Json, ...] = (
    {},
    {"os_hidden": "true"},
    {"visibility": "shared", "member_status": "all"},
    {"visibility": "community"},
)
"""Glance lists the later ones only on request, although Nova boots from them. The first that has the name wins."""


def is_uuid(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text) is not None


def as_id(text: str) -> str | None:
    """The id that this is, however it was copied."""
    return key if is_uuid(key := text.strip().lower()) else None


def pick(kind: str, wanted: str, items: Iterable[Json]) -> Json:
    """The one item that has this id or, failing that, exactly this name."""
    by_id = {str(item["id"]): item for item in items}
    if found := by_id.get(wanted) or by_id.get(as_id(wanted) or wanted):
        return found
    named = sorted(key for key, item in by_id.items() if item.get("name") == wanted)
    if len(named) > 1:
        raise InvalidInput(f"The {kind} name '{wanted}' is ambiguous. Use one of these ids: {', '.join(named)}.")
    if not named:
        raise InvalidInput(f"No {kind} with the name or id '{wanted}' is visible to this project.")
    return by_id[named[0]]


def image(cloud: Cloud, wanted: str) -> Json:
    if (key := as_id(wanted)) and (found := cloud.image.find(f"/images/{key}")):
        return found
    # Glance reads "word:" at the start of a name filter as an operator.
    for scope in _IMAGE_SCOPES:
        named = cloud.image.list("/images", "images", params={"name": f"eq:{wanted}", **scope})
        # An admin sees every project's images. A community image is anybody's to use.
        if offered := named if scope.get("visibility") == "community" else usable(cloud, named):
            return _pick_image(wanted, offered)
        if shared := [it for it in named if it["visibility"] == "shared" and _is_shared_with_project(cloud, it)]:
            return _pick_image(wanted, shared)
    return pick("image", wanted, ())


def _pick_image(wanted: str, named: list[Json]) -> Json:
    """Clouds deactivate an image and give its name to the next.

    A later scope is never searched for an active one: it may hold a stranger's image of that name.
    """
    return pick("image", wanted, [it for it in named if it["status"] == "active"] or named)


def _is_shared_with_project(cloud: Cloud, found: Json) -> bool:
    return cloud.image.find(f"/images/{found['id']}/members/{cloud.project_id}") is not None


def flavors(cloud: Cloud) -> list[Json]:
    """Public flavors, and the private ones that the caller may see."""
    return cloud.compute.list("/flavors/detail", "flavors", params={"is_public": "None"})


def is_offered(cloud: Cloud, found: Json) -> bool:
    """An admin also sees disabled flavors, and other projects' private ones."""
    if found.get("OS-FLV-DISABLED:disabled"):
        return False
    if found.get("os-flavor-access:is_public", True) or "admin" not in cloud.roles:
        return True
    access = cloud.compute.get(f"/flavors/{found['id']}/os-flavor-access")["flavor_access"]
    return any(it["tenant_id"] == cloud.project_id for it in access)


def flavor(cloud: Cloud, wanted: str) -> Json:
    return pick("flavor", wanted, flavors(cloud))


def network(cloud: Cloud, wanted: str) -> Json:
    return networks(cloud, [wanted])[0]


def networks(cloud: Cloud, wanted: Sequence[str]) -> list[Json]:
    """In the order asked for, from one request for the ids and one for the names."""
    ids = [key for it in wanted if (key := as_id(it))]
    found = cloud.network.list("/networks", "networks", params={"id": ids}) if ids else []
    if names := sorted(set(wanted) - {it["id"] for it in found}):
        found += usable(cloud, cloud.network.list("/networks", "networks", params={"name": names}))
    return [pick("network", it, found) for it in wanted]


def security_groups(cloud: Cloud) -> list[Json]:
    """The project's own security groups."""
    listed = extensions.listing(cloud, "security-groups", {"project_id": cloud.project_id})
    return cloud.foresee_security_groups(listed) if cloud.foresee_security_groups else listed


def security_groups_called(cloud: Cloud, wanted: str) -> list[Json]:
    """By name or id, with those that other projects share."""
    key = as_id(wanted)
    found = extensions.listing(cloud, "security-groups", {"id": key} if key else {"name": wanted})
    return found if key else usable(cloud, found)


def security_group(cloud: Cloud, wanted: str) -> Json:
    if not (found := security_groups_called(cloud, wanted)):
        extensions.require(cloud, extensions.SECURITY_GROUP, "security_groups")
    return pick("security group", wanted, found)


def project_name(cloud: Cloud, project_id: str) -> str:
    """Its id, if it is gone or the caller may not see it."""
    reply = cloud.identity.send("GET", f"/projects/{quote(project_id, safe='')}", tolerate=(403, 404))
    return str(reply.body.get("project", {}).get("name") or project_id)


def has_key_pair(cloud: Cloud, name: str) -> bool:
    return cloud.compute.find(f"/os-keypairs/{quote(name, safe='')}") is not None


def usable(cloud: Cloud, items: list[Json]) -> list[Json]:
    """An admin sees other projects' private things. They must neither be picked by name nor make a name ambiguous."""

    def offered(item: Json) -> bool:
        own = cloud.project_id in (item.get("project_id"), item.get("owner"))
        return bool(own or item.get("shared") or item.get("router:external") or item.get("visibility") == "public")

    return list(filter(offered, items)) if "admin" in cloud.roles else items
