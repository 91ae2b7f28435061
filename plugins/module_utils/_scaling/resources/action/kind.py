# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps the actions in the record, notes how far each has come, and shows that."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...._core.errors import Code, Refused
from ...model import action as actions
from ...model.action import ACTIONS, Action
from ...model.application import ticket
from ...model.context import Context
from ...model.group import Group, Slot, State
from ...model.observing import Reporter
from ...model.phases import Recorder
from ...model.plan import On, Plan
from ...model.snapshot import Server
from ...model.traffic import Witness
from ...model.world import Dispensable, Member, View, World
from ...options.declaring import Declared, Declarer
from ...policy import advice, updates
from ...policy.actions import noting_done, obstacle
from ...policy.holds import awaits_other_roles, with_way_out
from . import declaring


class Actions(Dispensable, Declarer, Recorder, Witness, Reporter):
    settings = (ACTIONS,)

    def concerns(self, world: World) -> bool:
        return bool(actions.unfinished(world.group))

    def declare(self, task: Declared, group: Group) -> Group:
        return declaring.declare(task, group)

    def assign(self, context: Context, slots: list[Slot]) -> list[Slot]:
        acted, not_acted, run = context.intent.acted, context.intent.not_acted, ticket(context.intent)
        for slot in (it for it in slots if it.update and it.update.server_id in acted):
            if slot.update and slot.update.handed not in ("", run):
                raise Refused(
                    f"Another run has begun the same roles on {context.group.member_name(slot.number)}, and may still "
                    "be running them. The action is left to that run.",
                    code=Code.CONFLICT,
                )
        return [
            updates.after_failure_of_other_roles(updates.after_other_roles(it, acted), not_acted, run) for it in slots
        ]

    def note_left(self, context: Context, left: Plan) -> Group:
        due = {number for number, wait in left.hooks if wait.on is On.ACTION_HOOK}
        group = context.group.with_slots(
            replace(it, update=replace(it.update, handed=ticket(context.intent), failed=False))
            for it in context.group.slots
            if it.update and it.number in due and it.update.server_id not in context.intent.not_acted
        )
        action = actions.find(group, context.intent.action)
        ends = action and action.unreported and not left.hooks
        return actions.storing(group, replace(action, unreported=False)) if action and ends else group

    def note_saved(self, context: Context) -> Group:
        world, group = context.world, context.group
        if group.state is not State.PRESENT:
            return ACTIONS.set(group, ())
        return ACTIONS.set(group, tuple(noting_done(world, it) for it in ACTIONS.of(group)))

    def lacks_setup(self, context: Context, member: Member, server: Server) -> str | None:
        if not (server is member.server and awaits_other_roles(member)):
            return None
        how = "failed" if member.update and member.update.failed else "not ended"
        return f"the roles of an action have {how}, so run that again or cancel it"

    def warnings(self, context: Context) -> Iterator[str]:
        world, own = context.world, context.intent.action
        for action in (it for it in actions.unfinished(world.group) if it.key != own):
            yield f"In group '{world.group.name}', {action.title} is unfinished. {advice.FINISH_OR_CANCEL}"
        yield from _left_out(context, asked_for) if (asked_for := actions.find(world.group, own)) else ()

    def owed(self, world: World) -> dict[str, list[str]]:
        group = world.group
        return {
            f"waits for {it.title}": [group.member_name(n) for n in it.left(group) or it.slots]
            for it in actions.unfinished(group)
        }

    def group_view(self, world: World) -> View:
        return {"action": next((_view(world.group, it) for it in reversed(actions.unfinished(world.group))), None)}


def _left_out(context: Context, action: Action) -> Iterator[str]:
    world = context.world
    for member in (it for it in world.staying if it.number not in action.done):
        why = None
        if (
            member.number in action.slots
            and not declaring.is_in_hand(world, member)
            and (hold := obstacle(context, action, member))
        ):
            why = f"it is {with_way_out(world, member, hold)}"
        elif member.number in action.slots and action.over:
            why = "it was not free when its turn came."
        yield from [f"{member.name} is left out of {action.title}, because {why}"] if why else ()


def _view(group: Group, action: Action) -> View:
    left = action.left(group)
    return {
        "action": action.verb.value,
        "members": list(action.named) or None,
        "request_id": action.request_id,
        "roles": list(action.roles),
        "snapshot": action.snapshot,
        "terms": action.terms,
        "done": [group.member_name(it) for it in action.slots if action.has_proved(it)],
        "left": [group.member_name(it) for it in left],
        "stopped_at": next((group.member_name(it) for it in left if str(it) in action.batch), None),
    }
