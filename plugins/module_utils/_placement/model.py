# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The layout that moves are planned from, which is who runs where, and the plans made of it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum

from .._core.errors import Code
from . import rules
from .member_marks import DrainMark

RESOURCE_CLASSES = ("VCPU", "PCPU", "MEMORY_MB", "DISK_GB")
MEMORY = RESOURCE_CLASSES.index("MEMORY_MB")
DISK = RESOURCE_CLASSES.index("DISK_GB")
UNLIMITED = 1 << 60
Resources = tuple[int, ...]  # one amount for each of RESOURCE_CLASSES, then for each of a layout's `devices`
NO_LIMITS: Resources = (UNLIMITED,) * len(RESOURCE_CLASSES)

OFFLOADED = "SHELVED_OFFLOADED"
AWAITING_CONFIRMATION = "VERIFY_RESIZE"
MIGRATING = "migrating"  # the task of a live migration
UNKNOWN = "UNKNOWN"  # Nova's status for what it cannot read because a cell is down
_MOVING_TASKS = ("migrating", "resize_", "rebuild", "shelving", "unshelving", "spawning", "scheduling")


class Method(StrEnum):
    LIVE = "live"
    COLD = "cold"
    EVACUATE = "evacuate"
    SHELVE = "shelve"
    RESIZE = "resize"


class Access(IntEnum):
    """What Nova lets the caller do, by the name of the default role that grants it."""

    MEMBER = 1
    MANAGER = 2
    ADMIN = 3


def host_id(project: str, host: str) -> str:
    """The `hostId` by which Nova shows a host to a project."""
    return hashlib.sha224((project + host).encode()).hexdigest() if host else ""


