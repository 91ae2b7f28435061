# SPDX-License-Identifier: GPL-3.0-or-later
"""Volumes, in one zone that serves all of Nova's."""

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


def _snapshots(project):
    return {it["id"]: it for volume in project.volumes.values() for it in volume.get("snapshots", {}).values()}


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
    source = wanted.get("snapshot_id") and one(_snapshots(project), wanted["snapshot_id"])
    image_id = source["image_id"] if source else wanted.get("imageRef")
    made = project.add(project.volumes, **wanted, status="creating", server_id=None, image_id=image_id)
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
    return {"snapshot": dict(one(_snapshots(project), key))}


@route("block-storage", "GET", "/snapshots")
def snapshots(project, query, body):
    return {"snapshots": list(map(dict, _snapshots(project).values()))}


@route("block-storage", "GET", "/(types|os-availability-zone|os-quota-sets)(?:/.+)?")
def nothing(project, query, body, what):
    return {"volume_types": [], "availabilityZoneInfo": [{"zoneName": "nova"}]}
