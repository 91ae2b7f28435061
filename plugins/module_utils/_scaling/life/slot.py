# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The life of a slot: the one place that puts the phases of every kind of resource in order.

    a new server       choose_site, check, prepare (which ends with the boot), confirm, tidy
    one that stays     confirm, keep, tidy, configure, its health check, join, publish
    one that is out    drain, withdraw, and stop if its group is stopped. It comes back by start, as one that stays
    one that is taken  adopt, and then as one that stays
    one that goes      drain, withdraw, take_down, and then clear for its turn, or release for its slot

take_down begins with shut_down if a disk outlives the server.

An in-place replacement is the last and then the first. surge.py, update.py and action.py have the other ways to change
a member.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

from ..model import handover
from ..model.application import owes_roles
from ..model.context import Context, Site
from ..model.group import Cause, Replacement, Slot, State
from ..model.phases import Builder, Keeper, Remover
from ..model.plan import Items, Notice, Problem, Question, Write
from ..model.snapshot import Server
from ..model.spec import Recipe
from ..model.update import ROLES, differences
from ..model.userdata import LockOn, no_way_back
from ..model.variables import no_way_back_to
from ..model.world import Member
from ..options.adopting import Adopter
from ..policy import advice, releases, updates
from ..policy.health import judge
from ..policy.holds import Act, Hold, awaits_other_roles, held, is_asleep, is_out, is_shut_down, is_waking
from ..policy.status import is_made_afresh, is_released, is_surplus, lacks_setup, was_sick
from . import steps, surge, warm


def plan_slot(context: Context, member: Member, *, due: bool = False, rehearse: bool = False) -> Items:
    """All that is left to do for one slot, but for an update.

    `due` says that the rollout is going to change the member, so that configuring it would be wasted. `rehearse` says
    that the rollout first wants to see the recipe boot beside it.
    """
    site, server = context.site(member, member.serving), member.server
    items = _plan(context, site, due=due, rehearse=rehearse)
    if not (member.stays and server and handover.is_arriving(context.group, member.number)):
        return items
    if member.number not in context.memory.failed:
        items = chain(steps.each(context, Adopter, lambda it: it.adopt(context, site, server)), items)
    why = f"{server.name} is adopted"
    return (replace(it, label=it.label._replace(reason=why)) if isinstance(it, Write) else it for it in items)


def restore(context: Context, member: Member) -> Items:
    """Only what gives a server that the slot has its service back."""
    if not member.stays or is_out(context.world, member) or member.number in context.memory.failed:
        return
    site = context.site(member, member.serving)._replace(due=True)
    yield from start(context, site)
    yield from _start_again(context, site)
    site = site._replace(turn=member.trial, trial=True) if member.trial and is_released(member) else site
    if not site.trial and releases.is_withheld(context, member):
        yield Notice(advice.withheld(context, member))
    elif (server := site.turn.server) and server.launched and not lacks_setup(context, member, server):
        yield from (
            chain(steps.await_health(context, site, server), steps.join(context, site))
            if site.trial
            else steps.serve(context, site)
        )


