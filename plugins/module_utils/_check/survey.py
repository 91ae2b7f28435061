# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads all that the check judges by. A service that fails is a finding, and never the end of the check."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from .._cloud import extensions, quotas
from .._cloud.connection import SERVICES, Cloud
from .._core.errors import AccessRuleMissing, Code, FlotillaError
from .findings import Findings, Found, Obstacle

_VERSIONED = ("compute", "image", "block-storage", "placement")
"""With Octavia, those on whose version a feature depends."""
_MEMBER = "Ask for the role `member` in this project."
_ADMIN = "Use credentials with the role `admin`."
_BALANCERS = "Ask for the roles `member` and, up to OpenStack 2024.2, `load-balancer_member`."


def survey(cloud: Cloud) -> Findings:
    services = {kind: _service(cloud, kind) for kind in SERVICES}
    working = {kind for kind, it in services.items() if it.listed and not it.error}
    reads = {name: read for name, (kind, read) in _listings(cloud).items() if kind in working}
    limited = [services[kind].name for kind in working if services[kind].name in quotas.SERVICES]
    with ThreadPoolExecutor(6) as pool:
        listed = dict(zip(reads, pool.map(lambda read: read(), reads.values()), strict=True))
        limits = {name: it for found in pool.map(partial(_quotas, cloud), limited) for name, it in found.items()}
    aliases = None
    with suppress(FlotillaError):
        aliases = extensions.aliases(cloud) if "network" in working else None
    return Findings(
        cloud.roles,
        services,
        aliases,
        {name: it for name, it in listed.items() if isinstance(it, Obstacle)},
        {name: it for name, it in listed.items() if isinstance(it, int)},
        dict(sorted(limits.items())),
    )


def _service(cloud: Cloud, kind: str) -> Found:
    name = SERVICES[kind][0]
    if not cloud.offers(kind):
        return Found(name, listed=False)
    try:
        service = cloud.service(kind)
        if kind == "load-balancer":
            version = ".".join(map(str, max(cloud.versions(kind), default=())))
        else:
            version = service.newest_version if kind in _VERSIONED else ""
        return Found(name, version="" if version == "2.0" else version)  # 2.0 is only what a URL with /v2 gives
    except FlotillaError as error:
        return Found(name, error=str(error))


def _listings(cloud: Cloud) -> dict[str, tuple[str, Callable[[], int | Obstacle]]]:
    """By name: the service, and a read of one page."""
    own = {"project_id": cloud.project_id, "limit": 1}

    def read(kind: str, path: str, params: Any, remedy: str = _MEMBER, version: str | None = None) -> Any:
        return kind, partial(_count, cloud, kind, path, params, remedy, version)

    return {
        "records": read("image", "/images", {"os_hidden": "true", "owner": cloud.project_id, "limit": 1}),
        "servers": read("compute", "/servers/detail", {"limit": 1}),
        "flavors": read("compute", "/flavors/detail", {"limit": 1}),
        "server groups": read("compute", "/os-server-groups", {}),
        "hosts": read("compute", "/os-services", {"binary": "nova-compute"}, _ADMIN),
        "hypervisors": read("compute", "/os-hypervisors", {}, _ADMIN),
        "migrations": read("compute", "/os-migrations", own, _ADMIN, "2.80"),
        "networks": read("network", "/networks", {"limit": 1}),
        "external networks": read("network", "/networks", {"router:external": "true", "limit": 1}),
        "ports": read("network", "/ports", own),
        "floating IPs": read("network", "/floatingips", own),
        "security groups": read("network", "/security-groups", own),
        "volumes": read("block-storage", "/volumes/detail", {"limit": 1}),
        "capacity": read("placement", "/allocation_candidates", {"resources": "MEMORY_MB:1"}, _ADMIN, "1.10"),
        "pools": read("load-balancer", "/lbaas/pools", own, _BALANCERS),
        "stacks": read("orchestration", "/stacks", {"limit": 1}),
        "zones": read("dns", "/zones", {"limit": 1}),
    }


def _count(cloud: Cloud, kind: str, path: str, params: Any, remedy: str, version: str | None) -> int | Obstacle:
    try:
        if version:
            cloud.service(kind).require(version, f"Reading {path}")
        body = cloud.service(kind).get(path, params=params, version=version)
    except AccessRuleMissing as error:
        return Obstacle(error.reason, error.remedy)
    except FlotillaError as error:
        return Obstacle(str(error), remedy if error.code is Code.FORBIDDEN else "Show this to the cloud's operator.")
    return sum(len(it) for key, it in body.items() if isinstance(it, list) and not key.endswith("_links"))


def _quotas(cloud: Cloud, service: str) -> dict[str, tuple[int, int]]:
    try:
        return quotas.read(cloud, service)
    except FlotillaError:
        return {}
