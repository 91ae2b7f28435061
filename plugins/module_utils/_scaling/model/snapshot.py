# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What was seen in the cloud, and what the record remembers of it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

from ..._core.frozen import frozen
from ..._placement.member_marks import DrainMark
from .marks import Mark

STOPPED = frozenset({"SHUTOFF", "PAUSED", "SUSPENDED"})
_SNAPSHOT_TASKS = ("image_snapshot_pending", "image_snapshot", "image_pending_upload", "image_uploading")
_QUIET_TASKS = (None, "migrating", *_SNAPSHOT_TASKS)
"""The guest goes on answering through these."""
TWIN_SECONDS = 300
"""Things made this close together, with the same mark and name, may come from one create that was sent twice."""
REHEARSAL = "rehearsal"
"""In place of a digest, in the mark of a server that only shows whether a recipe boots. It never serves."""


@frozen
class Resource:
    """What the engine knows of every kind. Each home adds its own fields."""

    noun: ClassVar[str] = "resource"
    per_turn: ClassVar[bool] = False
    """It belongs to one server of a slot, not to the slot for life."""
    always_seen: ClassVar[bool] = False
    """A snapshot has all of the project's, not only those that concern the group."""
    serves_all: ClassVar[bool] = False
    """Whether any one member serves depends on it."""

    id: str
    mark: Mark | None
    name: str = ""
    created: float = 0
    zone: str | None = None
    remark: str = ""
    """What a person wrote beside the mark, or in its place."""

    @property
    def called(self) -> str:
        """For messages. What was adopted may have no name."""
        return self.name or self.id

    @property
    def going(self) -> bool:
        return False

    @property
    def links(self) -> Collection[str]:
        """The ids of what it is plugged into."""
        return ()

    @property
    def place(self) -> Hashable:
        """Of resources with the same place a group has one, so they are rivals."""
        return self.mark and (self.noun, self.mark.role, self.mark.slot, self.mark.turn, self.mark.key)

    def without(self, gone: Collection[str]) -> Self:
        """What the cloud makes of it when something that it links to goes, so that it need not be listed again."""
        return self

    def could_be_made_by(self, member_name: str, *, linked: bool, surely_unrecorded: bool) -> bool:
        """Whether, with the group's mark and no rival, it counts as the group's although the record lacks it."""
        return linked or not surely_unrecorded

    def repeats(self, rival: Resource, *, reply_lost: bool) -> bool:
        """Whether it comes from a second copy of the request that made its rival, and can go without loss."""
        return self.name == rival.name and abs(self.created - rival.created) < TWIN_SECONDS and not self.links


@frozen
class Server(Resource):
    """The one kind that the engine knows, since a member is a server."""

    noun = "server"
    per_turn = True

    status: str = "BUILD"
    task: str | None = None
    launched: float | None = None
    """None if it never ran."""
    updated: float = 0
    """A start or a reboot shows here, and not in `launched`."""
    host_id: str = ""
    locked: bool = False
    fault: str = ""
    image_id: str | None = None
    """None if it boots from a volume."""
    flavor_name: str = ""
    vcpus: int = 0
    ram: int = 0
    root_gb: int = 0
    ephemeral_gb: int = 0
    key_name: str | None = None
    config_drive: bool = False
    fixed_ips: tuple[str, ...] = ()
    """In the order of its NICs."""
    description: str | None = None
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)
    attachments: Mapping[str, bool] = field(default_factory=dict)
    """By the id of what is attached: whether Nova deletes it with the server."""
    moving: bool = False
    """It carries the note of a move. A move that was not seen to its end leaves that behind."""
    drained: DrainMark | None = None
    """A move or a host's drain has taken it out of service, and has not put it back."""
    stopped_by_drain: bool = False
    """It has the mark by which the enabling of its host knows to start it."""
    powered_off: bool = False
    powered_on: bool = False
    """Neither is set for a guest that is paused, has crashed or cannot be found."""
    rolled_back: bool = False
    """Its ERROR is only that of a live migration that was aborted or failed, and its guest is as it was."""

    @property
    def came_back_sick(self) -> bool:
        """Whether it failed its health check after a move. That is all that an operator, who cannot probe it, knows."""
        return self.drained is not None and self.drained.sick

    @property
    def was_pooled(self) -> bool:
        """Whether a move has taken it out while it was in all its pools."""
        return self.drained is not None and self.drained.pooled

    @property
    def going(self) -> bool:
        return self.task in ("deleting", "soft-deleting") or self.status in ("SOFT_DELETED", "DELETED")

    @property
    def restorable(self) -> bool:
        return self.status == "SOFT_DELETED" and not self.task

    @property
    def stillborn(self) -> bool:
        return self.status == "ERROR" and self.launched is None

    @property
    def busy(self) -> bool:
        """A move may have stopped a server and have more to do. With one that is ACTIVE or in ERROR it is over."""
        return bool(self.task) or self.status not in {"ACTIVE", "ERROR", *(() if self.moving else STOPPED)}

    @property
    def snapshotting(self) -> bool:
        return self.task in _SNAPSHOT_TASKS

    @property
    def resizing(self) -> bool:
        return self.status in ("RESIZE", "REVERT_RESIZE") or (self.task or "").startswith("resize")

    @property
    def unconfirmed(self) -> bool:
        """It runs with the flavor of a resize that can still be reverted."""
        return self.status == "VERIFY_RESIZE" and not self.task

    @property
    def runs(self) -> bool:
        """As far as Nova knows, its guest can answer."""
        on = self.status in ("ACTIVE", "MIGRATING") or (self.unconfirmed and not self.powered_off)
        return (on or (self.status == "ERROR" and self.rolled_back and self.powered_on)) and self.task in _QUIET_TASKS

    @property
    def may_answer(self) -> bool:
        """An ERROR tells of a request that failed, and the guest may have outlived that."""
        return self.runs or (self.status == "ERROR" and self.powered_on and bool(self.launched) and not self.task)

    @property
    def in_maintenance(self) -> bool:
        """The drain of its host has stopped it."""
        return self.stopped_by_drain and self.status == "SHUTOFF"

    @property
    def halted(self) -> bool:
        """Its guest does not run, and will not by itself."""
        off = self.unconfirmed and self.powered_off
        return off or self.status in {"SHELVED", "SHELVED_OFFLOADED", "RESCUE", *STOPPED}

    @property
    def rehearsal(self) -> bool:
        return self.mark is not None and self.mark.key == REHEARSAL

    @property
    def place(self) -> Hashable:
        return self.mark and (self.noun, self.mark.slot, self.mark.turn)

    def could_be_made_by(self, member_name: str, *, linked: bool, surely_unrecorded: bool) -> bool:
        named = self.name == member_name
        return (linked and named) if surely_unrecorded else (linked or named)

    def repeats(self, rival: Resource, *, reply_lost: bool) -> bool:
        return self.launched is None and super().repeats(rival, reply_lost=reply_lost)


