# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that make and delete a saved disk."""

from __future__ import annotations

from dataclasses import replace

from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.marks import METADATA_KEY
from ...model.plan import Write
from ...model.snapshot import Effect
from .model import INDEX, SavedDisk


@frozen
class SaveDisk(Write):
    """`image` is as it should be, but for its id."""

    action = "save_disk"

    image: SavedDisk

    @property
    def subject(self) -> str:
        return self.image.server_id

    @property
    def what(self) -> str:
        return f"save the disk of the adopted server {self.image.server_id} as an image, so that server was not deleted"

    def send(self, cloud: Cloud) -> Effect:
        image, now = self.image, cloud.compute.now()
        request = {"name": image.name, "metadata": {METADATA_KEY: str(image.mark), **INDEX}}
        made = cloud.compute.post(f"/servers/{image.server_id}/action", {"createImage": request}).body
        return Effect(
            made=(replace(image, id=made["image_id"], created=now, updated=now),),
            patch={image.server_id: {"task": "image_snapshot_pending"}},
        )


@frozen
class DeleteImage(Write):
    action = "delete_image"
    independent = True

    image: SavedDisk

    @property
    def subject(self) -> str:
        return self.image.id

    @property
    def what(self) -> str:
        return f"delete the image {self.image.name} ({self.image.id})"

    def expected(self) -> Effect:
        return Effect(drop=(self.image.id,))

    def send(self, cloud: Cloud) -> Effect:
        cloud.image.delete(f"/images/{self.image.id}")
        return self.expected()
