# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A slot with two servers: a trial beside the one that serves. However it ends, one of them answers throughout."""

from __future__ import annotations

from itertools import chain, takewhile

from ..model.context import Asking, Context, Site
from ..model.phases import Remover
from ..model.plan import Amend, Item, Items, Notice, On, Problem, Wait, Write
from ..model.snapshot import Server
from ..model.world import Member, Turn
from ..policy import put_back
from ..policy.health import Health, judge
from ..policy.holds import Act, is_shut_down, was_shut_down_before
from ..policy.status import Service, Status, is_released, lacks_setup, lacks_traffic, status_of
from . import steps


def surge(context: Context, old_site: Site, old: Server) -> Items:
    member = old_site.member
    site = _trial_site(context, member, old_site.reason)
    new = site.turn.server
    if twins := steps.listed(steps.settle_twins(context, site)):
        yield from twins
        return
    yield from steps.keep(context, old_site._replace(due=True), old)
    if new and _is_wanted(context, site, new):
        if lacks_traffic(context.world, member) and judge(context, member, site.turn).health is Health.STARTING:
            yield from steps.serve_again(context, old_site._replace(due=True))  # nobody waits out a grace period
        yield from _prove(context, site, new)
    else:
        if not (back := (yield from make_trial_spare(context, old_site._replace(reason="its trial is of no use")))):
            return
        old_site = old_site._replace(member=back)
        yield from steps.renew(context, site)
        yield from steps.join(context, site := site._replace(planned=True))
    yield from _hand_over(context, old_site, site)


def _is_wanted(context: Context, site: Site, new: Server) -> bool:
    recipe = context.world.recipe_of(new)
    alike = recipe is not None and recipe.spec.server_digest == site.recipe.spec.server_digest
    return alike and not context.world.misplaced(new) and not steps.is_rejected(context, new)


def _prove(context: Context, site: Site, new: Server) -> Items:
    yield from steps.confirm(context, site, new)
    yield from steps.keep(context, site, new)
    handing_over = site.member.handle in context.intent.released
    configuring = [] if handing_over else steps.listed(steps.configure(context, site, new))
    yield from configuring
    # Until its roles have run, a failed check says nothing about it.
    checking = [() if configuring else steps.await_health(context, site, new), steps.join(context, site)]
    yield from chain(*(reversed(checking) if context.group.check.by_pool and new.runs else checking))


def _hand_over(context: Context, old_site: Site, site: Site) -> Items:
    yield from steps.require_free(context, site.member, Act.REPLACE)
    yield from steps.drain(context, old_site)
    yield from steps.withdraw(context, old_site)
    yield from steps.publish(context, site)
    yield from steps.end_turn(context, old_site._replace(reason="its successor has taken over"))
    yield from end_surge(context, site._replace(reason="the surge is over"), planned=True)


def make_trial_spare(context: Context, site: Site, *, may_take_over: bool = True) -> Asking[Member | None]:
    """For a trial that is no longer wanted. If it can go after these steps, returns the member as it will be then.

    If it answers in the old server's place, that has to serve again first. If it cannot, the trial takes over.
    """
    member, old = site.member, site.member.server
    if not (member.trial and (new := member.trial.server) and old):
        return member
    status = status_of(context, member)
    # With the old server down, a trial that lacks only the handover is all that the member has.
    down = status.fitness[member.serving.number] <= Service.AILING
    next_in_line = down and (is_released(member) or not lacks_traffic(context.world, member))
    if status.fitness[member.trial.number] is Service.DOWN or not (status.carries(member.trial) or next_in_line):
        return member
    if status.open_doors <= (alone := status.without([new.id])).open_doors and alone.service is Service.SERVING:
        return member
    takes_over = may_take_over and _can_give_way(context, site, old)
    # Once this run has run its removal hook or shut it down there is no way back, or it would go to and fro for ever.
    committed = member.handle in context.intent.released or _was_shut_down_now(context, member)
    back = [] if takes_over and committed else _way_back(context, site, status, old)
    yield from back
    covered = not down and alone.open_doors >= {door for door, turn in status.paths}
    if covered or any(isinstance(it, Write | Wait) for it in back):
        joined = (it.expected() for it in back if isinstance(it, Write))
        return context.world.around(member, *joined).members[member.number]
    trial = _trial_site(context, member, "the old server cannot serve again")
    if takes_over:
        yield from _prove(context, trial, new)
        yield from _hand_over(context, site._replace(reason=trial.reason), trial)
    else:
        yield from steps.join(context, trial) if may_take_over and not status.carries(member.trial) else ()
        yield Notice(f"{member.name} keeps its trial server {new.id} for now, because its own cannot serve again.")
    return None


