# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Compute hosts and their capacity. By default only an admin may ask for any of this."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from . import cells
from .connection import Cloud
from .replies import Json

_NESTED = "1.29"  # from here on, a candidate's summaries hold its whole tree, with every resource class
_NAMED_GROUPS = "1.33"


@dataclass
class Stock:
    """A host's resource providers, added up. Overcommit is included."""

    capacity: dict[str, int] = field(default_factory=dict)
    free: dict[str, int] = field(default_factory=dict)
    traits: set[str] = field(default_factory=set)
    own_traits: set[str] = field(default_factory=set)  # those of the host itself, and not of a device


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
    with cells.naming_the_outage(cloud, "hypervisors"):
        hypervisors = cloud.compute.list("/os-hypervisors/detail", "hypervisors")
    for hypervisor in hypervisors:
        found.setdefault(hypervisor["service"]["host"], []).append(hypervisor["id"])
    return found


def residents(cloud: Cloud, names: list[str]) -> dict[str, list[str]]:
    """The ids of the servers on each of these hosts, soft-deleted ones included."""
    known = providers(cloud)

    def on(provider: str) -> list[Json]:
        found = cloud.compute.get(f"/os-hypervisors/{provider}", params={"with_servers": "true"})
        return list(found["hypervisor"].get("servers") or ())

    return {name: [it["uuid"] for node in known.get(name, ()) for it in on(node)] for name in names}


def stock(cloud: Cloud, provider_ids: Collection[str]) -> dict[str, Stock]:
    """What each of these providers has, together with those nested in it."""
    cloud.placement.require(_NESTED, "Reading the hosts' capacity")
    summaries: Json = {}
    # Placement sums up the whole tree of each candidate, and a host is one while it has any of that class left.
    for name in ("MEMORY_MB", "VCPU"):
        if not summaries.keys() >= set(provider_ids):
            found = cloud.placement.get("/allocation_candidates", params={"resources": f"{name}:1"}, version=_NESTED)
            summaries |= found["provider_summaries"]
    for provider in set(provider_ids) - summaries.keys():
        summaries |= _summaries(cloud, provider)
    trees = {provider: Stock() for provider in provider_ids}
    for provider, summary in summaries.items():
        if tree := trees.get(summary["root_provider_uuid"]):
            tree.traits.update(summary["traits"])
            tree.own_traits.update(summary["traits"] if provider in trees else ())
            for name, usage in summary["resources"].items():
                tree.capacity[name] = tree.capacity.get(name, 0) + usage["capacity"]
                tree.free[name] = tree.free.get(name, 0) + usage["capacity"] - usage["used"]
    return trees


def candidates(cloud: Cloud, query: Mapping[str, str]) -> set[str] | None:
    """The providers that could serve this request now. None if Placement does not understand it."""
    version = _NAMED_GROUPS if cloud.placement.supports(_NAMED_GROUPS) else _NESTED
    reply = cloud.placement.send("GET", "/allocation_candidates", params=query, version=version, tolerate=(400,))
    return None if reply.status == 400 else set(reply.body["provider_summaries"])


def disable(cloud: Cloud, service_id: str, reason: str) -> None:
    cloud.compute.put(
        f"/os-services/{service_id}", {"status": "disabled"} | ({"disabled_reason": reason} if reason else {})
    )


def enable(cloud: Cloud, service_id: str) -> None:
    cloud.compute.put(f"/os-services/{service_id}", {"status": "enabled"})


def _summaries(cloud: Cloud, root: str) -> Json:
    """As Placement would sum up a tree that is too full to be a candidate."""
    found = {}
    for provider in cloud.placement.get("/resource_providers", params={"in_tree": root}, version=_NESTED)[
        "resource_providers"
    ]:
        parts = {
            part: cloud.placement.get(f"/resource_providers/{provider['uuid']}/{part}", version=_NESTED)[part]
            for part in ("inventories", "usages", "traits")
        }
        resources = {
            name: {
                "capacity": int((held["total"] - held["reserved"]) * held["allocation_ratio"]),
                "used": parts["usages"].get(name, 0),
            }
            for name, held in parts["inventories"].items()
        }
        found[provider["uuid"]] = {"root_provider_uuid": root, "traits": parts["traits"], "resources": resources}
    return found
