# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every planner starts from."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Generator, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from ..._core.frozen import frozen
from .group import Cause, Group, Replacement
from .marks import Mark
from .plan import Item, Label, Problem, Question, Room, Wait
from .playbooks import Playbook
from .settings import RollingUpdate, rolling_for
from .snapshot import Resource
from .spec import Flavor, Recipe
from .steps import Judgement
from .update import Route
from .world import Member, Turn, World

T = TypeVar("T")
Asking = Generator[Item, None, T]
"""A planner's helper that may ask questions, and then returns something."""


@frozen
class Intent:
    """What the caller lets this run do."""

    roll: bool = False
    names_version: bool = False
    """The task names a version or a rollout, and so fails if the group does not get that version."""
    gives_check: bool = False
    """The task has `health_check`, and so fails if that keeps traffic from members and none has ever passed it."""
    action: str = ""
    """The key of the action that the task asks for. Such a task does not `roll`."""
    one_off_rollout: Mapping[str, Any] | None = None
    purge: bool = False
    described: frozenset[str] = frozenset()
    """For a deletion: the tiers of its service. What is kept only for one of those goes with that."""
    hold_added: bool = False
    hold_removals: bool = False
    configured: frozenset[str] = frozenset()
    released: frozenset[str] = frozenset()
    acted: frozenset[str] = frozenset()
    """The servers on which the roles of an action have ended."""
    not_acted: frozenset[str] = frozenset()
    """Those on which they have failed, in all of the caller's calls so far."""
    failed: frozenset[str] = frozenset()
    """The new servers for which the caller's hook or roles have failed."""
    broken: frozenset[str] = frozenset()
    """The servers on which the caller's roles have begun and failed, in all of its calls so far."""
    given_up: frozenset[str] = frozenset()
    """Those for which a hook or roles have not finished, and which the caller will not try again."""
    one_batch: bool = False
    gives_way: bool = False
    """Another playbook is running roles. The run notes what the caller reports, and begins no batch."""
    require_hooks: bool | None = None
    skip_hooks: bool = False
    fenced: frozenset[str] = frozenset()
    """The servers whose hosts the user knows to be off, so that they need not be seen to stop."""
    roles: frozenset[str] = frozenset()
    """The holds for which the caller runs roles on the members, and not only a tasks file."""
    fingerprint: str = ""
    """Of the files of the roles that the caller has."""
    release_roles: bool = False
    """Those files are the wanted version's."""
    key: str = field(default="", repr=False)
    """With it the caller opens the variables that the result hands out."""
    continues: bool = False
    """An earlier call of the caller's run had the same options."""
    playbook: Playbook | None = None
    """The process that runs the caller's roles."""
    force: bool = False
    """The user knows that no other playbook is running roles."""
    has_prometheus: bool = False
    judgement: Judgement | None = None
    """That of the watch which the task has made since its last run."""
    only_restores: bool = False
    """The task was refused. All that the run does is to start members, and to give them their traffic."""
    timeout: float = 0
    """For a write that waits by itself."""

    @property
    def resumes(self) -> bool:
        """The call goes on where one stopped for the caller's hooks."""
        failures = self.not_acted or self.failed or self.broken or self.given_up
        return bool(self.configured or self.released or self.acted or failures)

    @property
    def has_begun(self) -> bool:
        return self.continues or self.resumes


@frozen
class Probe:
    failures: int
    """In a row. 0 means that the last probe passed."""
    detail: str = ""
    answered: bool = True
    """Something came back, if only a refusal, so the way to the member is open."""
    server_error: bool = False
    """The service itself says that it is unwell, so the port and the path are right."""


