# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The size that the load and the schedules call for. docs/tenants/scaling.md has the rules."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ..._core.frozen import frozen
from ..model.autoscale import TOTAL, Autoscale, LowLoadPeriod, Reading, Schedule, Target, Trend
from ..model.context import Context
from ..model.group import MOST_MEMBERS, Group
from ..model.world import Member
from .health import Health
from .holds import Act, held, is_out, is_waking
from .schedules import in_force
from .status import Service, lacks_setup, lacks_traffic, status_of


@frozen
class Census:
    """The members, by what they do for the load. Any other slot is capacity on its way."""

    warm: int = 0
    warming: int = 0
    """They run, but not for long enough to show in an average."""
    idle: int = 0
    """They take a place in the size and carry nothing: on standby, stopped or failed."""
    leaving: int = 0
    overtaken: bool = False
    """Another run resized the group during this evaluation, so the values may be from before that."""
    removable: int = 0
    """Those of the idle that a scale-in would take first."""
    sick: int = 0
    """They run, and fail their check. They carry nothing, and their low values may be in an average."""


@frozen
class Need:
    """What one target asks for. Without a usable value that is the present size."""

    target: Target
    reading: Reading
    size: int
    words: str


@frozen
class Recommendation:
    size: int
    reason: str
    trend: Trend
    needs: Sequence[Need] = ()
    schedules: Sequence[Schedule] = ()
    """Those in force."""


def census(context: Context, warmup: int) -> Census:
    def role(member: Member) -> str | None:
        server = member.server
        if member.is_warm:
            return None
        if not member.stays:
            return "leaving" if server else None
        status = status_of(context, member)
        failed = server and server.status == "ERROR" and not server.runs and status.service is Service.DOWN
        if is_out(context.world, member) or (server and server.launched and (server.halted or failed)):
            return None if is_waking(member) and not is_out(context.world, member) else "idle"
        if status.service <= Service.AILING and status.health.health is Health.UNHEALTHY and server and server.launched:
            return None if lacks_setup(context, member, server) else "sick"
        if (
            not server
            or not server.launched
            or status.service <= Service.AILING
            or lacks_traffic(context.world, member)
        ):
            return None
        starting = status.health.health is Health.STARTING
        since = max(server.launched, member.slot.joined if member.slot else 0)
        return "warming" if starting or (warmup and context.memory.now - since < warmup) else "warm"

    count = Counter(map(role, context.world.members.values()))
    removable = sum(
        role(it) == "idle" and not held(context.world, it, Act.SCALE_IN)
        for it in context.world.staying
        if count["idle"]
    )
    return Census(
        count["warm"], count["warming"], count["idle"], count["leaving"], removable=removable, sick=count["sick"]
    )


def recommend(
    group: Group, settings: Autoscale, trend: Trend, members: Census, readings: Mapping[str, Reading], now: float
) -> Recommendation:
    size, carrying = group.desired_capacity, _carrying(members, trend)
    needs = [_need(it, readings[it.name], size, members, carrying, settings.tolerance) for it in settings.targets]
    schedules = [it for it in settings.schedules if in_force(it, now)]
    largest = max(needs, key=lambda it: (it.size, not it.reading.problem), default=None)
    keeps_one = _keeps_one(group, settings, schedules)
    wanted, bound = _bounded(largest.size if largest else size, group, schedules, keeps_one=keeps_one)
    # A schedule's ceiling acts at once. Only what the load asks for beyond that has to wait.
    allowed, ceiling = _bounded(size, group, schedules, keeps_one=keeps_one)
    why = [largest.words] if largest else []
    lull = None
    if wanted < allowed:
        lull = trend.lull if trend.lull and trend.lull.size == size else LowLoadPeriod(int(now), size)
        if obstacle := _obstacle_to_shrinking(settings, trend, members, int(now) - lull.since):
            wanted, bound, lull = allowed, ceiling, replace(lull, size=allowed)
            why.append(obstacle)
        else:
            lull = None
    grew_from = trend.grew_from if wanted == size else carrying if wanted > size else None
    idle = "no schedule asks for another" if schedules else "no schedule is in force"
    change = f"stays at {size}" if wanted == size else f"goes from {size} to {wanted}"
    reason = f"The size {change}: {'; '.join(filter(None, [*why, bound])) or idle}."
    return Recommendation(wanted, reason, Trend(lull, grew_from), needs, schedules)


