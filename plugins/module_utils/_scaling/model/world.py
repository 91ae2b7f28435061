# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A group and a snapshot, joined: which resource belongs to which slot, and which server is the member."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .group import Group, Slot
from .marks import Mark, Role, group_tag
from .resources import Address, Port, R, Resource, SecurityGroup, Server, ServerGroup, Snapshot, Volume
from .spec import Nic


@dataclass(frozen=True)
class Bay:
    """The ports for one server, and the server on them. A slot has one bay, and two during a surge."""

    turn: int = 0
    ports: tuple[Port, ...] = ()
    servers: tuple[Server, ...] = ()
    """The best claim first. More than one means that a create was sent twice."""
    server: Server | None = field(init=False)
    live_server: Server | None = field(init=False)
    """`server`, unless it is being deleted."""

    def __post_init__(self) -> None:
        server = self.servers[0] if self.servers else None
        object.__setattr__(self, "server", server)
        object.__setattr__(self, "live_server", server if server and not server.going else None)

    def port(self, nic: int) -> Port | None:
        for port in self.ports:
            if port.nic == nic:
                return port
        return None

    def holds(self, address: Address | None) -> bool:
        return address is not None and any(port.id == address.port_id for port in self.ports)


@dataclass(frozen=True)
class Holdings:
    """Everything of one slot."""

    number: int
    name: str
    slot: Slot | None
    """None if the record does not list the slot: what it holds is surplus, or retained."""
    serving: Bay
    trial: Bay | None = None
    """A surge's new server, until it takes over."""
    stale: tuple[Bay, ...] = ()
    address: Address | None = None
    spare_addresses: tuple[Address, ...] = ()
    trial_addresses: tuple[Address, ...] = ()
    volumes: tuple[Volume, ...] = ()

    @property
    def server(self) -> Server | None:
        return self.serving.live_server

    @property
    def bays(self) -> tuple[Bay, ...]:
        return (self.serving, *self.stale, *((self.trial,) if self.trial else ()))

    @property
    def handle(self) -> str:
        """What the caller names to say that the member's removal hook has run."""
        return self.server.id if self.server else self.name

    def bay(self, turn: int) -> Bay:
        return next((bay for bay in self.bays if bay.turn == turn), Bay(turn))

    def volume(self, role: Role, key: str, turn: int = 0) -> Volume | None:
        """A boot volume belongs to a turn, a data volume to the slot."""
        return next(
            (v for v in self.volumes if v.mark and (v.mark.role, v.mark.key, v.mark.turn) == (role, key, turn)), None
        )