def _plan(context: Context, site: Site, *, due: bool, rehearse: bool) -> Items:
    member, failed = site.member, site.member.number in context.memory.failed
    slot, server, replacement, out = member.slot, member.server, member.replacement, is_out(context.world, member)
    if member.is_warm and not member.stays:  # no member has used what it holds, so nothing of that is retained
        yield from _remove(replace(context, intent=replace(context.intent, purge=True)), site)
        return
    if not failed:
        yield from steps.each(context, Keeper, lambda it: (it.conceal if out else it.tend)(context, site))
    if failed and server and is_surplus(slot):  # it could not go, so it serves on
        yield from start(context, site)
        yield from _start_again(context, site)
        yield from steps.serve_again(context, site)
        return
    if slot is None or not slot.stays:
        yield from _remove(context, site)
        return
    if failed:
        yield from _undo(context, site)
        return
    if member.is_warm:
        yield from warm.keep_warm(context, site, slot)
        return
    if (
        slot.stands_in_for
        and not held(context.world, member, Act.SCALE_IN)
        and (verdict := judge(context, member, member.serving)).failed
    ):
        yield from warm.drop_stand_in(context, site, slot, verdict)
        return
    for turn in member.stale:
        if doubts := steps.listed(surge.check_handover(context, site, turn)):
            yield from doubts
            return
        ended = context.site(member, turn, "its successor has taken over")
        yield from steps.drain(context, ended)
        yield from steps.end_turn(context, ended)
    if out:
        yield from _take_out(context, site)
        return
    yield from () if surge.is_giving_way(context, site) else start(context, site)
    back: Member | None = member
    rehearsing = rehearse and not (member.trial and member.trial.server and not member.trial.server.rehearsal)
    if not (rehearsing or (replacement and replacement.surge and member.trial)):
        if member.trial and not (back := (yield from surge.make_trial_spare(context, site))):
            return
        yield from surge.drop_trial(context, site._replace(reason="the trial is over"))
    if twins := steps.listed(steps.settle_twins(context, site)):
        yield from twins
    elif server is None or steps.is_rejected(context, server):
        yield from _refill(context, site, slot)
    elif replacement and context.goes_on_with(replacement):
        yield from replace_member(context, back or member, server, replacement)
    else:
        yield from _keep(context, site._replace(due=due or replacement is not None), slot, server)
        yield from surge.rehearse(context, member) if rehearse else ()


def replace_member(context: Context, member: Member, server: Server, replacement: Replacement) -> Items:
    member = replace(member, slot=member.slot and replace(member.slot, replacement=replacement))  # for a forecast
    site = context.site(member, member.serving, replacement.reason)
    if replacement.cause is Cause.ROLLOUT and not member.trial:
        yield from require_files(context, server)
    if replacement.surge:
        yield from surge.surge(context, site, server)
        return
    yield from steps.require_free(context, member, Act.REPLACE)
    yield from steps.prepare_restore(context, site)
    yield from steps.drain(context, site)
    yield from steps.withdraw(context, site)
    yield from steps.delete(context, site, [server])
    yield from steps.build(context, site)
    yield from steps.serve(context, site._replace(planned=True))
    former = context.group.recipes.get(replacement.former or "")
    if replacement.cause is Cause.ROLLOUT:
        yield from require_way_back(context, former)
    if former:
        yield from _check_way_back(context, site._replace(recipe=former))


def require_files(context: Context, server: Server) -> Items:
    """Where the files of the roles are the whole change, a run with others would take a member down for nothing."""
    own, wanted, intent = context.world.recipe_of(server), context.group.recipe, context.intent
    other_files = intent.hold_added and intent.fingerprint != wanted.spec.roles
    if own and other_files and differences(own.spec, wanted.spec) == [ROLES]:
        yield Problem(
            f"Group '{context.group.name}' cannot go to version {wanted.version}: only the files of its roles differ, "
            "and this run has other files. The group keeps none. Check those files out, and deploy them.",
            refuses=True,
        )


def require_way_back(context: Context, former: Recipe | None) -> Items:
    """A rollout needs the secrets of each recipe to which it may go back. Unlike a deleted image, a key can return."""
    group = context.group
    if group.returning or (context.rolling and context.rolling.rollback is False):
        return
    for recipe in (former, group.stable if releases.is_armed(context) else None):
        sealed = recipe.spec.sealed_userdata if recipe else None
        if recipe and sealed and (lock := (yield from context.ask(LockOn(sealed)))):
            yield no_way_back(group, recipe, lock)
            return
        sealed = recipe.spec.variables if recipe else None
        if recipe and sealed and (lock := (yield from context.ask(LockOn(sealed)))):
            yield no_way_back_to(group, recipe, lock)
            return


