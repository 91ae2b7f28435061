# SPDX-License-Identifier: GPL-3.0-or-later
"""Neutron's security groups and their rules. Only the one named SHUT keeps anything out."""

from ..project import uuid
from .routing import ApiError, one, route


def _shown(project, key):
    rules = [it for it in project.rules.values() if it["security_group_id"] == key]
    made = project.made_security_groups.get(key, {})
    return {"id": key, "name": one(project.security_groups, key), **made, "security_group_rules": rules}


@route("network", "GET", "/security-groups")
def security_groups(project, query, body):
    listed = (_shown(project, key) for key in project.security_groups)
    return {"security_groups": [it for it in listed if all(query.get(by, it[by]) == it[by] for by in ("id", "name"))]}


@route("network", "GET", "/security-groups/*")
def security_group(project, query, body, key):
    return {"security_group": _shown(project, key)}


@route("network", "POST", "/security-groups")
def create_security_group(project, query, body):
    key = uuid(project.number() + 100, 1)
    project.security_groups[key] = body["security_group"]["name"]
    project.made_security_groups[key] = {**body["security_group"], "created_at": project.stamp()}
    for ethertype in ("IPv4", "IPv6"):
        project.add(project.rules, security_group_id=key, direction="egress", ethertype=ethertype)
    return {"security_group": _shown(project, key)}


@route("network", "DELETE", "/security-groups/*")
def delete_security_group(project, query, body, key):
    """The rules of other groups that name it go with it."""
    one(project.security_groups, key)
    if any(key in it["security_groups"] for it in project.ports.values()):
        raise ApiError(409, f"Security Group {key} in use.")
    del project.security_groups[key]
    for rule in list(project.rules.values()):
        if key in (rule["security_group_id"], rule.get("remote_group_id")):
            del project.rules[rule["id"]]


@route("network", "POST", "/security-group-rules")
def create_rules(project, query, body):
    for rule in body["security_group_rules"]:
        one(project.security_groups, rule["security_group_id"])
        one(project.security_groups, rule.get("remote_group_id", rule["security_group_id"]))
        if any({**rule, "id": key, "created_at": it["created_at"]} == it for key, it in project.rules.items()):
            raise ApiError(409, "Security group rule already exists.")
    return {"security_group_rules": [project.add(project.rules, **it) for it in body["security_group_rules"]]}


@route("network", "DELETE", "/security-group-rules/*")
def delete_rule(project, query, body, key):
    del project.rules[one(project.rules, key)["id"]]
