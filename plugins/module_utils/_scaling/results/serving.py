# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Who serves, as policy/status.py has it. Where that gives a member the benefit of the doubt, this says "not known"."""

from __future__ import annotations

from ..model.context import Context
from ..model.observing import Reporter
from ..model.world import Member, World, per_world
from ..policy.health import Health, judge
from ..policy.holds import is_out
from ..policy.status import Reach, Service, Status, lacks_setup, status_of, why_not_serving
from . import views
from .views import View

_NOT_PROBED = "its health check was not run"


def view(context: Context, shown: View, *, probed: bool) -> View:
    """The group's view, with what is known of each member's service."""
    world, members = context.world, []
    for it in shown["members"]:
        member = world.members[it["slot"]]
        status = status_of(context, member)
        serving, why = _judged(context, status)
        out = not member.stays or is_out(world, member)
        health = {"health": status.health.health.value, "health_detail": status.health.detail} if probed else {}
        members.append(it | {"serving": serving, "why_not_serving": why, "meant_to_serve": not out, **health})
    return shown | {
        "members": members,
        "serving": sum(it["serving"] is True for it in members),
        "trials": [_trial(context, it) for it in world.members.values() if it.trial and it.trial.server],
    }


@per_world
def outage(world: World) -> str | None:
    return next((it for kind in world.kinds.of(Reporter) for it in kind.outages(world)), None)


def _judged(context: Context, status: Status) -> tuple[bool | None, str | None]:
    verdict, member = status.health, status.member
    if status.service is Service.SERVING:
        if not verdict.doubt:
            return (None, why) if (why := outage(context.world)) else (True, None)
        return None, ", but ".join(dict.fromkeys(filter(None, (verdict.detail, verdict.doubt.value))))
    unsure = status.service is Service.UNSURE and verdict.health is not Health.STARTING
    if unsure and status.reach is Reach.EVERY_DOOR:
        return None, verdict.detail or _NOT_PROBED
    return False, why_not_serving(context, status) if member.stays else "it is being removed"


def _trial(context: Context, member: Member) -> View:
    turn = member.trial or member.serving
    verdict = judge(context, member, turn)
    unset = turn.server and turn.server.runs and lacks_setup(context, member, turn.server)
    return views.member(context.world, member, turn) | {
        "health": verdict.health.value,
        "health_detail": unset or verdict.detail or _NOT_PROBED * (verdict.health is Health.UNDECIDED),
        "has_traffic": status_of(context, member).carries(turn),
    }