@dataclass(frozen=True)
class World:
    group: Group
    snapshot: Snapshot

    def own(self, kind: type[R]) -> list[R]:
        uid = self.group.uid
        return [item for item in self.snapshot.all(kind) if item.mark and item.mark.uid == uid]

    def with_group(self, group: Group) -> World:
        return self if group == self.group else World(group, self.snapshot)

    def mark(self, role: Role, slot: int = 0, **details: Any) -> Mark:
        return Mark(self.group.name, self.group.uid, role, slot, **details)

    @cached_property
    def holdings(self) -> Mapping[int, Holdings]:
        """By slot number, in order: the slots of the record, and any other that still holds something."""
        marked: dict[int, list[Resource]] = defaultdict(list)
        for resource in self.own(Resource):
            if resource.mark and resource.mark.slot:
                marked[resource.mark.slot].append(resource)
        slots = {slot.number: slot for slot in self.group.slots}
        return {n: self._gather(n, slots.get(n), marked.get(n, ())) for n in sorted({*slots, *marked})}

    @cached_property
    def staying(self) -> list[Holdings]:
        return [held for held in self.holdings.values() if held.slot and not held.slot.leaving]

    @cached_property
    def addresses_by_ip(self) -> Mapping[str, Address]:
        return {address.ip: address for address in self.snapshot.all(Address)}

    @cached_property
    def addresses_by_port(self) -> Mapping[str, Address]:
        return {address.port_id: address for address in self.snapshot.all(Address) if address.port_id}

    @cached_property
    def security_group(self) -> SecurityGroup | None:
        """Of twins, the one in use."""
        used = {key for port in self.own(Port) for key in port.security_group_ids}
        return min(self.own(SecurityGroup), key=lambda it: (it.id not in used, it.created, it.id), default=None)

    @cached_property
    def server_group(self) -> ServerGroup | None:
        placement = self.group.placement
        if placement and placement.server_group_id:
            return next((it for it in self.snapshot.all(ServerGroup) if it.id == placement.server_group_id), None)
        fitting = [it for it in self.own(ServerGroup) if it.placement == placement]
        return min(fitting, key=lambda it: (-len(it.members), it.id), default=None)

    @cached_property
    def front_nic(self) -> int:
        """The NIC that takes the floating IP."""
        wanted = self.group.floating_ip.nat_network_id if self.group.floating_ip else None
        return next((index for index, nic in enumerate(self.group.spec.nics) if nic.network_id == wanted), 0)

    def front_port(self, bay: Bay) -> Port | None:
        """An outdated server may have its NICs in another order."""
        wanted = self.group.floating_ip.nat_network_id if self.group.floating_ip else None
        return next((port for port in bay.ports if port.network_id == wanted), None) if wanted else bay.port(0)

    def security_groups_for(self, nic: Nic) -> frozenset[str]:
        if not nic.port_security:
            return frozenset()
        named = self.group.spec.security_group_ids
        own = self.security_group.id if self.security_group and self.group.security_group_rules else None
        default = self.snapshot.default_security_group_id if named is None or not (named or own) else None
        return frozenset(filter(None, (*(named or ()), own, default)))

    def security_groups_in_service(self, port: Port) -> frozenset[str]:
        """A running server keeps the groups that it has. Only the scaling group's own comes and goes."""
        if not port.port_security:
            return port.security_group_ids
        others = port.security_group_ids - self._own_security_group_ids
        if self.security_group and self.group.security_group_rules:
            return others | {self.security_group.id}
        return others if others or not port.security_group_ids else self.security_groups_for(Nic(port.network_id))

    @cached_property
    def _own_security_group_ids(self) -> frozenset[str]:
        return frozenset(it.id for it in self.own(SecurityGroup))

    def probe_address(self, held: Holdings, bay: Bay) -> str | None:
        """Where a bay's server is checked. None if its port or address is out of order, which is not its fault."""
        port = self.front_port(bay)
        if port is None or bay.server is None or port.device_id != bay.server.id:
            return None
        if self.group.check.use_fixed_ip or not self.group.floating_ip:
            return port.ipv4 or next(iter(port.fixed_ips), None)
        return next((it.ip for it in (held.address, *held.trial_addresses) if it and bay.holds(it)), None)

    def digest_of(self, server: Server) -> str:
        """A server is always made from the recipe of its day, so its age tells what a lost mark no longer does."""
        if server.mark and server.mark.uid == self.group.uid:
            return server.mark.key
        return self.group.spec.digest if server.created >= self.group.source.since - 1 else "unknown"

    def version_of(self, server: Server) -> int | None:
        if self.digest_of(server) == self.group.spec.digest:
            return self.group.source.version
        return (server.mark.version or None) if server.mark else None

    def outdated(self, server: Server) -> bool:
        zones = self.group.availability_zones
        misplaced = bool(zones and server.host_id and server.zone and server.zone not in zones)
        return misplaced or self.digest_of(server) != self.group.spec.digest

    def retains(self, resource: Address | Volume) -> bool:
        """Whether it outlives its slot. Today's settings decide; where they are silent, the mark does."""
        mark = resource.mark
        if mark is None or mark.role is Role.TRIAL_ADDRESS:
            return mark is None
        if mark.role is Role.ADDRESS and self.group.floating_ip:
            return self.group.floating_ip.retain
        disks = self.group.spec.data_volumes if mark.role is Role.DATA else ()
        return next((disk.retain for disk in disks if disk.name == mark.key), mark.retain)

    def _gather(self, number: int, slot: Slot | None, marked: Sequence[Resource]) -> Holdings:
        name = self.group.member_name(number)
        own: list[Address] = []
        trial_addresses: list[Address] = []
        volumes: list[Volume] = []
        turns: dict[int, list[Resource]] = {}
        for it in marked:
            if isinstance(it, Address):
                (trial_addresses if it.mark and it.mark.role is Role.TRIAL_ADDRESS else own).append(it)
            elif isinstance(it, Volume):
                volumes.append(it)
            elif it.mark:
                turns.setdefault(it.mark.turn, []).append(it)
        own.sort(key=lambda it: (not it.port_id, it.id))
        volumes.sort(key=lambda it: (not it.server_ids, it.created))
        address = self.addresses_by_ip.get(slot.address) if slot and slot.address else own.pop(0) if own else None
        bays = [self._bay(name, turn, turns[turn]) for turn in sorted(turns)]
        if not bays:  # a slot that returns goes on at the turn of its retained boot volume
            bays = [Bay(max((it.mark.turn for it in volumes if it.mark and it.mark.role is Role.BOOT), default=0))]
        return Holdings(number, name, slot, *_roles(bays, address), address, (*own,), (*trial_addresses,), (*volumes,))

    def _bay(self, name: str, turn: int, marked: Sequence[Resource]) -> Bay:
        ports = [it for it in marked if isinstance(it, Port)]
        servers = [it for it in marked if isinstance(it, Server)]
        if all(it.going for it in servers):
            holders = (self.snapshot.resources.get(key) for key in dict.fromkeys(port.device_id for port in ports))
            servers += [it for it in holders if isinstance(it, Server) and self._has_lost_its_mark(it, name)]
        if len(ports) > 1:
            ports.sort(key=lambda it: (not it.device_id, it.id not in self.addresses_by_port, it.id))
        if len(servers) > 1:
            plugged = {port.device_id for port in ports}
            servers.sort(key=lambda it: (it.going, it.launched is None, it.id not in plugged, it.created))
        return Bay(turn, tuple(ports), tuple(servers))

    def _has_lost_its_mark(self, holder: Server, name: str) -> bool:
        """For a server on a slot's port. Any other is somebody's own, with the port plugged into it."""
        familiar = holder.name == name or group_tag(self.group.name) in holder.tags or holder.status == "UNKNOWN"
        return holder.mark is None and familiar


def _roles(bays: list[Bay], address: Address | None) -> tuple[Bay, Bay | None, tuple[Bay, ...]]:
    """Which bay is serving, which is on trial, and which are stale. The address decides, where there is one."""
    if len(bays) == 1:
        return bays[0], None, ()
    serving = next((bay for bay in reversed(bays) if bay.holds(address)), None)
    serving = serving or next((bay for bay in bays if bay.live_server), bays[0])
    trial = bays[-1] if bays[-1].turn > serving.turn else None
    return serving, trial, tuple(bay for bay in bays if bay is not serving and bay is not trial)