@dataclass
class Memory:
    """What this run has learned. The engine writes it; planners only read it."""

    now: float = 0
    started: float = 0
    before: frozenset[str] = frozenset()
    """The ids that existed before the run's first write."""
    recorded: Mapping[str, Mark] = field(default_factory=dict)
    """What the record listed then, by id. Some of it may have vanished."""
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failed: set[int] = field(default_factory=set)
    """The tracks that met a problem. A failed slot is only cleaned up."""
    causes: dict[int, Problem] = field(default_factory=dict)
    """By track: the first problem that it met."""
    of_warm_servers: set[int] = field(default_factory=set)
    """Those of the failed tracks that are worth only a warning."""
    put_back: dict[int, str] = field(default_factory=dict)
    """The slots that are getting their former recipe back, and why."""
    refused: set[Hashable] = field(default_factory=set)
    """The keys of writes that failed."""
    uncertain: set[Hashable] = field(default_factory=set)
    """The keys of writes that got no clear answer."""
    abandoned: set[Wait] = field(default_factory=set)
    elapsed: set[Wait] = field(default_factory=set)
    rejected: set[str] = field(default_factory=set)
    """New servers that must go."""
    retries: Counter[int] = field(default_factory=Counter)
    delays: dict[int, Wait] = field(default_factory=dict)
    """By slot: the pause before its boot is tried again."""
    no_room: dict[int, list[Room]] = field(default_factory=dict)
    """By slot: what it has tried in vain, and is to fall back from."""
    full_zones: set[str | None] = field(default_factory=set)
    """Where a boot found no host."""
    vacated: float = 0
    """When a server that had a host last went."""
    token_expiry: float = math.inf
    """The login lasts at least so long."""
    in_other_hands: frozenset[str] = frozenset()
    """The servers on which another playbook is known to be running roles."""
    going: set[int] = field(default_factory=set)
    """The slots that this run has begun to take down, and is to bring back."""
    in_flight: Mapping[int, Item] = field(default_factory=dict)
    probes: dict[str, Probe] = field(default_factory=dict)
    """By server. They are forgotten whenever something has happened that calls for new ones."""
    condemned: dict[str, str] = field(default_factory=dict)
    """By server: why it was unhealthy when this run began to take it out of service."""
    best_probe: Probe | None = None
    """Of those that were forgotten."""
    answers: dict[Question[Any], Any] = field(default_factory=dict)
    """They are as old as the snapshot, and are dropped with it."""

    def report(self, problem: Problem) -> None:
        if not self.has_met(problem):
            self.problems.append(problem)

    def all_probes(self) -> list[Probe]:
        return [*filter(None, [self.best_probe]), *self.probes.values()]

    def forget_probes(self) -> None:
        self.best_probe = min(self.all_probes(), key=lambda it: (bool(it.failures), not it.answered), default=None)
        self.probes.clear()

    def has_met(self, problem: Problem) -> bool:
        return any(it.message == problem.message for it in self.problems)


class Site(NamedTuple):
    """Where a phase takes place: one turn of one slot."""

    member: Member
    turn: Turn
    recipe: Recipe
    """What the turn's next server is to be made from."""
    zone: str | None
    reason: str
    trial: bool = False
    """The server stands beside the one that serves."""
    rehearsal: bool = False
    """It is a trial that will never serve, and gets only what it needs to boot."""
    planned: bool = False
    """The track has yet to boot the server that the phase is about."""
    fallback: Flavor | None = None
    route: Route | None = None
    """Set while the turn's server is changed in place."""
    due: bool = False
    """A rollout is about to replace or change the turn's server."""

    @property
    def flavor(self) -> Flavor:
        return self.fallback or self.recipe.spec.flavor

    def label(self, reason: str | None = None) -> Label:
        return Label(self.member.number, self.member.name, reason or self.reason, self.turn.number, self.route)


@frozen
class Context:
    world: World
    intent: Intent
    memory: Memory

    @cached_property
    def group(self) -> Group:
        return self.world.group

    @cached_property
    def rolling(self) -> RollingUpdate | None:
        """None unless this run is to replace outdated members."""
        group = self.group
        if not self.intent.roll:
            return None
        if group.release and group.returning:
            terms = group.rolling_update or group.release.terms
            pause = (self.intent.one_off_rollout or {}).get("pause", 0) if group.undone else 0
            return replace(rolling_for(terms, self.intent.one_off_rollout) or terms, canary=None, pause=pause)
        rolling = rolling_for(group.rolling_update, self.intent.one_off_rollout)
        if rolling and group.release and group.holds_canary:  # the hold may have come from one run's `rollout`
            return replace(rolling, canary=group.release.terms.canary)
        return rolling

    def with_group(self, group: Group) -> Context:
        return replace(self, world=self.world.with_group(group))

    def goes_on_with(self, replacement: Replacement) -> bool:
        """Whether this run takes the server down for it. One of a rollout or an action waits for a task that asks."""
        if replacement.action:
            return replacement.action == self.intent.action
        return replacement.cause is not Cause.ROLLOUT or self.intent.roll

    def is_new(self, resource: Resource) -> bool:
        """Whether this run made it."""
        return resource.id not in self.memory.before

    def ask(self, question: Question[T]) -> Asking[T]:
        """For `answer = yield from context.ask(question)`.

        If the answer is not known, the track ends at the question. The run then gets it, and plans again.
        """
        if question not in self.memory.answers:
            yield question
        answer: T = self.memory.answers[question]
        return answer

    def site(self, member: Member, turn: Turn, reason: str = "", *, trial: bool = False) -> Site:
        slot, recipe = member.slot, self.group.recipe
        zone = slot.zone if slot else None
        if slot and self.group.stable and self.group.gets_stable(slot):
            recipe = self.group.stable
        if slot and slot.replacement and slot.replacement.keeps:
            recipe = self.group.recipes.get(slot.replacement.keeps, recipe)
        if slot and slot.replacement and slot.replacement.former and member.number in self.memory.put_back:
            first_tried = [room.zone for room in self.memory.no_room.get(member.number, [])[:1]]
            recipe = self.group.recipes[slot.replacement.former]
            zone = slot.replacement.former_zone or next(iter(first_tried), zone)
        return Site(member, turn, recipe, zone or recipe.spec.availability_zone, reason, trial)
