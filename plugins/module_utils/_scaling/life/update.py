# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The life of a member that is changed in place. slot.py has the rest of a slot's life.

    live       check_update, update
    configure  check_update, drain, update, and then configure
    a resize   check_update, drain, withdraw, resize, configure, its health check, end_resize, update

Each ends with the server's new mark. Then it is configured, checked and given its traffic, as a new server is.
"""

from __future__ import annotations

from dataclasses import replace

from ..._core.errors import Code
from ..model.application import have_failed, may_be_in_other_hands, owes_roles
from ..model.context import Context, Site
from ..model.phases import Machine, Updater
from ..model.plan import Amend, Items, Notice, On, Problem, Question, Wait, Write
from ..model.snapshot import Effect, Server
from ..model.update import Change, Route, Update
from ..model.world import Member
from ..policy import advice, releases, routes, updates
from ..policy.health import Health, judge
from ..policy.holds import Act, is_out
from ..policy.status import is_released, lacks_setup, was_sick
from .action import act_on
from .slot import left_released, plan_slot, require_files, require_way_back, restore
from .steps import configure, drain, each, join, listed, publish, require_free, serve, serve_again, withdraw


def plan_member(context: Context, member: Member, *, due: bool, rehearse: bool) -> Items:
    """All that is left to do for one slot, its update included."""
    update, server = updates.steering(context, member), member.server
    if context.intent.only_restores:
        yield from () if update else restore(context, member)
        return
    life = plan_slot(context, member, due=due or member.update is not None, rehearse=rehearse)
    if update is None or server is None:
        yield from life
    elif update.stages and member.number not in context.memory.failed:  # its life would start its server too soon
        yield from _update(context, member, server, update)
    elif is_out(context.world, member):  # its resize has to end before it can be stopped
        yield from _update(context, member, server, update)
        idle = context.world.snapshot.after(Effect(patch={server.id: {"status": "ACTIVE", "task": None}}))
        later = replace(context, world=context.world.with_snapshot(idle))
        yield from plan_slot(later, later.world.members[member.number])
    else:
        yield from life
        yield from _update(context, member, server, update)


def _update(context: Context, member: Member, server: Server, update: Update) -> Items:
    site = context.site(member, member.serving, update.reason)
    if updates.is_applied(context.world, member, update):
        binding = not update.undone and update.route is not Route.LIVE and updates.is_asked_for(context, update)
        yield from _bring_back(context, site, server, binding=binding and member.number not in context.memory.failed)
    elif member.number in context.memory.failed and not update.undone:
        yield from _recover(context, site, server, update)
    else:
        yield from update_member(context, member, server, update)


def update_member(context: Context, member: Member, server: Server, update: Update) -> Items:
    if update.action:
        yield from act_on(context, member, server, update)
        return
    own, to = context.world.recipe_of(server), context.group.recipes[update.to]
    site = context.site(member, member.serving, update.reason)._replace(recipe=to, route=update.route)
    if own is None:
        return
    if update.undone:
        back = site._replace(recipe=own, route=None, reason=f"going back to version {own.version}")
        yield from _undo(context, back, Change(server, to.spec, drifted=False), update)
        return
    change = Change(server, own.spec, update.drifted, resizes=update.route is Route.RESIZE)
    if update.route is Route.CONFIGURE:
        yield from _configure(context, site, change, update)
    elif not change.resizes:
        yield from each(context, Updater, lambda it: it.check_update(context, site, change))
        yield from _change(context, site, change)
    elif not context.world.resize_has_begun(server, update):
        yield from _resize(context, site, change)
    elif server.resizing:
        yield _await_resize(member, server, "resized")
        yield from _after_resize(context, site, change)
    else:
        if server.unconfirmed:
            yield from _check_zone(context, member, server)
            yield from _check(context, site, server, "The resize was reverted.")
            yield from each(context, Machine, lambda it: it.end_resize(context, site, server, keep=True))
        yield from _change(context, site, change)
        joined = server.unconfirmed and context.group.check.by_pool  # for its check
        yield from (publish if joined else serve)(context, site._replace(planned=True))


def _change(context: Context, site: Site, change: Change) -> Items:
    idle = not change.server.unconfirmed
    for item in each(context, Updater, lambda it: it.update(context, site, change)):
        idle = idle and not isinstance(item, Write | Wait | Question)
        yield item
    if idle and (words := routes.drift_by_hand(context.world, site.member)):
        yield Problem(
            f"{site.member.name} still differs from its recipe in: {', '.join(words)}. "
            "Undo the change, or replace it with scaling_group_member."
        )


def _configure(context: Context, site: Site, change: Change, update: Update) -> Items:
    """What changes live comes before the roles, which may need it: a new volume, say."""
    member, server, slot = site.member, change.server, site.member.slot
    if slot and not (update.begun and owes_roles(context.world, member, server)):
        yield from each(context, Updater, lambda it: it.check_update(context, site, change))
        yield from require_files(context, server)
        yield from drain(context, site)
        yield Amend(context.group, slot=updates.begun(member, slot, server, update))
        # The rest is for the gate and for check mode. The real steps are planned once that is in the record.
        yield Wait(On.ADDED_HOOK, server.id, update.reason, disturbs=True)
        yield from each(context, Updater, lambda it: it.update(context, site, change))
        yield from serve(context, site._replace(planned=True))
        yield from require_way_back(context, None)
    else:
        yield from _change(context, site, change)


def _resize(context: Context, site: Site, change: Change) -> Items:
    member = site.member
    yield from require_free(context, member, Act.UPDATE)
    yield from each(context, Updater, lambda it: it.check_update(context, site, change))
    yield from drain(context, site)
    yield from withdraw(context, site)
    yield from each(context, Machine, lambda it: it.resize(context, site, change.server))
    yield from _after_resize(context, site, change)
    yield from require_way_back(context, None) if change.former.variables else ()


def _after_resize(context: Context, site: Site, change: Change) -> Items:
    """For the gate and for check mode. The real steps are planned once the resize is there."""
    yield from each(context, Machine, lambda it: it.end_resize(context, site, change.server, keep=True))
    yield from each(context, Updater, lambda it: it.update(context, site, change))
    yield from serve(context, site._replace(planned=True))


def _recover(context: Context, site: Site, server: Server, update: Update) -> Items:
    """After a failure. What was changed live stays, for the next run to finish or to undo."""
    member = site.member
    if update.route is Route.CONFIGURE or (update.action and server.runs):
        yield from serve_again(context, site)
    if update.route is not Route.RESIZE or server.resizing or member.slot is None:
        return
    if server.unconfirmed or not context.world.resize_has_begun(server, update):
        yield Amend(updates.given_up(context, member.slot))
    else:
        yield from _bring_back(context, site, server, binding=False)


def _undo(context: Context, site: Site, change: Change, update: Update) -> Items:
    member, server = site.member, change.server
    if update.route is not Route.RESIZE:
        yield from each(context, Updater, lambda it: it.update(context, site, change))
        yield Amend(context.group.with_slots(replace(it, update=None) for it in [member.slot] if it))
        return
    if server.unconfirmed:
        yield from drain(context, site)
        yield from each(context, Machine, lambda it: it.end_resize(context, site, server, keep=False))
    else:
        yield _await_resize(member, server, "reverted")
    if not is_out(context.world, member):
        yield from serve(context, site._replace(planned=True))


def _bring_back(context: Context, site: Site, server: Server, *, binding: bool) -> Items:
    if owes_roles(context.world, site.member, server) and lacks_setup(context, site.member, server):
        yield from _await_roles(context, site, server)
        return
    acted_on = site.member.update and site.member.update.action
    if acted_on and is_released(site.member) and not listed(configure(context, site, server)):
        yield from [left_released(context, site.member, server)] if server.runs else ()
        return
    if binding:
        stays = advice.mend_or_roll_back(context, site.member)
        yield from _check(context, site, server, "It is left for you to inspect." if stays else "")
    else:
        yield from configure(context, site, server)
    yield from serve(context, site)


def _await_roles(context: Context, site: Site, server: Server) -> Items:
    """Until they have ended, its health says nothing."""
    group, member = context.group, site.member
    releasing = not (group.returning or context.intent.action)
    is_timer = not (context.intent.roll or context.intent.action)
    if is_timer and may_be_in_other_hands(context, member, server):  # it must not join a release
        yield Notice(f"{member.name} is left alone for now, because another run may be running its roles.")
    elif have_failed(context, member, server) and releasing and releases.differs_only_in_files(group):
        yield Problem(
            f"The roles of version {group.source.version} failed on {member.name}, which stays out of service. "
            f"{advice.mend_or_roll_back(context, member)}",
            Code.HOOK_FAILED,
        )
    elif configuring := listed(configure(context, site, server)):
        yield from configuring
        yield from serve(context, site._replace(planned=True))


def _check(context: Context, site: Site, server: Server, outcome: str) -> Items:
    member, verdict = site.member, judge(context, site.member, site.turn, monitors=False)
    yield from configure(context, site, server)
    if context.group.check.by_pool:
        yield from join(context, site)
    hook = advice.after_removal_hook(context, member)
    if verdict.failed and was_sick(member):
        yield Notice(f"{member.name} is unhealthy, as it was before its change: {verdict.detail}. {hook}".rstrip())
    elif verdict.failed:
        change = site.reason if member.update and member.update.action else f"the change of {site.reason}"
        failed = f"{member.name} failed its health check after {change}: {verdict.detail}."
        way_out = hook or advice.mend_or_roll_back(context, member)
        yield Problem(f"{failed} {outcome} {way_out}".rstrip(), Code.UNHEALTHY)
    elif verdict.health is not Health.HEALTHY:
        what = f"{member.name} to pass its health check ({verdict.detail})"
        yield Wait(On.HEALTH, server.id, what, until=server.flavor_name, always=server.unconfirmed)


def _check_zone(context: Context, member: Member, server: Server) -> Items:
    """Confirmed, it would be outdated, and the same rollout would replace it."""
    zones = context.group.availability_zones
    if zones and server.zone and server.zone not in zones:
        yield Problem(
            f"The resize took {member.name} to the zone {server.zone}, and was reverted: Nova keeps a server in its "
            "zone only if it was booted with one. Add that zone to `availability_zones`, or replace the member.",
            Code.BLOCKED,
        )


def _await_resize(member: Member, server: Server, until: str) -> Wait:
    return Wait(On.CLOUD, server.id, f"{member.name} ({server.id}) to be {until}", until=until, always=True)
