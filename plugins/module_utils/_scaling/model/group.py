# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A scaling group's record: what is wanted, and the little that the resources themselves cannot tell."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from .settings import FloatingIps, Heal, HealthCheck, Placement, RollingUpdate, Rule
from .spec import LaunchSpec

MOST_MEMBERS = 1000


class State(StrEnum):
    PRESENT = "present"
    DELETING = "deleting"
    DELETED = "deleted"
    """Only retained volumes or addresses are left. The record stays so that they can return, or be purged."""


class Cause(StrEnum):
    ROLLOUT = "rollout"
    HEAL = "heal"
    REQUEST = "request"


@dataclass(frozen=True)
class Replacement:
    """The decision to replace one server. It stands until the successor has passed its check."""

    server_id: str
    cause: Cause
    reason: str
    surge: bool = False


@dataclass(frozen=True)
class Slot:
    number: int
    zone: str | None = None
    address: str | None = None
    """The user's own address that the slot was given."""
    protected: bool = False
    served: bool = False
    """It has had a running server, so filling it again is a replacement."""
    configured: str | None = None
    """The server for which the hook for added members has finished."""
    leaving: bool = False
    """It is to be removed, and stays listed only while `hook_owed`."""
    hook_owed: bool = False
    replacement: Replacement | None = None


@dataclass(frozen=True)
class Source:
    """Where the group's copy of the recipe came from."""

    name: str | None = None
    """The launch configuration, or None for an inline one."""
    version: int = 0
    pinned: bool = False
    since: int = 0
    """When the group took this recipe. It dates a server that has lost its mark."""


@dataclass(frozen=True)
class Activity:
    time: str
    action: str
    detail: str
    reason: str
    outcome: str
    message: str = ""


@dataclass(frozen=True)
class Group:
    name: str
    uid: str
    state: State = State.PRESENT
    spec: LaunchSpec = LaunchSpec("", "", ())  # noqa: RUF009 - frozen; empty only if the record was lost
    source: Source = Source()
    desired_capacity: int = 0
    min_size: int = 0
    max_size: int | None = None
    floating_ip: FloatingIps | None = None
    security_group_rules: tuple[Rule, ...] = ()
    placement: Placement | None = None
    availability_zones: tuple[str, ...] = ()
    termination_policy: str = "newest"
    rolling_update: RollingUpdate | None = None
    health_check: HealthCheck | None = None
    heal: Heal | None = None
    slots: tuple[Slot, ...] = ()
    """In the order in which they were added."""
    had_volumes: bool = False
    cooldown_until: int = 0
    request_ids: tuple[str, ...] = ()
    history: tuple[Activity, ...] = ()

    def member_name(self, slot: int) -> str:
        return f"{self.name}-{slot}"

    def clamp(self, size: int) -> int:
        return max(self.min_size, min(size, MOST_MEMBERS if self.max_size is None else self.max_size))

    def with_slots(self, changed: Iterable[Slot]) -> Group:
        by_number = {slot.number: slot for slot in changed}
        return replace(self, slots=tuple(by_number.get(slot.number, slot) for slot in self.slots))

    @property
    def staying(self) -> list[Slot]:
        return [slot for slot in self.slots if not slot.leaving]

    @property
    def check(self) -> HealthCheck:
        """Without a health check, Nova's status is the check."""
        return self.health_check or HealthCheck()
