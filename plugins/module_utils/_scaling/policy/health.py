# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Judging a member's health, and choosing whom to heal."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum, auto

from ..model.context import Context
from ..model.group import Cause, Group
from ..model.kind import Monitored
from ..model.settings import Heal, amount
from ..model.snapshot import STOPPED, Server
from ..model.world import Member, Turn, World
from . import put_back


class Health(StrEnum):
    HEALTHY = auto()
    UNHEALTHY = auto()
    STARTING = auto()
    """It has not passed, but is within its grace period."""
    UNDECIDED = auto()
    """More probes are needed."""
    STOPPED = auto()
    UNKNOWN = auto()
    """It cannot be judged now."""


@dataclass(frozen=True)
class Verdict:
    health: Health
    detail: str = ""


def judge(context: Context, member: Member, turn: Turn) -> Verdict:
    server, check = turn.server, context.group.check
    if server is None:
        return Verdict(Health.UNKNOWN, "it has no server")
    if context.world.is_out(member) and not member.stale:  # a handover that was begun is finished first
        return Verdict(
            *((Health.UNKNOWN, "it is on standby") if member.standby else (Health.STOPPED, "the group is stopped"))
        )
    if server.status == "BUILD":
        return Verdict(Health.STARTING, "it is booting")
    if is_waking(member):
        return Verdict(Health.STARTING, "it is being started")
    if server.status == "ERROR":
        return Verdict(Health.UNHEALTHY, f"its status is ERROR ({server.fault or 'Nova gives no reason'})")
    if server.status in STOPPED:
        stopped = Health.UNHEALTHY if check.stopped_is_unhealthy else Health.STOPPED
        return Verdict(stopped, f"its status is {server.status}")
    if server.busy and not (server.unconfirmed and member.slot and member.slot.update):
        return Verdict(Health.UNKNOWN, f"it is busy ({server.task or server.status})")
    if check.by_pool:
        return _by_monitor(context, member, turn, server)
    if not check.probes:
        return Verdict(Health.HEALTHY)
    if probe_address(context.world, member, turn) is None:
        return Verdict(Health.UNKNOWN, "its port or its address is not attached")
    return _by_probes(context, server)


def probe_address(world: World, member: Member, turn: Turn) -> str | None:
    """Where a turn's server is checked. None if its port or address is out of order, which is not its fault."""
    address = None
    for kind in world.kinds.having("probe_address"):
        address = kind.probe_address(world, member, turn, address)
    return address


def _by_probes(context: Context, server: Server) -> Verdict:
    check = context.group.check
    probe = context.memory.probes.get(server.id)
    if probe is None:
        return Verdict(Health.UNDECIDED)
    if not probe.failures:
        return Verdict(Health.HEALTHY)
    if is_in_grace(context, server):
        return Verdict(Health.STARTING, probe.detail)
    return Verdict(Health.UNHEALTHY if probe.failures >= check.unhealthy_threshold else Health.UNDECIDED, probe.detail)


def _by_monitor(context: Context, member: Member, turn: Turn, server: Server) -> Verdict:
    seen = _monitored(context.world, member, turn)
    if seen is None:
        return Verdict(Health.UNKNOWN, "no monitor of a pool watches it")
    if seen.passes:
        return Verdict(Health.HEALTHY)
    if is_in_grace(context, server, since=seen.since):
        return Verdict(Health.STARTING, seen.detail)
    return Verdict(Health.UNKNOWN if seen.passes is None else Health.UNHEALTHY, seen.detail)


def _monitored(world: World, member: Member, turn: Turn) -> Monitored | None:
    return next(filter(None, (it.monitor(world, member, turn) for it in world.kinds.having("monitor"))), None)


def has_proved_itself(context: Context, member: Member) -> bool:
    """Whether a member that a rollout has changed passes its health check, and its pools' monitors too."""
    seen = _monitored(context.world, member, member.serving)
    return judge(context, member, member.serving).health is Health.HEALTHY and (seen is None or bool(seen.passes))


