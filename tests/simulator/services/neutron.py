# SPDX-License-Identifier: GPL-3.0-or-later
"""One network with a router, its ports, and floating IPs."""

from ..project import ID, uuid
from . import names
from .routing import ApiError, one, route

PRIVATE, PUBLIC, SUBNET = uuid(0, 3), uuid(1, 3), uuid(2, 3)
NETWORKS = {
    PRIVATE: {"id": PRIVATE, "name": "private", "project_id": ID, "subnets": [SUBNET]},
    PUBLIC: {"id": PUBLIC, "name": "public", "project_id": "other", "subnets": ["outer"], "router:external": True},
}


def _free(prefix, used):
    """The lowest, so that an address that was given up is soon another's."""
    return next(it for it in (f"{prefix}.{n // 250}.{n % 250 + 2}" for n in range(60_000)) if it not in used)


def new_port(project, **fields):
    used = {it["fixed_ips"][0]["ip_address"] for it in project.ports.values()}
    wanted = (fields.pop("fixed_ips", None) or [{}])[0].get("ip_address", _free("127.10", used))
    if wanted in used:
        raise ApiError(409, f"IP address {wanted} already allocated in subnet {SUBNET}")
    usual = {"network_id": PRIVATE, "device_id": "", "security_groups": [uuid(0, 1)], "mac_address": "fa:16:3e:0:0:1"}
    usual |= {"dns_name": ""} if project.publishes else {}
    return project.add(project.ports, **usual | fields, fixed_ips=[{"ip_address": wanted, "subnet_id": SUBNET}])


def remove_port(project, key):
    names.rename(project, project.ports.pop(key), "")
    for floating in project.floating_ips.values():
        if floating["port_id"] == key:
            floating["port_id"] = None
            names.follow(project, floating)


def new_floating_ip(project, **fields):
    address = f"127.24.{(number := project.number()) // 250}.{number % 250 + 2}"
    _require_vacant(project, fields.get("port_id"), None)
    usual = {"floating_network_id": PUBLIC, "port_id": None}
    floating = project.add(project.floating_ips, **usual | fields, floating_ip_address=address)
    names.follow(project, floating)
    return floating


def _require_vacant(project, port_id, own):
    if port_id:
        one(project.ports, port_id)
        if any(it["port_id"] == port_id and it is not own for it in project.floating_ips.values()):
            raise ApiError(409, "That fixed IP already has a floating IP")


def _network(project, network):
    return {**network, "dns_domain": "neutron.test." if project.publishes else ""}


@route("network", "GET", "/networks")
def networks(project, query, body):
    wanted = [*query.get("id", ()), *query.get("name", ())]
    return {
        "networks": [_network(project, it) for it in NETWORKS.values() if it["id"] in wanted or it["name"] in wanted]
    }


@route("network", "GET", "/networks/*")
def network(project, query, body, key):
    return {"network": _network(project, one(NETWORKS, key))}


@route("network", "GET", "/subnets")
def subnets(project, query, body):
    return {"subnets": [{"id": SUBNET, "name": "private", "ip_version": 4, "ipv6_address_mode": None}]}


@route("network", "GET", "/routers/*")
def router(project, query, body, key):
    return {"router": {"external_gateway_info": {"network_id": PUBLIC}}}


@route("network", "GET", "/extensions")
def extensions(project, query, body):
    return {"extensions": [{"alias": "router"}, {"alias": "security-group"}]}


@route("network", "GET", "/quotas/*/details")
def quotas(project, query, body, key):
    return {}


@route("network", "GET", "/ports")
def ports(project, query, body):
    if "device_owner" in query:
        return {"ports": [{"device_id": "router", "fixed_ips": [{"ip_address": "127.10.0.1", "subnet_id": SUBNET}]}]}
    return {"ports": [{"name": "", "device_owner": "", **it} for it in project.ports.values()]}


@route("network", "GET", "/ports/*")
def port(project, query, body, key):
    return {"port": one(project.ports, key)}


@route("network", "POST", "/ports")
def create_ports(project, query, body):
    if "port" in body:
        return {"port": new_port(project, **body["port"])}
    return {"ports": [new_port(project, **it) for it in body["ports"]]}


@route("network", "PUT", "/ports/*")
def update_port(project, query, body, key):
    port = one(project.ports, key)
    # Clearing `device_id` tells Nova nothing, so the guest keeps its interface.
    port["aside"] = port["device_id"] or port.get("aside") if body["port"].get("device_id") == "" else None
    names.rename(project, port, body["port"].get("dns_name", port.get("dns_name")))
    port.update(body["port"])
    return {"port": project.ports[key]}


@route("network", "DELETE", "/ports/*")
def delete_port(project, query, body, key):
    remove_port(project, one(project.ports, key)["id"])


@route("network", "GET", "/floatingips")
def floating_ips(project, query, body):
    return {"floatingips": list(project.floating_ips.values())}


@route("network", "GET", "/floatingips/*")
def floating_ip(project, query, body, key):
    return {"floatingip": one(project.floating_ips, key)}


@route("network", "POST", "/floatingips")
def create_floating_ip(project, query, body):
    return {"floatingip": new_floating_ip(project, **body["floatingip"])}


@route("network", "PUT", "/floatingips/*")
def update_floating_ip(project, query, body, key):
    found, wanted = one(project.floating_ips, key), body["floatingip"]
    _require_vacant(project, wanted.get("port_id"), found)
    found.update(wanted)
    names.follow(project, found)
    return {"floatingip": found}


@route("network", "DELETE", "/floatingips/*")
def delete_floating_ip(project, query, body, key):
    names.follow(project, {**project.floating_ips.pop(one(project.floating_ips, key)["id"]), "port_id": None})
