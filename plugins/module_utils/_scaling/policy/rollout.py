# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""When a rollout's next batch may begin."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ..._core.errors import Code
from ..model.application import owes_roles
from ..model.context import Context
from ..model.group import Cause, Group, Replacement, Slot
from ..model.phases import Scheduler
from ..model.plan import Item, On, Problem, Wait
from ..model.settings import RollingUpdate
from ..model.update import Route, Update
from . import advice, batches, budget, previous, put_back, routes, steps, updates
from .health import Doubt, Health, probe_key
from .holds import awaits_other_roles, held, is_out
from .releases import is_armed, speaks_against_it
from .status import (
    Service,
    Status,
    Version,
    has_pool,
    is_made_afresh,
    is_witness,
    lacks_setup,
    status_of,
    why_not_serving,
)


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
    def in_this_step(self) -> frozenset[int]:
        """Those that are due before a verdict is."""
        if not steps.verify(self._context.group):
            return self.due
        return frozenset(it.slot for it in batches.in_steps(self._standings, self._rolling, self._steps)[0])

    @property
    def awaits_verdict(self) -> bool:
        return bool(self.due) and not self.in_this_step

    @cached_property
    def _steps(self) -> list[int]:
        """The sizes of those that are not over, but for the last."""
        group, size = self._context.group, len(self._members)
        stage = steps.stage(group, size, batches.witnesses(self._standings))
        return steps.sizes(group, size)[stage.number - 1 : -1]

    @cached_property
    def going_down(self) -> frozenset[int]:
        """Those that are due and will be drained, so that configuring them first would be wasted."""
        drained = (Route.CONFIGURE, Route.ACTION, Route.RESIZE, Route.REPLACE)
        return frozenset(number for number in self.in_this_step if self._choices[number].route in drained)

    @cached_property
    def at_risk(self) -> frozenset[int]:
        """Those that are due, and whose change may cost them their service."""
        return frozenset(number for number in self.due if self._choices[number].route is not Route.LIVE)

    @cached_property
    def may_cure(self) -> frozenset[int]:
        """Those that get another server, or other security groups if those can be what ails them."""

        def is_curable(number: int) -> bool:
            route, probe = self._choices[number].route, self._context.memory.probes.get(self._members[number].handle)
            its_own_fault = probe and probe.failures and probe.answered
            return route is Route.REPLACE or (route is Route.NETWORK and not its_own_fault)

        scheduled = (number for batch in self.schedule.batches for number in batch.slots)
        return frozenset(number for number in scheduled if number in self.in_this_step and is_curable(number))

    @cached_property
    def schedule(self) -> batches.Schedule:
        world = self._context.world
        alone = any(kind.resizes_alone(world) for kind in world.kinds.of(Scheduler))
        return batches.schedule(
            self._standings, self._rolling, budget.budgets(self._context), resizes_alone=alone, steps=self._steps
        )

    @property
    def rehearsal(self) -> int | None:
        """The slot beside which the recipe has to boot before a member is taken down for it again."""
        refusal = self._context.group.refusal
        if refusal is None or refusal.rehearsed or self.problem():
            return None
        due = (number for batch in self.schedule.batches for number in batch.in_place if number in self.in_this_step)
        return min(due, key=lambda number: not self._members[number].trial, default=None)  # one that is begun goes on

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

    def admitting(self, slot: Slot) -> Slot:
        """With what a batch gives it besides its update or replacement."""
        return slot

    def obstacles(self) -> list[Item]:
        """What stands before the next batch once all other work is done."""
        finished, intent = self._finished_batch, self._context.intent
        pause = Wait(On.TIME, finished, "the pause between batches", self._rolling.pause)
        if finished and self._rolling.pause and pause not in self._context.memory.elapsed:
            return [pause]
        if intent.gives_way or (intent.one_batch and (finished or intent.resumes)):
            return [Wait(On.OTHERS)]
        if problem := self.problem():
            return [problem]
        waits = self._verdicts_awaited()
        return [Wait(On.OTHERS)] if self.awaits_verdict and not waits else waits

    def _verdicts_awaited(self) -> list[Item]:
        return [
            Wait(On.HEALTH, member.server.id, f"the health of {member.name} ({self._statuses[number].health.detail})")
            for number, member in self._members.items()
            if member.server and self._statuses[number].health.pending and not self._awaits_its_roles(number)
        ]

    def problem(self) -> Problem | None:
        return self._stopped() or (self._cannot_verify() if self.schedule.batches else self.dead_end())

    def _stopped(self) -> Problem | None:
        """What the batches so far have shown that speaks against another."""
        refusal = self._context.group.refusal
        unbacked = (number for batch in self.schedule.batches for number in batch.in_place + batch.updated)
        if refusal and refusal.final and not self.at_risk.isdisjoint(unbacked):
            return Problem(
                f"The rollout has stopped, because its version has not worked. The last time: {refusal.reason} "
                f"Once that is mended, add `rollout: {{}}` to try again. Or give another recipe{self._or_go_back}."
            )
        for standing in self._standings if not previous.is_escaping(self._context.group) else ():
            member = self._members[standing.slot]
            if (
                not (standing.outdated or standing.drifted)
                and (verdict := speaks_against_it(self._context, member, member.serving))
                and not self._renewing(standing.slot)
            ):
                return Problem(
                    f"The rollout has stopped: {member.name} runs the new version and is "
                    f"unhealthy ({verdict.detail})."
                    + f" Mend or replace it{self._or_go_back}."
                    * (not is_armed(self._context)),
                    Code.UNHEALTHY,
                )
        return None

    @property
    def _or_go_back(self) -> str:
        way_back = advice.roll_back(self._context)
        return f", or {way_back}" if way_back else ""

    def dead_end(self) -> Problem | None:
        """Why members are left over after the last batch."""
        if not self.schedule.stuck:
            return None
        if len(self._members) == 1:
            return Problem(budget.only_member(self._context, self._members[self.schedule.stuck[0]]), refuses=True)
        renewed = {number for batch in self.schedule.batches for number in batch.slots}
        unready = ", ".join(
            f"{self._members[it.slot].name} ({why_not_serving(self._context, self._statuses[it.slot])})"
            for it in self._standings
            if not it.ready and it.slot not in renewed
        )
        return Problem(
            f"The rollout cannot go on within `max_unavailable` ({self._rolling.max_unavailable or 1}), because of "
            f"members that are not ready: {unready}. Bring them back, or accept that fewer serve and raise "
            f"`max_unavailable`{'. Or use `max_surge`' * budget.can_surge(self._context.world)}.",
            refuses=True,
        )

    def _cannot_verify(self) -> Problem | None:
        """A check that may be at fault takes nothing down: the successor could not pass it either."""
        context, batch = self._context, self.schedule.batches[0]
        key = probe_key(context.group.check)
        # A new version may listen where the old one does not, and come with a check for that.
        changed = key not in context.group.checks_passed and any(
            it.startswith("probe") for it in context.group.checks_passed
        )
        going = self.going_down.intersection(batch.in_place + batch.updated)
        for number in going if not previous.is_escaping(context.group) else ():
            status, member = self._statuses[number], self._members[number]
            probe, doubt = context.memory.probes.get(member.handle), status.health.doubt
            if not (doubt and probe and probe.failures) or probe.server_error or (changed and probe.answered):
                continue
            if status.service is not Service.DOWN and not self._may_be_mended_by_roles(number):
                return Problem(
                    f"{member.name} stays, because its health check fails ({probe.detail}) and {doubt.value}, so its "
                    "successor could not be checked. Mend `health_check` or the way to the members. If they really "
                    f"are all down, roll with {'`max_surge`, or with ' * budget.can_surge(context.world)}"
                    "`health_check: {type: status}`.",
                    Code.UNHEALTHY,
                    refuses=True,
                )
        return None

    def admit(self) -> Group:
        """The record with the finished batch closed and the next one open."""
        batch, group = self.schedule.batches[0], steps.begun(self._context.group)
        opened, changed = self.replacements(batch), updates.unfinished(self._context.world) | self.updates(batch)
        unwell = (n for n in batch.updated if self._statuses[n].health.health is Health.UNHEALTHY)
        sick = {
            n: self._members[n].handle
            for n in unwell
            if not (self._awaits_its_roles(n) or self._may_be_mended_by_roles(n))
        }
        group = group.with_slots(
            replace(it, was_sick=sick.get(it.number)) for it in group.staying if it.number in batch.updated
        )
        return group.with_slots(
            updates.admitted(replace(slot, replacement=opened.get(slot.number)), changed.get(slot.number))
            for slot in group.staying
            if slot.replacement or slot.update or slot.number in opened or slot.number in changed
        )

    @property
    def _finished_batch(self) -> str:
        """The servers that the last batch replaced or updated, as a key for its pause."""
        replacements = (member.slot.replacement for member in self._members.values() if member.slot)
        replaced = [it.server_id for it in replacements if it and it.cause is Cause.ROLLOUT]
        return " ".join([*replaced, *(it.server_id for it in (it.update for it in self._members.values()) if it)])

    def _awaits_its_roles(self, number: int) -> bool:
        """Its roles have not ended, and the rollout is to run them again. Until then its health says nothing."""
        world, member = self._context.world, self._members[number]
        return number in self.going_down and member.server is not None and owes_roles(world, member, member.server)

    def _may_be_mended_by_roles(self, number: int) -> bool:
        """No version has passed the check yet. If that is the check's fault, the member loses no disk and no pool."""
        world, status = self._context.world, self._statuses[number]
        in_a_pool = status.is_reached and has_pool(world)
        never_passed = status.health.doubt is Doubt.NEVER_PASSED
        return never_passed and not in_a_pool and self._choices[number].route is Route.CONFIGURE

    def _renewing(self, number: int) -> bool:
        """The slot is about to get a new server anyway, or is being updated."""
        member = self._members[number]
        server = member.server
        if is_out(self._context.world, member):
            return False
        if not server or server.stillborn or is_made_afresh(self._context, server):
            return True
        return bool(member.replacement) or updates.is_under_way(self._context, member)

    @cached_property
    def _surges(self) -> bool:
        return bool(budget.budgets(self._context)[1])

    @cached_property
    def _choices(self) -> dict[int, routes.Choice]:
        context = self._context
        behind = (it for it in self._members.values() if routes.is_behind(context, it))
        return {it.number: routes.choose(context, self._rolling, it, it.server) for it in behind if it.server}

    @cached_property
    def _statuses(self) -> dict[int, Status]:
        return {number: status_of(self._context, member) for number, member in self._members.items()}

    @cached_property
    def _standings(self) -> list[batches.Standing]:
        named = self._context.world.by_any_name if self._rolling.last else {}
        last = {named[it].number for it in self._rolling.last if it in named}
        standings = map(self._standing, self._statuses.values())
        return [replace(it, last=True) if it.slot in last else it for it in standings]

    def _standing(self, status: Status) -> batches.Standing:
        """As it will be once the work that comes before the next batch is done."""
        context, member, number = self._context, status.member, status.member.number
        server, outdated = member.server, status.version is not Version.WANTED
        if server is None or self._renewing(number):
            behind = member.slot is not None and context.group.gets_stable(member.slot)
            return batches.Standing(
                number,
                ready=self._renewing(number),
                outdated=behind,
                replaceable=False,
                witness=is_witness(context, member),
            )
        route = self._choices[number].route if number in self._choices else Route.REPLACE
        unset = server.runs and lacks_setup(context, member, server) and not is_out(context.world, member)
        waits = awaits_other_roles(member)
        supposed = context.is_new(server) and not server.created  # a forecast supposes that it comes up well
        unproved = status.health.pending or supposed
        coming = context.intent.hold_added and not outdated and not waits if unset else unproved
        # Its successor tries out no version, so no canary or step holds it.
        only_old = context.world.is_too_old(server) and context.world.has_current_recipe(server)
        return batches.Standing(
            number,
            ready=status.service >= Service.READY or coming,
            outdated=outdated and not only_old,
            new=context.is_new(server),
            down=status.service < Service.AILING,
            stable=status.version is Version.STABLE,
            replaceable=server.status == "BUILD"
            or not held(context.world, member, routes.act_of(route), surge=self._surges),
            drifted=only_old or bool(routes.drift_to_mend(context, member)),
            route=route,
            witness=is_witness(context, member),
        )
