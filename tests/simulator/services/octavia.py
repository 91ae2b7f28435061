# SPDX-License-Identifier: GPL-3.0-or-later
"""Pools, and monitors that act as an amphora's do.

HAProxy takes a new member for well until its first check, and one that is enabled later for sick until it passes.
After that it takes three failures in a row. Octavia hears of each change some seconds later.
"""

from ..project import ID, OK
from . import neutron, ovn
from .routing import ApiError, one, route

FALLS = 3
REPORT_SECONDS = 9


def new_pool(project, name, delay, provider="amphora"):
    """`delay` is the seconds between its monitor's checks, or None for no monitor."""
    return project.add(project.pools, name=name, delay=delay, provider=provider)


def _holder(project, pool, fields):
    endpoint = (pool["id"], fields["address"], fields["protocol_port"])
    same = (it for it in project.entries.values() if (it["pool_id"], it["address"], it["protocol_port"]) == endpoint)
    return next(same, None)


def put_entry(project, pool, fields, *, in_batch=False):
    entry = _holder(project, pool, fields)
    new = entry is None
    if new:
        entry = project.add(project.entries, pool_id=pool["id"], provisioning_status="ACTIVE", admin_state_up=None)
    was_enabled = entry["admin_state_up"]
    entry.update(fields)
    if pool["provider"] == "ovn":
        ovn.create(project, pool, entry, in_batch=in_batch) if new else ovn.update(project, pool, entry)
    elif entry["admin_state_up"] != was_enabled:
        _switch(project, pool, entry, up=entry["admin_state_up"] and (new or not pool["delay"]))
    return entry


def _switch(project, pool, entry, *, up):
    turn = project.number()
    status = "OFFLINE" if not up else "ONLINE" if pool["delay"] else "NO_MONITOR"
    entry.update(up=up, failures=FALLS - 1, operating_status=status, turn=turn)

    def is_current():
        return entry["turn"] == turn and entry["id"] in project.entries

    def check():
        if not is_current():
            return
        entry["failures"] = (
            0
            if project.answer(entry["address"], entry["protocol_port"]) == OK and not pool.get("shut_out")
            else entry["failures"] + 1
        )
        entry["up"] = not entry["failures"] or (entry["up"] and entry["failures"] < FALLS)
        said = "ONLINE" if entry["up"] else "ERROR"
        if said != entry.get("said"):
            entry["said"] = said
            project.later(REPORT_SECONDS, lambda: is_current() and entry.update(operating_status=said))
        project.later(pool["delay"], check)

    entry["said"] = None
    if entry["admin_state_up"] and pool["delay"]:
        project.later(pool["delay"], check)
        if not up:
            project.later(1, lambda: is_current() and entry.update(operating_status="ERROR"))


def _view(pool):
    return {
        "id": pool["id"],
        "name": pool["name"],
        "loadbalancers": [{"id": ovn.BALANCER if pool["provider"] == "ovn" else pool["id"]}],
        "listeners": [{}],
        "healthmonitor_id": pool["id"] if pool["delay"] else None,
        "provisioning_status": "ACTIVE",
    }


@route("load-balancer", "GET", "/lbaas/pools")
def pools(project, query, body):
    return {"pools": list(map(_view, project.pools.values()))}


@route("load-balancer", "GET", "/lbaas/pools/*")
def pool(project, query, body, key):
    return {"pool": _view(one(project.pools, key))}


@route("load-balancer", "GET", "/lbaas/loadbalancers/*")
def balancer(project, query, body, key):
    fields = {"name": "web", "provisioning_status": "ACTIVE", "vip_network_id": neutron.PRIVATE, "vip_address": ""}
    return {"loadbalancer": {**fields, "project_id": ID, "provider": "ovn" if key == ovn.BALANCER else "amphora"}}


@route("load-balancer", "GET", "/lbaas/healthmonitors/*")
def monitor(project, query, body, key):
    fields = {"delay": project.pools[key]["delay"], "timeout": 1, "max_retries": 1, "max_retries_down": FALLS}
    return {"healthmonitor": {**fields, "type": "HTTP", "provisioning_status": "ACTIVE"}}


@route("load-balancer", "GET", "/lbaas/quotas/.+")
def quotas(project, query, body):
    return {"quota": {"member": -1}}


@route("load-balancer", "GET", "/lbaas/pools/*/members")
def members(project, query, body, key):
    return {"members": [it for it in project.entries.values() if it["pool_id"] == key]}


@route("load-balancer", "PUT", "/lbaas/pools/*/members")
def put_members(project, query, body, key):
    assert query == {"additive_only": "true"}
    for fields in body["members"]:
        put_entry(project, one(project.pools, key), fields, in_batch=True)


@route("load-balancer", "POST", "/lbaas/pools/*/members")
def create_member(project, query, body, key):
    if _holder(project, one(project.pools, key), body["member"]):
        raise ApiError(409, "Another member on this pool is already using that ip and protocol_port")
    return {"member": put_entry(project, project.pools[key], body["member"])}


@route("load-balancer", "DELETE", "/lbaas/pools/*/members/*")
def delete_member(project, query, body, pool_id, key):
    entry = project.entries.pop(one(project.entries, key)["id"])
    if project.pools[pool_id]["provider"] == "ovn":
        ovn.delete(project, entry)
