# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""An action as a rollout: the same batches and budget, for members that are due because the record says so."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ..._core.errors import Code
from ..model import action as actions
from ..model.action import Action, Verb
from ..model.application import has_roles
from ..model.context import Context
from ..model.group import Cause, Group, Replacement, Slot
from ..model.plan import Item, Problem
from ..model.snapshot import Server
from ..model.spec import VOLUME_WORD
from ..model.update import Route, Stage, Update
from ..model.world import Member, World
from . import advice, batches, budget, put_back, routes
from .holds import Hold, awaits_other_roles, held, is_out
from .restores import restore_of
from .rollout import Rollout
from .status import Service, Status, awaits_setup, why_not_serving
from .unproven import is_unproven


def rollout_of(context: Context) -> Rollout | None:
    """A task either acts or releases."""
    action = actions.current(context)
    return ActionRollout(context, action) if action else Rollout.of(context)


class ActionRollout(Rollout):
    def __init__(self, context: Context, action: Action) -> None:
        terms = replace(budget.terms(context), canary=None, steps=(), verify=None, last=action.last)
        super().__init__(context, terms)
        self._action = noting_done(context.world, action)

    @cached_property
    def in_this_step(self) -> frozenset[int]:
        return self.due

    @cached_property
    def schedule(self) -> batches.Schedule:
        found = super().schedule
        if found.stuck or not (found.batches and is_all_at_once(self._context, self._action)):
            return found
        in_place = tuple(number for batch in found.batches for number in batch.in_place)
        updated = tuple(number for batch in found.batches for number in batch.updated)
        return batches.Schedule((batches.Batch(in_place, updated=updated),), ())

    @cached_property
    def _steps(self) -> list[int]:
        return []

    @property
    def rehearsal(self) -> None:
        return None

    def replacements(self, batch: batches.Batch) -> dict[int, Replacement]:
        """As in healing, a version that is not proven spreads no further. Restored data meets the one that ran."""
        world, keeps = self._context.world, self._action.verb is Verb.RESTORE or is_unproven(self._context)

        def of(number: int) -> Replacement:
            member, why, surge = self._members[number], self._choices[number].reason, number in batch.surge
            made = put_back.replacement(world, member, Cause.REQUEST, why, surge=surge, keep_version=keeps)
            return replace(made, action=self._action.key)

        return {number: of(number) for number in (*batch.in_place, *batch.surge)}

    def updates(self, batch: batches.Batch) -> dict[int, Update]:
        stages, key = _stages(self._context, self._action), self._action.key
        return {
            n: Update(self._members[n].handle, Route.ACTION, "", self._choices[n].reason, action=key, stages=stages)
            for n in batch.updated
        }

    def admitting(self, slot: Slot) -> Slot:
        return replace(slot, restore=restore_of(self._context.group, self._action, slot.number))

    def obstacles(self) -> list[Item]:
        return super().obstacles() if self.due else [*filter(None, [self.problem()])] or self._verdicts_awaited()

    def admit(self) -> Group:
        """Without a further batch, the action is over."""
        group = self._context.group
        if not self.schedule.batches:
            return _ended(group, self._action)
        batch = self.schedule.batches[0]
        on_probation = {n: self._members[n].succession for n in batch.updated}
        opened, changed = on_probation | self.replacements(batch), self.updates(batch)
        group = group.with_slots(
            replace(self.admitting(it), replacement=opened.get(it.number), update=changed.get(it.number))
            for it in group.staying
            if it.number in batch.slots
        )
        waiting = {slot: it for slot, it in self._action.batch.items() if not it and int(slot) not in self._action.done}
        servers = {str(number): self._members[number].handle for number in batch.slots}
        return actions.storing(group, replace(self._action, batch=waiting | servers))

    def dead_end(self) -> Problem | None:
        if not self.schedule.stuck or budget.budgets(self._context)[0] or len(self._members) == 1:
            return super().dead_end()
        return Problem(
            f"The members of group '{self._context.group.name}' have to go down for {self._action.title}, and its "
            f"`max_unavailable` is 0. To allow that for this run, add {budget.ONE_DOWN}.",
            refuses=True,
        )

    def _stopped(self) -> Problem | None:
        context, action = self._context, self._action
        for number in (n for n in self._members if str(n) in action.batch and n in action.done):
            status = self._statuses[number]
            if not (status.service >= Service.READY or self._is_coming_back(status)):
                return Problem(
                    f"{status.member.name} has not come back from {action.title}: {why_not_serving(context, status)}. "
                    f"{advice.mend_or_roll_back(context, status.member)}",
                    Code.UNHEALTHY,
                )
        return None

    def _is_coming_back(self, status: Status) -> bool:
        """Or need not, as on standby."""
        context, member = self._context, status.member
        waits = status.health.pending or awaits_setup(context, member) or self._renewing(member.number)
        return waits or is_out(context.world, member)

    def _renewing(self, number: int) -> bool:
        """This run does not go on with what another rollout has left open."""
        replacement = self._members[number].replacement
        return super()._renewing(number) and not (replacement and not self._context.goes_on_with(replacement))

    @property
    def _finished_batch(self) -> str:
        return " ".join(server for slot, server in self._action.batch.items() if int(slot) in self._action.done)

    @cached_property
    def _choices(self) -> dict[int, routes.Choice]:
        context, action = self._context, self._action
        due = (self._members[n] for n in action.slots if n in self._members and n not in action.done)
        return {it.number: choose(context, action, it.server) for it in due if it.server}

    @cached_property
    def _places(self) -> dict[int, int]:
        return {number: place for place, number in enumerate(self._action.slots)}

    def _standing(self, status: Status) -> batches.Standing:
        number = status.member.number
        standing = super()._standing(status)
        due = number in self._choices and not self._renewing(number)
        return replace(
            standing, outdated=due, drifted=False, stable=False, new=False, place=self._places.get(number, 0)
        )


