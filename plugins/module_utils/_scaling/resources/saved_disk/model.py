# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The image of an adopted server's root disk."""

from __future__ import annotations

from collections.abc import Hashable

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.marks import METADATA_KEY, Mark
from ...model.plan import Question
from ...model.snapshot import Resource
from ..replies import time_of

ROLE = "disk"
INDEX = {"flotilla_saved": "disk"}
"""Glance filters on whole values only."""


@frozen
class SavedDisk(Resource):
    noun = "image"

    status: str = "queued"
    server_id: str = ""
    updated: float = 0
    size: int | None = None
    """In GiB, rounded up."""

    @classmethod
    def of(cls, item: Json) -> SavedDisk:
        """Nova hands an image's properties on to the snapshots of servers that booted from it. Those have no mark."""
        mark, server_id = Mark.parse(item.get(METADATA_KEY)), item.get("instance_uuid") or ""
        return cls(
            item["id"],
            mark if mark and mark.key == server_id else None,
            name=item["name"] or "",
            created=time_of(item),
            status=item["status"],
            server_id=server_id,
            updated=time_of(item, "updated_at"),
            size=-(-item["size"] // 2**30) if item.get("size") else None,
        )

    @property
    def empty(self) -> bool:
        """Its upload has not begun, or has failed."""
        return self.status in ("queued", "killed")

    @property
    def place(self) -> Hashable:
        return self.id


@frozen
class IsActive(Question[bool]):
    """It is asked once Nova is done with the server. Until then, an error makes Nova delete even an active image."""

    image_id: str

    def answer(self, cloud: Cloud) -> bool:
        found = cloud.image.find(f"/images/{self.image_id}")
        return found is not None and found["status"] == "active"


def listed(cloud: Cloud) -> list[SavedDisk]:
    found = cloud.image.list("/images", "images", params={"owner": cloud.project_id, "limit": "200", **INDEX})
    return [SavedDisk.of(it) for it in found]
