# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The life of a warm slot: a new server, its roles, and stop. It gets no traffic, and no hook announces it."""

from __future__ import annotations

from dataclasses import replace

from ..._core.errors import Code
from ..model.application import ADDED, HAD, has_roles, may_be_in_other_hands
from ..model.context import Context, Site
from ..model.group import Slot
from ..model.phases import Builder
from ..model.plan import Amend, Items, Notice, On, Problem, Wait
from ..model.snapshot import Server
from ..policy import roster, warm
from ..policy.health import Health, Verdict, is_in_grace, judge
from . import steps


def keep_warm(context: Context, site: Site, slot: Slot) -> Items:
    member, server = site.member, site.member.server
    site = site._replace(reason="it is a warm server")
    if twins := steps.listed(steps.settle_twins(context, site)):
        yield from twins
    elif server is None or steps.is_rejected(context, server):
        yield from steps.renew(context, site)
        planned = Server(f"new server {member.number}.{site.turn.number}", None, member.name, status="ACTIVE")
        yield from steps.power(context, site._replace(turn=replace(site.turn, server=planned)), on=False)
    else:
        site = site._replace(recipe=context.world.recipe_of(server) or site.recipe)
        yield from steps.confirm(context, site, server)
        yield from steps.keep(context, site, server)
        if not warm.is_ready(member):
            if _lacks_roles(context):
                yield Notice(f"The warm server {member.name} runs, and waits for a run that has the group's roles.")
                return
            if not context.intent.roll and may_be_in_other_hands(context, member, server):
                return
            yield from steps.each(context, Builder, lambda it: it.tidy(context, site, planned=False))
            yield from _finish(context, site, server)
            yield Amend(context.group, slot=replace(slot, warmed=server.id))
        if server.status == "BUILD" or not (server.busy or server.locked) or server.task == "powering-off":
            yield from steps.power(context, site, on=False)


def drop_stand_in(context: Context, site: Site, slot: Slot, verdict: Verdict) -> Items:
    """The group does no worse without it, so that fails no run."""
    yield Notice(f"{site.member.name} cannot stand in for a member, and is removed: {verdict.detail}.")
    gone = context.group.with_slots([replace(slot, leaving=True, surplus=True, stands_in_for=0)])
    yield Amend(roster.with_hooks_owed(context.with_group(gone)))


def _lacks_roles(context: Context) -> bool:
    return f"{ADDED} roles" in HAD.of(context.group) and ADDED not in context.intent.roles


def _finish(context: Context, site: Site, server: Server) -> Items:
    """A guest that is stopped in its first boot does not make up for the rest at its second."""
    member, group = site.member, context.group
    yield from steps.power(context, site, on=True)
    if ADDED in context.intent.roles:
        yield from steps.configure(context, site, server)
    elif group.check.probes and not has_roles(group):
        verdict = judge(context, member, site.turn, monitors=False)
        if verdict.failed:
            why = f"The warm server {member.name} failed its health check ({verdict.detail}), and was deleted."
            yield Problem(why, Code.UNHEALTHY, reject=server.id)
        elif verdict.health is not Health.HEALTHY:
            yield Wait(On.HEALTH, server.id, f"{member.name} to pass its health check ({verdict.detail})")
    elif is_in_grace(context, server):
        yield Wait(On.TIME, server.id, f"{member.name} to finish its first boot", group.check.grace_period)