def is_all_at_once(context: Context, action: Action) -> bool:
    """Whether it is a restore of peers, none of which may run on its restored data while another has the later."""
    return action.verb is Verb.RESTORE and not action.last and 1 < len(action.slots) <= budget.budgets(context)[0]


def choose(context: Context, action: Action, server: Server) -> routes.Choice:
    if action.verb is Verb.RESTORE and (why := _why_a_new_server(context, server)):
        return routes.Choice(Route.REPLACE, f"{action.title}; it takes a new server, since {why}")
    return routes.Choice(Route.REPLACE if action.verb is Verb.REPLACE else Route.ACTION, action.title)


def _why_a_new_server(context: Context, server: Server) -> str | None:
    """A restored volume has another path. A guest that mounts by the former one would not even boot."""
    own = context.world.recipe_of(server) or context.group.recipe
    reasons = {
        "`method` is replace": budget.terms(context).method != "auto",
        f"its status is {server.status}": server.status == "ERROR" or server.halted,
        "its userdata has the path of the former volume": any(
            it.startswith(VOLUME_WORD) for it in own.spec.userdata_placeholders
        ),
        "its roles were given the path of the former volume": has_roles(context.group),
    }
    return next((why for why, holds in reasons.items() if holds), None)


def _stages(context: Context, action: Action) -> tuple[Stage, ...]:
    if action.verb is Verb.RESTORE:
        return (Stage.SWAP,)
    if action.verb is Verb.CONFIGURE:
        return (Stage.OTHER_ROLES if action.roles else Stage.OWN_ROLES,)
    check = context.group.health_check
    judged_by_roles = context.intent.hold_added and not (check and check.type)  # ACTIVE comes before the guest is up
    return (*[Stage.OTHER_ROLES] * bool(action.roles), Stage.STOP, *[Stage.OWN_ROLES] * judged_by_roles)


def obstacle(context: Context, action: Action, member: Member) -> Hold | None:
    """What makes the action pass over a member."""
    if member.update and member.update.action == action.key and awaits_other_roles(member):
        return None
    route = choose(context, action, member.server).route if member.server else Route.REPLACE
    return held(context.world, member, routes.act_of(route), surge=bool(budget.budgets(context)[1]))


def noting_done(world: World, action: Action) -> Action:
    """With the members of its batch that have had it by now."""

    def has_had_it(member: Member, server_id: str) -> bool:
        slot, update = member.slot, member.update
        if action.verb is Verb.RESTORE:
            return bool(slot and slot.restore and slot.restore.action == action.key and slot.restore.volumes)
        if action.verb is Verb.REPLACE:
            return member.server is None or member.server.id != server_id
        return bool(update and update.action == action.key and not update.stages)

    batch = ((world.members.get(int(slot)), server_id) for slot, server_id in action.batch.items())
    done = (member.number for member, server_id in batch if member and has_had_it(member, server_id))
    return replace(action, done=tuple(dict.fromkeys((*action.done, *done))))


def _ended(group: Group, action: Action) -> Group:
    """One that does the same to other members is over too, if this one has reached all that it left."""
    tries = (
        it for it in actions.unfinished(group) if _is_alike(it, action) and set(it.left(group)) <= set(action.done)
    )
    for each in (*tries, action):
        group = actions.storing(group, replace(each, batch={}, over=True, unreported=each is action))
    return group


def _is_alike(one: Action, other: Action) -> bool:
    return (one.verb, one.roles, one.snapshot_set) == (other.verb, other.roles, other.snapshot_set)
