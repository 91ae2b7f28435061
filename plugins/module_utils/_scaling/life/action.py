# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The life of a member that has its turn in an action, on the server that it has.

    configure  drain, and the action's roles or its own
    reboot     drain, the action's roles, stop
    restore    prepare_restore, drain, stop, swap

The record says when each stage is over, so that none is done twice. What follows is the same as for any member that is
stopped or owes its roles: start, configure, its health check, join. It is never withdrawn, and so keeps its DNS name.
"""

from __future__ import annotations

from dataclasses import replace

from ..model.application import would_get_other_files
from ..model.context import Context, Site
from ..model.group import Slot
from ..model.phases import Restorer, Updater
from ..model.plan import Amend, Items, On, Problem, Wait
from ..model.snapshot import Server
from ..model.update import Change, Route, Stage, Update
from ..model.world import Member
from ..policy import updates
from ..policy.holds import is_asleep, is_waking
from ..policy.restores import is_committed
from . import steps


def act_on(context: Context, member: Member, server: Server, update: Update) -> Items:
    if (slot := member.slot) is None:
        return
    site = context.site(member, member.serving, update.reason)
    site = site._replace(recipe=context.world.recipe_of(server) or site.recipe, route=Route.ACTION)
    if not (is_waking(member) or is_committed(slot)):
        yield from _check_own_roles(context, site, server) if Stage.OWN_ROLES in update.stages else ()
        yield from steps.prepare_restore(context, site)
    yield from steps.drain(context, site)
    if not update.begun:
        yield Amend(context.group, slot=replace(slot, update=replace(update, begun=True)))
    # Only the first stage is acted on. The rest is for the gate and for check mode.
    for done, stage in enumerate(update.stages, 1):
        after = replace(slot, update=replace(update, stages=update.stages[done:]))
        yield from _stage(context, site, server, stage, after)
    if not {Stage.STOP, Stage.SWAP}.isdisjoint(update.stages):
        yield from steps.power(context, site._replace(turn=replace(site.turn, server=_off(server))), on=True)
    yield from steps.serve(context, site._replace(planned=True))


def _stage(context: Context, site: Site, server: Server, stage: Stage, after: Slot) -> Items:
    """`after` is the slot once the stage is over."""
    member, group = site.member, context.group
    if stage is Stage.OTHER_ROLES:  # the caller's report ends it
        yield from steps.each(context, Updater, lambda it: it.check_other_roles(context, site, server))
        yield Wait(On.ACTION_HOOK, server.id, disturbs=True)
    elif stage is Stage.OWN_ROLES:
        yield Amend(group, slot=updates.owing_roles(group, member, after, server))
        yield Wait(On.ADDED_HOOK, server.id, disturbs=True)
    else:
        if member.slot and not is_asleep(member):
            yield Amend(group, slot=replace(member.slot, asleep=True))
        yield from steps.power(context, site, on=False)
        if stage is Stage.SWAP:
            yield from steps.each(context, Restorer, lambda it: it.swap(context, site, server))
        yield Amend(group, slot=replace(after, restore=None))


def _check_own_roles(context: Context, site: Site, server: Server) -> Items:
    """Other files would reach every member without being a version, and with no way back."""
    as_in_a_release = site._replace(route=Route.CONFIGURE)
    change = Change(server, site.recipe.spec, drifted=False)
    yield from steps.each(context, Updater, lambda it: it.check_update(context, as_in_a_release, change))
    fingerprint = context.intent.fingerprint
    if fingerprint != site.recipe.spec.roles and would_get_other_files(context.world, site.member, server, fingerprint):
        yield Problem(
            f"The roles would run on {site.member.name}, but their files are not those of its version "
            f"{site.recipe.version}. Deploy these files, or check out those of that version.",
            refuses=True,
        )


def _off(server: Server) -> Server:
    return replace(server, status="SHUTOFF", task=None)
