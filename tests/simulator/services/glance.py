# SPDX-License-Identifier: GPL-3.0-or-later
"""Images to boot from, snapshots of servers, and the hidden ones that hold records and keys."""

from ..project import ID
from .routing import ApiError, one, route


def upload(project, name):
    return project.add(project.images, name=name, status="active", visibility="public", min_disk=0, min_ram=0)


@route("image", "GET", "/images")
def images(project, query, body):
    if "name" in query:
        return {"images": [it for it in project.images.values() if f"eq:{it['name']}" == query["name"]]}
    if "flotilla_saved" in query:
        return {"images": [dict(it) for it in project.snapshots.values()]}
    wanted = [(key, value) for key, value in query.items() if key.startswith("flotilla_")]
    found = [it for it in project.records.values() if all(it[key] == value for key, value in wanted)]
    return {"images": sorted(found, key=lambda it: it["name"], reverse=True)[: int(query["limit"])]}


@route("image", "GET", "/images/*")
def image(project, query, body, key):
    return project.snapshots.get(key) or one(project.images, key)


@route("image", "POST", "/images")
def create_record(project, query, body):
    if body["id"] in project.records:
        raise ApiError(409, "That id is taken")
    return project.add(project.records, **body, owner=ID, status="queued")


@route("image", "PUT", "/images/*/file")
def upload_key(project, query, body, key):
    if project.forbids_uploads:
        raise ApiError(403, "Not allowed to upload image data")
    if one(project.records, key)["status"] != "queued":
        raise ApiError(409, "It has its data")
    project.records[key]["status"], project.image_data[key] = "active", body


@route("image", "GET", "/images/*/file")
def download_key(project, query, body, key):
    return project.image_data.get(one(project.records, key)["id"], b"")


@route("image", "DELETE", "/images/*")
def delete_record(project, query, body, key):
    if project.snapshots.pop(key, None):
        return
    del project.records[one(project.records, key)["id"]]
