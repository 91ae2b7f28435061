# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of updates in place share. All that it reports comes from the cloud."""

from tests.integration.scaling.support import SPEC

AUTO = {"method": "auto", "max_unavailable": 1, "rollback": False}
SMALL = {**SPEC, "flavor": "m1.small"}
APART = {"policy": "anti-affinity"}


def flavors(project):
    return {it["name"]: (it["flavor"]["original_name"], it["status"]) for it in project.servers()}


def metadata(server):
    return {key: value for key, value in server["metadata"].items() if key != "flotilla"}


def tags(server):
    return {tag for tag in server["tags"] if not tag.startswith("flotilla")}


def add_security_group(project, name):
    return project.client().create("neutron", "/security-groups", name=name)["id"]


def security_groups(project):
    """By the name of a port: the names of its security groups."""
    names = {it["id"]: it["name"] for it in project.api.find("neutron", "/security-groups", project_id=project.id)}
    return {port["name"]: {names[key] for key in port["security_groups"]} for port in project.ports()}


def address_pairs(project):
    return {port["name"]: {it["ip_address"] for it in port["allowed_address_pairs"]} for port in project.ports()}


def with_pairs(spec, *addresses):
    nic = {"net-name": "private", "allowed_address_pairs": [{"ip_address": it} for it in addresses]}
    return {**{key: value for key, value in spec.items() if key != "network"}, "nics": [nic]}


def nova_actions(project, name):
    """What Nova has done with a server since its boot, oldest first."""
    path = f"/servers/{project.server(name)['id']}/os-instance-actions"
    return [it["action"] for it in reversed(project.api.call("GET", "nova", path)["instanceActions"])][1:]


def servers_acted_on(log, project):
    """The names of the servers that got an action, such as a resize or its confirmation, in order."""
    names = {f"/v2.1/servers/{it['id']}/action": it["name"] for it in project.servers()}
    return [names[it.path] for it in log.writes if it.path in names]
