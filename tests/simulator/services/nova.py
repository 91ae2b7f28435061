# SPDX-License-Identifier: GPL-3.0-or-later
"""Servers, and the guests in them."""

from urllib.parse import unquote

from .. import readers
from ..project import EPHEMERAL, FLAVORS, ID, ZONES
from . import cinder, names, neutron
from .routing import ApiError, one, route

SHUTDOWN_TIMEOUT = 60


def boot(project, request):
    zone = request.get("availability_zone") or next((it for it in ZONES if it not in project.full_zones), ZONES[0])
    disks = [it for it in request.get("block_device_mapping_v2", ()) if it["source_type"] == "volume"]
    image_id = request["imageRef"] or project.volumes[disks[0]["uuid"]]["image_id"]
    if image_id not in project.images or 0 <= project.instance_quota <= len(project.servers):
        raise ApiError(*((403, "Quota exceeded for instances") if image_id in project.images else (400, "No image")))
    ports = [one(project.ports, it["port"]) if "port" in it else None for it in request["networks"]]
    if any(it and it["device_id"] for it in ports):
        raise ApiError(409, "The port is still in use")
    if any(one(project.volumes, it["uuid"])["status"] != "available" for it in disks):
        raise ApiError(400, "The volume is not available")
    server = project.add(
        project.servers,
        hand_built="flotilla" not in request.get("metadata", {}),
        name=request["name"],
        status="BUILD",
        task="spawning",
        zone=zone,
        image_id=image_id,
        image_name=project.images[image_id]["name"],
        local_disk=bool(request["imageRef"]),
        fate=project.images[image_id]["name"].partition("-")[0],
        flavor=request["flavorRef"],
        metadata=dict(request.get("metadata", {})),
        tags=list(request.get("tags", ())),
        userdata=readers.userdata(request),
        volumes={it["uuid"]: it["delete_on_termination"] for it in disks},
        updated=project.stamp(),
        installed=not project.needs_roles,
        **dict.fromkeys(("launched", "fault", "description", "application")),
        **dict.fromkeys(("on", "locked", "ailing", "misconfigured", "roles_began"), False),
    )
    for port in (it or neutron.new_port(project, goes_with=server["id"]) for it in ports):
        port["device_id"] = server["id"]
        names.rename(project, port, server["name"].lower())
    server["disk_bus"] = project.images[image_id].get("hw_disk_bus")
    for it in disks:
        bus = it.get("disk_bus", server["disk_bus"])
        cinder.attach(project, server, it["uuid"], bus=bus, root=it.get("boot_index") == 0)
    if zone in project.full_zones or server["fate"] == "dead":
        fault = "No valid host was found." if zone in project.full_zones else "The guest did not start"
        _then(project, server, "spawning", status="ERROR", fault=fault)
    else:
        _then(project, server, "spawning", status="ACTIVE", on=True, launched=project.stamp())
    return server


def change(project, server, **fields):
    if fields.get("on"):
        server["on_since"] = project.now
    server.update(fields, updated=project.stamp())


def _then(project, server, task, **fields):
    """Begin a task, which ends with these fields unless a deletion overtakes it."""
    change(project, server, task=task)
    project.soon(lambda: server["task"] == task and change(project, server, task=None, **fields))


def _by_its_host(project, server, work):
    """A host whose compute service is down gets the request when it is back."""
    if server.get("host_down"):
        server["queued"] = work
    else:
        work()


def _power_off(project, server):
    """A guest that ignores the request loses its power after Nova's `shutdown_timeout`."""

    def end():
        if server["task"] == "powering-off":
            change(project, server, task=None, status="SHUTOFF")

    server["on"] = False
    project.later(SHUTDOWN_TIMEOUT, end) if server.get("deaf") else project.soon(end)


def destroy(project, server):
    if project.servers.pop(server["id"], None) is None:
        return
    for port in [it for it in project.ports.values() if it["device_id"] == server["id"]]:
        port["device_id"] = ""
        names.rename(project, port, "")
        if port.get("goes_with") == server["id"]:
            neutron.remove_port(project, port["id"])
    for key, dies in server["volumes"].items():
        project.volumes[key].update(status="available", server_id=None)
        if dies and not project.volumes[key].get("snapshots"):
            del project.volumes[key]


