# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What was seen in the cloud."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from .marks import Mark, Role
from .settings import Placement, Rule

STOPPED = frozenset({"SHUTOFF", "PAUSED", "SUSPENDED"})


@dataclass(frozen=True)
class Resource:
    id: str
    mark: Mark | None
    """None if the resource carries none: the user's own address, or a server that lost its metadata."""


@dataclass(frozen=True)
class Server(Resource):
    name: str = ""
    status: str = "BUILD"
    task: str | None = None
    created: float = 0
    launched: float | None = None
    """None if it never ran."""
    updated: float = 0
    """A start or a reboot shows here, and not in `launched`."""
    host_id: str = ""
    zone: str | None = None
    locked: bool = False
    fault: str = ""
    vcpus: int = 0
    ram: int = 0
    tags: tuple[str, ...] = ()
    moving: bool = False
    """It carries the note of a move that has not been finished."""

    @property
    def going(self) -> bool:
        return self.task in ("deleting", "soft-deleting") or self.status in ("SOFT_DELETED", "DELETED")

    @property
    def stillborn(self) -> bool:
        return self.status == "ERROR" and self.launched is None

    @property
    def busy(self) -> bool:
        return bool(self.task) or self.moving or self.status not in {"ACTIVE", "ERROR", *STOPPED}


@dataclass(frozen=True)
class Port(Resource):
    network_id: str = ""
    fixed_ips: tuple[str, ...] = ()
    device_id: str = ""
    security_group_ids: frozenset[str] = frozenset()
    port_security: bool = True

    @property
    def nic(self) -> int:
        return int(self.mark.key) if self.mark and self.mark.key.isdecimal() else 0

    @property
    def ipv4(self) -> str | None:
        return next((address for address in self.fixed_ips if ":" not in address), None)


@dataclass(frozen=True)
class Address(Resource):
    ip: str = ""
    network_id: str = ""
    port_id: str | None = None


@dataclass(frozen=True)
class Volume(Resource):
    name: str = ""
    status: str = "creating"
    size: int = 0
    zone: str | None = None
    server_ids: tuple[str, ...] = ()
    created: float = 0

    @property
    def dies_with_server(self) -> bool:
        return bool(self.mark and self.mark.role in (Role.BOOT, Role.RETIRED_BOOT) and not self.mark.retain)


@dataclass(frozen=True)
class SecurityGroup(Resource):
    rules: Mapping[str, Rule] = field(default_factory=dict)
    created: float = 0


@dataclass(frozen=True)
class ServerGroup(Resource):
    placement: Placement | None = None
    members: tuple[str, ...] = ()


R = TypeVar("R", bound=Resource)


@dataclass(frozen=True)
class Snapshot:
    """All that is marked with one group's name, the servers on those ports, and the project's addresses."""

    resources: Mapping[str, Resource] = field(default_factory=dict)
    default_security_group_id: str | None = None

    def all(self, kind: type[R]) -> list[R]:
        return [resource for resource in self.resources.values() if isinstance(resource, kind)]

    def one(self, kind: type[R], resource_id: str) -> R:
        resource = self.resources[resource_id]
        if not isinstance(resource, kind):
            raise KeyError(resource_id)
        return resource

    def changed(self, put: Iterable[Resource] = (), drop: Iterable[str] = ()) -> Snapshot:
        resources = {**self.resources, **{resource.id: resource for resource in put}}
        gone = {key: resources.pop(key) for key in set(drop) if key in resources}
        # What the services do by themselves when a server or a port goes, so that it need not be listed again.
        for key, resource in resources.items() if gone else ():
            if isinstance(resource, Port) and resource.device_id in gone:
                resources[key] = replace(resource, device_id="")
            elif isinstance(resource, Address) and resource.port_id in gone:
                resources[key] = replace(resource, port_id=None)
            elif isinstance(resource, Volume) and not gone.keys().isdisjoint(resource.server_ids):
                resources[key] = replace(resource, status="detaching", server_ids=())
        return replace(self, resources=resources)
