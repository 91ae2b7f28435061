# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that change a floating IP."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.errors import CloudError
from ...._core.frozen import frozen
from ...model.marks import Mark
from ...model.plan import Write
from ...model.snapshot import Effect
from ..port.model import Port
from ..port.writes import NO_FREE_ADDRESS
from .model import Address

NO_ROUTER = "Add a router that has its gateway on the external network and an interface on the members' subnet."


@frozen
class OnAddress(Write):
    ways_out = {  # noqa: RUF012 - a ClassVar of Write
        "ExternalGatewayForFloatingIPNotFound": NO_ROUTER,
        "IpAddressGenerationFailure": NO_FREE_ADDRESS,
        "ExternalIpAddressExhausted": NO_FREE_ADDRESS,
    }

    address: Address

    @property
    def subject(self) -> str:
        return self.address.id

    @property
    def what(self) -> str:
        return f"{super().what.replace('floating ip', 'floating IP')} {self.address.name}".strip()

    def _put(self, cloud: Cloud, body: Json) -> Effect:
        reply = cloud.network.put(f"/floatingips/{self.address.id}", {"floatingip": body})
        return Effect((Address.of(reply.body["floatingip"]),))

    def _describe(self, cloud: Cloud, description: str) -> Effect:
        """It names no port, since the address may have been moved after the last look."""
        try:
            return self._put(cloud, {"description": description})
        except CloudError as error:
            if error.status != 400:
                raise
        # On a port with several IPv4 addresses, Neutron takes no update that does not say which is meant.
        now = cloud.network.get(f"/floatingips/{self.address.id}")["floatingip"]
        return self._put(cloud, {"description": description, **{it: now[it] for it in ("port_id", "fixed_ip_address")}})


@frozen
class AttachAddress(OnAddress):
    action = "attach_floating_ip"

    port: Port

    def expected(self) -> Effect:
        return Effect(patch={self.address.id: {"port_id": self.port.id}})

    def send(self, cloud: Cloud) -> Effect:
        return self._put(cloud, {"port_id": self.port.id, "fixed_ip_address": self.port.ipv4})


@frozen
class CreateAddress(OnAddress):
    """`address` is as it should be."""

    action = "create_floating_ip"

    port: Port

    def quota(self) -> dict[str, int]:
        return {"floating_ips": 1}

    def expected(self) -> Effect:
        return Effect(made=(replace(self.address, port_id=self.port.id),))

    def send(self, cloud: Cloud) -> Effect:
        body = {
            "floating_network_id": self.address.network_id,
            "description": str(self.address.mark),
            "port_id": self.port.id,
            "fixed_ip_address": self.port.ipv4,
        }
        return Effect(made=(Address.of(cloud.network.post("/floatingips", {"floatingip": body}).body["floatingip"]),))


class CreateTrialAddress(CreateAddress):
    action = "create_trial_floating_ip"


class DetachAddress(OnAddress):
    action = "detach_floating_ip"

    def expected(self) -> Effect:
        return Effect(patch={self.address.id: {"port_id": None}})

    def send(self, cloud: Cloud) -> Effect:
        return self._put(cloud, {"port_id": None})


@frozen
class HandOverAddress(OnAddress):
    """A port holds one address, so the trial one makes way. A run that is killed in between checks the server again."""

    action = "hand_over_floating_ip"

    then: AttachAddress | CreateAddress

    @property
    def what(self) -> str:
        return self.then.what

    def quota(self) -> Mapping[str, int]:
        return self.then.quota()

    def expected(self) -> Effect:
        moved = self.then.expected()
        return replace(moved, patch={**moved.patch, self.address.id: {"port_id": None}})

    def send(self, cloud: Cloud) -> Effect:
        detached, moved = self._put(cloud, {"port_id": None}), self.then.send(cloud)
        return replace(moved, put=(*detached.put, *moved.put))


@frozen
class MarkAddress(OnAddress):
    action = "mark_floating_ip"
    independent = True

    mark: Mark

    def expected(self) -> Effect:
        return Effect(patch={self.address.id: {"mark": self.mark}})

    def send(self, cloud: Cloud) -> Effect:
        return self._describe(cloud, self.mark.beside(self.address.remark))


class DeleteAddress(OnAddress):
    action = "delete_floating_ip"
    independent = True
    irreversible = True

    def quota(self) -> dict[str, int]:
        return {"floating_ips": -1}

    def expected(self) -> Effect:
        return Effect(drop=(self.address.id,))

    def send(self, cloud: Cloud) -> Effect:
        cloud.network.delete(f"/floatingips/{self.address.id}")
        return self.expected()


class DeleteTrialAddress(DeleteAddress):
    action = "delete_trial_floating_ip"
    irreversible = False
