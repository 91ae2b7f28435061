# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The plan to its end, for check mode and for the checks before the first write."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from ..life import steps
from ..life.slot import plan_slot, replace_member
from ..life.update import update_member
from ..model.context import Context
from ..model.group import Replacement, Slot
from ..model.plan import ROLLOUT, Amend, Item, On, Plan, Problem, Track, Wait
from ..model.snapshot import Effect
from ..model.traffic import Witness
from ..model.update import Route, Update
from ..policy.rollout import Rollout
from . import warming
from .planning import Ask, Planner, plan_with, planned, rollout_to_plan, tracks_of, viable

_UNDRAINED = (Route.LIVE, Route.NETWORK)


def forecast(context: Context, ask: Ask | None = None) -> Plan:
    """The plan to its end, supposing that every step succeeds. `ask` puts answers into the run's memory."""
    plan = _forecast_members(context, ask)
    if plan.questions or plan.problems or not warming.has_a_turn(context):
        return plan
    return _with_warm_pool(context, plan, ask)


def _forecast_members(context: Context, ask: Ask | None) -> Plan:
    plan = plan_with(context, rollout := rollout_to_plan(context), ask, forecasts=True)
    undone = _undone(context, plan)
    anew = bool(plan.writes or undone) and _changes_who_is_due(context)
    if not (plan.batches or anew) or plan.questions or plan.problems:
        return plan
    later, notices = _supposing(context, plan), list(plan.notices)
    later = later.with_group(later.group.with_slots(undone)) if undone else later
    ahead: list[Track] = []
    if rollout and (number := rollout.rehearsal) is not None:  # its trial server goes before the first batch
        dropping = viable(later, plan_slot(later, later.world.members[number], due=True), notices)
        ahead.append(Track(number, (Wait(On.OTHERS), *dropping), batch=1))
        later = _supposing(later, Plan(tuple(ahead)))
    if (rollout := Rollout(later, context.rolling) if anew and context.rolling else rollout) is None:
        return plan
    planners: dict[int, Planner] = {}
    batch_of: dict[int, int] = {}
    for index, batch in enumerate(rollout.schedule.batches, start=len(ahead) + 1):
        for number, change in (rollout.updates(batch) | rollout.replacements(batch)).items():
            planners[number], batch_of[number] = partial(_change, later, rollout, number, change), index
    ahead += [
        Track(n, (Wait(On.OTHERS), *it), batch_of[n]) for n, it in planned(later, planners, notices, ask).items() if it
    ]
    # It is in no batch, so it does not refuse the batches before it. A call for one batch ends before it.
    if not context.intent.one_batch and (problem := rollout.dead_end()):
        ahead.append(Track(ROLLOUT, (Wait(On.OTHERS), replace(problem, refuses=False))))
    batches = tuple(batch.slots for batch in rollout.schedule.batches)
    return replace(plan, tracks=(*plan.tracks, *ahead), notices=tuple(notices), batches=batches)


def _undone(context: Context, plan: Plan) -> list[Slot]:
    """The slots whose update the plan takes back, as they are after that. A rollout may then change them anew."""
    closing = {it.number for it in plan.tracks if isinstance(it.items[-1], Amend)}
    slots = (it for it in context.group.slots if it.number in closing)
    return [replace(it, update=None) for it in slots if it.update and it.update.undone]


def _with_warm_pool(context: Context, plan: Plan, ask: Ask | None) -> Plan:
    """What cannot be done for a warm server is left out, since the run only warns of it."""
    later = _supposing(context, plan)
    later = later.with_group(warming.as_after_the_rollout(later))
    later = later.with_group(warming.cleared(later, [it.number for it in plan.tracks if it.writes]))
    stayed = {it.number for it in context.group.slots if it.stays}
    numbers = [it.number for it in later.group.slots if it.number in stayed and (it.warm or not it.stays)]
    stage = warming.stage_after(plan.tracks)
    tracks = [
        Track(it.number, (Wait(On.OTHERS), *(item for item in it.items if not isinstance(item, Problem))), stage)
        for it in tracks_of(ask, later, numbers)
    ]
    later = _without_disks_of_the_gone(_supposing(later, Plan(tuple(tracks))))
    found = warming.refill(later, context, [*plan.tracks, *tracks], partial(tracks_of, ask))
    tracks += [replace(it, items=(Wait(On.OTHERS), *it.items)) for it in found.tracks]
    tracks += [Track(ROLLOUT, (found.question,))] if found.question else []
    tracks = [replace(it, of_warm_pool=True) for it in tracks]
    return replace(plan, tracks=(*plan.tracks, *tracks), remark=found.shortfall)


def _without_disks_of_the_gone(context: Context) -> Context:
    """No write deletes a boot volume that goes with its server, and its slot would look taken."""
    gone = (it for it in context.world.members.values() if not (it.stays or it.server))
    marks = {it.id: it.mark for member in gone for it in member.resources if it.mark}
    disks = tuple(key for key, it in marks.items() if it.role == "boot" and not it.retain)
    return replace(context, world=context.world.with_snapshot(context.world.snapshot.after(Effect(drop=disks))))


def _changes_who_is_due(context: Context) -> bool:
    """Whether the work before the first batch may mend some drift, or leave a member on an earlier version."""
    if context.rolling is None or context.memory.failed or context.memory.put_back:
        return False
    return context.rolling.drifted or any(
        it.update or (not it.server and context.site(it, it.serving).recipe != context.group.recipe)
        for it in context.world.staying
    )


def _change(context: Context, rollout: Rollout, number: int, change: Update | Replacement) -> Iterable[Item]:
    member = context.world.members[number]
    member = replace(member, slot=member.slot and rollout.admitting(member.slot))
    if member.server is None:
        return ()
    if not isinstance(change, Update):
        return replace_member(context, member, member.server, change)
    items = update_member(context, member, member.server, change)
    moves = any(it.changes_doors(context.world) for it in context.world.at_work.of(Witness))
    return _and_its_new_doors(context, number, items) if moves and change.route in _UNDRAINED else items


def _and_its_new_doors(context: Context, number: int, items: Iterable[Item]) -> Iterable[Item]:
    """A member that is changed while it serves gets the doors that wait for its version only afterwards."""
    done = []
    for item in items:
        done.append(item)
        yield item
    later = _supposing(context, Plan((Track(number, tuple(done)),)))
    member = later.world.members[number]
    yield from steps.serve(later, later.site(member, member.serving))


def _supposing(context: Context, plan: Plan) -> Context:
    """The context once the plan's writes are done and its boots have ended."""
    snapshot = context.world.snapshot
    booting = (it.server for it in context.world.staying if it.server and it.server.status == "BUILD")
    booted = Effect(patch={it.id: {"status": "ACTIVE", "task": None, "launched": it.created or 1} for it in booting})
    if not (plan.writes or booted.patch):
        return context
    snapshot = snapshot.after(*(write.expected() for write in plan.writes), booted)
    return replace(context, world=context.world.with_snapshot(snapshot))
