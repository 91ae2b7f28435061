# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Compute hosts and their capacity. By default only an admin may ask for any of this."""

from __future__ import annotations

from .connection import Cloud
from .replies import Json

_ALL_CLASSES = "1.29"  # from here on, a provider's summary holds every resource class


def compute_services(cloud: Cloud) -> list[Json] | None:
    """None if the caller may not see them. From 2.69 the hosts of a cell that is down are listed too."""
    version = "2.69" if cloud.compute.supports("2.69") else None
    reply = cloud.compute.send(
        "GET", "/os-services", params={"binary": "nova-compute"}, version=version, tolerate=(403,)
    )
    return None if reply.status == 403 else list(reply.body["services"])


def aggregates(cloud: Cloud) -> list[Json]:
    return cloud.compute.list("/os-aggregates", "aggregates")


def providers(cloud: Cloud) -> dict[str, list[str]]:
    """The ids of each host's resource providers: one, unless the host manages bare metal."""
    found: dict[str, list[str]] = {}
    for hypervisor in cloud.compute.list("/os-hypervisors/detail", "hypervisors"):
        found.setdefault(hypervisor["service"]["host"], []).append(hypervisor["id"])
    return found


def residents(cloud: Cloud, names: list[str]) -> dict[str, dict[str, str]]:
    """The ids and names of the servers on each of these hosts, soft-deleted ones included."""
    known = providers(cloud)

    def on(provider: str) -> list[Json]:
        found = cloud.compute.get(f"/os-hypervisors/{provider}", params={"with_servers": "true"})
        return list(found["hypervisor"].get("servers") or ())

    return {name: {it["uuid"]: it["name"] for node in known.get(name, ()) for it in on(node)} for name in names}


def free_capacity(cloud: Cloud, provider_ids: list[str]) -> dict[str, dict[str, int]]:
    """What is left of each resource class on each provider, overcommit included."""
    cloud.placement.require(_ALL_CLASSES, "Reading the hosts' capacity")
    candidates = cloud.placement.get(
        "/allocation_candidates", params={"resources": "MEMORY_MB:1"}, version=_ALL_CLASSES
    )
    summaries = candidates["provider_summaries"]
    return {
        provider: {name: usage["capacity"] - usage["used"] for name, usage in summaries[provider]["resources"].items()}
        if provider in summaries
        else _free_on(cloud, provider)  # it has no memory left, so it is no candidate
        for provider in provider_ids
    }


def disable(cloud: Cloud, service_id: str, reason: str) -> None:
    cloud.compute.put(
        f"/os-services/{service_id}", {"status": "disabled"} | ({"disabled_reason": reason} if reason else {})
    )


def enable(cloud: Cloud, service_id: str) -> None:
    cloud.compute.put(f"/os-services/{service_id}", {"status": "enabled"})


def _free_on(cloud: Cloud, provider: str) -> dict[str, int]:
    found = cloud.placement.find(f"/resource_providers/{provider}/inventories", version=_ALL_CLASSES)
    if not found:
        return {}
    used = cloud.placement.get(f"/resource_providers/{provider}/usages", version=_ALL_CLASSES)["usages"]
    return {
        name: int((stock["total"] - stock["reserved"]) * stock["allocation_ratio"]) - used.get(name, 0)
        for name, stock in found["inventories"].items()
    }
