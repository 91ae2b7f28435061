# SPDX-License-Identifier: GPL-3.0-or-later
"""Deleting a project and all that is in it."""

from contextlib import suppress

from tests.sandbox.client import ApiError, Client

from .sandbox import Sandbox
from .view import ProjectView
from .waiting import wait_until


def purge(sandbox: Sandbox, project: str) -> None:
    api, view = sandbox.api, ProjectView(sandbox.api, project)
    sandbox.layout.faults(project).unlink(missing_ok=True)
    sandbox.layout.fault_counts(project).unlink(missing_ok=True)
    # First, since Neutron works through a router's addresses whenever one of its ports changes.
    for address in view.floating_ips():
        api.delete("neutron", f"/floatingips/{address['id']}")
    wait_until(lambda: _delete_servers(api, project), what="the project's servers to go")
    for group in view.server_groups():
        api.delete("nova", f"/os-server-groups/{group['id']}")
    wait_until(lambda: _delete_volumes(api, view), what="the project's volumes to go")
    for image in (*view.images(), *view.records()):
        api.delete("glance", f"/images/{image['id']}")
    try:
        _delete_networking(api, project)
    except ApiError:  # the boot of a server that was deleted while building can still add or remove a port
        _delete_networking(api, project)
    _delete_identity(api, project)


def _delete_servers(api: Client, project: str) -> bool:
    """True once there are none. A server in the middle of a move may refuse, and is asked again."""
    servers = ProjectView(api, project).servers()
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


def _delete_networking(api: Client, project: str) -> None:
    for port in api.find("neutron", "/ports", project_id=project, fields=["id", "device_id", "device_owner"]):
        if port["device_owner"] == "network:router_interface":
            api.call("PUT", "neutron", f"/routers/{port['device_id']}/remove_router_interface", {"port_id": port["id"]})
        elif not port["device_owner"].startswith("network:"):
            api.delete("neutron", f"/ports/{port['id']}")
    for path in ("/routers", "/networks", "/security-groups"):
        for item in api.find("neutron", path, project_id=project, fields="id"):
            api.delete("neutron", f"{path}/{item['id']}")


def _delete_identity(api: Client, project: str) -> None:
    for user in api.find("keystone", "/users"):
        if user.get("default_project_id") == project:
            for key in api.find("nova", "/os-keypairs", user_id=user["id"]):
                api.delete("nova", f"/os-keypairs/{key['keypair']['name']}", user_id=user["id"])
            api.delete("keystone", f"/users/{user['id']}")
    api.delete("keystone", f"/projects/{project}")