def is_giving_way(context: Context, site: Site) -> bool:
    """Whether this run has shut the old server down for a trial that can still take over."""
    member = site.member
    if not (member.trial and member.server and _was_shut_down_now(context, member)):
        return False
    alive = status_of(context, member).fitness.get(member.trial.number, Service.DOWN) > Service.DOWN
    return alive and _can_give_way(context, site, member.server)


def _was_shut_down_now(context: Context, member: Member) -> bool:
    return is_shut_down(member) and not was_shut_down_before(member, context.memory.started)


def _can_give_way(context: Context, site: Site, old: Server) -> bool:
    barred = any(isinstance(it, Problem) for it in steps.listed(steps.withdraw(context, site)))
    owes_hook = is_released(site.member) and old.runs and not context.intent.hold_removals
    return not (barred or owes_hook or steps.obstacle(context, site.member, Act.REPLACE))


def _way_back(context: Context, site: Site, status: Status, old: Server) -> list[Item]:
    """What can still be done for the old server to serve again."""
    unset = lacks_setup(context, site.member, old)
    roles = takewhile(lambda it: not isinstance(it, Problem), steps.configure(context, site, old))
    coming_back = roles if unset else steps.serve(context, site._replace(due=True))
    back = steps.listed(chain(steps.keep(context, site, old), coming_back))
    if status.health.pending and old.runs and not unset:
        back.append(Wait(On.HEALTH, old.id, f"{site.member.name} to serve again ({status.health.detail})", always=True))
    return [it for it in back if not isinstance(it, Problem)]


def drop_trial(context: Context, site: Site) -> Items:
    if site.member.trial:
        trial = _trial_site(context, site.member, site.reason)
        yield from steps.drain(context, trial)
        yield from steps.end_turn(context, trial)
    yield from end_surge(context, site, planned=False)


def end_surge(context: Context, site: Site, *, planned: bool) -> Items:
    return steps.each(context, Remover, lambda it: it.end_surge(context, site, planned=planned))


def check_handover(context: Context, site: Site, old: Turn) -> Items:
    """Nothing, if the turn before may go. After a kill, the successor's check may be long past."""
    member, new = site.member, site.turn.server
    if not (new and old.server and old.server.status == "ACTIVE" and old.number < site.turn.number):
        return
    verdict = judge(context, member, site.turn)
    if verdict.failed:  # the old one serves again, and the new one is on trial
        back = context.site(member, old, "the new server is no longer healthy")
        yield from end_surge(context, back, planned=False)
        yield from steps.keep(context, back, old.server)
    elif verdict.pending:
        yield Wait(On.HEALTH, new.id, f"{member.name} to pass its health check ({verdict.detail})", always=True)


def rehearse(context: Context, member: Member) -> Items:
    """Once the record says that it booted, the trial server is dropped like any other."""
    site = _trial_site(context, member, "trying the recipe that was refused")
    site = site._replace(rehearsal=True, recipe=context.group.recipe)
    new = site.turn.server
    if new is None or steps.is_rejected(context, new) or not new.rehearsal:
        yield from steps.renew(context, site)
    else:
        yield from steps.confirm(context, site, new)
    yield Amend(put_back.rehearsed(context.group))


def _trial_site(context: Context, member: Member, reason: str) -> Site:
    return context.site(member, member.trial or Turn(member.serving.number + 1), reason, trial=True)
