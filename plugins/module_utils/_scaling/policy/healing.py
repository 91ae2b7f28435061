# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Choosing whom to heal."""

from __future__ import annotations

from dataclasses import replace

from ..._core.frozen import frozen
from ..model.context import Context
from ..model.group import Cause, Group
from ..model.phases import Keeper
from ..model.settings import Heal, amount
from ..model.world import Member
from . import put_back, restores, updates
from .health import Doubt, Health, Verdict, judge, prober_may_be_blind
from .holds import Act, Hold, held, how_to_reset, in_words, is_out, with_way_out
from .rollout import Rollout
from .status import awaits_setup
from .unproven import is_unproven

Sick = list[tuple[Member, Verdict]]


@frozen
class Healing:
    group: Group
    refusal: str | None = None
    passed_over: tuple[str, ...] = ()


def plan_healing(context: Context, heal: Heal) -> Healing:
    """Mark the sick members for replacement, unless the fault may be elsewhere."""
    world = context.world
    members = [it for it in world.staying if not (is_out(world, it) or (it.slot and it.slot.stands_in_for))]
    judged = [(it, judge(context, it, it.serving)) for it in members if not _is_being_seen_to(context, it)]
    sick = [(member, verdict) for member, verdict in judged if verdict.health is Health.UNHEALTHY]
    unproven = bool(sick) and is_unproven(context)
    if sick and not unproven and (rollout := Rollout.of(context)):  # it takes them first, and on its own terms
        sick = [(member, verdict) for member, verdict in sick if member.number not in rollout.may_cure]
    if refusal := _too_many(context, heal, sick, len(members)):
        return Healing(context.group, refusal)
    unseen = (it for it in members if it.server and it.server.launched and it.server.busy and not it.server.runs)
    passed_over = [f"{it.name} was not checked: it is {in_words(it, Hold.BUSY)}." for it in unseen]
    passed_over += [
        f"{member.name} is in ERROR, but was not healed, since its guest runs. {how_to_reset(member.server)}"
        for member, verdict in judged
        if member.server and member.server.status == "ERROR" and verdict.health is Health.HEALTHY
    ]
    passed_over += _in_grace(context, judged)
    chosen, doubted = [], []
    for member, verdict in sick:
        reasons = (kind.spares_from_healing(world, member, heal) for kind in world.kinds.of(Keeper))
        hold = held(world, member, Act.REPLACE)
        hold = None if hold is Hold.ATTACHED and heal.with_volumes else hold
        if _is_doubted(context, member, verdict):
            doubted.append((member, verdict))
        elif obstacle := hold or next(filter(None, reasons), None):
            why = with_way_out(world, member, obstacle) if isinstance(obstacle, Hold) else f"{obstacle}."
            passed_over.append(f"{member.name} is unhealthy ({verdict.detail}) but was not healed: it is {why}")
        elif member.slot:
            why, keeps = f"unhealthy: {verdict.detail}", unproven and not verdict.doubt
            replacement = put_back.replacement(world, member, Cause.HEAL, why, keep_version=keeps)
            chosen.append(replace(restores.given_up(member.slot), replacement=replacement))
    return Healing(context.group.with_slots(chosen), _about_doubts(doubted), tuple(passed_over))


def _in_grace(context: Context, judged: Sick) -> list[str]:
    """Those that a rollout is about to change are checked by it."""
    starting = [(it, said) for it, said in judged if it.server and it.server.runs and said.health is Health.STARTING]
    if not starting or context.intent.resumes:
        return []
    rollout = Rollout.of(context)
    return [
        f"{member.name} has not passed its check ({verdict.detail}), and was not healed, since it may still be "
        "starting. Run again once its `grace_period` is over."
        for member, verdict in starting
        if not (rollout and member.number in rollout.in_this_step)
    ]


def _too_many(context: Context, heal: Heal, sick: Sick, size: int) -> str | None:
    allowed = amount(heal.max_unhealthy, size, round_up=False)
    probed = any(member.server and member.server.runs for member, verdict in sick)  # the others are sick by status
    if heal.max_unhealthy.endswith("%") and not (probed and prober_may_be_blind(context)):
        allowed = max(allowed, 1)
    if len(sick) <= allowed:
        return None
    return (
        f"Nothing was healed: {len(sick)} of {size} members look unhealthy, more than `max_unhealthy` "
        f"({heal.max_unhealthy}) allows ({_shown(sick)}). The fault may be in the network or security groups between "
        "this machine and the members, or in something that they all depend on. If they really are sick, raise "
        "`max_unhealthy`, or replace them with scaling_group_member."
    )


def _about_doubts(doubted: Sick) -> str | None:
    doubt = doubted[0][1].doubt if doubted else None
    return doubt and (
        f"Not healed, because {doubt.value}: {_shown(doubted)}. Check the health check, and the way to the members. "
        "If they really are sick, replace them with scaling_group_member."
    )


def _shown(sick: Sick) -> str:
    return "; ".join(f"{member.name}: {verdict.detail}" for member, verdict in sick[:5])


def _is_doubted(context: Context, member: Member, verdict: Verdict) -> bool:
    """Whether the check is more likely at fault than the member, so that its successor would fail it too."""
    if verdict.doubt is not Doubt.NEVER_PASSED:
        return bool(verdict.doubt) and verdict.answers
    # If its service itself reports the fault, another version may be the cure.
    probe = context.memory.probes.get(member.handle)
    return not (probe and probe.server_error and member.server and context.world.outdated(member.server))


def _is_being_seen_to(context: Context, member: Member) -> bool:
    """Whether the run refills, updates or replaces it anyway, or has hooks start or stop its service."""
    server, replacement, intent = member.server, member.replacement, context.intent
    if not server or server.stillborn or server.unconfirmed or updates.is_under_way(context, member):
        return True
    if replacement and replacement.cause is not Cause.ROLLOUT and not replacement.action:
        return True
    return awaits_setup(context, member) or server.id in intent.configured or server.id in intent.released
