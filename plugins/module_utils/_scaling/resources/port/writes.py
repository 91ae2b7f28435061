# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The requests that change a port."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from ...._cloud import compute
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.codec import encode
from ...model.marks import Mark
from ...model.plan import Write
from ...model.snapshot import Effect
from ...model.spec import AddressPair
from .model import Port

NO_FREE_ADDRESS = "The network has no free address. Release some, or ask for a larger subnet."


@frozen
class OnPort(Write):
    port: Port

    @property
    def subject(self) -> str:
        return self.port.id

    def _rewired(self, fields: Json) -> Effect:
        """What a new version asks of a port may cut its server off."""
        return Effect(patch={self.port.id: fields}, interrupts=(self.port.device_id,) if self.label.route else ())

    def _put(self, cloud: Cloud, body: Json) -> Effect:
        return Effect((Port.of(cloud.network.put(f"/ports/{self.port.id}", {"port": body}).body["port"]),))


@frozen
class CreatePort(OnPort):
    """`port` is as it should be. Without `fixed_ips` or `subnet_ids`, Neutron chooses."""

    action = "create_port"
    together = 25
    ways_out = {"IpAddressGenerationFailure": NO_FREE_ADDRESS}  # noqa: RUF012 - a ClassVar of Write

    own_port_security: bool = False
    """Only a network's owner may send that field, even with the value that the port would get anyway."""

    def quota(self) -> dict[str, int]:
        return {"ports": 1}

    def expected(self) -> Effect:
        return Effect(made=(self.port,))

    @classmethod
    def send_together(cls, cloud: Cloud, writes: Sequence[Self]) -> Effect:
        reply = cloud.network.post("/ports", {"ports": [write.body for write in writes]})
        return Effect(made=tuple(map(Port.of, reply.body["ports"])))

    @property
    def body(self) -> Json:
        port = self.port
        optional = {
            "security_groups": sorted(port.security_group_ids),
            "fixed_ips": [{"ip_address": it} for it in port.fixed_ips] or [{"subnet_id": it} for it in port.subnet_ids],
            "allowed_address_pairs": _listed(port.address_pairs),
            "binding:vnic_type": port.vnic_type != "normal" and port.vnic_type,
        }
        required = {"name": port.name, "description": str(port.mark), "network_id": port.network_id}
        switch = {"port_security_enabled": port.port_security} if self.own_port_security else {}
        return {**required, **switch, **{name: value for name, value in optional.items() if value}}


class CreateLonePort(CreatePort):
    """Neutron answers 500 to a list of ports, even of one, on a routed network or if it has no security groups."""

    together = 1

    @classmethod
    def send_together(cls, cloud: Cloud, writes: Sequence[Self]) -> Effect:
        return Effect(made=(Port.of(cloud.network.post("/ports", {"port": writes[0].body}).body["port"]),))


@frozen
class UpdatePort(OnPort):
    action = "update_port"

    security_group_ids: frozenset[str]
    port_security: bool

    def expected(self) -> Effect:
        fields = {"security_group_ids": self.security_group_ids, "port_security": self.port_security}
        return self._rewired(fields)

    def send(self, cloud: Cloud) -> Effect:
        switch = {} if self.port_security == self.port.port_security else {"port_security_enabled": self.port_security}
        groups = sorted(self.security_group_ids)
        same = switch and self.security_group_ids == self.port.security_group_ids
        return self._put(cloud, switch if same else {"security_groups": groups, **switch})


@frozen
class SetAddressPairs(OnPort):
    action = "set_address_pairs"

    address_pairs: frozenset[AddressPair]

    def expected(self) -> Effect:
        return self._rewired({"address_pairs": self.address_pairs})

    def send(self, cloud: Cloud) -> Effect:
        return self._put(cloud, {"allowed_address_pairs": _listed(self.address_pairs)})


@frozen
class SetVnicType(OnPort):
    """Neutron takes it only while the port is bound to no host."""

    action = "set_vnic_type"

    vnic_type: str

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"vnic_type": self.vnic_type}})

    def send(self, cloud: Cloud) -> Effect:
        return self._put(cloud, {"binding:vnic_type": self.vnic_type})


@frozen
class MarkPort(OnPort):
    action = "mark_port"
    optional = True

    mark: Mark

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"mark": self.mark}})

    def send(self, cloud: Cloud) -> Effect:
        return self._put(cloud, {"description": self.mark.beside(self.port.remark)})


@frozen
class UnbindPort(OnPort):
    action = "unbind_port"

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"device_id": ""}})

    def send(self, cloud: Cloud) -> Effect:
        return self._put(cloud, {"device_id": "", "device_owner": ""})


@frozen
class AttachPort(OnPort):
    action = "attach_port"

    server_id: str
    tag: str | None

    def expected(self) -> Effect:
        return Effect(patch={self.port.id: {"device_id": self.server_id}})

    def send(self, cloud: Cloud) -> Effect:
        attachment = {"port_id": self.port.id, **({"tag": self.tag} if self.tag else {})}
        cloud.compute.post(f"/servers/{self.server_id}/os-interface", {"interfaceAttachment": attachment})
        return self.expected()


@frozen
class DeletePort(OnPort):
    action = "delete_port"

    def quota(self) -> dict[str, int]:
        return {"ports": -1}

    def expected(self) -> Effect:
        return Effect(drop=(self.port.id,))

    def send(self, cloud: Cloud) -> Effect:
        path = f"/ports/{self.port.id}"
        if cloud.network.send("DELETE", path, tolerate=(403, 404)).status == 403:
            # Neutron lets no member delete a port that still names a server. Nova may leave one that it made itself so.
            server_id = (cloud.network.find(path) or {}).get("port", {}).get("device_id")
            if not server_id or compute.server(cloud, server_id) is None:
                self._put(cloud, {"device_id": "", "device_owner": ""})
            cloud.network.delete(path)
        return self.expected()


def _listed(address_pairs: frozenset[AddressPair]) -> list[Json]:
    return [encode(pair) for pair in sorted(address_pairs, key=str)]
