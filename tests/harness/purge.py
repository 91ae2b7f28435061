# SPDX-License-Identifier: GPL-3.0-or-later
"""Deleting all that is in a project, and the project."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

from tests.sandbox.client import ApiError, Client

from .balancers import delete_balancers
from .sandbox import Sandbox
from .view import ProjectView
from .waiting import wait_until
from .zones import delete_dns


def purge(sandbox: Sandbox, project: str) -> None:
    api = sandbox.api
    users = [user["id"] for user in api.find("keystone", "/users") if user.get("default_project_id") == project]
    empty(sandbox, project, users)
    try:
        _delete_networks(api, project)
    except ApiError:  # the boot of a server that was deleted while building can still add or remove a port
        _delete_ports(api, project)
        _delete_networks(api, project)
    for user in users:
        api.delete("keystone", f"/users/{user}")
    api.delete("keystone", f"/projects/{project}")


def empty(sandbox: Sandbox, project: str, users: Iterable[str]) -> None:
    """Leaves its users, networks, routers and default security group, and what Neutron will not yet let go."""
    api, view = sandbox.api, ProjectView(sandbox.api, project)
    sandbox.layout.faults(project).unlink(missing_ok=True)
    sandbox.layout.fault_counts(project).unlink(missing_ok=True)
    if sandbox.settings.traffic:
        delete_dns(sandbox, project)
        wait_until(lambda: delete_balancers(api, project), what="the project's load balancers to go")
    # Before the servers, since Neutron works through a router's addresses whenever one of its ports changes.
    for address in view.floating_ips():
        api.delete("neutron", f"/floatingips/{address['id']}")
    broken = api.find("nova", "/os-migrations", project_id=project, status="error")
    wait_until(lambda: _delete_servers(api, project), what="the project's servers to go")
    for migration in broken:  # Nova leaves its share of the source host taken
        api.delete("placement", f"/allocations/{migration['uuid']}")
    for group in view.server_groups():
        api.delete("nova", f"/os-server-groups/{group['id']}")
    wait_until(lambda: _delete_volumes(api, view), what="the project's volumes to go")
    # Data that outlived its row would fail the next upload with that id, and a key's id comes from the time.
    for image in view.images() + [it for it in view.records() if it["status"] != "queued"]:
        api.delete("glance", f"/images/{image['id']}")
    _erase_images(sandbox, project)
    _delete_ports(api, project)
    for group in view.security_groups():
        with suppress(ApiError):
            api.delete("neutron", f"/security-groups/{group['id']}")
    for user in users:
        for key in api.find("nova", "/os-keypairs", user_id=user):
            api.delete("nova", f"/os-keypairs/{key['keypair']['name']}", user_id=user)


def _delete_servers(api: Client, project: str) -> bool:
    """True once there are none. A server in the middle of a move may refuse, and is asked again."""
    servers = ProjectView(api, project).servers()
    if "soft-delete" in api.settings.profiles:
        kept = api.find("nova", "/servers/detail", all_tenants=1, project_id=project, deleted=True)
        kept = [server for server in kept if server["status"] == "SOFT_DELETED"]
        for server in kept:
            with suppress(ApiError):
                api.call("POST", "nova", f"/servers/{server['id']}/action", {"forceDelete": None})
        if kept:
            return False
    for server in servers:
        if server["OS-EXT-STS:task_state"] != "deleting":
            with suppress(ApiError):
                api.delete("nova", f"/servers/{server['id']}")
    return not servers


def _delete_volumes(api: Client, view: ProjectView) -> bool:
    volumes = view.volumes()
    for volume in volumes:
        path = f"/volumes/{volume['id']}"
        with suppress(ApiError):
            if volume["status"] not in ("available", "error", "creating", "deleting"):
                reset = {"status": "available", "attach_status": "detached"}
                api.call("POST", "cinder", f"{path}/action", {"os-reset_status": reset})
            if volume["status"] != "deleting":
                api.delete("cinder", path, cascade=True, force=True)
    return not volumes


def _erase_images(sandbox: Sandbox, project: str) -> None:
    """As `glance-manage db purge_images_table` does. Until then Glance refuses the id of a deleted image."""
    owned = "SELECT id FROM images WHERE owner = ?"
    with closing(sqlite3.connect(sandbox.layout.database("glance"), timeout=60)) as database, database:
        for table in ("image_properties", "image_tags", "image_members", "image_locations"):
            database.execute(f"DELETE FROM {table} WHERE image_id IN ({owned})", [project])
        database.execute("DELETE FROM images WHERE owner = ?", [project])


def _delete_ports(api: Client, project: str) -> None:
    for port in ProjectView(api, project).ports():
        with suppress(ApiError):
            api.delete("neutron", f"/ports/{port['id']}")


def _delete_networks(api: Client, project: str) -> None:
    for port in api.find("neutron", "/ports", project_id=project, device_owner="network:router_interface"):
        api.call("PUT", "neutron", f"/routers/{port['device_id']}/remove_router_interface", {"port_id": port["id"]})
    for path in ("/routers", "/networks", "/security-groups"):
        for item in api.find("neutron", path, project_id=project, fields="id"):
            api.delete("neutron", f"{path}/{item['id']}")
