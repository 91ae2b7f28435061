# SPDX-License-Identifier: GPL-3.0-or-later
"""What people, and the cloud itself, do to a project between two tasks."""

from .services import nova

MIGRATION_SECONDS = 400


def to_server(project, action, server):
    status = server["status"] if not server["task"] else "busy"
    match action, status:
        case "sicken", _:
            server["ailing"] = True
        case "age", _:
            server.update(aged=True, created_at="2001-01-01T00:00:00Z")
        case "cure", _:
            server["ailing"] = False
        case "lock" | "unlock", _:
            server["locked"] = action == "lock"
        case "delete", _:
            nova.destroy(project, server)
        case "stop", "ACTIVE":
            nova.change(project, server, status="SHUTOFF", on=False, by_hand=True)
        case "maintain", "ACTIVE":  # as the drain of its host does with `stop_blocked`
            server["metadata"]["flotilla:stopped"] = "its host"
            nova.change(project, server, status="SHUTOFF", on=False, by_hand=True)
        case "pause", "ACTIVE":
            nova.change(project, server, status="PAUSED", on=False)
        case "deafen", _:  # its guest ignores a shutdown
            server["deaf"] = True
        case "lose_host", _:  # Nova does, and the guest runs on
            server["host_down"] = True
        case "find_host", _:
            server["host_down"] = False
            server.pop("queued", lambda: None)()
        case "crash", "ACTIVE":
            nova.change(project, server, status="ERROR", on=False, fault="The host has failed")
        case "shelve", "ACTIVE" | "SHUTOFF":
            nova.change(project, server, status="SHELVED_OFFLOADED", on=False)
            _set_volumes(project, server, "reserved")
        case "start", "ERROR" if server["on"]:  # an admin resets its state
            nova.change(project, server, status="ACTIVE", fault=None, migrated=False)
        case "start", "SHUTOFF" | "SHELVED_OFFLOADED" | "PAUSED" | "ERROR" if server["launched"]:
            nova.change(project, server, status="ACTIVE", on=True, fault=None)
            _set_volumes(project, server, "in-use")
        case "migrate", "ACTIVE":
            server["metadata"]["flotilla:move"] = "{}"  # as after a run that was killed
            nova.change(project, server, status="MIGRATING", task="migrating")
            project.later(MIGRATION_SECONDS, lambda: _land(project, server))
        case "roll_back", "ACTIVE":  # a live migration, as libvirt ends it
            nova.change(project, server, status="ERROR", migrated=True)
        case "fail_request", "ACTIVE":
            nova.change(project, server, status="ERROR", migrated=False, fault="A request has failed")
        case "disable", _:
            for entry in project.entries.values():
                if project.server_at(entry["address"]) is server:
                    entry.update(admin_state_up=False, up=False, operating_status="OFFLINE", turn=None)


def _set_volumes(project, server, status):
    for key in server["volumes"]:
        project.volumes[key]["status"] = status


def _land(project, server):
    if server["task"] == "migrating":
        nova.change(project, server, status="ACTIVE", task=None)


def to_project(project, action):
    match action:
        case "delete_zone":
            project.zone["action"] = "DELETE"
            project.recordsets.clear()
        case "delete_image":
            project.images.popitem() if len(project.images) > 1 else None
        case "delete_first_image":
            del project.images[next(iter(project.images))]
        case "delete_key":
            for key in project.image_data:
                project.records.pop(key, None)
        case "shut_out_monitor":  # that of the second pool, whatever the guests answer
            for pool in list(project.pools.values())[1:]:
                pool["shut_out"] = True
        case "stop_prometheus" | "start_prometheus":
            project.metrics.instead = lambda: [] if action == "stop_prometheus" else None
        case "fill_zone":
            project.full_zones.add("az1")
        case "fill_quota":
            project.instance_quota = max(len(project.servers) - 1, 1)


def end_trouble(project):
    project.full_zones.clear()
    for pool in project.pools.values():
        pool["shut_out"] = False
    project.instance_quota = -1
    project.zone["action"] = "NONE"
    for server in project.servers.values():
        to_server(project, "find_host", server)
    tasks = {it["task"] for it in project.servers.values()}
    project.sleep(MIGRATION_SECONDS if tasks & {"migrating", "powering-off"} else 5)
    for server in list(project.servers.values()):
        for action in (
            "cure",
            "unlock",
            *(() if server["status"] == "SHUTOFF" and not server.get("by_hand") else ("start",)),
        ):
            to_server(project, action, server)