def is_host_id(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{56}", text) is not None


@dataclass(frozen=True, slots=True)
class Host:
    name: str  # a hostId where the caller may not see names
    zone: str = ""  # empty when unknown
    free: Resources = NO_LIMITS
    enabled: bool = True
    up: bool = True
    forced_down: bool = False
    disabled_reason: str = ""
    aggregates: frozenset[int] = frozenset()
    service_id: str = ""
    heartbeat: str = ""  # when its service last reported
    unfenced: bool = False  # it is forced down, and was heard to report all the same


@dataclass(frozen=True, slots=True)
class MoveMark:
    """A move that was begun, as written on its server. Hosts are hostIds, since the server's owner can read this."""

    method: Method
    source: str
    destination: str  # empty when the scheduler chooses
    power: str  # the status to come back in
    job: str  # equal for equal requests: a rerun recognises the moves of the run that died
    run: str  # unique to one process


@dataclass(frozen=True, slots=True)
class HomeMark:
    """Where a server is to be put back after a maintenance. Both are hostIds."""

    host: str
    drained: str  # the host whose drain moved it: another, if it only gave way


@dataclass(frozen=True, slots=True)
class Duty:
    """What its scaling group asks of a move or a stop that interrupts a server."""

    group: str
    pools: tuple[str, ...] = ()  # it is drained from these
    serves: bool = True  # so it takes up room in the budget
    room: int = 0  # how many such members may be down at once
    why_no_more: str = ""
    returns_to: tuple[str, ...] = ()  # the pools that it is back in after a move
    owed: tuple[str, ...] = ()  # those that an earlier run has left it out of
    unguarded: bool = False  # it cannot even be drained, which rules out going down with its affinity group too


Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Origin:
    """What a server was made from, which decides what it asks of a host."""

    specs: Pairs = ()  # its flavor's extra specs
    image: str = ""
    properties: Pairs | None = None  # the image's at the boot, without its traits. None where Nova does not show them
    volumes: tuple[str, ...] = ()  # if it boots from one of them


@dataclass(frozen=True, slots=True)
class Misfit:
    """Why a host cannot take a server, however much room is made."""

    reason: str  # the names of the hosts complete it
    remedy: str


@dataclass(frozen=True, slots=True)
class PlacedServer:
    id: str
    name: str
    host: str  # empty when on no host
    project: str = ""
    group: str = ""
    status: str = "ACTIVE"
    task: str = ""
    locked: bool = False
    size: Resources = (0,) * len(RESOURCE_CLASSES)
    flavor: str = ""
    root_gb: int = 0
    pinned_zone: str = ""
    volume_backed: bool = False
    ephemeral: bool = False
    also_on: str = ""  # the other end of a move in flight or of a resize not yet confirmed
    host_id: str = ""
    mark: MoveMark | None = None
    shape: tuple[int, ...] = ()  # its flavor's
    consent: str = ""  # what its owner has written in `flotilla:migration`
    stopped_on: str = ""  # the hostId of the host whose drain stopped it
    home: HomeMark | None = None
    lock_reason: str = ""
    updated: float = field(default=0, compare=False)  # when Nova last changed it
    guest: str = field(default="", compare=False)  # ACTIVE or PAUSED by its power state, whatever its status
    volumes: tuple[str, ...] = field(default=(), compare=False)  # the ids of those that are attached
    drained: DrainMark | None = None
    metadata: Mapping[str, str] = field(default_factory=dict, compare=False)
    tags: tuple[str, ...] = field(default=(), compare=False)
    duty: Duty | None = field(default=None, compare=False)  # once a plan has interrupted it
    origin: Origin = Origin()
    barred: tuple[tuple[Method, str], ...] = ()  # what Nova never does with such a server, and why
    unfit: Mapping[str, Misfit] = field(default_factory=dict, compare=False)  # by host, once a plan has moved it

    @property
    def busy(self) -> bool:
        return bool(self.task) or self.status == "BUILD"

    @property
    def moving(self) -> bool:
        """It may be about to turn up on another host."""
        return self.status == "BUILD" or self.task.startswith(_MOVING_TASKS)


@dataclass(frozen=True, slots=True)
class Flavor:
    id: str
    name: str
    size: Resources  # with the root disk
    root_gb: int
    shape: tuple[int, ...] = ()  # what only deleting the flavor and making it again can change
    specs: Pairs = ()
    ephemeral: bool = False

    def is_on(self, server: PlacedServer) -> bool:
        """A server does not show its flavor's id, and a name may have been used again."""
        return (server.flavor, server.shape) == (self.name, self.shape)

    def size_for(self, *, volume_backed: bool) -> Resources:
        """A root disk on a volume takes nothing from the host."""
        return (*self.size[:DISK], self.size[DISK] - (self.root_gb if volume_backed else 0))


@dataclass(frozen=True, slots=True)
class PolicyGroup:
    id: str
    name: str
    policy: str
    members: tuple[str, ...] = ()
    max_per_host: int = 1
    project: str = ""

    @property
    def hard(self) -> bool:
        return rules.is_hard(self.policy)


@dataclass(frozen=True, slots=True)
class Layout:
    hosts: Mapping[str, Host]
    servers: Mapping[str, PlacedServer]
    groups: Mapping[str, PolicyGroup]
    access: Access = Access.ADMIN
    unshelves_to_host: bool = True  # it takes an admin, and microversion 2.91
    devices: tuple[str, ...] = ()  # the further resource classes that its servers use, such as VGPU
    role_to_migrate: str = "the manager role"  # as a caller who lacks it is told
    partial: bool = False  # it has only the servers of some hosts, and their peers

    def members(self, group: PolicyGroup) -> list[PlacedServer]:
        return [self.servers[member] for member in group.members if member in self.servers]

    def with_servers(self, servers: Iterable[PlacedServer]) -> Layout:
        return replace(self, servers={**self.servers, **{server.id: server for server in servers}})

    def hard_group(self, server: PlacedServer) -> PolicyGroup | None:
        group = self.groups.get(server.group)
        return group if group and group.hard else None

    def is_tied(self, server: PlacedServer) -> bool:
        """Whether it shares its fate with the other members of a hard affinity group."""
        group = self.hard_group(server)
        return bool(group and group.policy == rules.AFFINITY and self.peers(server))

    def peers(self, server: PlacedServer) -> list[PlacedServer]:
        """The other servers that a hard policy ties this one to."""
        group = self.hard_group(server)
        return [member for member in self.members(group) if member.id != server.id] if group else []


@dataclass(frozen=True, slots=True)
class NoRoute:
    """Why a server cannot leave its host, by one method or by any."""

    reason: str
    code: Code = Code.BLOCKED


@dataclass(frozen=True, slots=True)
class Terms:
    """What the user allows, and what Nova has refused so far in this run."""

    method: Method | None = None  # None takes the least disruptive route
    allow_downtime: bool = False
    allow_data_loss: bool = False
    make_room: bool = True
    force: bool = False
    refused: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # server -> host -> why
    ruled_out: Mapping[str, Mapping[Method, NoRoute]] = field(default_factory=dict)  # server -> method -> why
    downtime_for: frozenset[str] = frozenset()  # servers that may be stopped even without `allow_downtime`
    excluded: frozenset[str] = frozenset()  # servers that stay where they are
    to_hosts: frozenset[str] = frozenset()  # the only destinations, or empty for any
    prefer_hosts: frozenset[str] = frozenset()
    same_zone: bool = False
    outwaited: frozenset[str] = frozenset()  # busy servers that this run waits for no longer

    @property
    def confined(self) -> bool:
        """The user has ruled out destinations, so the scheduler must not choose one."""
        return bool(self.to_hosts) or self.same_zone


@dataclass(frozen=True, slots=True)
class Move:
    """One server changing hosts, or a whole affinity group doing so as one."""

    servers: tuple[PlacedServer, ...]
    sources: tuple[str, ...]  # one for each server
    destination: str  # empty when the scheduler chooses
    method: Method
    reason: str
    forced: bool = False  # past the scheduler, as the first of an affinity group that leaves a dead host

    @property
    def interrupted(self) -> list[PlacedServer]:
        return [server for server in self.servers if interrupts(self.method, server)]


def interrupts(method: Method, server: PlacedServer) -> bool:
    """Whether the move stops or starts its guest. Unshelving boots even a server that was stopped."""
    restarts = method in (Method.COLD, Method.RESIZE) and server.status not in ("SHUTOFF", AWAITING_CONFIRMATION)
    return restarts or method is Method.SHELVE


@dataclass(frozen=True, slots=True)
class Blocked:
    server: PlacedServer
    reason: str
    code: Code = Code.BLOCKED
    crowded: bool = False  # other servers are in its way


@dataclass(frozen=True, slots=True)
class MovePlan:
    moves: tuple[Move, ...] = ()
    blocked: tuple[Blocked, ...] = ()
    exact: bool = True  # False when a search hit its bound: a shorter or a fuller plan may exist

    @property
    def length(self) -> int:
        return sum(len(move.servers) for move in self.moves)
