# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A plan as data, and what a planner may know beyond the cloud."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from ..._core.report import Step
from .group import Group

SHARED_TRACKS = SECURITY_GROUP, SERVER_GROUP, ROLLOUT = (-1, -2, -3)


class Action(StrEnum):
    CREATE_SECURITY_GROUP = auto()
    CREATE_SECURITY_GROUP_RULES = auto()
    DELETE_SECURITY_GROUP_RULE = auto()
    DELETE_SECURITY_GROUP = auto()
    CREATE_SERVER_GROUP = auto()
    DELETE_SERVER_GROUP = auto()
    CREATE_PORT = auto()
    UPDATE_PORT = auto()
    ATTACH_PORT = auto()
    UNBIND_PORT = auto()
    DELETE_PORT = auto()
    CREATE_FLOATING_IP = auto()
    ATTACH_FLOATING_IP = auto()
    DETACH_FLOATING_IP = auto()
    MARK_FLOATING_IP = auto()
    DELETE_FLOATING_IP = auto()
    CREATE_TRIAL_FLOATING_IP = auto()
    DETACH_TRIAL_FLOATING_IP = auto()
    DELETE_TRIAL_FLOATING_IP = auto()
    CREATE_BOOT_VOLUME = auto()
    CREATE_VOLUME = auto()
    MARK_VOLUME = auto()
    RETIRE_VOLUME = auto()
    DELETE_VOLUME = auto()
    CREATE_SERVER = auto()
    MARK_SERVER = auto()
    DELETE_SERVER = auto()


@dataclass(frozen=True)
class Task:
    """One write. Tasks are equal if they do the same, whatever their words."""

    action: Action
    target: str = field(compare=False)
    reason: str = field(compare=False)
    slot: int = 0
    turn: int = 0
    ref: str = ""
    """The id of what is acted on; for a create, the NIC number or the volume's name."""
    tidying: bool = field(default=False, compare=False)
    """If the cloud refuses it, that is worth a warning and no more."""

    @property
    def step(self) -> Step:
        return Step(self.action.value, self.target, self.reason)


class On(StrEnum):
    BOOT = auto()
    DELETION = auto()
    VOLUME = auto()
    HEALTH = auto()
    TIME = auto()
    OTHERS = auto()
    """Other tracks. It ends when they do, or never."""
    ADDED_HOOK = auto()
    REMOVAL_HOOK = auto()
    """A hook is the caller's to run, so the module returns."""


@dataclass(frozen=True)
class Wait:
    on: On
    ref: str = ""
    what: str = field(default="", compare=False)
    """Completes "waiting for ..."."""
    seconds: float = 0


@dataclass(frozen=True)
class Problem:
    """Why a track cannot go on."""

    message: str
    reject: str = ""
    """A new server that is to be deleted because of it."""
    placement: bool = False
    """The server found no lawful host, which another try may."""


Item = Task | Wait | Problem
Items = Iterator[Item]


@dataclass(frozen=True)
class Track:
    """What is left to do for one slot, or for what all share, in order. Only its first item can be acted on."""

    slot: int
    """The slot's number, or one of SHARED_TRACKS."""
    items: tuple[Item, ...]
    batch: int = 0
    """Above 0 for a batch of the rollout that has not begun."""

    @property
    def tasks(self) -> list[Task]:
        return [item for item in self.items if isinstance(item, Task)]


@dataclass(frozen=True)
class Plan:
    tracks: tuple[Track, ...] = ()
    revised: Group | None = None
    """The record to write first: it begins the rollout's next batch."""

    @property
    def tasks(self) -> list[Task]:
        return [task for track in self.tracks for task in track.tasks]

    @property
    def heads(self) -> list[tuple[int, Item]]:
        return [(track.slot, track.items[0]) for track in self.tracks]


@dataclass(frozen=True)
class Intent:
    """What the caller lets this run do."""

    roll: bool = False
    one_off_rollout: Mapping[str, Any] | None = None
    purge: bool = False
    hold_added: bool = False
    hold_removals: bool = False
    configured: frozenset[str] = frozenset()
    released: frozenset[str] = frozenset()
    one_batch: bool = False


@dataclass(frozen=True)
class Probe:
    failures: int
    """In a row. 0 means that the last probe passed."""
    detail: str = ""
    answered: bool = True
    """Something came back, if only a refusal, so the way to the member is open."""


@dataclass
class Memory:
    """What this run has learned. The loop writes it; planners only read it."""

    now: float = 0
    started: float = 0
    before: frozenset[str] = frozenset()
    """The ids that existed before the run's first write."""
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failed: set[int] = field(default_factory=set)
    """The tracks that met a problem. A failed slot is only cleaned up."""
    refused: set[Task] = field(default_factory=set)
    abandoned: set[Wait] = field(default_factory=set)
    elapsed: set[Wait] = field(default_factory=set)
    rejected: dict[str, str] = field(default_factory=dict)
    """New servers that must go, and why."""
    delays: dict[int, Wait] = field(default_factory=dict)
    """By slot: the pause before its boot is tried again."""
    in_flight: Mapping[int, Task] = field(default_factory=dict)
    probes: dict[str, Probe] = field(default_factory=dict)

    def fail(self, track: int, message: str) -> None:
        self.failed.add(track)
        if message not in self.problems:
            self.problems.append(message)
