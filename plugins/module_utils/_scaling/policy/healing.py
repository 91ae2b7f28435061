# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Choosing whom to heal."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..model.context import Context
from ..model.group import Cause, Group
from ..model.phases import Keeper
from ..model.settings import Heal, amount
from ..model.world import Member
from . import put_back, releases
from .health import Doubt, Health, Verdict, judge, prober_may_be_blind
from .holds import Act, Hold, held, in_words, is_out
from .status import lacks_setup


@dataclass(frozen=True)
class Healing:
    group: Group
    refusal: str | None = None
    passed_over: tuple[str, ...] = ()


def plan_healing(context: Context, heal: Heal) -> Healing:
    """Mark the sick members for replacement, unless the fault may be elsewhere."""
    world = context.world
    members = [it for it in world.staying if not is_out(world, it)]
    sick = [(member, verdict) for member in members if (verdict := _sickness(context, member))]
    if refusal := _refusal(context, heal, sick, len(members)):
        return Healing(context.group, refusal)
    busy = (it for it in members if held(world, it, Act.REPLACE) is Hold.BUSY and it.server and it.server.launched)
    unseen = (it for it in busy if it.server and not it.server.runs)
    chosen, passed_over = [], [f"{it.name} was not checked: it is {in_words(it, Hold.BUSY)}." for it in unseen]
    unproven = bool(sick) and releases.is_unproven(context)
    for member, verdict in sick:
        reasons = (kind.spares_from_healing(world, member, heal) for kind in world.kinds.of(Keeper))
        if obstacle := held(world, member, Act.REPLACE) or next(filter(None, reasons), None):
            passed_over.append(f"{member.name} is unhealthy ({verdict.detail}) but was not healed: it is {obstacle}.")
        elif member.slot:
            why = f"unhealthy: {verdict.detail}"
            replacement = put_back.replacement(
                world, member, Cause.HEAL, why, keep_version=unproven and not verdict.doubt
            )
            chosen.append(replace(member.slot, replacement=replacement))
    return Healing(context.group.with_slots(chosen), passed_over=tuple(passed_over))


def _refusal(context: Context, heal: Heal, sick: list[tuple[Member, Verdict]], size: int) -> str | None:
    allowed = amount(heal.max_unhealthy, size, round_up=False)
    if heal.max_unhealthy.endswith("%") and not prober_may_be_blind(context):
        allowed = max(allowed, 1)
    shown = "; ".join(f"{member.name}: {verdict.detail}" for member, verdict in sick[:5])
    if len(sick) > allowed:
        return (
            f"Nothing was healed: {len(sick)} of {size} members look unhealthy, more than `max_unhealthy` "
            f"({heal.max_unhealthy}) allows ({shown}). The fault may be in the network or security groups between "
            "this machine and the members, or in something that they all depend on. If they really are sick, raise "
            "`max_unhealthy`, or replace them with scaling_group_member."
        )
    if any(verdict.doubt is Doubt.NEVER_PASSED and not _may_be_cured(context, member) for member, verdict in sick):
        return (
            f"Nothing was healed, because {Doubt.NEVER_PASSED.value} ({shown}). Check its port and its path. If they "
            "are right, replace the members with scaling_group_member."
        )
    return None


def _may_be_cured(context: Context, member: Member) -> bool:
    """Whether its service itself reports the fault, and its successor would be of another version."""
    probe = context.memory.probes.get(member.handle)
    return bool(probe and probe.server_error and member.server and context.world.outdated(member.server))


def _sickness(context: Context, member: Member) -> Verdict | None:
    server, replacement = member.server, member.replacement
    if not server or server.stillborn or server.unconfirmed:  # the slot is refilled, or the resize judged, anyway
        return None
    if replacement and replacement.cause is not Cause.ROLLOUT:
        return None
    if server.id in context.intent.configured:
        return None  # it is awaited, and fails the run if it does not pass
    if context.intent.hold_added and server.runs and lacks_setup(context, member, server):
        return None  # its service is about to be installed
    verdict = judge(context, member, member.serving)
    return verdict if verdict.health is Health.UNHEALTHY else None
