# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The project's quotas, under the names that `openstack quota set` and its errors use."""

from __future__ import annotations

from .._core.errors import CloudError, FlotillaError
from . import balancers
from .connection import Cloud
from .replies import Json
from .service import Service

_NOVA = {
    "instances": ("maxTotalInstances", "totalInstancesUsed"),
    "cores": ("maxTotalCores", "totalCoresUsed"),
    "ram": ("maxTotalRAMSize", "totalRAMUsed"),
    "server_groups": ("maxServerGroups", "totalServerGroupsUsed"),
    "server_group_members": ("maxServerGroupMembers", ""),  # counted for each server group, by the caller
}
_NEUTRON = {
    "ports": "port",
    "floating_ips": "floatingip",
    "security_groups": "security_group",
    "security_group_rules": "security_group_rule",
}
_CINDER = ("volumes", "gigabytes", "snapshots")
_UNIFIED = {"instances": "servers", "cores": "class:VCPU", "ram": "class:MEMORY_MB"}
"""Keystone's names, where they are not Nova's."""

SERVICES = ("Nova", "Neutron", "Cinder", "Octavia", "Glance")


def service_of(name: str) -> str:
    if name == "pool_members":
        return "Octavia"
    return "Nova" if name in _NOVA else "Neutron" if name in _NEUTRON else "Cinder"


def read(cloud: Cloud, service: str) -> dict[str, tuple[int, int]]:
    """(limit, used) for those of a service's quotas that are limited and that the cloud shows."""
    found: dict[str, tuple[int, int]] = {}
    if service == "Nova":
        path = f"/limits?tenant_id={cloud.project_id}" if cloud.visits else "/limits"
        shown = _shown(cloud.compute, path).get("limits", {}).get("absolute", {})
        found |= {name: (shown.get(limit, -1), shown.get(used, 0)) for name, (limit, used) in _NOVA.items()}
        found = _without_unregistered(cloud, found)
    elif service == "Glance":
        count = _shown(cloud.image, "/info/usage").get("usage", {}).get("image_count_total")
        found |= {"images": (count["limit"], count["usage"])} if count else {}
    elif service == "Neutron":
        shown = _shown(cloud.network, f"/quotas/{cloud.project_id}/details").get("quota", {})
        found |= {name: (shown[key]["limit"], shown[key]["used"]) for name, key in _NEUTRON.items() if key in shown}
    elif service == "Octavia":
        found |= _of_pool_members(cloud)
    else:
        found |= {name: quota for name, quota in of_cinder(cloud).items() if name in _CINDER}
    return {name: quota for name, quota in found.items() if quota[0] >= 0}


def of_cinder(cloud: Cloud) -> dict[str, tuple[int, int]]:
    """As `read`, and with those for each volume type, such as `snapshots_ssd`."""
    shown = _shown(cloud.volume, f"/os-quota-sets/{cloud.project_id}?usage=true").get("quota_set", {})
    return {
        name: (it["limit"], it["in_use"]) for name, it in shown.items() if isinstance(it, dict) and it["limit"] >= 0
    }


def registered(cloud: Cloud) -> set[str]:
    """Those of Nova's quotas that are unified limits in Keystone."""
    try:
        listed = {it["resource_name"] for it in cloud.identity.list("/registered_limits", "registered_limits")}
    except FlotillaError:
        return set()
    return {name for name in _NOVA if _UNIFIED.get(name, name) in listed}


def _without_unregistered(cloud: Cloud, found: dict[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
    """With unified limits Nova shows 0 for a limit that Keystone lacks, and by default does not enforce it."""
    if all(limit for limit, _used in found.values()):
        return found
    known = registered(cloud)
    return {name: quota for name, quota in found.items() if quota[0] or name in known or not known}


def _of_pool_members(cloud: Cloud) -> dict[str, tuple[int, int]]:
    """Octavia shows no usage, and no limit for a project that has the default one."""
    limit = _shown(cloud.load_balancer, f"/lbaas/quotas/{cloud.project_id}").get("quota", {}).get("member")
    if limit is None:
        limit = _shown(cloud.load_balancer, f"/lbaas/quotas/{cloud.project_id}/default").get("quota", {}).get("member")
    if limit is None or limit < 0:
        return {}
    return {"pool_members": (limit, sum(len(pool["members"]) for pool in balancers.pools(cloud)))}


def _shown(service: Service, path: str) -> Json:
    """A cloud that hides its quotas still enforces them, at the write."""
    try:
        return service.get(path)
    except CloudError as error:
        if error.status in (403, 404):
            return {}
        raise
