# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A server's entries in Octavia's pools. Octavia calls them members, which here is a group's own word."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import field, fields, replace
from functools import cached_property

from ...._cloud import balancers
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.context import Asking, Context
from ...model.group import Setting
from ...model.marks import Mark
from ...model.plan import Question
from ...model.settings import HealthCheck
from ...model.snapshot import Resource
from ...model.world import Member, Turn, World
from ..port.model import Port, ports_in_service
from ..replies import time_of

ROLE = "pool_member"
ENABLED_TAG = "flotilla_enabled="
MOVE_TAG = "flotilla_move"
REMADE_TAG = "flotilla_remade"
"""On an entry that a move has made anew. A move does not write the record, which so lacks its id."""

Endpoint = tuple[str, int]


@frozen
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
"""What was taken out of `load_balancers`, for as long as members may be in it, or go back to it."""
FOR_NEW_VERSION: Setting[tuple[Joining, ...]] = Setting("new_pools", tuple[Joining, ...], (), option=False)
"""What came into `load_balancers` with a version, while members wait for that. They may not listen there yet."""
CAME_WITH_VERSION: Setting[tuple[Joining, ...]] = Setting("version_pools", tuple[Joining, ...], (), option=False)
"""The same, once no member waits any more."""
WENT_WITH_VERSION: Setting[tuple[Joining, ...]] = Setting("previous_pools", tuple[Joining, ...], (), option=False)
"""What those replaced. An undo brings them back."""
_REPORT_SECONDS = 10
"""How old Octavia's word on a member may be: an amphora's default `heartbeat_interval`."""


@frozen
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
    seen: float = math.inf
    """When Octavia said that, by its own clock."""
    extras: Mapping[str, object] = field(default_factory=dict)
    """What a person may have set, and a batch would reset unless it is sent again."""

    @classmethod
    def of(cls, item: Json, pool_id: str, now: float) -> Entry:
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
            seen=now,
            extras={key: item[key] for key in ("backup", "monitor_address", "monitor_port") if item.get(key)},
        )

    @property
    def enabled_at(self) -> int | None:
        """When the group enabled it, if that was after it was made. Octavia keeps no such time."""
        times = (tag.removeprefix(ENABLED_TAG) for tag in self.tags if tag.startswith(ENABLED_TAG))
        return next((int(it) for it in times if it.isdecimal()), None)

    @property
    def awaits_move(self) -> bool:
        """Whether it was disabled for a move of its server, and so not by hand."""
        return not self.enabled and MOVE_TAG in self.tags

    def enabling(self, now: float) -> Entry:
        others = (tag for tag in self.tags if not tag.startswith(ENABLED_TAG) and tag != MOVE_TAG)
        return replace(self, enabled=True, tags=tuple(sorted((*others, f"{ENABLED_TAG}{int(now)}"))))

    @property
    def endpoint(self) -> Endpoint:
        return self.address, self.port

    @property
    def place(self) -> Hashable:
        return super().place, self.endpoint

    def could_be_made_by(self, member_name: str, *, linked: bool, surely_unrecorded: bool) -> bool:
        in_place = self.mark is not None and self.mark.key == self.pool_id
        return in_place and self.name == member_name and not surely_unrecorded


@frozen
class Monitor:
    delay: int = 0
    timeout: int = 0
    max_retries_down: int = 3
    max_retries: int = 1
    type: str = ""
    ovn: bool = False
    """It sends requests to a new entry until that has failed, and its checks pass security groups by."""

    @classmethod
    def of(cls, item: Json, balancer: Json | None) -> Monitor:
        pace = {it.name: item[it.name] for it in fields(cls) if item.get(it.name)}
        return replace(cls(**pace), ovn=is_ovn(balancer))

    @property
    def seconds_to_pass(self) -> int:
        """How long a server that is well may be in ERROR after it is enabled. HAProxy takes it for sick at first."""
        return 1 + self.delay * self.max_retries + self.timeout + _REPORT_SECONDS

    @property
    def _seconds_of_failed_checks(self) -> int:
        return self.delay * self.max_retries_down + self.timeout * (self.max_retries_down if self.ovn else 1)

    @property
    def seconds_to_notice(self) -> int:
        """How long a server that was passing may still be ONLINE after it has stopped answering."""
        return 1 + self._seconds_of_failed_checks + _REPORT_SECONDS

    def seconds_to_fail(self, check: HealthCheck) -> int:
        """How long a server that has joined has to be ONLINE before that proves anything."""
        falls = self._seconds_of_failed_checks
        # HAProxy fails a member that joins enabled at its first check, and tells Octavia later. Times are in seconds.
        return 1 + (falls if check.by_pool else max(falls, self.delay + self.timeout + _REPORT_SECONDS))