def _check_way_back(context: Context, site: Site) -> Items:
    """Only a warning: a recipe whose image was deleted is one that the group has to be able to leave."""
    for item in steps.each(context, Builder, lambda it: it.check(context, site)):
        if isinstance(item, Question):
            yield item
        elif isinstance(item, Problem) and not item.only_if_serving:
            yield Notice(
                f"A member of group '{context.group.name}' whose successor fails to boot cannot be put back on version "
                f"{site.recipe.version}, because something that it needs is gone. A surge keeps the old server instead."
            )
            return


def _refill(context: Context, site: Site, slot: Slot) -> Items:
    if site.member.number in context.memory.put_back:
        reason = f"putting version {site.recipe.version} back"
    elif site.turn.server and is_made_afresh(context, site.turn.server):
        reason = "its roles failed, and it has never served"
    elif slot.replacement:
        reason = slot.replacement.reason
    elif site.turn.servers and not site.turn.servers[0].launched:
        reason = "its server never booted"
    else:
        reason = "its server is gone" if slot.served else "the slot is empty"
    site = site._replace(reason=reason)
    yield from steps.prepare_restore(context, site)
    yield from steps.renew(context, site)
    yield from steps.serve(context, site._replace(planned=True))


def start(context: Context, site: Site) -> Items:
    for turn in site.member.turns if is_asleep(site.member) else ():
        spare = turn is site.member.trial and not is_released(site.member)  # it was stopped in order to be deleted
        if not (spare or (turn.server and turn.server.id in context.memory.rejected)):
            acted_on = site.member.update.reason if site.member.update and site.member.update.action else None
            was_warm = "it was a warm server" if site.member.slot and site.member.slot.warmed else None
            why = "it stays after all" if is_shut_down(site.member) else acted_on or was_warm or "`power` is running"
            yield from steps.power(context, site._replace(turn=turn, reason=why), on=True)


def _start_again(context: Context, site: Site) -> Items:
    """For a server that was shut down, and that this run cannot delete. A deletion without a reply may yet happen."""
    member, server, memory = site.member, site.member.server, context.memory
    if not (server and is_shut_down(member)) or is_asleep(member):
        return
    if server.task == "powering-off" or server.id in memory.rejected:
        return
    deletions = steps.listed(steps.take_down(context, site, [server]))
    if not any(isinstance(it, Write) and it.takes_down and it.key in memory.uncertain for it in deletions):
        yield from steps.power(context, site._replace(reason="it could not be deleted"), on=True)


def _keep(context: Context, site: Site, slot: Slot, server: Server) -> Items:
    member, world = site.member, context.world
    yield from steps.confirm(context, site, server)
    yield from steps.keep(context, site, server)
    if server.launched and (recipe := world.recipe_of(server)):
        yield from steps.each(
            context, Builder, lambda it: it.tidy(context, site._replace(recipe=recipe), planned=False)
        )
    if member.update and updates.steering(context, member):  # the update sees to its traffic
        return
    if awaits_other_roles(member):
        why = f"{member.name} is not given traffic, because the roles of an action have not ended on it."
        yield from () if context.intent.action else [Notice(why)]
        return
    if releases.is_withheld(context, member):
        yield from () if site.due and context.rolling else [Notice(advice.withheld(context, member))]
        return
    woken = is_asleep(member) and (server.runs or is_waking(member))
    unset = lacks_setup(context, member, server)
    if site.due and unset and context.rolling and not woken:
        return
    configuring = steps.listed(steps.configure(context, site, server)) if not site.due or woken or unset else []
    if is_released(member) and not configuring:
        yield left_released(context, member, server)
        return
    yield from configuring
    if configuring and member.succession and owes_roles(world, member, server):  # until then its health says nothing
        yield from steps.serve(context, site._replace(planned=True))
        return
    succeeds = member.succession and (member.succession.cause is not Cause.ROLLOUT or context.intent.roll)
    as_wanted = member.number not in context.memory.put_back and (
        not world.outdated(server) or (world.recipe_of(server) == site.recipe != context.group.recipe)
    )
    binding = bool(succeeds or (server.id in context.intent.configured and not was_sick(member))) and as_wanted
    yield from steps.serve(context, site, binding=not site.due and (binding or woken))


