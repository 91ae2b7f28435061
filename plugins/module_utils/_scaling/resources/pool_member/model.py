# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A server's entries in Octavia's pools. Octavia calls them members, which here is a group's own word."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from ...._cloud import balancers
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...model.context import Asking, Context
from ...model.group import Setting
from ...model.marks import Mark
from ...model.plan import Question
from ...model.snapshot import Resource
from ...model.world import Member, Turn, World
from ..port.model import Port, ports_in_service
from ..replies import time_of

ROLE = "pool_member"

Endpoint = tuple[str, int]


@dataclass(frozen=True)
class Joining:
    """One item of `load_balancers`."""

    pool: str
    """Its name, or its id if it has none."""
    pool_id: str
    port: int
    drain_seconds: int = 30
    weight: int = 1
    subnet: str | None = None
    subnet_id: str | None = None
    """None for that of the NIC that is on the load balancer's network, or else of the first."""


LOAD_BALANCERS: Setting[tuple[Joining, ...]] = Setting("load_balancers", tuple[Joining, ...], ())
FORMER: Setting[tuple[Joining, ...]] = Setting("former_pools", tuple[Joining, ...], (), option=False)
"""What was taken out of `load_balancers`, for as long as members may be in it."""


@dataclass(frozen=True)
class Entry(Resource):
    noun = "pool member"

    pool_id: str = ""
    address: str = ""
    port: int = 0
    subnet_id: str | None = None
    weight: int = 1
    enabled: bool = True
    tags: tuple[str, ...] = ()
    failed: bool = False
    """Octavia could not apply its last change."""
    operating_status: str = "OFFLINE"
    extras: Mapping[str, object] = field(default_factory=dict)
    """What a person may have set, and a batch would reset unless it is sent again."""

    @classmethod
    def of(cls, item: Json, pool_id: str) -> Entry:
        tags = tuple(item.get("tags") or ())
        return cls(
            item["id"],
            next(filter(None, map(Mark.parse, tags)), None),
            name=item["name"] or "",
            created=time_of(item),
            pool_id=pool_id,
            address=item["address"],
            port=item["protocol_port"],
            subnet_id=item.get("subnet_id"),
            weight=item["weight"],
            enabled=item["admin_state_up"],
            tags=tags,
            failed=item["provisioning_status"] == "ERROR",
            operating_status=item["operating_status"],
            extras={key: item[key] for key in ("backup", "monitor_address", "monitor_port") if item.get(key)},
        )

    @property
    def endpoint(self) -> Endpoint:
        return self.address, self.port

    @property
    def place(self) -> Hashable:
        return super().place, self.endpoint

    def could_be_made_by(self, member_name: str, *, linked: bool, surely_unrecorded: bool) -> bool:
        in_place = self.mark is not None and self.mark.key == self.pool_id
        return in_place and self.name == member_name and not surely_unrecorded


@dataclass(frozen=True)
class Pool(Resource):
    noun = "pool"
    always_seen = True

    balancer_id: str = ""
    monitor_id: str | None = None
    """None also if no listener uses the pool, since the monitor then checks nothing."""
    in_error: bool = False
    entries: Mapping[Endpoint, Entry] = field(default_factory=dict)
    """Everybody's."""

    @classmethod
    def of(cls, item: Json, entries: list[Entry]) -> Pool:
        return cls(
            item["id"],
            None,
            item["name"] or item["id"],
            balancer_id=item["loadbalancers"][0]["id"],
            monitor_id=item.get("healthmonitor_id") if item.get("listeners") else None,
            in_error=item["provisioning_status"] == "ERROR",
            entries={it.endpoint: it for it in entries},
        )


def read_entries(cloud: Cloud, pool_id: str) -> list[Entry]:
    return [Entry.of(it, pool_id) for it in balancers.members(cloud, pool_id) if it["provisioning_status"] != "DELETED"]


@dataclass(frozen=True)
class PoolNow(Question[Pool | None]):
    """For a pool that the record did not list when the snapshot was taken. None if it is gone."""

    pool_id: str

    def answer(self, cloud: Cloud) -> Pool | None:
        found = balancers.find(cloud, "pool", self.pool_id)
        return Pool.of(found, read_entries(cloud, self.pool_id)) if found else None


@dataclass(frozen=True)
class Lookup(Question[Json | None]):
    noun: str
    key: str

    def answer(self, cloud: Cloud) -> Json | None:
        return balancers.find(cloud, self.noun, self.key)


def pool_of(context: Context, pool_id: str) -> Asking[Pool | None]:
    return context.world.snapshot.find(Pool, pool_id) or (yield from context.ask(PoolNow(pool_id)))


def entries_of(member: Member, turn: Turn) -> list[Entry]:
    return [it for it in member.all(Entry) if it.mark and it.mark.turn == turn.number]


def entry_for(world: World, member: Member, turn: Turn, joining: Joining) -> Entry | None:
    """The turn's entry for one item of `load_balancers`, if it leads to the turn's server."""
    addresses = {address for address, subnet in _addresses(ports_in_service(world, turn), joining)}
    found = (it for it in entries_of(member, turn) if (it.pool_id, it.port) == (joining.pool_id, joining.port))
    return next((it for it in found if it.address in addresses), None)


def choose_address(ports: list[Port], joining: Joining, balancer: Json | None) -> tuple[str, str] | None:
    """The address that joins, and its subnet."""
    near = [it for it in ports if balancer and it.network_id == balancer["vip_network_id"] and not joining.subnet_id]
    found = _addresses(near or (ports if joining.subnet_id else ports[:1]), joining)
    wants_ipv6 = bool(balancer and ":" in (balancer["vip_address"] or ""))
    return min(found, key=lambda it: (":" in it[0]) != wants_ipv6, default=None)


def _addresses(ports: list[Port], joining: Joining) -> list[tuple[str, str]]:
    pairs = (pair for port in ports for pair in zip(port.fixed_ips, port.subnet_ids, strict=False))
    return [(address, subnet) for address, subnet in pairs if joining.subnet_id in (None, subnet)]