@frozen
class Pool(Resource):
    noun = "pool"
    always_seen = True
    serves_all = True

    balancer_id: str = ""
    monitor: Monitor | None = None
    """None also if no listener uses the pool, since the monitor then checks nothing."""
    in_error: bool = False
    entries: Mapping[Endpoint, Entry] = field(default_factory=dict)
    """Everybody's."""

    @property
    def checked_by_ovn(self) -> bool:
        return self.monitor is not None and self.monitor.ovn

    @cached_property
    def by_address(self) -> Mapping[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self.entries.values():
            found.setdefault(entry.address, []).append(entry)
        return found

    @classmethod
    def of(cls, item: Json, entries: list[Entry], monitor: Monitor | None) -> Pool:
        return cls(
            item["id"],
            None,
            item["name"] or item["id"],
            balancer_id=item["loadbalancers"][0]["id"],
            monitor=monitor,
            in_error=item["provisioning_status"] == "ERROR",
            entries={it.endpoint: it for it in entries},
        )


def is_ovn(balancer: Json | None) -> bool:
    """An operator cannot rename a provider: Octavia loads its driver by that name."""
    return balancer is not None and balancer.get("provider") == "ovn"


def read_entries(cloud: Cloud, pool_id: str) -> list[Entry]:
    listed, now = balancers.members(cloud, pool_id), cloud.load_balancer.now()
    return [Entry.of(it, pool_id, now) for it in listed if it["provisioning_status"] != "DELETED"]


@frozen
class PoolNow(Question[Pool | None]):
    """For a pool that the record did not list when the snapshot was taken. None if it is gone."""

    pool_id: str

    def answer(self, cloud: Cloud) -> Pool | None:
        found = balancers.find(cloud, "pool", self.pool_id)
        if found is None:
            return None
        watcher, monitor = found.get("healthmonitor_id") if found.get("listeners") else None, None
        if watcher and (item := balancers.find(cloud, "healthmonitor", watcher)):
            monitor = Monitor.of(item, balancers.find(cloud, "loadbalancer", found["loadbalancers"][0]["id"]))
        return Pool.of(found, read_entries(cloud, self.pool_id), monitor)


@frozen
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


def wanted_pools(world: World, member: Member) -> Sequence[Joining]:
    """Those that the member should be in now. One that waits for its version may have only its former ones."""
    is_behind = FOR_NEW_VERSION.of(world.group) and member.server and world.outdated(member.server)
    return pools_before_its_version(world, member) if is_behind else LOAD_BALANCERS.of(world.group)


def pools_before_its_version(world: World, member: Member) -> Sequence[Joining]:
    listed, new = LOAD_BALANCERS.of(world.group), FOR_NEW_VERSION.of(world.group)
    entries = {(it.pool_id, it.port) for it in entries_of(member, member.serving) if it.enabled}
    moved = any((it.pool_id, it.port) in entries for it in new)
    former = (it for it in FORMER.of(world.group) if not moved and world.snapshot.find(Pool, it.pool_id))
    return tuple(it for it in listed if it not in new) or tuple(former)


def others_entries(world: World, turn: Turn, pools: Iterable[Pool]) -> list[Entry]:
    """Those that lead to the turn's server, and are not the group's."""
    addresses = {address for port in turn.all(Port) if port.device_id for address in port.fixed_ips}
    found = (it for pool in pools for address in addresses for it in pool.by_address.get(address, ()))
    return [it for it in found if it.id not in world.owned and not (it.mark and it.mark.uid == world.group.uid)]


def choose_address(ports: list[Port], joining: Joining, balancer: Json | None) -> tuple[str, str] | None:
    """The address that joins, and its subnet."""
    near = [it for it in ports if balancer and it.network_id == balancer["vip_network_id"] and not joining.subnet_id]
    found = _addresses(near or (ports if joining.subnet_id else ports[:1]), joining)
    wants_ipv6 = bool(balancer and ":" in (balancer["vip_address"] or ""))
    return min(found, key=lambda it: (":" in it[0]) != wants_ipv6, default=None)


def _addresses(ports: list[Port], joining: Joining) -> list[tuple[str, str]]:
    pairs = (pair for port in ports for pair in zip(port.fixed_ips, port.subnet_ids, strict=False))
    return [(address, subnet) for address, subnet in pairs if joining.subnet_id in (None, subnet)]