def _carrying(members: Census, trend: Trend) -> int:
    """How many members an average stands for. To count new ones too would buy them a second time."""
    if members.warm and not members.overtaken:
        return members.warm
    running = members.warm + members.warming
    return running if trend.grew_from is None else min(running, trend.grew_from)


def _need(target: Target, reading: Reading, size: int, members: Census, carrying: int, tolerance: float) -> Need:
    if reading.value is None:
        return Need(target, reading, size, f"{target.name} has no usable value")
    idle, sick = members.idle, members.sick
    # In fractions, since 3 x 0.1 / 0.1 is above 3 in floats.
    share, capacity = _exact(reading.value) / _exact(target.target), max(size - idle - sick, 0)
    total = target.kind == TOTAL
    running = max(capacity, members.warm + members.warming)  # protection can keep more than the size
    load = share if total else share * (running + sick)
    words = f"{target.name} is {reading.value:g} against a target of {target.target:g}{' for each member' * total}"
    if capacity and abs(load / capacity - 1) * 100 <= _exact(tolerance):
        fits = (
            "is within the tolerance" if total or running + sick == capacity else f"calls for {capacity} of {running}"
        )
        return Need(target, reading, size, f"{words}, which {fits}")
    if not total and share > 1:
        load = max(share * (carrying + sick), Fraction(1))
        if load <= capacity:
            return Need(target, reading, size, f"{words}, and enough new members are on their way")
    if reading.problem and load < capacity:
        return Need(target, reading, size, f"{words}, but that value may be too low")
    needed = math.ceil(load)
    idle -= members.removable if needed < capacity else 0
    # If the fault is in something that all depend on, new members fall sick too. So no more stand in than are needed.
    asked = size if needed == capacity else min(needed + idle + min(sick, needed), MOST_MEMBERS)
    beside = f", beside {idle + sick} out of service" * bool(idle + sick)
    return Need(target, reading, asked, f"{words}, which calls for {min(needed, MOST_MEMBERS)}{beside}")


def _exact(number: float) -> Fraction:
    return Fraction(str(number))


def _keeps_one(group: Group, settings: Autoscale, in_force: Sequence[Schedule]) -> bool:
    """Promise 11. A group that a schedule has emptied gets a member back, since it may have no load to show without."""
    emptying = [it for it in settings.schedules if 0 in (it.min_size, it.max_size)]
    if group.may_empty or any(it in in_force for it in emptying):
        return False
    return bool(group.desired_capacity or (emptying and settings.targets))


def _bounded(size: int, group: Group, schedules: Sequence[Schedule], *, keeps_one: bool) -> tuple[int, str]:
    """With the bound that decided, if any. A minimum goes over a maximum, and the group's bounds over both."""
    size, words = (1, "it keeps one member, since it has no `min_size: 0`") if keeps_one and not size else (size, "")
    for schedule in schedules:
        if schedule.max_size is not None and size > schedule.max_size:
            size, words = schedule.max_size, f"schedule '{schedule.name}' allows at most {schedule.max_size}"
    for schedule in schedules:
        if schedule.min_size is not None and size < schedule.min_size:
            size, words = schedule.min_size, f"schedule '{schedule.name}' wants at least {schedule.min_size}"
    clamped = group.clamp(size)
    return clamped, words if clamped == size else f"`{'min' if clamped > size else 'max'}_size` is {clamped}"


def _obstacle_to_shrinking(settings: Autoscale, trend: Trend, members: Census, low_for: int) -> str | None:
    if members.sick:
        return f"it does not shrink while members are unhealthy ({members.sick})"
    if members.overtaken:
        return "another run has just resized the group"
    if settings.scale_in_after and low_for < settings.scale_in_after:
        return f"the load has to stay low for another {settings.scale_in_after - low_for} s"
    if members.leaving:
        return "an earlier scale-in is unfinished"
    if members.warming and trend.grew_from is not None:
        return "new members are still warming up"
    return None
