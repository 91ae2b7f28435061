# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The gate's rule for logins that end: no member goes with too little time left to bring it back."""

from __future__ import annotations

from ..._cloud import lifetime
from ..._cloud.connection import Cloud
from ..._core.errors import Code
from ..._core.frozen import frozen
from ..model.context import Context
from ..model.plan import Item, On, Plan, Problem, Question, Track, Wait, takes_down
from ..model.world import Member
from ..policy import steps, verdicts
from ..policy.status import is_released, status_of


@frozen
class LoginEnd(Question[float | None]):
    """When the login ends, if it does within so many seconds."""

    seconds: float

    def answer(self, cloud: Cloud) -> float | None:
        return cloud.lifetime.end_within(self.seconds, cloud.compute.now())


def comes_back(context: Context, track: Track) -> bool:
    """Whether the track takes a server down, and its member is then to serve again."""
    member = context.world.members.get(track.number)
    if not (member and member.stays and takes_down(track.items)):
        return False
    configured = any(isinstance(it, Wait) and it.disturbs for it in track.items)
    return bool(member.trial) or configured or any(it.boots or it.restarts for it in track.writes)


def obstacle(context: Context, track: Track) -> Item | None:
    """The problem, or the question that has to be answered first.

    A member needs one wait to go, one to come back and one for its roles. Once it is on its way half a wait will do,
    since stopping there would leave it down for sure.
    """
    memory, intent = context.memory, context.intent
    pauses = sum(it.seconds for it in track.items if isinstance(it, Wait) and it.on is On.TIME)
    seconds = pauses + lifetime.seconds_for(2 + intent.hold_added, intent.timeout)
    if memory.token_expiry >= memory.now + seconds or not comes_back(context, track):
        return None
    member = context.world.members[track.number]
    if _is_on_its_way(context, member):
        seconds = lifetime.seconds_for(0.5, intent.timeout)
    if (question := LoginEnd(seconds)) not in memory.answers:
        return question
    if (end := memory.answers[question]) is None:
        return None
    why = lifetime.too_short(end, seconds, "bringing it back")
    return Problem(f"{member.name} stays, because {why}", Code.UNAUTHORIZED)


def before_rollout(context: Context, plan: Plan) -> Item | None:
    """The obstacle of the first batch, if the run has nothing else to do. Any other work may be a member's way back."""
    if context.intent.resumes or any(it.number > 0 and not it.batch for it in plan.tracks):
        return None
    return next(
        filter(None, (obstacle(context, it) for it in plan.tracks if it.batch == 1 and not it.of_warm_pool)), None
    )


def before_watches(context: Context) -> Item | None:
    """A version that fails in its last watch still has to be rolled back."""
    memory, intent, verify = context.memory, context.intent, steps.verify(context.group)
    if not (verify and verdicts.is_pending(context)) or intent.resumes or intent.judgement:
        return None
    watches = len(verdicts.ahead(context)) * verdicts.Pace(verify).seconds
    question = LoginEnd(watches + lifetime.seconds_for(2 + intent.hold_added, intent.timeout))
    if memory.token_expiry >= memory.now + question.seconds:
        return None
    if question not in memory.answers:
        return question
    if (end := memory.answers[question]) is None:
        return None
    why = lifetime.too_short(end, question.seconds, "watching its steps and going back")
    return Problem(f"The rollout does not go on, because {why}", Code.UNAUTHORIZED)


def _is_on_its_way(context: Context, member: Member) -> bool:
    if member.number in context.memory.going or is_released(member):
        return True
    status = status_of(context, member)
    return not (status.paths and status.is_reached)
