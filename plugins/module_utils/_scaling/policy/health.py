# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Judging one server's health by all the evidence: Nova, the health check and the monitors of its pools."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum, StrEnum, auto

from ..._core.frozen import frozen
from ..model.context import Context
from ..model.group import Group
from ..model.phases import Keeper
from ..model.settings import HealthCheck
from ..model.snapshot import STOPPED, Server
from ..model.traffic import Monitored, Witness
from ..model.world import Member, Turn, World
from .holds import Act, Hold, held, is_out, is_shut_down, is_waking

_CHECKS_REMEMBERED = 8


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


class Doubt(Enum):
    """Why a verdict may say more about the check than about the server."""

    NEVER_PASSED = "no member has ever passed that check"
    NO_ANSWER = "no member answers this machine at all"
    UNWATCHED = "no monitor of a pool watches it"


@frozen
class Verdict:
    health: Health
    detail: str = ""
    doubt: Doubt | None = None
    answers: bool = False
    """Although it fails, a monitor or an HTTP probe gets good answers from it."""
    cut_off: bool = False
    """Every monitor fails it. Right or wrong, they keep its clients away."""
    settling: bool = False
    """It passes so far, but a monitor has yet to watch it for long enough."""

    @property
    def proved(self) -> bool:
        return self.health is Health.HEALTHY and not self.settling

    @property
    def pending(self) -> bool:
        """Waiting will settle it."""
        return self.settling or self.health in (Health.STARTING, Health.UNDECIDED)

    @property
    def failed(self) -> bool:
        return self.health in (Health.UNHEALTHY, Health.STOPPED)

    @property
    def surely_failed(self) -> bool:
        return self.failed and not self.doubt


_HEALTHY = Verdict(Health.HEALTHY)
_WORST_FIRST = (Health.UNHEALTHY, Health.STARTING, Health.UNDECIDED, Health.UNKNOWN, Health.HEALTHY)


def judge(context: Context, member: Member, turn: Turn, *, monitors: bool = True) -> Verdict:
    """Without `monitors`, it is the health check's verdict alone."""
    server, check, world = turn.server, context.group.check, context.world
    if server is None:
        return Verdict(Health.UNKNOWN, "it has no server")
    if is_out(world, member) and not (member.stale or member.is_warm):  # a handover that was begun is finished first
        aside = held(world, member, Act.SERVE) is Hold.STANDBY
        return Verdict(*((Health.UNKNOWN, "it is on standby") if aside else (Health.STOPPED, "the group is stopped")))
    if not (server.runs or _may_pass_in_error(context, member, turn, server)):
        return _by_status(context, member, server)
    if server.id in context.memory.condemned:
        return Verdict(Health.UNHEALTHY, context.memory.condemned[server.id])
    seen = _monitored(context, member, turn) if monitors or check.by_pool else []
    verdicts = [_by_monitor(context, server, it) for it in seen]
    if check.probes:
        verdicts.append(_by_probes(context, member, turn, server))
    elif check.by_pool and not verdicts:
        return Verdict(Health.UNKNOWN, Doubt.UNWATCHED.value, Doubt.UNWATCHED)
    worst = min(
        verdicts, key=lambda it: (_WORST_FIRST.index(it.health), bool(it.doubt), not it.settling), default=_HEALTHY
    )
    if not worst.failed:
        return worst
    answers = any(it.passes and it.settled for it in seen) or passes_over_http(context, server)
    return replace(worst, answers=answers, cut_off=bool(seen) and all(it.passes is False for it in seen))


def passes_over_http(context: Context, server: Server) -> bool:
    """An open port says less: a version that fails every request has one too."""
    probe = context.memory.probes.get(server.id)
    return context.group.check.type != "tcp" and probe is not None and not probe.failures


def _may_pass_in_error(context: Context, member: Member, turn: Turn, server: Server) -> bool:
    """A guest that passes its check is believed over Nova. Once it has failed, the ERROR leaves no doubt."""
    check, probe = context.group.check, context.memory.probes.get(server.id)
    if not server.may_answer:
        return False
    if check.probes:
        return probe is not None and probe.failures < check.unhealthy_threshold
    return check.by_pool and any(it.passes for it in _monitored(context, member, turn))


