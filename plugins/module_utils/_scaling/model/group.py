# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A scaling group's record: what is wanted, and the little that the resources themselves cannot tell."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Generic, TypeVar

from ..._core.frozen import frozen
from .settings import Heal, HealthCheck, RollingUpdate
from .spec import LaunchSpec, Recipe
from .steps import Proof
from .update import Update

T = TypeVar("T")

MOST_MEMBERS = 1000


class State(StrEnum):
    PRESENT = "present"
    DELETING = "deleting"
    DELETED = "deleted"
    """Only what was retained or left alone remains. The record stays so that it can return, or be purged."""


class Power(StrEnum):
    RUNNING = "running"
    STOPPED = "stopped"


class Cause(StrEnum):
    ROLLOUT = "rollout"
    HEAL = "heal"
    REQUEST = "request"


@frozen
class Replacement:
    """The decision to replace one server. It stands until the successor has passed its check."""

    server_id: str
    cause: Cause
    reason: str
    surge: bool = False
    former: str | None = None
    """The digest of the recipe to put back if the successor cannot be made. None if there is no other to try."""
    former_zone: str | None = None
    former_flavor: str | None = None
    """The name of the flavor that the server has, if that is not its recipe's."""
    canary: bool = False
    """The server is a held canary, and so is its successor."""
    keeps: str | None = None
    """The digest of the recipe that the successor gets in place of the group's, which is not proven yet."""
    action: str = ""
    """The key of the action that it is part of."""


@frozen
class Installed:
    """What the roles have made of one server."""

    server_id: str
    application: str | None = None
    """The id of the one with which they last ended. None if others may have begun since, or none have run."""
    roles: str = ""
    """The fingerprint of their files then."""
    handed: dict[str, str] = field(default_factory=dict)
    """By a caller's run that has yet to report: the application that it was told to install."""
    handed_at: int = 0
    """When the last of them was. 0 once it has reported a failure."""
    excused: bool = False
    """It may serve without its roles, by consent."""


@frozen
class Restore:
    """The decision to give a slot data volumes that are made from snapshots."""

    action: str
    """Its key."""
    snapshots: dict[str, str]
    """Their ids, by the name of the volume."""
    volumes: dict[str, str] = field(default_factory=dict)
    """The ids of those that were made, once no server writes to the former ones. From then on there is no way back."""


@frozen
class Slot:
    number: int
    zone: str | None = None
    address: str | None = None
    """The user's own address that the slot was given."""
    meant_for: str | None = None
    """The zone that had no room for it, for as long as that zone is short of members."""
    protected: bool = False
    served: bool = False
    """It has had a running server, so filling it again is a replacement."""
    configured: str | None = None
    """The server for which the hook for added members has finished."""
    was_configured: str | None = None
    """One that is fit to serve all the same: it was `configured` before, or came without the hook by consent."""
    broken: str | None = None
    """A server that has never served, and on which the roles broke off. Running them again could miss a handler."""
    installed: tuple[Installed, ...] = ()
    """For each server that may not have just what its mark says."""
    released: str | None = None
    """The server whose removal hook the caller was told to run, at `released_at`."""
    released_at: int = 0
    was_sick: str | None = None
    """The server, if it was unhealthy already when its last update began."""
    leaving: bool = False
    """It is to be removed, and stays listed only while it has a server, or `hook_owed`."""
    surplus: bool = False
    """A scale-in has chosen it, and not the user. Until its server goes, that choice may be taken back."""
    hook_owed: bool = False
    replacement: Replacement | None = None
    update: Update | None = None
    restore: Restore | None = None
    standby: bool = False
    """It gets no traffic, and the group leaves it alone."""
    asleep: bool = False
    """Its server is stopped with the group, and so is to be started with it."""
    shut_down: str | None = None
    """The server that the group stops in order to delete it. If it stays after all, it is to be started."""
    ran_until: int = 0
    """That server ran at least so long. An older image of its disk lacks something."""
    warm: bool = False
    """It is no member yet. Its server is built, configured and stopped."""
    warmed: str | None = None
    """The server that was made ready so, until the hook for added members has announced it."""
    joined: int = 0
    """When it ceased to be warm."""
    stands_in_for: int = 0
    """The slot that is being healed. Until that serves again, this one is a member beyond the size."""

    @property
    def stays(self) -> bool:
        return not self.leaving

    def has_set_up(self, server_id: str) -> bool:
        """Whether that server has had the hook for added members, now or before, or has served without it."""
        return server_id in (self.configured, self.was_configured)

    def configuring(self, server_id: str | None) -> Slot:
        """With another server, or none, as the one that has had the hook for added members."""
        return replace(self, configured=server_id, was_configured=self.configured or self.was_configured)

    @property
    def is_rolling(self) -> bool:
        """Whether the rollout of a version has chosen it, to be updated or replaced."""
        updated = self.update and not self.update.action
        return bool(updated or (self.replacement and self.replacement.cause is Cause.ROLLOUT))


@frozen
class Source:
    """Where the group's copy of the recipe came from."""

    name: str | None = None
    """The launch configuration, or None for an inline one."""
    version: int = 0
    """The group's own number. `Recipe.config_version` has the launch configuration's."""
    pinned: bool = False
    since: int = 0
    """When the group took this recipe. It dates a server that has lost its mark."""


@frozen
class BootFailure:
    """The group's recipe has failed on a member that was then put back, or removed."""

    reason: str
    rehearsed: bool = False
    """A trial server has booted from the recipe since."""
    final: bool = False
    """No member is taken down for it again until the user says so."""


