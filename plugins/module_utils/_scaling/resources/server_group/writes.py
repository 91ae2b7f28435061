# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that change a server group."""

from __future__ import annotations

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.marks import Mark
from ...model.plan import Write
from ...model.snapshot import Effect
from .model import Placement, ServerGroup, marked_name


@frozen
class CreateServerGroup(Write):
    action = "create_server_group"
    founds = True

    mark: Mark
    placement: Placement

    def quota(self) -> dict[str, int]:
        return {"server_groups": 1}

    def expected(self) -> Effect:
        return Effect(made=(ServerGroup(self.new_id, self.mark, placement=self.placement),))

    def send(self, cloud: Cloud) -> Effect:
        body: Json = {"name": marked_name(self.mark), "policy": self.placement.policy}
        if self.placement.max_server_per_host > 1:
            body["rules"] = {"max_server_per_host": self.placement.max_server_per_host}
        reply = cloud.compute.post("/os-server-groups", {"server_group": body})
        return Effect(made=(ServerGroup.of(reply.body["server_group"]),))


@frozen
class DeleteServerGroup(Write):
    action = "delete_server_group"

    group_id: str

    @property
    def subject(self) -> str:
        return self.group_id

    def quota(self) -> dict[str, int]:
        return {"server_groups": -1}

    def send(self, cloud: Cloud) -> Effect:
        cloud.compute.delete(f"/os-server-groups/{self.group_id}")
        return Effect(drop=(self.group_id,))