def _view(project, server):
    own = (it["fixed_ips"][0]["ip_address"] for it in project.ports.values() if it["device_id"] == server["id"])
    return {
        **{key: server[key] for key in ("id", "name", "status", "updated", "locked", "description")},
        "tenant_id": ID,
        "created": server["created_at"],
        "OS-EXT-AZ:availability_zone": server["zone"],
        "OS-EXT-STS:task_state": server["task"],
        "OS-EXT-STS:power_state": 1 if server["on"] else 4,
        "OS-SRV-USG:launched_at": server["launched"],
        "hostId": server["launched"] and f"host of {server['id']}",
        "fault": {"message": server["fault"] or ""},
        "image": {"id": server["image_id"]} if server["local_disk"] else "",
        "flavor": {
            **_flavor(server["flavor"]),
            "original_name": server["flavor"],
            "ephemeral": _ephemeral(server["flavor"]),
        },
        "addresses": {"private": [{"addr": it, "OS-EXT-IPS:type": "fixed"} for it in own]},
        "tags": list(server["tags"]),
        "metadata": dict(server["metadata"]),
        "os-extended-volumes:volumes_attached": [
            {"id": key, "delete_on_termination": dies} for key, dies in server["volumes"].items()
        ],
    }


def _idle(project, key, *statuses):
    server = one(project.servers, key)
    if server["locked"] or server["task"] or server["status"] not in (statuses or ("ACTIVE", "SHUTOFF")):
        raise ApiError(409, f"The server is locked, or in {server['status']} ({server['task']})")
    return server


def _ephemeral(flavor):
    return EPHEMERAL.get(flavor, 0)


def _flavor(name):
    disks = {"disk": 1, "OS-FLV-EXT-DATA:ephemeral": _ephemeral(name)}
    return {"id": name, "name": name, "vcpus": one(FLAVORS, name), "ram": 512 * FLAVORS[name], **disks}


@route("compute", "GET", "/servers(?:/detail)?")
def servers(project, query, body):
    found = (
        it
        for it in project.servers.values()
        if query.get("tags") in (None, *it["tags"]) and query.get("status") in (None, it["status"])
        if query.get("name") in (None, f"^{it['name']}$") or "[0-9]" in query["name"]
    )
    return {"servers": [_view(project, it) for it in found]}


@route("compute", "GET", "/servers/*")
def server(project, query, body, key):
    return {"server": _view(project, one(project.servers, key))}


@route("compute", "POST", "/servers")
def create_server(project, query, body):
    return {"server": {"id": boot(project, body["server"])["id"]}}


@route("compute", "DELETE", "/servers/*")
def delete_server(project, query, body, key):
    found = one(project.servers, key)
    if found["locked"]:
        raise ApiError(409, "The server is locked")
    change(project, found, task="deleting", on=False)
    project.soon(lambda: destroy(project, found))


@route("compute", "POST", "/servers/*/action")
def act(project, query, body, key):
    match next(iter(body.items())):
        case "os-stop", _:
            change(project, found := _idle(project, key, "ACTIVE", "ERROR"), task="powering-off", by_hand=False)
            _by_its_host(project, found, lambda: _power_off(project, found))
        case "unpause", _:
            change(project, found := _idle(project, key, "PAUSED"), task="unpausing")
            _by_its_host(project, found, lambda: _then(project, found, "unpausing", status="ACTIVE", on=True))
        case "os-start", _:
            _then(project, _idle(project, key, "SHUTOFF"), "powering-on", status="ACTIVE", on=True)
        case "resize", wanted:
            found = _idle(project, key)
            if project.refuses_resizes or _ephemeral(wanted["flavorRef"]) < _ephemeral(found["flavor"]):
                _then(project, found, "resize_prep")  # its host refuses before it stops the guest
                return None
            local = ("application", "misconfigured") * found["local_disk"]  # a revert brings that disk back
            found["before"] = {name: found[name] for name in ("flavor", "status", "on", "installed", *local)}
            _then(project, found, "resize_prep", status="VERIFY_RESIZE", on=found["on"], flavor=wanted["flavorRef"])
            found.update(status="RESIZE", on=False)
        case "confirmResize", _:
            found = _idle(project, key, "VERIFY_RESIZE")
            change(project, found, status=found["before"]["status"])
        case "revertResize", _:
            (found := _idle(project, key, "VERIFY_RESIZE")).update(status="REVERT_RESIZE", on=False)
            _then(project, found, "resize_reverting", **found["before"])
        case "createImage", wanted:
            return {"image_id": _snapshot(project, one(project.servers, key), wanted)["id"]}
        case "forceDelete", _:
            change(project, found := one(project.servers, key), status="DELETED", task="deleting")
            project.soon(lambda: destroy(project, found))
        case unknown:
            raise NotImplementedError(unknown)
    return None


