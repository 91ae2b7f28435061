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
from ..model.update import Route, Update
from ..model.world import Member
from . import advice, batches, put_back, routes, updates
from .health import Health, Verdict, is_unserved, judge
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
        if context.rolling is None or not any(routes.is_behind(context, it) for it in context.world.staying):
            return None
        rollout = cls(context, context.rolling)
        return rollout if rollout.due else None

    @cached_property
    def due(self) -> frozenset[int]:
        return frozenset(it.slot for it in batches.due(self._standings, self._rolling))

    @cached_property
    def going_down(self) -> frozenset[int]:
        """Those that are due and will restart, so that configuring them first would be wasted."""
        return frozenset(number for number in self.due if self._choices[number].route in (Route.RESIZE, Route.REPLACE))

    @cached_property
    def schedule(self) -> batches.Schedule:
        world = self._context.world
        alone = any(kind.resizes_alone(world) for kind in world.kinds.having("resizes_alone"))
        return batches.schedule(self._standings, self._rolling, resizes_alone=alone)

    @property
    def rehearsal(self) -> int | None:
        """The slot beside which the recipe has to boot before a member is taken down for it again."""
        refusal = self._context.group.refusal
        if refusal is None or refusal.rehearsed or self.problem():
            return None
        return next((number for batch in self.schedule.batches for number in batch.in_place), None)

    def replacements(self, batch: batches.Batch) -> dict[int, Replacement]:
        world, surge = self._context.world, set(batch.surge)
        return {
            number: put_back.replacement(
                world, self._members[number], Cause.ROLLOUT, self._choices[number].reason, surge=number in surge
            )
            for number in (*batch.in_place, *batch.surge)
        }

    def updates(self, batch: batches.Batch) -> dict[int, Update]:
        chosen, digest = ((number, self._choices[number]) for number in batch.updated), self._context.group.spec.digest
        return {n: Update(self._members[n].handle, it.route, digest, it.reason, it.drifted) for n, it in chosen}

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
        if (
            refusal
            and refusal.final
            and any(self.going_down.intersection(batch.in_place + batch.updated) for batch in self.schedule.batches)
        ):
            return Problem(
                f"The rollout has stopped, because a member had to be put back twice. The last time: {refusal.reason} "
                f"Once that is mended, add `rollout: {{}}` to try again. Or give another recipe{otherwise}."
            )
        for standing in self._standings if not self._context.group.returning else ():  # the way back is always open
            verdict = self._verdicts[standing.slot]
            if (
                verdict.health is Health.UNHEALTHY
                and not (standing.outdated or standing.drifted)
                and not self._renewing(standing.slot)
            ):
                return Problem(
                    f"The rollout has stopped: {self._members[standing.slot].name} runs the new version and is "
                    f"unhealthy ({verdict.detail})."
                    + f" Mend or replace it{otherwise}."
                    * (not is_armed(self._context)),
                    Code.UNHEALTHY,
                )
        return None if self.schedule.batches else self.dead_end()

    def dead_end(self) -> Problem | None:
        """Why members are left over after the last batch."""
        if not self.schedule.stuck:
            return None
        renewed = {number for batch in self.schedule.batches for number in batch.slots}
        unready = ", ".join(
            f"{self._members[it.slot].name} ({self._verdicts[it.slot].detail or 'it is not in its pools'})"
            for it in self._standings
            if not it.ready and it.slot not in renewed
        )
        return Problem(
            f"The rollout cannot go on within `max_unavailable` ({self._rolling.max_unavailable}), because of "
            f"members that are not ready: {unready}. Bring them back, raise `max_unavailable` or use `max_surge`."
        )

    def admit(self) -> Group:
        """The record with the finished batch closed and the next one open."""
        batch, group = self.schedule.batches[0], self._context.group
        opened, changed = self.replacements(batch), updates.unfinished(self._context.world) | self.updates(batch)
        return group.with_slots(
            updates.admitted(replace(slot, replacement=opened.get(slot.number)), changed.get(slot.number))
            for slot in group.staying
        )

    @property
    def _finished_batch(self) -> str:
        """The servers that the last batch replaced or updated, as a key for its pause."""
        replacements = (member.slot.replacement for member in self._members.values() if member.slot)
        replaced = [it.server_id for it in replacements if it and it.cause is Cause.ROLLOUT]
        return " ".join([*replaced, *(it.server_id for it in map(updates.of, self._members.values()) if it)])

    def _renewing(self, number: int) -> bool:
        """The slot is about to get a new server anyway, or is being updated."""
        member = self._members[number]
        if updates.is_under_way(self._context, member):
            return True
        server, replacement = member.server, member.slot.replacement if member.slot else None
        return not server or server.stillborn or bool(replacement and replacement.server_id == server.id)

    def _is_drained(self, member: Member) -> bool:
        """A member that is due does not join its pools again first."""
        world = self._context.world
        outdated = bool(member.server and world.outdated(member.server))
        return outdated and any(kind.is_drained(world, member) for kind in world.kinds.having("is_drained"))

    @cached_property
    def _choices(self) -> dict[int, routes.Choice]:
        context = self._context
        behind = (it for it in self._members.values() if routes.is_behind(context, it))
        return {it.number: routes.choose(context, self._rolling, it, it.server) for it in behind if it.server}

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
            route = self._choices[number].route if number in self._choices else Route.REPLACE
            sick, waking = self._verdicts[number].health in _NOT_READY, member.slot is not None and member.slot.asleep
            return batches.Standing(
                number,
                ready=not (sick or self._is_drained(member)),
                sick=sick,
                unserved=is_unserved(world, member) and not waking,  # that one joins before the first batch
                outdated=world.outdated(member.server),
                stable=world.runs_stable(member.server),
                replaceable=member.server.status == "BUILD" or not routes.obstacle(self._context, member, route),
                drifted=bool(routes.drift_to_mend(self._context, member)),
                route=route,
            )

        return [standing(number, member) for number, member in self._members.items()]