def _by_status(context: Context, member: Member, server: Server) -> Verdict:
    if server.status == "BUILD":
        return Verdict(Health.STARTING, "it is booting")
    if is_waking(member) and not (server.task == "powering-off" and member.number in context.memory.failed):
        return Verdict(Health.STARTING, "it is being started")
    if is_shut_down(member) and server is member.server:
        return Verdict(Health.UNKNOWN, "it is shut down, to be deleted")
    if server.in_maintenance:
        return Verdict(Health.STOPPED, f"it is {Hold.MAINTENANCE}")
    status = "PAUSED" if server.status == "ERROR" and server.rolled_back and not server.task else server.status
    if status == "ERROR":
        return Verdict(Health.UNHEALTHY, f"its status is ERROR ({server.fault or 'Nova gives no reason'})")
    if status in STOPPED:
        stopped = Health.UNHEALTHY if context.group.check.stopped_is_unhealthy else Health.STOPPED
        return Verdict(stopped, f"its status is {status}")
    return Verdict(Health.UNKNOWN, f"it is busy ({server.task or server.status})")


def _by_probes(context: Context, member: Member, turn: Turn, server: Server) -> Verdict:
    check, probe = context.group.check, context.memory.probes.get(server.id)
    if probe_address(context.world, member, turn) is None:
        return Verdict(Health.UNKNOWN, "its port or its address is not attached")
    if probe is None:
        return Verdict(Health.UNDECIDED)
    if not probe.failures:
        return _HEALTHY
    if server.runs and is_in_grace(context, server):
        return Verdict(Health.STARTING, probe.detail)
    if probe.failures < check.unhealthy_threshold:
        return Verdict(Health.UNDECIDED, probe.detail)
    if probe_key(check) not in checks_passed(context):
        return Verdict(Health.UNHEALTHY, probe.detail, Doubt.NEVER_PASSED)
    return Verdict(Health.UNHEALTHY, probe.detail, Doubt.NO_ANSWER if prober_may_be_blind(context) else None)


def _by_monitor(context: Context, server: Server, seen: Monitored) -> Verdict:
    if seen.passes:
        return _HEALTHY if seen.settled else Verdict(Health.HEALTHY, f"{seen.detail}, so far", settling=True)
    if not seen.settled or is_in_grace(context, server, since=seen.since):
        return Verdict(Health.STARTING, seen.detail)
    if seen.passes is None:
        return Verdict(Health.UNKNOWN, seen.detail)
    return Verdict(Health.UNHEALTHY, seen.detail, None if seen.check in checks_passed(context) else Doubt.NEVER_PASSED)


def _monitored(context: Context, member: Member, turn: Turn) -> list[Monitored]:
    return [it for kind in context.world.at_work.of(Witness) for it in kind.monitors(context, member, turn)]


def probe_key(check: HealthCheck) -> str:
    """With all that decides whether a server that is well can pass."""
    tls = check.tls and (check.tls.server_name, check.tls.validate_certs)
    return f"probe {check.type} {check.port} {check.path} {check.use_fixed_ip} {check.timeout} {tls}"


def checks_passed(context: Context) -> set[str]:
    """Those that the record knows, and those that a member passes now."""
    world, group = context.world, context.group
    if checks_passed not in world.memo:
        seen = (it for member in world.staying for turn in member.turns for it in _monitored(context, member, turn))
        world.memo[checks_passed] = {*group.checks_passed, *(it.check for it in seen if it.passes and it.settled)}
    passed: set[str] = world.memo[checks_passed]
    if probe_key(group.check) not in passed and any(not it.failures for it in context.memory.all_probes()):
        passed.add(probe_key(group.check))
    return passed


def noting_passes(context: Context) -> Group:
    group = context.group
    new = sorted(checks_passed(context) - set(group.checks_passed))
    return replace(group, checks_passed=(*group.checks_passed[-_CHECKS_REMEMBERED:], *new)) if new else group


def prober_may_be_blind(context: Context) -> bool:
    probes = context.memory.all_probes()
    return bool(probes) and not any(probe.answered for probe in probes)


def probes_say_nothing(world: World) -> bool:
    """Until something is mended that may be what shuts them out."""
    return any(kind.blinds_probes(world) for kind in world.kinds.of(Keeper))


def probe_address(world: World, member: Member, turn: Turn) -> str | None:
    """Where a turn's server is checked. None if its port or address is out of order, which is not its fault."""
    address = None
    for kind in world.at_work.of(Witness):
        address = kind.probe_address(world, member, turn, address)
    return address


def is_in_grace(context: Context, server: Server, *, since: float = 0) -> bool:
    grace, memory = context.group.check.grace_period, context.memory
    # A service that a hook installs has only just been started.
    set_up = server.id in context.intent.configured or server.id in context.intent.acted
    began = memory.started if set_up else max(server.launched or 0, server.updated)
    return bool(grace) and memory.now < max(began, since) + grace
