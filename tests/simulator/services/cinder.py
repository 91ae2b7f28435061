# SPDX-License-Identifier: GPL-3.0-or-later
"""Volumes and their snapshots, in one zone that serves all of Nova's.

A volume's `data` stands for what is on it. A snapshot has a copy, and so has a volume that is made from that.
"""

import json
from string import ascii_lowercase

from ..project import uuid
from .routing import ApiError, one, route


def _view(volume):
    """A shelved server's volume is `reserved`, and Cinder does not say for whom."""
    attached = volume["server_id"] and volume["status"] != "reserved"
    return {
        **volume,
        "metadata": dict(volume["metadata"]),
        "attachments": [{"server_id": volume["server_id"], "device": volume["device"]}] if attached else [],
        "bootable": str(bool(volume["image_id"])),
        "volume_image_metadata": {"image_id": volume["image_id"]},
    }


def all_snapshots(project):
    return {it["id"]: it for volume in project.volumes.values() for it in volume.get("snapshots", {}).values()}


def _used(project):
    volumes, snapshots = project.volumes.values(), all_snapshots(project).values()
    size = sum(it.get("size", 0) for it in (*volumes, *snapshots))
    return {"volumes": len(volumes), "snapshots": len(snapshots), "gigabytes": size}


def _reserve(project, **amounts):
    for name in amounts.keys() & project.volume_quotas.keys():
        if _used(project)[name] + amounts[name] > project.volume_quotas[name]:
            raise ApiError(413, f"Quota exceeded for {name}")


def attach(project, server, key, *, bus, root=False):
    """On the first device that is free. The root disk is the very first."""
    prefix = "/dev/vd" if (bus or "virtio") == "virtio" else "/dev/sd"
    taken = {it["device"] for it in project.volumes.values() if it["server_id"] == server["id"]}
    device = next(prefix + it for it in ascii_lowercase[not root :] if prefix + it not in taken)
    project.volumes[key].update(status="in-use", server_id=server["id"], device=device)


@route("block-storage", "GET", "/volumes/detail")
def volumes(project, query, body):
    wanted = json.loads(query.get("metadata", "{}")).items()
    return {"volumes": [_view(it) for it in project.volumes.values() if wanted <= it["metadata"].items()]}


@route("block-storage", "GET", "/volumes/*")
def volume(project, query, body, key):
    return {"volume": _view(one(project.volumes, key))}


@route("block-storage", "POST", "/volumes")
def create_volume(project, query, body):
    wanted = body["volume"]
    wanted = {**wanted, "id": uuid(0, project.number())}  # a guest tells volumes apart by how their ids begin
    source = wanted.get("snapshot_id") and one(all_snapshots(project), wanted["snapshot_id"])
    image_id = source["image_id"] if source else wanted.get("imageRef")
    if source and (source["status"] != "available" or source["size"] > wanted["size"]):
        raise ApiError(400, "The snapshot is not available, or is larger than the volume")
    _reserve(project, volumes=1, gigabytes=wanted["size"])
    made = project.add(project.volumes, **wanted, status="creating", server_id=None, image_id=image_id)
    made["data"] = source.get("data") if source else None
    project.soon(lambda: made.update(status="available"))
    return {"volume": _view(made)}


@route("block-storage", "DELETE", "/volumes/*")
def delete_volume(project, query, body, key):
    if one(project.volumes, key)["status"] not in (
        "available",
        "deleting",
        "error",
        "error_extending",
        "error_restoring",
    ):
        raise ApiError(400, "The volume is not available")
    if project.volumes[key].get("snapshots"):
        raise ApiError(400, "The volume must not have snapshots")
    project.volumes[key]["status"] = "deleting"
    project.soon(lambda: project.volumes.pop(key, None))


@route("block-storage", "POST", "/volumes/*/metadata")
def set_metadata(project, query, body, key):
    one(project.volumes, key)["metadata"] = project.volumes[key]["metadata"] | body["metadata"]


@route("block-storage", "DELETE", "/volumes/*/metadata/*")
def delete_metadata(project, query, body, key, name):
    one(project.volumes, key)["metadata"].pop(name, None)


@route("block-storage", "GET", "/snapshots/*")
def snapshot(project, query, body, key):
    return {"snapshot": dict(one(all_snapshots(project), key))}


@route("block-storage", "GET", "/snapshots")
def snapshots(project, query, body):
    return {"snapshots": list(map(dict, all_snapshots(project).values()))}


@route("block-storage", "POST", "/snapshots")
def create_snapshot(project, query, body):
    wanted = dict(body["snapshot"])
    source = one(project.volumes, wanted["volume_id"])
    if source["status"] not in ("available", *("in-use",) * wanted.pop("force", False)):
        raise ApiError(400, f"The volume is {source['status']}")
    _reserve(project, snapshots=1, gigabytes=source["size"])
    copied = {name: source.get(name) for name in ("size", "image_id", "data")}
    made = project.add(source.setdefault("snapshots", {}), **wanted, **copied, status="creating")
    project.soon(lambda: made.update(status=source.get("snapshots_end_as", "available")))
    return {"snapshot": dict(made)}


@route("block-storage", "DELETE", "/snapshots/*")
def delete_snapshot(project, query, body, key):
    """A backend that finds the snapshot busy does so after the request was accepted."""
    found = one(all_snapshots(project), key)
    if found["status"] not in ("available", "error"):
        raise ApiError(400, "The snapshot's status must be available or error")
    found["status"] = "deleting"

    def end():
        if project.clones_hold_snapshots and any(it.get("snapshot_id") == key for it in project.volumes.values()):
            found["status"] = "available"
        else:
            del project.volumes[found["volume_id"]]["snapshots"][key]

    project.soon(end)


@route("block-storage", "GET", "/os-quota-sets/*")
def quotas(project, query, body, key):
    used = _used(project)
    return {"quota_set": {name: {"limit": it, "in_use": used[name]} for name, it in project.volume_quotas.items()}}


@route("block-storage", "GET", "/(types|os-availability-zone)(?:/.+)?")
def nothing(project, query, body, what):
    return {"volume_types": [], "availabilityZoneInfo": [{"zoneName": "nova"}]}
