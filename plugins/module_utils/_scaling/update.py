# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The life of a member that is changed in place. slot.py has the rest of a slot's life.

    live       check_update, update
    a resize   check_update, drain, withdraw, resize, configure, its health check, end_resize, update

Either ends with the server's new mark. Then it is checked and given its traffic, as a new server is.
"""

from __future__ import annotations

from dataclasses import replace

from .._core.errors import Code
from .model.context import Context, Site
from .model.plan import Amend, Items, On, Problem, Question, Wait, Write
from .model.snapshot import Server
from .model.update import Change, Route, Update
from .model.world import Member
from .policy import advice, routes, updates
from .policy.health import Health, held_back, judge
from .slot import each_kind, plan_slot, serve


def plan_member(context: Context, member: Member, *, due: bool, rehearse: bool) -> Items:
    """All that is left to do for one slot, its update included."""
    update, server = updates.steering(context, member), member.server
    due = due or update is not None or updates.awaits_resize(context.world, member)
    yield from plan_slot(context, member, due=due, rehearse=rehearse)
    if update is None or server is None:
        return
    site = context.site(member, member.serving, update.reason)
    if updates.is_applied(context.world, member, update):
        binding = not update.undone and update.route is not Route.LIVE and context.intent.roll
        yield from _bring_back(context, site, server, binding=binding and member.number not in context.memory.failed)
    elif member.number in context.memory.failed and not update.undone:
        yield from _recover(context, site, server, update)
    else:
        yield from update_member(context, member, server, update)


def update_member(context: Context, member: Member, server: Server, update: Update) -> Items:
    own, to = context.world.recipe_of(server), context.group.recipes[update.to]
    site = context.site(member, member.serving, update.reason)._replace(recipe=to, route=update.route)
    if own is None:
        return
    if update.undone:
        back = site._replace(recipe=own, route=None, reason=f"going back to version {own.version}")
        yield from _undo(context, back, Change(server, to.spec, drifted=False), update)
        return
    change = Change(server, own.spec, update.drifted, resizes=update.route is Route.RESIZE)
    if not change.resizes:
        yield from each_kind(context, "check_update", site, change)
        yield from _change(context, site, change)
    elif not updates.has_begun(context.world, server, update):
        yield from _resize(context, site, change)
    elif updates.is_resizing(server):
        yield _await_resize(member, server, "resized")
        yield from _after_resize(context, site, change)
    else:
        if server.unconfirmed:
            yield from _check_zone(context, member, server)
            yield from _check(context, site, server, "The resize was reverted.")
            yield from each_kind(context, "end_resize", site, server, keep=True)
        yield from _change(context, site, change)
        yield from serve(context, site._replace(planned=True))


def _change(context: Context, site: Site, change: Change) -> Items:
    idle = not change.server.unconfirmed
    for item in each_kind(context, "update", site, change):
        idle = idle and not isinstance(item, Write | Wait | Question)
        yield item
    if idle and (words := routes.drift(context.world, site.member)):
        yield Problem(
            f"{site.member.name} still differs from its recipe in: {', '.join(words)}. "
            "Undo the change, or replace it with scaling_group_member."
        )


def _resize(context: Context, site: Site, change: Change) -> Items:
    member = site.member
    if obstacle := held_back(context, member):
        yield Problem(f"{member.name} is {obstacle}, so the rollout did not resize it. Run again once that has ended.")
    yield from each_kind(context, "check_update", site, change)
    yield from each_kind(context, "drain", site)
    yield from each_kind(context, "withdraw", site, backwards=True)
    yield from each_kind(context, "resize", site, change.server)
    yield from _after_resize(context, site, change)


def _after_resize(context: Context, site: Site, change: Change) -> Items:
    """For the gate and for check mode. The real steps are planned once the resize is there."""
    yield from each_kind(context, "end_resize", site, change.server, keep=True)
    yield from each_kind(context, "update", site, change)
    yield from serve(context, site._replace(planned=True))


def _recover(context: Context, site: Site, server: Server, update: Update) -> Items:
    """After a failure. What was changed live stays, for the next run to finish or to undo."""
    member = site.member
    if update.route is not Route.RESIZE or updates.is_resizing(server) or member.slot is None:
        return
    if server.unconfirmed or not updates.has_begun(context.world, server, update):
        yield Amend(updates.given_up(context, member.slot))
    else:
        yield from _bring_back(context, site, server, binding=False)


def _undo(context: Context, site: Site, change: Change, update: Update) -> Items:
    member, server = site.member, change.server
    if update.route is not Route.RESIZE:
        yield from each_kind(context, "update", site, change)
        yield Amend(context.group.with_slots(replace(it, update=None) for it in [member.slot] if it))
        return
    if server.unconfirmed:
        yield from each_kind(context, "drain", site)
        yield from each_kind(context, "end_resize", site, server, keep=False)
    else:
        yield _await_resize(member, server, "reverted")
    if not context.world.is_out(member):
        yield from serve(context, site._replace(planned=True))


def _bring_back(context: Context, site: Site, server: Server, *, binding: bool) -> Items:
    if binding:
        yield from _check(context, site, server, "It is left for you to inspect.")
    else:
        yield from each_kind(context, "configure", site, server)
    yield from serve(context, site)


def _check(context: Context, site: Site, server: Server, outcome: str) -> Items:
    member, verdict = site.member, judge(context, site.member, site.turn)
    yield from each_kind(context, "configure", site, server)
    if context.group.check.by_pool:
        yield from each_kind(context, "join", site)
    if verdict.health in (Health.UNHEALTHY, Health.STOPPED):
        failed = f"{member.name} failed its health check after the change of {site.reason}: {verdict.detail}."
        yield Problem(f"{failed} {outcome} {advice.mend_or_roll_back(context, member)}".rstrip(), Code.UNHEALTHY)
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