def left_released(context: Context, member: Member, server: Server) -> Notice:
    """For a server whose removal hook has begun, in a run that cannot make up for that."""
    who = f"The old server of {member.name}" if member.trial else member.name
    return Notice(
        f"{who} is not given traffic, because {lacks_setup(context, member, server)}. Run the task that began its "
        "change again. Or make sure that it works, and run with `skip_hooks: true`."
    )


def _take_out(context: Context, site: Site) -> Items:
    member, hold = site.member, held(context.world, site.member, Act.SERVE)
    aside = hold in (Hold.STANDBY, Hold.DELETED)
    site = site._replace(reason=f"it is {hold}" if aside else "the group is stopped")
    # Once the old server's removal hook has begun, the trial may be the only one that works.
    kept = [site._replace(turn=member.trial, trial=True)] if member.trial and is_released(member) else []
    yield from () if kept else surge.drop_trial(context, site._replace(reason="the trial is over"))
    for each in (*kept, site):
        yield from steps.drain(context, each)
    yield from steps.withdraw(context, site)
    for each in () if aside else (site, *kept):
        yield from steps.power(context, each._replace(reason="`power` is stopped"), on=False)


def _remove(context: Context, site: Site) -> Items:
    member = site.member
    reason = "the group is smaller now" if context.group.state is State.PRESENT else "the group is deleted"
    reason = "the warm server is not needed now" if member.is_warm and context.group.state is State.PRESENT else reason
    sites = [context.site(member, turn, reason) for turn in member.turns]
    for each in sites:
        yield from steps.drain(context, each)
    yield from steps.withdraw(context, sites[0])
    if member.slot and member.slot.hook_owed and not context.intent.hold_removals:
        return  # its removal hook is pending, and this run has no hooks
    for each in sites:
        yield from steps.take_down(context, each, each.turn.servers)
    if handover.adopted_server(context.group, member.number):
        # Nova deletes the ports that it made with their server, and fails if an address on one goes at that moment.
        for each in sites:
            yield from steps.await_deletion(context, each, each.turn.servers)
    yield from steps.each(context, Remover, lambda it: it.release(context, sites[0], servers_gone=False))
    for each in sites:
        yield from steps.await_deletion(context, each, each.turn.servers)
        yield from steps.clear(context, each)
    yield from steps.each(context, Remover, lambda it: it.release(context, sites[0], servers_gone=True))


def _undo(context: Context, site: Site) -> Items:
    """After a failure: remove what this run made for a server that it could not deliver, and nothing else."""
    site, memory = site._replace(reason="cleaning up after the failure"), context.memory
    yield from _start_again(context, site)
    yield from steps.serve_again(context, site) if site.member.replacement else ()
    # A deletion that seemed to fail may yet go through, and the new server would be the slot's only one.
    deletions = steps.listed(steps.take_down(context, site, site.turn.servers))
    dismissed = any(isinstance(it, Write) and it.takes_down and it.key in memory.refused for it in deletions)
    if not dismissed and (yield from surge.make_trial_spare(context, site, may_take_over=False)):
        yield from surge.drop_trial(context, site)
    doomed = [server for server in site.turn.servers if server.id in memory.rejected]
    yield from steps.drain(context, site) if doomed else ()
    yield from steps.delete(context, site, doomed)
    if len(doomed) == len(site.turn.servers):
        # No member has used what an earlier run made for a warm server, so that goes as what this one made.
        context = replace(context, memory=replace(memory, before=frozenset())) if site.member.is_warm else context
        yield from steps.each(context, Remover, lambda it: it.undo(context, site), backwards=True)