def _snapshot(project, server, wanted):
    """Nova takes one of a locked server too."""
    if server["task"] or server["status"] not in ("ACTIVE", "SHUTOFF"):
        raise ApiError(409, f"The server is in {server['status']} ({server['task']})")
    fields = {"name": wanted["name"], "instance_uuid": server["id"], "updated_at": project.stamp()}
    image = project.add(project.snapshots, **wanted["metadata"], **fields, status="saving")
    change(project, server, task="image_uploading")

    def end():
        """An error after the upload, too, makes Nova delete the image."""
        if project.snapshots_fail or server["task"] != "image_uploading":
            project.snapshots.pop(image["id"], None)
        if server["task"] == "image_uploading":
            change(project, server, task=None)

    project.later(project.snapshot_seconds, lambda: image.update(status="active", updated_at=project.stamp()))
    project.later(project.snapshot_seconds + 5, end)
    return image


@route("compute", "POST", "/servers/*/metadata")
def set_metadata(project, query, body, key):
    found = _idle(project, key)
    change(project, found, metadata=found["metadata"] | body["metadata"])


@route("compute", "DELETE", "/servers/*/metadata/*")
def delete_metadata(project, query, body, key, name):
    _idle(project, key)["metadata"].pop(unquote(name), None)


@route("compute", "PUT", "/servers/*/tags/*")
def add_tag(project, query, body, key, tag):
    found = _idle(project, key)
    found["tags"] = list(dict.fromkeys([*found["tags"], unquote(tag)]))


@route("compute", "DELETE", "/servers/*/tags/*")
def delete_tag(project, query, body, key, tag):
    found = _idle(project, key)
    found["tags"] = [it for it in found["tags"] if it != unquote(tag)]


@route("compute", "POST", "/servers/*/os-interface")
def attach_port(project, query, body, key):
    one(project.ports, body["interfaceAttachment"]["port_id"])["device_id"] = _idle(project, key)["id"]


@route("compute", "POST", "/servers/*/os-volume_attachments")
def attach_volume(project, query, body, key):
    volume, found = one(project.volumes, body["volumeAttachment"]["volumeId"]), _idle(project, key)
    if volume["status"] != "available":
        raise ApiError(400, "The volume is not available")
    found["volumes"][volume["id"]] = False
    cinder.attach(project, found, volume["id"], bus=found["disk_bus"])


@route("compute", "DELETE", "/servers/*/os-volume_attachments/*")
def detach_volume(project, query, body, key, volume_id):
    found = _idle(project, key)
    one(found["volumes"], volume_id)
    volume = project.volumes[volume_id]
    if volume["status"] != "in-use":
        raise ApiError(400, "The volume is not in use")
    volume["status"] = "detaching"

    def end():
        if volume["status"] == "detaching":
            del found["volumes"][volume_id]
            volume.update(status="available", server_id=None)

    project.soon(end)


@route("compute", "PUT", "/servers/*/os-volume_attachments/*")
def keep_volume(project, query, body, key, volume_id):
    one(project.servers, key)["volumes"][volume_id] = body["volumeAttachment"]["delete_on_termination"]


@route("compute", "GET", "/servers/*/os-instance-actions")
def actions(project, query, body, key):
    migrated = [{"action": "live-migration"}] if project.servers.get(key, {}).get("migrated") else []
    return {"instanceActions": [*migrated, {"action": "create"}]}


@route("compute", "GET", "/flavors/detail")
def flavors(project, query, body):
    return {"flavors": list(map(_flavor, FLAVORS))}


@route("compute", "GET", "/flavors/*")
def flavor(project, query, body, key):
    return {"flavor": _flavor(key)}


@route("compute", "GET", "/os-availability-zone")
def zones(project, query, body):
    return {"availabilityZoneInfo": [{"zoneName": it, "zoneState": {"available": True}} for it in ZONES]}


@route("compute", "GET", "/os-server-groups")
def server_groups(project, query, body):
    return {"server_groups": []}


@route("compute", "GET", "/limits")
def limits(project, query, body):
    shown = {"maxTotalInstances": project.instance_quota, "totalInstancesUsed": len(project.servers)}
    return {"limits": {"absolute": shown}}
