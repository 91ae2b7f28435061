# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""When a rollout's next batch may begin."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ..model.group import Cause, Group, Replacement
from ..model.plan import Item, On, Problem, Track, Wait
from ..model.settings import RollingUpdate
from ..model.world import Holdings
from . import batches
from .context import Context
from .health import Health, Verdict, held_back, judge
from .slots import replace_member

_NOT_READY = (Health.UNHEALTHY, Health.STOPPED, Health.UNKNOWN)


class Rollout:
    def __init__(self, context: Context, rolling: RollingUpdate) -> None:
        self._context = context
        self._rolling = rolling
        self._members = {held.number: held for held in context.world.staying}

    @classmethod
    def of(cls, context: Context) -> Rollout | None:
        return cls(context, context.rolling) if context.rolling else None

    @cached_property
    def due(self) -> frozenset[int]:
        return frozenset(it.slot for it in batches.due(self._standings, self._rolling))

    def forecast(self) -> list[Track]:
        """The tracks of every batch that has not begun."""
        tracks = []
        for index, batch in enumerate(self._schedule.batches, start=1):
            for held, replacement in self._replacements(batch):
                if held.server:
                    items = replace_member(self._context, held, held.server, replacement)
                    tracks.append(Track(held.number, (Wait(On.OTHERS), *items), batch=index))
        return tracks

    def obstacles(self) -> list[Item]:
        """What stands before the next batch once all other work is done."""
        if not self.due:
            return []
        if finished := self._finished_batch:
            pause = Wait(On.TIME, finished, "the pause between batches", self._rolling.pause)
            if self._rolling.pause and pause not in self._context.memory.elapsed:
                return [pause]
            if self._context.intent.one_batch:
                return [Wait(On.OTHERS)]
        if problem := self.problem():
            return [problem]
        return [
            Wait(On.HEALTH, held.server.id, f"the health of {held.name} ({self._verdicts[number].detail})")
            for number, held in self._members.items()
            if held.server and self._verdicts[number].health in (Health.STARTING, Health.UNDECIDED)
        ]

    def problem(self) -> Problem | None:
        for standing in self._standings if self.due else ():
            verdict = self._verdicts[standing.slot]
            if verdict.health is Health.UNHEALTHY and not standing.outdated and not self._renewing(standing.slot):
                return Problem(
                    f"The rollout has stopped: {self._members[standing.slot].name} runs the new version and is "
                    f"unhealthy ({verdict.detail}). Mend or replace it, or pin the earlier `launch_config_version` "
                    "to roll back."
                )
        if self._schedule.stuck and not self._schedule.batches:
            unready = ", ".join(
                f"{self._members[it.slot].name} ({self._verdicts[it.slot].detail})"
                for it in self._standings
                if not it.ready
            )
            return Problem(
                f"The rollout cannot go on within `max_unavailable` ({self._rolling.max_unavailable}), because of "
                f"members that are not ready: {unready}. Bring them back, raise `max_unavailable` or use `max_surge`."
            )
        return None

    def admit(self) -> Group:
        """The record with the finished batch closed and the next one open."""
        opened = {held.number: replacement for held, replacement in self._replacements(self._schedule.batches[0])}
        group = self._context.group
        return group.with_slots(replace(slot, replacement=opened.get(slot.number)) for slot in group.staying)

    @property
    def _finished_batch(self) -> str:
        """The servers that the last batch replaced, as a key for its pause."""
        replacements = (held.slot.replacement for held in self._members.values() if held.slot)
        return " ".join(it.server_id for it in replacements if it and it.cause is Cause.ROLLOUT)

    def _renewing(self, number: int) -> bool:
        """The slot is about to get a new server anyway."""
        held = self._members[number]
        replacement = held.slot.replacement if held.slot else None
        return not held.server or held.server.stillborn or bool(replacement and replacement.server_id == held.server.id)

    @cached_property
    def _verdicts(self) -> dict[int, Verdict]:
        return {number: judge(self._context, held, held.serving) for number, held in self._members.items()}

    @cached_property
    def _standings(self) -> list[batches.Standing]:
        def standing(number: int, held: Holdings) -> batches.Standing:
            if self._renewing(number) or not held.server:
                return batches.Standing(number, ready=True, outdated=False)
            return batches.Standing(
                number,
                ready=self._verdicts[number].health not in _NOT_READY,
                outdated=self._context.world.outdated(held.server),
                replaceable=held.server.status == "BUILD" or not held_back(self._context, held),
            )

        return [standing(number, held) for number, held in self._members.items()]

    @cached_property
    def _schedule(self) -> batches.Schedule:
        return batches.schedule(self._standings, self._rolling)

    def _replacements(self, batch: batches.Batch) -> list[tuple[Holdings, Replacement]]:
        reason = f"rolling out version {self._context.group.source.version}"
        members = (self._members[number] for number in (*batch.in_place, *batch.surge))
        surge = set(batch.surge)
        return [(it, Replacement(it.handle, Cause.ROLLOUT, reason, surge=it.number in surge)) for it in members]
