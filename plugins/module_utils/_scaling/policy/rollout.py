# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""When a rollout's next batch may begin."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ..._core.errors import Code
from ..model.context import Context
from ..model.group import Cause, Group, Replacement
from ..model.plan import Item, On, Problem, Wait
from ..model.settings import RollingUpdate
from ..model.world import Member
from . import advice, batches, put_back
from .health import Health, Verdict, held_back, is_unserved, judge
from .releases import is_armed

_NOT_READY = (Health.UNHEALTHY, Health.STOPPED, Health.UNKNOWN)


class Rollout:
    def __init__(self, context: Context, rolling: RollingUpdate) -> None:
        self._context = context
        self._rolling = rolling
        self._members = {member.number: member for member in context.world.staying}

    @classmethod
    def of(cls, context: Context) -> Rollout | None:
        """None unless this run has members to replace."""
        world = context.world
        if context.rolling is None or not any(it.server and world.outdated(it.server) for it in world.staying):
            return None
        rollout = cls(context, context.rolling)
        return rollout if rollout.due else None

    @cached_property
    def due(self) -> frozenset[int]:
        return frozenset(it.slot for it in batches.due(self._standings, self._rolling))

    @cached_property
    def schedule(self) -> batches.Schedule:
        return batches.schedule(self._standings, self._rolling)

    @property
    def rehearsal(self) -> int | None:
        """The slot beside which the recipe has to boot before a member is taken down for it again."""
        refusal = self._context.group.refusal
        if refusal is None or refusal.rehearsed or self.problem():
            return None
        return next((number for batch in self.schedule.batches for number in batch.in_place), None)

    def replacements(self, batch: batches.Batch) -> dict[int, Replacement]:
        world, surge = self._context.world, set(batch.surge)
        reason = f"rolling out version {world.group.source.version}"
        return {
            number: put_back.replacement(world, self._members[number], Cause.ROLLOUT, reason, surge=number in surge)
            for number in (*batch.in_place, *batch.surge)
        }

    def obstacles(self) -> list[Item]:
        """What stands before the next batch once all other work is done."""
        if finished := self._finished_batch:
            pause = Wait(On.TIME, finished, "the pause between batches", self._rolling.pause)
            if self._rolling.pause and pause not in self._context.memory.elapsed:
                return [pause]
            if self._context.intent.one_batch:
                return [Wait(On.OTHERS)]
        if problem := self.problem():
            return [problem]
        return [
            Wait(On.HEALTH, member.server.id, f"the health of {member.name} ({self._verdicts[number].detail})")
            for number, member in self._members.items()
            if member.server and self._verdicts[number].health in (Health.STARTING, Health.UNDECIDED)
        ]

    def problem(self) -> Problem | None:
        way_back = advice.roll_back(self._context)
        otherwise = f", or {way_back}" if way_back else ""
        refusal = self._context.group.refusal
        if refusal and refusal.final and any(batch.in_place for batch in self.schedule.batches):
            return Problem(
                f"The rollout has stopped, because a member had to be put back twice. The last time: {refusal.reason} "
                f"Once that is mended, add `rollout: {{}}` to try again. Or give another recipe{otherwise}."
            )
        for standing in self._standings if not self._context.group.returning else ():  # the way back is always open
            verdict = self._verdicts[standing.slot]
            if verdict.health is Health.UNHEALTHY and not standing.outdated and not self._renewing(standing.slot):
                return Problem(
                    f"The rollout has stopped: {self._members[standing.slot].name} runs the new version and is "
                    f"unhealthy ({verdict.detail})."
                    + f" Mend or replace it{otherwise}."
                    * (not is_armed(self._context)),
                    Code.UNHEALTHY,
                )
        if self.schedule.stuck and not self.schedule.batches:
            unready = ", ".join(
                f"{self._members[it.slot].name} ({self._verdicts[it.slot].detail or 'it is not in its pools'})"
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
        opened, group = self.replacements(self.schedule.batches[0]), self._context.group
        return group.with_slots(replace(slot, replacement=opened.get(slot.number)) for slot in group.staying)

    @property
    def _finished_batch(self) -> str:
        """The servers that the last batch replaced, as a key for its pause."""
        replacements = (member.slot.replacement for member in self._members.values() if member.slot)
        return " ".join(it.server_id for it in replacements if it and it.cause is Cause.ROLLOUT)

    def _renewing(self, number: int) -> bool:
        """The slot is about to get a new server anyway."""
        member = self._members[number]
        server, replacement = member.server, member.slot.replacement if member.slot else None
        return not server or server.stillborn or bool(replacement and replacement.server_id == server.id)

    def _is_drained(self, member: Member) -> bool:
        """A member that is due does not join its pools first, so replacing it costs nothing."""
        world = self._context.world
        return bool(member.server and world.outdated(member.server)) and is_unserved(world, member)

    @cached_property
    def _verdicts(self) -> dict[int, Verdict]:
        return {number: judge(self._context, member, member.serving) for number, member in self._members.items()}

    @cached_property
    def _standings(self) -> list[batches.Standing]:
        world, group = self._context.world, self._context.group

        def standing(number: int, member: Member) -> batches.Standing:
            if self._renewing(number) or not member.server:
                behind = member.slot is not None and group.gets_stable(member.slot)
                return batches.Standing(number, ready=True, outdated=behind, replaceable=False)
            return batches.Standing(
                number,
                ready=self._verdicts[number].health not in _NOT_READY and not self._is_drained(member),
                outdated=world.outdated(member.server),
                stable=group.held and world.recipe_of(member.server) == group.stable,
                replaceable=member.server.status == "BUILD" or not held_back(self._context, member),
            )

        return [standing(number, member) for number, member in self._members.items()]