def is_waking(member: Member) -> bool:
    """For a member that is not out: whether the group has stopped its server, and has yet to get it running again."""
    server = member.server
    return bool(
        member.slot and member.slot.asleep and server and (server.status == "SHUTOFF" or server.task == "powering-off")
    )


def is_unserved(world: World, member: Member) -> bool:
    return any(kind.is_unserved(world, member) for kind in world.kinds.having("is_unserved"))


def is_in_grace(context: Context, server: Server, *, since: float = 0) -> bool:
    grace, memory = context.group.check.grace_period, context.memory
    # A service that a hook installs has only just been started.
    began = memory.started if server.id in context.intent.configured else max(server.launched or 0, server.updated)
    return bool(grace) and memory.now < max(began, since) + grace


def held_back(context: Context, member: Member) -> str | None:
    """Why a member must not be replaced by a rollout or by healing, if so."""
    server = member.server
    if context.world.is_out(member):
        return "on standby" if member.standby else "stopped"
    if member.slot and member.slot.protected:
        return "protected"
    if server and server.locked:
        return "locked"
    if is_waking(member):
        return None
    if server and server.busy:
        return "busy"
    if server and server.status in STOPPED and not context.group.check.stopped_is_unhealthy:
        return "stopped"
    return None


@dataclass(frozen=True)
class Healing:
    group: Group
    refusal: str | None = None
    passed_over: tuple[str, ...] = ()


def plan_healing(context: Context, heal: Heal) -> Healing:
    """Mark the sick members for replacement, unless so many look sick that the fault may be elsewhere."""
    sick = [(member, verdict) for member in context.world.staying if (verdict := _sickness(context, member))]
    size = len(context.world.staying)
    allowed = amount(heal.max_unhealthy, size, round_up=False)
    if heal.max_unhealthy.endswith("%") and not prober_may_be_blind(context):
        allowed = max(allowed, 1)
    if len(sick) > allowed:
        shown = "; ".join(f"{member.name}: {verdict.detail}" for member, verdict in sick[:5])
        return Healing(
            context.group,
            f"Nothing was healed: {len(sick)} of {size} members look unhealthy, more than `max_unhealthy` "
            f"({heal.max_unhealthy}) allows ({shown}). The fault may be in the network or security groups between "
            "this machine and the members, or in something that they all depend on. If they really are sick, raise "
            "`max_unhealthy`, or replace them with scaling_group_member.",
        )
    chosen, passed_over = [], []
    for member, verdict in sick:
        kinds = context.world.kinds.having("spares_from_healing")
        reasons = (kind.spares_from_healing(context.world, member, heal) for kind in kinds)
        if obstacle := held_back(context, member) or next(filter(None, reasons), None):
            passed_over.append(f"{member.name} is unhealthy ({verdict.detail}) but was not healed: it is {obstacle}.")
        elif member.slot and member.server:
            replacement = put_back.replacement(context.world, member, Cause.HEAL, f"unhealthy: {verdict.detail}")
            chosen.append(replace(member.slot, replacement=replacement))
    return Healing(context.group.with_slots(chosen), passed_over=tuple(passed_over))


def prober_may_be_blind(context: Context) -> bool:
    probes = context.memory.probes.values()
    return bool(probes) and not any(probe.answered for probe in probes)


def _sickness(context: Context, member: Member) -> Verdict | None:
    server, slot = member.server, member.slot
    if not server or not slot or server.stillborn:  # such a slot is refilled anyway
        return None
    if server.unconfirmed:
        return None
    if slot.replacement and slot.replacement.server_id == server.id and slot.replacement.cause is not Cause.ROLLOUT:
        return None
    if server.id in context.intent.configured:
        return None  # it is awaited, and fails the run if it does not pass
    if context.intent.hold_added and slot.configured != server.id and server.status == "ACTIVE":
        return None  # its service may not be installed yet
    verdict = judge(context, member, member.serving)
    return verdict if verdict.health is Health.UNHEALTHY else None
