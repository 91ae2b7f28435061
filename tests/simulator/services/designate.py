# SPDX-License-Identifier: GPL-3.0-or-later
"""One DNS zone, which may be deleted."""

from .routing import ApiError, one, route


def _zone(project):
    if project.zone["action"] == "DELETE":
        raise ApiError(404, "Could not find Zone")
    return project.zone


@route("dns", "GET", "/zones")
def zones(project, query, body):
    return {"zones": [project.zone]}


@route("dns", "GET", "/zones/*")
def zone(project, query, body, key):
    return _zone(project)


@route("dns", "GET", "/reverse/floatingips")
def ptrs(project, query, body):
    return {"floatingips": []}


@route("dns", "GET", "/limits")
def limits(project, query, body):
    return {}


@route("dns", "GET", "(?:/zones/.+)?/recordsets")
def recordsets(project, query, body):
    prefix = query.get("description", "").rstrip("*")
    return {"recordsets": [it for it in project.recordsets.values() if it["description"].startswith(prefix)]}


@route("dns", "POST", "/zones/*/recordsets")
def create_recordset(project, query, body, zone_id):
    if any(it["name"] == body["name"] for it in project.recordsets.values()):
        raise ApiError(409, "Duplicate RecordSet")
    return project.add(project.recordsets, **body, zone_id=_zone(project)["id"], status="ACTIVE")


@route("dns", "PUT", "/zones/*/recordsets/*")
def update_recordset(project, query, body, zone_id, key):
    one(project.recordsets, key).update(body)
    return project.recordsets[key]


@route("dns", "DELETE", "/zones/*/recordsets/*")
def delete_recordset(project, query, body, zone_id, key):
    del project.recordsets[one(project.recordsets, key)["id"]]
