# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Nova's calls for moving servers and for learning how a move ended."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile
from urllib.parse import quote

from . import cells, compute
from .connection import Cloud
from .replies import Json

GONE = ("DELETED", "SOFT_DELETED")
SHOWS_GROUP = "2.71"
UNSHELVE_TO_HOST = "2.91"
SHOWS_PIN = "2.96"
_OWN_MIGRATIONS = "2.80"
_EVENT_DETAILS = "2.84"
_ABORT_QUEUED = "2.65"
POST_COPY = "running (post-copy)"  # a migration's status once its guest runs on the destination
CANCEL = "live_migration_cancel"
_BESIDE_MIGRATION = (CANCEL, "live_migration_force_complete", "lock", "unlock")  # actions that set no ERROR


def _newest(cloud: Cloud, *versions: str) -> str | None:
    return next(filter(cloud.compute.supports, versions), None)


def _server_version(cloud: Cloud) -> str | None:
    """2.98 shows the image's properties, 2.96 zone pins, 2.73 a lock's reason, and 2.69 a down cell's servers."""
    return _newest(cloud, "2.98", SHOWS_PIN, "2.73", SHOWS_GROUP, "2.69")


def servers(cloud: Cloud, *, all_projects: bool, filters: Json | None = None) -> list[Json]:
    params = ({"all_tenants": "true"} if all_projects else {}) | (filters or {})
    return cloud.compute.list("/servers/detail", "servers", params=params, version=_server_version(cloud))


def server(cloud: Cloud, server_id: str) -> Json | None:
    return compute.server(cloud, server_id, version=_server_version(cloud))


def living_server(cloud: Cloud, server_id: str) -> Json | None:
    """For a server that a listing left out: it is gone, or its cell is down."""
    with cells.naming_the_outage(cloud, "all of the servers that matter here"):
        found = server(cloud, server_id)
    return found if found and found["status"] not in GONE else None


def group(cloud: Cloud, group_id: str) -> Json | None:
    found = cloud.compute.find(f"/os-server-groups/{group_id}")
    return found["server_group"] if found else None


def group_members(cloud: Cloud, group_id: str) -> list[str]:
    return list((group(cloud, group_id) or {}).get("members", ()))


def image_properties(cloud: Cloud, image_id: str) -> Json:
    """Nothing for an image that is gone or hidden from the caller."""
    reply = cloud.image.send("GET", f"/images/{image_id}", tolerate=(403, 404))
    return reply.body if reply.status == 200 else {}


def volume(cloud: Cloud, volume_id: str) -> Json:
    """Empty if it is gone, or hidden from the caller."""
    return dict(cloud.volume.send("GET", f"/volumes/{volume_id}", tolerate=(403, 404)).body.get("volume", {}))


def boot_volume_properties(cloud: Cloud, volume_ids: Iterable[str]) -> Json:
    """Those of the image that the first bootable one was made from."""
    for volume_id in volume_ids:
        found = volume(cloud, volume_id)
        if found.get("bootable") == "true":
            return dict(found.get("volume_image_metadata") or {})
    return {}


def may_migrate(cloud: Cloud) -> bool:
    """Nova's default policy lets those migrate who may list their own project's migrations."""
    if not cloud.compute.supports(_OWN_MIGRATIONS):
        return False
    params = {"project_id": cloud.project_id, "limit": 1}
    return (
        cloud.compute.send("GET", "/os-migrations", params=params, version=_OWN_MIGRATIONS, tolerate=(403,)).status
        != 403
    )


def migrations(cloud: Cloud, filters: Json, *, all_projects: bool) -> list[Json]:
    """Newest first. A migration belongs to the project that asked for it, and a manager sees it without its hosts."""
    scope, version = ({}, None) if all_projects else ({"project_id": cloud.project_id}, _OWN_MIGRATIONS)
    found = cloud.compute.list("/os-migrations", "migrations", params=scope | filters, version=version)
    return sorted(found, key=lambda migration: (migration["created_at"], migration["id"]), reverse=True)


def live_migrations(cloud: Cloud, server_id: str) -> list[Json]:
    """The one that is queued or under way, with its progress. None for a caller who may not see it."""
    reply = cloud.compute.send("GET", f"/servers/{server_id}/migrations", tolerate=(403, 404))
    return list(reply.body.get("migrations", ()))


def abort(cloud: Cloud, server_id: str, migration_id: int) -> None:
    cloud.compute.delete(f"/servers/{server_id}/migrations/{migration_id}", version=_newest(cloud, _ABORT_QUEUED))


def force_complete(cloud: Cloud, server_id: str, migration_id: int) -> None:
    path = f"/servers/{server_id}/migrations/{migration_id}/action"
    cloud.compute.post(path, {"force_complete": None}, repeatable=True)


def act(cloud: Cloud, server_id: str, action: str, arguments: Json | None = None) -> str:
    """Returns the request's id. At the base microversion `force` exists and evacuation keeps the power state."""
    version = UNSHELVE_TO_HOST if action == "unshelve" and arguments else None
    return cloud.compute.post(f"/servers/{server_id}/action", {action: arguments}, version=version).request_id


def last_action(cloud: Cloud, server_id: str) -> Json:
    actions = cloud.compute.get(f"/servers/{server_id}/os-instance-actions", params={"limit": 1})["instanceActions"]
    return dict(actions[0]) if actions else {"action": "", "request_id": ""}


def since_live_migration(cloud: Cloud, server_id: str) -> list[str] | None:
    """The actions since a server's live migration. None unless that is the last thing that was done to its guest."""
    reply = cloud.compute.send(
        "GET", f"/servers/{server_id}/os-instance-actions", params={"limit": 50}, tolerate=(403, 404)
    )
    actions = [it["action"] for it in reply.body.get("instanceActions", ())]
    since = list(takewhile(_BESIDE_MIGRATION.__contains__, actions))
    return since if actions[len(since) :][:1] == ["live-migration"] else None


def has_released_source(cloud: Cloud, migration_uuid: str) -> bool:
    """A migration holds its server's room on the source until it completes, or a rollback gives that back."""
    if not cloud.offers("placement"):
        return False
    reply = cloud.placement.send("GET", f"/allocations/{migration_uuid}", tolerate=(403,))
    return reply.status == 200 and not reply.body["allocations"]


def events(cloud: Cloud, server_id: str, request_id: str) -> list[Json]:
    """Only an admin gets their `details`."""
    path = f"/servers/{server_id}/os-instance-actions/{request_id}"
    found = cloud.compute.find(path, version=_newest(cloud, _EVENT_DETAILS))
    return list(found["instanceAction"].get("events", ())) if found else []


def set_metadata(cloud: Cloud, server_id: str, key: str, value: str) -> None:
    cloud.compute.post(f"/servers/{server_id}/metadata", {"metadata": {key: value}}, repeatable=True)


def delete_metadata(cloud: Cloud, server_id: str, key: str) -> None:
    cloud.compute.delete(f"/servers/{server_id}/metadata/{quote(key)}")
