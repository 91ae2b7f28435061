# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a group can spare members for a move or a stop. The budget is that of its rollouts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._placement.model import Duty
from ...engine.availability import room_for
from ...model.context import Context
from ...model.world import Member
from ...policy import budget
from ...policy.status import Service, status_of, why_not_serving
from .visit import NOT_PASSED_SINCE

_NAMED = 5
_BY_HAND = "To accept the outage, stop the server first, with `openstack server stop`"


def duty(context: Context, member: Member, *, hopeful: bool) -> Duty:
    """`hopeful` supposes that the work which is under way leaves every member serving."""
    room = _room_for(context, member)
    most = max(room or 0, budget.budgets(context)[0] if hopeful else 0)
    return Duty(context.group.name, serves=room is not None, room=most, why_no_more=why_no_more(context))


def has_room(context: Context, members: Sequence[Member]) -> bool:
    rooms = [room for it in members if (room := _room_for(context, it)) is not None]
    return all(len(rooms) <= it for it in rooms)


def _room_for(context: Context, member: Member) -> int | None:
    """One that an earlier move saw sick may have recovered. Nobody counts on it, but it needs room too."""
    condemned = context.memory.condemned
    if condemned.get(member.handle) == NOT_PASSED_SINCE:
        others = {key: it for key, it in condemned.items() if key != member.handle}
        context = replace(context, memory=replace(context.memory, condemned=others))
    return room_for(context, member)


def may_get_room(context: Context) -> bool:
    """Whether a verdict is awaited, or a member that another move has taken out."""
    return any(_is_on_its_way_back(context, it) for it in context.world.staying) or awaits_verdict(context)


def _is_on_its_way_back(context: Context, member: Member) -> bool:
    server = member.server
    if not (server and server.drained):
        return False
    if server.came_back_sick:
        return server.runs and not status_of(context, member).health.failed
    return server.busy or server.runs


def awaits_verdict(context: Context) -> bool:
    return any(status_of(context, it).health.pending for it in context.world.staying)


def why_no_more(context: Context, *, advises: bool = True) -> str:
    staying, floor = context.world.staying, budget.floor(context)
    down = [it for member in staying if (it := status_of(context, member)).service < Service.SERVING]
    if len(staying) == 1:
        state, way = "it is the only member", "Have its owner add one, or set"
    elif down and floor < len(staying):
        named = ", ".join(f"{it.member.name} ({why_not_serving(context, it)})" for it in down[:_NAMED])
        state = f"{floor} of its {len(staying)} members must serve, and these do not: {named}"
        way = "Have its owner mend them, or raise"
    else:
        state, way = f"{floor} of its {len(staying)} members must serve", "Have its owner raise"
    advice = f". {way} `rolling_update.max_unavailable`. {_BY_HAND}" * advises
    return f"scaling group '{context.group.name}' has no room in its budget: {state}{advice}"
