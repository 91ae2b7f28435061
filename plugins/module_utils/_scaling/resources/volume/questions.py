# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What has to be asked about volumes before one is made or deleted."""

from __future__ import annotations

from collections.abc import Mapping
from urllib.parse import quote

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.plan import Question
from .model import Volume

KEEPS_VOLUMES = "2.85"
"""From here on Nova can be told not to delete an attached volume with its server."""


@frozen
class VolumeZones(Question[frozenset[str]]):
    """Cinder's zones need not be Nova's."""

    def answer(self, cloud: Cloud) -> frozenset[str]:
        return frozenset(zone["zoneName"] for zone in cloud.volume.get("/os-availability-zone")["availabilityZoneInfo"])


@frozen
class VolumeTypes(Question[Mapping[str, str]]):
    """Their names by id."""

    def answer(self, cloud: Cloud) -> Mapping[str, str]:
        return {
            it["id"]: it["name"] for it in cloud.volume.list("/types", "volume_types", params={"is_public": "None"})
        }


@frozen
class OneSnapshot(Question[Json | None]):
    snapshot_id: str

    def answer(self, cloud: Cloud) -> Json | None:
        found = cloud.volume.find(f"/snapshots/{quote(self.snapshot_id, safe='')}")
        return found["snapshot"] if found else None


@frozen
class OtherVolume(Question[Volume | None]):
    volume_id: str

    def answer(self, cloud: Cloud) -> Volume | None:
        found = cloud.volume.find(f"/volumes/{self.volume_id}")
        return Volume.of(found["volume"]) if found else None


@frozen
class CanKeepVolumes(Question[bool]):
    def answer(self, cloud: Cloud) -> bool:
        return cloud.compute.supports(KEEPS_VOLUMES)
