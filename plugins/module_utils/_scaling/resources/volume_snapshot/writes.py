# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that make and delete a snapshot."""

from __future__ import annotations

from collections.abc import Mapping

from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.marks import METADATA_KEY
from ...model.plan import Problem, Write
from ...model.snapshot import Effect
from ...model.snapshot_sets import VolumeSnapshot
from .reading import SET_KEY, SIZE_KEY, snapshot_from


@frozen
class CreateSnapshot(Write):
    """`snapshot` is as it should be, but for its id."""

    action = "create_snapshot"

    snapshot: VolumeSnapshot

    @property
    def subject(self) -> str:
        return self.snapshot.volume_id

    @property
    def what(self) -> str:
        return f"take a snapshot of the volume {self.snapshot.volume_id}"

    def send(self, cloud: Cloud) -> Effect:
        wanted = self.snapshot
        metadata = {METADATA_KEY: str(wanted.mark), SET_KEY: wanted.set_id, SIZE_KEY: str(wanted.set_size)}
        # `force` only says that the volume may be attached.
        body = {"volume_id": wanted.volume_id, "name": wanted.name, "metadata": metadata, "force": True}
        return Effect(made=(snapshot_from(cloud.volume.post("/snapshots", {"snapshot": body}).body["snapshot"]),))


@frozen
class DeleteSnapshot(Write):
    action = "delete_snapshot"

    snapshot: VolumeSnapshot

    @property
    def subject(self) -> str:
        return self.snapshot.id

    @property
    def what(self) -> str:
        return f"delete the snapshot {self.snapshot.title}"

    def quota(self) -> Mapping[str, int]:
        return {"snapshots": -1, "gigabytes": -self.snapshot.size}

    def expected(self) -> Effect:
        return Effect(drop=(self.snapshot.id,))

    def ineffective(self) -> Problem:
        """A backend that finds a snapshot busy makes it available again, long after Cinder has answered."""
        return Problem(
            f"Cinder did not delete the snapshot {self.snapshot.title}. Some backends, such as Ceph, keep a snapshot "
            "for as long as a volume that was made from it exists."
        )

    def send(self, cloud: Cloud) -> Effect:
        # Cinder refuses a second request while it is at work on the first, so that is not sent blindly.
        cloud.volume.send("DELETE", f"/snapshots/{self.snapshot.id}", tolerate=(404,), repeatable=False)
        return Effect(patch={self.snapshot.id: {"status": "deleting"}})
