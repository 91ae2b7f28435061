# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A slot's volumes. Boot volumes are made here too, not by Nova, so that they carry a mark and cannot leak."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Self

from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.group import Setting
from ...model.marks import METADATA_KEY, read_description
from ...model.snapshot import Resource, Server
from ...model.spared import is_spared
from ...model.world import Member, World
from ..replies import time_of

BOOT, DATA = "boot", "data"
RETIRED = "retired"
"""The boot volume of a server that was replaced. Its successor must not boot from it."""
INCOMING, FORMER = "incoming", "former"
"""A data volume that a restore has made, until it is the slot's; and the one whose place it has taken."""
INDEX_KEY = "flotilla_group"
"""Cinder filters on whole metadata values only, so a volume also carries the group's bare name."""
SNAPSHOT_KEY = "flotilla_snapshot"
"""The snapshot from which the group made a boot volume. A copy of that volume comes from another."""
IN_TRANSIT = ("creating", "downloading", "reserved", "attaching", "detaching", "deleting", "backing-up", "extending")
INTACT = ("error_extending", "error_backing-up")
"""Something failed that leaves the data as it was. Cinder makes such a volume available when it is detached."""
DELETABLE = ("available", "error", "error_extending", "error_restoring", "error_managing")

HAD_VOLUMES: Setting[bool] = Setting("had_volumes", bool, False, option=False)
"""Cinder is asked only about a group that may have any."""


@frozen
class Volume(Resource):
    noun = "volume"

    status: str = "creating"
    size: int = 0
    type_name: str = ""
    server_ids: tuple[str, ...] = ()
    cloned: bool = False
    """It was made from another volume or a snapshot, and not by a group."""
    snapshot_id: str | None = None
    indexed: bool = True
    bootable: bool = False
    image_id: str | None = None
    device: str = ""

    @classmethod
    def of(cls, item: Json) -> Volume:
        metadata = item.get("metadata") or {}
        mark, remark = read_description(metadata.get(METADATA_KEY))
        return cls(
            item["id"],
            mark,
            name=item.get("name") or "",
            created=time_of(item),
            zone=item.get("availability_zone"),
            remark=remark,
            status=item["status"],
            size=item["size"],
            type_name=item.get("volume_type") or "",
            server_ids=tuple(it["server_id"] for it in item.get("attachments", ()) if it.get("server_id")),
            cloned=bool(item.get("source_volid")) or item.get("snapshot_id") not in (None, metadata.get(SNAPSHOT_KEY)),
            snapshot_id=item.get("snapshot_id"),
            bootable=str(item.get("bootable")).lower() == "true",
            image_id=(item.get("volume_image_metadata") or {}).get("image_id"),
            device=next((it.get("device") or "" for it in item.get("attachments", ())), ""),
            indexed=mark is not None and metadata.get(INDEX_KEY) == mark.group,
        )

    @property
    def role(self) -> str:
        return self.mark.role if self.mark else ""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    @property
    def failed(self) -> bool:
        """Cinder then attaches it to no server, nor to its own on another host."""
        return self.status.startswith("error")

    @property
    def remedy(self) -> str:
        """For one that has failed."""
        reset = f"`openstack volume set --state {'in-use' if self.server_ids else 'available'} {self.id}`"
        if self.status in INTACT:
            return f"Its data is intact. Have an admin run {reset}."
        return (
            f"Check the volume type and the backend's capacity. If the volume is sound, have an admin run {reset}. "
            "Delete it only if its data is not needed."
        )

    @property
    def position(self) -> tuple[int, str]:
        """Sorts the volumes of one server as their devices go: vdz before vdaa."""
        return len(self.device), self.device

    @property
    def dies_with_server(self) -> bool:
        return bool(self.mark and self.role in (BOOT, RETIRED) and not self.mark.retain)

    @property
    def going(self) -> bool:
        return self.status == "deleting"

    @property
    def links(self) -> Collection[str]:
        return self.server_ids

    @property
    def place(self) -> Hashable:
        return self.id if self.role in (RETIRED, FORMER) else super().place

    def was_made_for(self, server: Server) -> bool:
        """Whether Nova made it while that server booted, as an image may ask. The next server then gets its own."""
        return not self.name and server.created <= self.created <= (server.launched or 0)

    def without(self, gone: Collection[str]) -> Self:
        return replace(self, status="detaching", server_ids=(), device="")

    def could_be_made_by(self, member_name: str, *, linked: bool, surely_unrecorded: bool) -> bool:
        return (linked and not self.cloned) if surely_unrecorded else (linked or not self.cloned)

    def repeats(self, rival: Resource, *, reply_lost: bool) -> bool:
        """Only one that this very run sent twice is sure to hold no data."""
        return reply_lost and not self.cloned and super().repeats(rival, reply_lost=reply_lost)


def find(member: Member, role: str, key: str, turn: int = 0) -> Volume | None:
    """A boot volume belongs to a turn, a data volume to the slot."""
    found = (it for it in member.all(Volume) if it.mark and (it.role, it.mark.key, it.mark.turn) == (role, key, turn))
    return min(found, key=lambda it: (it.going, not it.server_ids, it.created, it.id), default=None)


def is_being_restored(member: Member, name: str) -> bool:
    return bool(member.slot and member.slot.restore and name in member.slot.restore.snapshots)


def retains(world: World, volume: Volume) -> bool:
    """Whether it outlives its slot. Where today's recipe is silent, the mark decides."""
    if world.was_retained(volume) or is_spared(world, volume):
        return True
    if volume.role == BOOT and world.group.spec.boot_volume and world.group.spec.boot_volume.retain:
        return True
    mark, disks = volume.mark, world.group.spec.data_volumes if volume.role == DATA else ()
    return mark is None or next((disk.retain for disk in disks if disk.name == mark.key), mark.retain)
