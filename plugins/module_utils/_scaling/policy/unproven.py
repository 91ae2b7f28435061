# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What holds while a rollout is unfinished: its version spreads by no other way, and a failure of it is remembered."""

from __future__ import annotations

from dataclasses import replace

from ..model.context import Context
from ..model.group import BootFailure, Cause, Group, Replacement, Slot
from ..model.marks import Mark
from ..model.snapshot import Server
from ..model.world import Member
from .holds import is_out, is_waking
from .releases import runs_new_version, speaks_against_it
from .rollout import Rollout
from .status import Service, is_on_probation, is_surplus, status_of, was_sick

_NEVER_SERVED = "was never seen to serve on it"


def is_unproven(context: Context) -> bool:
    """Whether a rollout to the group's version is unfinished, and this run may not get on with it."""
    group = context.group
    begun = group.mid_rollout or group.release or group.refusal or any(it.is_rolling for it in group.slots)
    if group.returning or not (group.rolling_update or begun):
        return False
    doubts = (
        speaks_against_it(context, it, it.serving)
        or (is_on_probation(it) and (is_waking(it) or is_out(context.world, it)))
        for it in context.world.staying
    )
    return context.rolling is None or bool(group.refusal) or any(doubts)


def noting_rollout(context: Context) -> Group:
    world, group = context.world, context.group
    left = (world.outdated(it.server) if it.server else group.mid_rollout for it in world.staying)
    return replace(group, mid_rollout=bool(group.mid_rollout or context.rolling) and any(left))


def trying_again(context: Context, group: Group) -> Group:
    """A task's `rollout` frees a rollout that has stopped for good. One with nobody to change has nothing to write."""
    refusal, intent = group.refusal, context.intent
    if not (refusal and refusal.final) or intent.one_off_rollout is None or intent.judgement:
        return group
    return replace(group, refusal=BootFailure(refusal.reason)) if Rollout.of(context.with_group(group)) else group


def remembering_failure(context: Context, group: Group) -> Group:
    """A member on which the new version fails stops the rollout. Its removal must not let that go on."""
    staying = {it.number for it in group.staying}
    for member in context.world.members.values() if group.mid_rollout and not group.returning else ():
        if member.number not in staying and member.slot and (why := _failure(context, member, member.slot)):
            return replace(group, refusal=BootFailure(f"{member.name} {why}, and was removed.", final=True))
    return group


def _failure(context: Context, member: Member, slot: Slot) -> str | None:
    server, group = member.server, context.group
    if server is None:
        gone = _vanished(context).get(member.number) if slot.is_rolling else None
        return _NEVER_SERVED if gone and gone[1].key == group.spec.digest else None
    # On a way back, members have the version from long before, and their troubles are their own.
    given = is_on_probation(member) or (server.runs and not is_surplus(slot) and server.created >= group.source.since)
    if not (given and runs_new_version(context.world, member)) or was_sick(member):
        return None
    if verdict := speaks_against_it(context, member, member.serving):
        return f"was unhealthy on it ({verdict.detail})"
    return _NEVER_SERVED if is_on_probation(member) and status_of(context, member).service <= Service.AILING else None


def _vanished(context: Context) -> dict[int, tuple[str, Mark]]:
    """By slot: the id and the mark of a server that the record lists, and that is gone."""
    recorded = ((key, mark) for key, mark in context.memory.recorded.items() if mark.role == Server.noun)
    gone = (it for it in recorded if (server := context.world.owned.get(it[0])) is None or server.going)
    return {mark.slot: (key, mark) for key, mark in sorted(gone, key=lambda it: -it[1].turn)}


def refilling_as_before(context: Context, group: Group) -> Group:
    """While the group's version is unproven, a member whose server has vanished gets the one that it ran."""
    # A surge that has failed leaves its replacement open, with no successor on the way.
    members = (it for it in context.world.staying if not any(turn.server for turn in it.turns))
    empty = {it.number for it in members if not it.succession or it.succession.surge}
    if not empty or group.held or not is_unproven(context):
        return group
    refills = {
        number: Replacement(key, Cause.HEAL, "its server is gone", keeps=mark.key)
        for number, (key, mark) in _vanished(context).items()
        if number in empty and 0 < mark.version < group.source.version and mark.key in group.recipes
    }
    return group.with_slots(replace(it, replacement=refills[it.number]) for it in group.staying if it.number in refills)
