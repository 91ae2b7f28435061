# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is read from Designate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import CloudError, Code, Refused
from ...._core.frozen import frozen
from ...model.plan import Question
from .model import Ptr, Recordset

_QUOTAS = ("zone_recordsets", "zone_records")


def listing(cloud: Cloud, path: str, key: str, **filters: str) -> list[Json]:
    """Designate's pages hold 20 unless it is asked for more."""
    try:
        return cloud.dns.list(path, key, params={"limit": "max", **filters})
    except CloudError as error:
        if error.status != 403:
            raise
        raise Refused(
            f"`dns` needs Designate, which does not let {cloud.user_name} read this project's {key}. {error} "
            "Ask for the role that it requires, which by default is `member`.",
            code=Code.FORBIDDEN,
        ) from None


def recordsets(cloud: Cloud, **filters: str) -> list[Recordset]:
    """Of all the project's zones."""
    return [Recordset.of(item) for item in listing(cloud, "/recordsets", "recordsets", **filters)]


def ptrs(cloud: Cloud) -> list[Ptr]:
    return [Ptr.of(item) for item in listing(cloud, "/reverse/floatingips", "floatingips") if item["ptrdname"]]


@dataclass(frozen=True, eq=False)
class Zone:
    recordsets: Mapping[str, list[Recordset]]
    """By name."""
    limits: Mapping[str, int]
    """Those of its quotas that are limited and that the cloud shows."""
    min_ttl: int = 0
    """The lowest that Designate takes from the caller."""


@frozen
class ZoneContents(Question[Zone | None]):
    """None if the zone is gone."""

    zone_id: str

    def answer(self, cloud: Cloud) -> Zone | None:
        zone = cloud.dns.find(f"/zones/{self.zone_id}")
        if zone is None or zone["action"] == "DELETE":
            return None
        by_name: dict[str, list[Recordset]] = {}
        for found in map(Recordset.of, listing(cloud, f"/zones/{self.zone_id}/recordsets", "recordsets")):
            by_name.setdefault(found.name, []).append(found)
        own = zone["project_id"] == cloud.project_id  # a zone that is shared with this project has its owner's quotas
        shown = cloud.dns.send("GET", "/limits", tolerate=(403, 404)).body
        quotas = {name: shown[f"max_{name}"] for name in _QUOTAS if own and shown.get(f"max_{name}", -1) >= 0}
        return Zone(by_name, quotas, 0 if "admin" in cloud.roles else int(shown.get("min_ttl") or 0))


@frozen
class Ptrs(Question[Mapping[str, Ptr]]):
    """By address."""

    def answer(self, cloud: Cloud) -> Mapping[str, Ptr]:
        return {ptr.address: ptr for ptr in ptrs(cloud)}