R = TypeVar("R", bound=Resource)


@frozen
class Notes:
    """What the record remembers of the group's resources."""

    held: Mapping[str, Mark] = field(default_factory=dict)
    """By id: what is the group's, with the mark that it should carry."""
    copies: frozenset[str] = frozenset()
    """What carries the group's mark and is known not to be the group's."""
    retained: frozenset[str] = frozenset()
    """What was once reported as retained."""
    complete: bool = False
    """The group has made nothing that `held` lacks. It is false after a run was killed."""
    reply_lost: bool = False
    """This run does not know what one of its own requests did. It is not stored."""
    as_of: float = field(default=0, compare=False)
    """The time that ages go by: when the task began, so that its own servers never get old. It is not stored."""


@frozen
class Effect:
    """What a write did, or what a look at a few resources found."""

    put: tuple[Resource, ...] = ()
    patch: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By id: the fields that changed."""
    drop: tuple[str, ...] = ()
    made: tuple[Resource, ...] = ()
    """As `put`, for what the group has just created."""
    interrupts: tuple[str, ...] = ()
    """The servers that may stop answering, although they are there afterwards."""


@frozen
class Snapshot:
    """All that concerns one group, with the marks as the cloud has them."""

    resources: Mapping[str, Resource] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)

    def all(self, kind: type[R]) -> list[R]:
        return list(self._by_type.get(kind, ()))

    def find(self, kind: type[R], resource_id: str | None) -> R | None:
        resource = self.resources.get(resource_id or "")
        return resource if isinstance(resource, kind) else None

    def noting(self, **changes: Any) -> Snapshot:
        return Snapshot(self.resources, replace(self.notes, **changes))

    def after(self, *effects: Effect) -> Snapshot:
        resources = dict(self.resources)
        made: dict[str, Mark] = {}
        gone: set[str] = set()
        for effect in effects:
            resources |= {it.id: it for it in (*effect.put, *effect.made)}
            resources |= {key: replace(resources[key], **it) for key, it in effect.patch.items() if key in resources}
            made |= {it.id: it.mark for it in effect.made if it.mark}
            gone |= {key for key in effect.drop if resources.pop(key, None)}
        if gone:
            resources |= {key: it.without(gone) for key, it in resources.items() if not gone.isdisjoint(it.links)}
        return Snapshot(resources, replace(self.notes, held={**self.notes.held, **made}) if made else self.notes)

    @cached_property
    def _by_type(self) -> dict[type, list[Any]]:
        found: dict[type, list[Any]] = {}
        for resource in self.resources.values():
            found.setdefault(type(resource), []).append(resource)
        return found
