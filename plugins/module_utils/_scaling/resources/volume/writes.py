# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that change a volume."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.marks import METADATA_KEY, Mark
from ...model.plan import Write
from ...model.snapshot import Effect, Server
from .model import INDEX_KEY, SNAPSHOT_KEY, Volume
from .questions import KEEPS_VOLUMES

_EXTENDS_IN_USE = "3.42"


@frozen
class OnVolume(Write):
    volume: Volume

    @property
    def subject(self) -> str:
        return self.volume.id

    @property
    def what(self) -> str:
        return f"{super().what} {self.volume.called}"


@frozen
class CreateVolume(OnVolume):
    """`volume` is as it should be."""

    action = "create_volume"

    type_id: str | None
    image_id: str | None = None

    def quota(self) -> Mapping[str, int]:
        return {"volumes": 1, "gigabytes": self.volume.size}

    def expected(self) -> Effect:
        return Effect(made=(replace(self.volume, status="available"),))

    def send(self, cloud: Cloud) -> Effect:
        volume = self.volume
        source = {"snapshot_id": volume.snapshot_id} if volume.snapshot_id else {"imageRef": self.image_id}
        optional = {**source, "volume_type": self.type_id, "availability_zone": volume.zone}
        metadata = _metadata(volume.mark) | ({SNAPSHOT_KEY: volume.snapshot_id} if volume.snapshot_id else {})
        body = {"name": volume.name, "size": volume.size, "metadata": metadata}
        body |= {name: value for name, value in optional.items() if value}
        return Effect(made=(Volume.of(cloud.volume.post("/volumes", {"volume": body}).body["volume"]),))


class CreateBootVolume(CreateVolume):
    action = "create_boot_volume"


class RestoreVolume(CreateVolume):
    action = "restore_volume"


@frozen
class MarkVolume(OnVolume):
    action = "mark_volume"

    mark: Mark

    def expected(self) -> Effect:
        return Effect(patch={self.volume.id: {"mark": self.mark, "indexed": True}})

    def send(self, cloud: Cloud) -> Effect:
        cloud.volume.post(f"/volumes/{self.volume.id}/metadata", {"metadata": _metadata(self.mark)}, repeatable=True)
        return self.expected()


class RetireVolume(MarkVolume):
    action = "retire_volume"


@frozen
class ExtendVolume(OnVolume):
    action = "extend_volume"
    optional = True

    size: int

    def quota(self) -> Mapping[str, int]:
        return {"gigabytes": self.size - self.volume.size}

    def expected(self) -> Effect:
        return Effect(patch={self.volume.id: {"size": self.size}})

    def send(self, cloud: Cloud) -> Effect:
        cloud.volume.require(_EXTENDS_IN_USE, "Extending a volume that is in use")
        body = {"os-extend": {"new_size": self.size}}
        cloud.volume.post(f"/volumes/{self.volume.id}/action", body, version=_EXTENDS_IN_USE)
        return Effect(patch={self.volume.id: {"status": "extending"}})


@frozen
class AttachVolume(OnVolume):
    action = "attach_volume"

    server_id: str

    def expected(self) -> Effect:
        return Effect(patch={self.volume.id: {"status": "in-use", "server_ids": (self.server_id,)}})

    def send(self, cloud: Cloud) -> Effect:
        body = {"volumeAttachment": {"volumeId": self.volume.id}}
        cloud.compute.post(f"/servers/{self.server_id}/os-volume_attachments", body)
        return Effect(patch={self.volume.id: {"status": "reserved"}})


@frozen
class DetachVolume(OnVolume):
    action = "detach_volume"

    server_id: str

    def expected(self) -> Effect:
        return Effect(patch={self.volume.id: {"status": "available", "server_ids": ()}})

    def send(self, cloud: Cloud) -> Effect:
        cloud.compute.delete(f"/servers/{self.server_id}/os-volume_attachments/{self.volume.id}")
        return Effect(patch={self.volume.id: {"status": "detaching"}})


@frozen
class KeepVolume(OnVolume):
    """Tells Nova not to delete it with its server."""

    action = "keep_volume"

    server: Server

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"attachments": {**self.server.attachments, self.volume.id: False}}})

    def send(self, cloud: Cloud) -> Effect:
        body = {"volumeAttachment": {"volumeId": self.volume.id, "delete_on_termination": False}}
        path = f"/servers/{self.server.id}/os-volume_attachments/{self.volume.id}"
        cloud.compute.put(path, body, version=KEEPS_VOLUMES)
        return self.expected()


class KeepBootVolume(KeepVolume):
    optional = True

    @property
    def subject(self) -> str:
        """Its refusal must not stand for that of the KeepVolume before a deletion, which fails the run."""
        return f"{self.volume.id} in advance"


class DeleteVolume(OnVolume):
    action = "delete_volume"

    def quota(self) -> Mapping[str, int]:
        return {"volumes": -1, "gigabytes": -self.volume.size}

    def expected(self) -> Effect:
        return Effect(drop=(self.volume.id,))

    def send(self, cloud: Cloud) -> Effect:
        cloud.volume.delete(f"/volumes/{self.volume.id}")
        return Effect(patch={self.volume.id: {"status": "deleting"}})


class DeleteSpareVolume(DeleteVolume):
    optional = True


def _metadata(mark: Mark | None) -> dict[str, str]:
    return {METADATA_KEY: str(mark), INDEX_KEY: mark.group} if mark else {}