@frozen
class Release:
    """A rollout with a canary, steps or a rollback, from its first run until it is over."""

    stable: str
    """The digest of the recipe from before it."""
    launch_config: str | None
    """Where that recipe came from."""
    terms: RollingUpdate
    """Those of its latest run. They hold the canary, and serve for a way back that a task gives no terms for."""
    shrunk: bool = False
    """Members were removed while the canary was held. That only canaries are left then promotes nothing."""
    check: HealthCheck | None = None
    """The stable version's, if the new one came with another. A rollback brings it back."""
    proof: Proof = Proof()


@frozen
class RolledBack:
    """The recipe that was rolled back. Reruns still ask for it, and do not get it."""

    spec: LaunchSpec
    source: Source
    reason: str
    code: str
    reported: bool = False
    """A run has failed for it."""
    undone: bool = False
    """The user went back from it. No check may speak against it, so only a task that names it brings it back."""


@frozen
class Activity:
    time: str
    action: str
    detail: str
    reason: str
    outcome: str
    message: str = ""
    user: str | None = None
    members: tuple[str, ...] = ()
    count: int = 1
    """How many times in a row it failed in the same way."""


@frozen
class Group:
    name: str
    uid: str
    state: State = State.PRESENT
    spec: LaunchSpec = LaunchSpec("", "", ())
    source: Source = Source()
    desired_capacity: int = 0
    min_size: int = 0
    may_empty: bool = False
    """`min_size: 0` was written, so the load or a relative adjustment may take the last member."""
    max_size: int | None = None
    availability_zones: tuple[str, ...] = ()
    termination_policy: str = "newest"
    rolling_update: RollingUpdate | None = None
    health_check: HealthCheck | None = None
    heal: Heal | None = None
    power: Power = Power.RUNNING
    slots: tuple[Slot, ...] = ()
    """In the order in which they were added."""
    cooldown_until: int = 0
    request_ids: tuple[str, ...] = ()
    history: tuple[Activity, ...] = ()
    former_recipes: tuple[Recipe, ...] = ()
    """Those that members still run, or may be put back on. The oldest first."""
    refusal: BootFailure | None = None
    release: Release | None = None
    rejection: RolledBack | None = None
    mid_rollout: bool = False
    """A run has begun to roll, and has left members that a rollout would change."""
    checks_passed: tuple[str, ...] = ()
    """The health checks and monitors that a member was once seen to pass. Another may just be set up wrongly."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those of the kinds of resource, where not the default. Each is read and written through its `Setting`."""

    def member_name(self, slot: int) -> str:
        return f"{self.name}-{slot}"

    def clamp(self, size: int) -> int:
        return max(self.min_size, min(size, MOST_MEMBERS if self.max_size is None else self.max_size))

    def with_slots(self, changed: Iterable[Slot]) -> Group:
        by_number = {slot.number: slot for slot in changed}
        return replace(self, slots=tuple(by_number.get(slot.number, slot) for slot in self.slots))

    @cached_property
    def stopped(self) -> bool:
        return self.power is Power.STOPPED

    @property
    def staying(self) -> list[Slot]:
        """Those of the members."""
        return [slot for slot in self.slots if slot.stays and not slot.warm]

    @property
    def counted(self) -> list[Slot]:
        """Those that make up the size."""
        return [slot for slot in self.staying if not slot.stands_in_for]

    @cached_property
    def check(self) -> HealthCheck:
        """Without a health check, Nova's status is the check."""
        return self.health_check or HealthCheck()

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe(self.spec, self.source.version)

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        """By digest: the group's recipe and its former ones."""
        return {recipe.spec.digest: recipe for recipe in (*self.former_recipes, self.recipe)}

    @cached_property
    def stable(self) -> Recipe | None:
        return self.recipes.get(self.release.stable) if self.release else None

    @cached_property
    def returning(self) -> bool:
        """A release was rolled back or aborted: the group's recipe is the stable one again."""
        return self.stable is not None and self.stable.spec.server_digest == self.spec.server_digest

    @property
    def undone(self) -> bool:
        """Whether the user went back to the group's version, from one that reruns may still ask for."""
        return bool(self.rejection and self.rejection.undone)

    @cached_property
    def held(self) -> bool:
        """Whether the new version is kept from the members that the rollout has not chosen."""
        return self.holds_canary or self.stepping

    @cached_property
    def stepping(self) -> bool:
        """Whether a release in steps has yet to pass its last one."""
        release = self.release if self.stable and not self.returning else None
        return bool(release and release.terms.is_stepped and not release.proof.whole)

    @cached_property
    def holds_canary(self) -> bool:
        return bool(self.release and self.release.terms.canary is not None and self.stable and not self.returning)

    def gets_stable(self, slot: Slot) -> bool:
        """Whether the slot's next server is kept from the new version, by a canary or a step."""
        return self.held and not (slot.is_rolling or (slot.replacement and slot.replacement.canary))


@frozen
class Setting(Generic[T]):
    """One field of the record that belongs to a kind of resource."""

    name: str
    shape: Any
    default: T
    option: bool = True
    """It is the module's option of that name, and results show it. If not, it is the kind's own bookkeeping."""

    def of(self, group: Group) -> T:
        value: T = group.settings.get(self.name, self.default)
        return value

    def set(self, group: Group, value: T) -> Group:
        others = {name: it for name, it in group.settings.items() if name != self.name}
        return replace(group, settings=others if value == self.default else {**others, self.name: value})
