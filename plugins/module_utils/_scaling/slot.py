# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The life of a slot: the one place that puts the phases of every kind of resource in order.

    a new server       choose_site, check, prepare (which ends with the boot), confirm, tidy
    one that stays     confirm, keep, tidy, configure, its health check, join, publish
    one that is out    drain, withdraw, and stop if its group is stopped. It comes back by start, as one that stays
    one that is taken  adopt, and then as one that stays
    one that goes      drain, withdraw, take_down, and then clear for its turn, or release for its slot

An in-place replacement is the third and then the first. A surge is the first, the second, and then the third.
update.py has the life of a member that is changed in place.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from .._core.errors import Code
from .model import handover
from .model.context import Context, Site
from .model.group import Cause, Replacement, Slot, State
from .model.plan import Amend, Item, Items, Notice, On, Problem, Question, Wait, Write
from .model.snapshot import TWIN_SECONDS, Server
from .model.world import Member, Turn
from .policy import advice, put_back
from .policy.health import Health, held_back, is_unserved, judge

_UNFIT = (Health.UNHEALTHY, Health.STOPPED, Health.UNKNOWN)


def plan_slot(context: Context, member: Member, *, due: bool = False, rehearse: bool = False) -> Items:
    """All that is left to do for one slot.

    `due` says that the rollout is going to replace the member, so that configuring it would be wasted. `rehearse` says
    that the rollout first wants to see the recipe boot beside it.
    """
    items = _plan(context, member, due=due, rehearse=rehearse)
    if not (member.stays and member.server and handover.is_arriving(context.group, member.number)):
        return items
    adopting = each_kind(context, "adopt", context.site(member, member.serving), member.server)
    why = f"{member.server.name} is adopted"
    items = items if member.number in context.memory.failed else chain(adopting, items)
    return (replace(it, label=it.label._replace(reason=why)) if isinstance(it, Write) else it for it in items)


def _plan(context: Context, member: Member, *, due: bool, rehearse: bool) -> Items:
    slot, site = member.slot, context.site(member, member.serving)
    is_out = context.world.is_out(member)
    if member.number not in context.memory.failed and not is_out:
        yield from each_kind(context, "tend", site)
    if slot is None or slot.leaving:
        yield from _remove(context, site)
        return
    if member.number in context.memory.failed:
        yield from _undo(context, site)
        return
    for turn in member.stale:
        if doubts := _listed(_check_handover(context, site, turn)):
            yield from doubts
            return
        ended = context.site(member, turn, "its successor has taken over")
        yield from each_kind(context, "drain", ended)
        yield from _end_turn(context, ended)
    server, replacement = member.server, slot.replacement
    if not (server and replacement and replacement.server_id == server.id):
        replacement = None
    over = site._replace(reason="the trial is over")
    stands_in = not (rehearse or replacement) and _trial_stands_in(context, member)
    if not (rehearse or stands_in or (replacement and replacement.surge and member.trial)):
        yield from _drop_trial(context, over)
    if is_out:
        yield from _take_out(context, site)
        return
    if slot.asleep and server:
        yield from each_kind(context, "start", site._replace(reason="`power` is running"), server)
    if twins := _listed(_settle_twins(context, site)):
        yield from twins
    elif server is None or _is_rejected(context, server):
        yield from _refill(context, site, slot)
    elif replacement and (replacement.cause is not Cause.ROLLOUT or context.intent.roll or _has_passed(context, site)):
        yield from replace_member(context, member, server, replacement)
    else:
        yield from _keep(context, site._replace(due=due or replacement is not None), slot, server)
        if rehearse:
            yield from _rehearse(context, member)
    if stands_in:
        yield from _drop_trial(context, over)


def _trial_stands_in(context: Context, member: Member) -> bool:
    """Whether the old server was drained for a surge that is given up, and so has to serve again before that ends."""
    trial, server = member.trial and member.trial.server, member.server
    return bool(trial and trial.serves and server and server.serves) and is_unserved(context.world, member)


def replace_member(context: Context, member: Member, server: Server, replacement: Replacement) -> Items:
    member = replace(member, slot=member.slot and replace(member.slot, replacement=replacement))  # for a forecast
    site = context.site(member, member.serving, replacement.reason)
    if replacement.surge:
        yield from _surge(context, site, server)
        return
    yield from _let_go(context, site, server, replacement.cause)
    yield from _delete(context, site, [server])
    yield from _build(context, site)
    yield from serve(context, site._replace(planned=True))
    if former := context.group.recipes.get(replacement.former or ""):
        yield from _check_way_back(context, site._replace(recipe=former))


def _check_way_back(context: Context, site: Site) -> Items:
    """Only a warning: a recipe whose image was deleted is one that the group has to be able to leave."""
    for item in each_kind(context, "check", site):
        if isinstance(item, Question):
            yield item
        elif isinstance(item, Problem) and not item.doubt:
            yield Notice(
                f"A member of group '{context.group.name}' whose successor fails to boot cannot be put back on version "
                f"{site.recipe.version}, because something that it needs is gone. A surge keeps the old server instead."
            )
            return


def each_kind(context: Context, phase: str, *arguments: Any, backwards: bool = False, **options: Any) -> Items:
    kinds = context.world.kinds.having(phase)
    for kind in reversed(kinds) if backwards else kinds:
        yield from getattr(kind, phase)(context, *arguments, **options)


def _listed(items: Items) -> list[Item]:
    """A planner cannot go on past a question."""
    found = []
    for item in items:
        found.append(item)
        if isinstance(item, Question):
            break
    return found


def _build(context: Context, site: Site) -> Items:
    for kind in context.world.kinds.having("choose_site"):
        site = yield from kind.choose_site(context, site)
    yield from each_kind(context, "check", site)
    yield from each_kind(context, "prepare", site)
    yield Wait(On.CLOUD)
    yield from each_kind(context, "tidy", site, planned=True)


def _refill(context: Context, site: Site, slot: Slot) -> Items:
    if site.member.number in context.memory.put_back:
        reason = f"putting version {site.recipe.version} back"
    elif slot.replacement:
        reason = slot.replacement.reason
    elif site.turn.servers and not site.turn.servers[0].launched:
        reason = "its server never booted"
    else:
        reason = "its server is gone" if slot.served else "the slot is empty"
    site = site._replace(reason=reason)
    yield from each_kind(context, "drain", site)
    yield from _delete(context, site, site.turn.servers)
    yield from _build(context, site)
    yield from serve(context, site._replace(planned=True))


def _is_rejected(context: Context, server: Server) -> bool:
    """A boot that failed in this run is first reported, and then rejected. One from an earlier run just goes."""
    return server.id in context.memory.rejected or (server.stillborn and not context.is_new(server))


def _keep(context: Context, site: Site, slot: Slot, server: Server) -> Items:
    yield from each_kind(context, "confirm", site, server)
    yield from each_kind(context, "keep", site, server)
    if server.launched and (recipe := context.world.recipe_of(server)):
        yield from each_kind(context, "tidy", site._replace(recipe=recipe), planned=False)
    # One that was started with its group serves until its turn comes, if it is fit to.
    if site.due and (slot.update or slot.replacement or not slot.asleep):
        return
    yield from each_kind(context, "configure", site, server)
    succeeds = slot.replacement and (slot.replacement.cause is not Cause.ROLLOUT or context.intent.roll)
    stays_stable = context.group.gets_stable(slot) and site.member.number not in context.memory.put_back
    as_wanted = stays_stable or not context.world.outdated(server)
    binding = bool(succeeds or server.id in context.intent.configured) and as_wanted
    yield from serve(context, site, binding=not site.due and (binding or slot.asleep))


def _take_out(context: Context, site: Site) -> Items:
    member = site.member
    site = site._replace(reason="it is on standby" if member.standby else "the group is stopped")
    yield from each_kind(context, "drain", site)
    yield from each_kind(context, "withdraw", site, backwards=True)
    if member.server and not member.standby:
        yield from each_kind(context, "stop", site._replace(reason="`power` is stopped"), member.server)


def serve(context: Context, site: Site, *, binding: bool = False) -> Items:
    """The health check, and then the traffic. Unless the check is `binding`, it is made only for the traffic's sake."""
    server, member = site.turn.server, site.member
    joining, publishing = _listed(each_kind(context, "join", site)), _listed(each_kind(context, "publish", site))
    if site.planned or server is None:
        yield from (*joining, *publishing)
        return
    if context.group.check.by_pool and (server.runs or binding) and server.status != "BUILD":  # it is checked there
        yield from joining
        joining, binding = [], binding or context.is_new(server)
    if binding or any(isinstance(it, Write) for it in (*joining, *publishing)):
        verdict = judge(context, member, site.turn)
        if not (binding or context.is_new(server)) and verdict.health in _UNFIT:
            yield Notice(f"{member.name} is not given traffic for now: {verdict.detail}.")
            return
        yield from _await_health(context, site, server)
    yield from (*joining, *publishing)


def _surge(context: Context, old_site: Site, old: Server) -> Items:
    member, passed = old_site.member, _has_passed(context, old_site)
    site = _trial_site(context, member, old_site.reason)
    new = site.turn.server
    if twins := _listed(_settle_twins(context, site)):
        yield from twins
        return
    if not passed:
        yield from each_kind(context, "keep", old_site._replace(due=True), old)
    if new is None or _is_rejected(context, new) or context.world.outdated(new):
        unfit = site._replace(reason="it is not the server that the rollout needs")
        yield from each_kind(context, "drain", unfit)
        yield from _delete(context, unfit, site.turn.servers)
        yield from _build(context, site)
        site = site._replace(planned=True)
        yield from each_kind(context, "join", site)
    elif not passed:
        yield from each_kind(context, "confirm", site, new)
        yield from each_kind(context, "keep", site, new)
        if member.handle not in context.intent.released:
            yield from each_kind(context, "configure", site, new)
        steps = [_await_health(context, site, new), each_kind(context, "join", site)]
        for step in reversed(steps) if context.group.check.by_pool and new.runs else steps:
            yield from step
    yield from each_kind(context, "drain", old_site) if passed else _let_go(context, old_site, old, Cause.ROLLOUT)
    yield from each_kind(context, "publish", site)
    yield from _end_turn(context, old_site._replace(reason="its successor has taken over"))
    yield from each_kind(context, "end_surge", site._replace(reason="the surge is over"), planned=True)


def _check_handover(context: Context, site: Site, old: Turn) -> Items:
    """Nothing, if the turn before may go. After a kill, the successor's check may be long past."""
    member, new = site.member, site.turn.server
    if not (new and old.server and old.server.status == "ACTIVE" and old.number < site.turn.number):
        return
    verdict = judge(context, member, site.turn)
    if verdict.health in (Health.UNHEALTHY, Health.STOPPED):  # the old one serves again, and the new one is on trial
        back = context.site(member, old, "the new server is no longer healthy")
        yield from each_kind(context, "end_surge", back, planned=False)
        yield from each_kind(context, "keep", back, old.server)
    elif verdict.health is not Health.HEALTHY:
        yield Wait(On.HEALTH, new.id, f"{member.name} to pass its health check ({verdict.detail})", always=True)


def _rehearse(context: Context, member: Member) -> Items:
    """Once the record says that it booted, the trial server is dropped like any other."""
    site = _trial_site(context, member, "trying the recipe that was refused")._replace(rehearsal=True)
    new = site.turn.server
    if new is None or _is_rejected(context, new) or not new.rehearsal:
        yield from _delete(context, site, site.turn.servers)
        yield from _build(context, site)
    else:
        yield from each_kind(context, "confirm", site, new)
    yield Amend(put_back.rehearsed(context.group))


def _trial_site(context: Context, member: Member, reason: str) -> Site:
    return context.site(member, member.trial or Turn(member.serving.number + 1), reason, trial=True)


def _has_passed(context: Context, site: Site) -> bool:
    world = context.world
    return bool(site.member.trial) and any(it.has_passed(world, site.member) for it in world.kinds.having("has_passed"))


def _await_health(context: Context, site: Site, server: Server) -> Items:
    member = site.member
    verdict = judge(context, member, site.turn)
    if verdict.health is Health.UNHEALTHY and member.slot and member.slot.asleep and not context.is_new(server):
        yield Problem(
            f"{member.name} was started, and failed its health check: {verdict.detail}. Mend it and run again, or have "
            "it healed.",
            Code.UNHEALTHY,
        )
    elif verdict.health in (Health.UNHEALTHY, Health.STOPPED):
        outcome = "It was deleted, and the old server goes on." if site.trial else "It is left for you to inspect."
        failed = f"The new server of {member.name} ({server.id}) failed its health check: {verdict.detail}."
        way_out = advice.mend_or_roll_back(context, member)
        yield Problem(f"{failed} {outcome} {way_out}" if way_out else failed, Code.UNHEALTHY)
    elif verdict.health is not Health.HEALTHY:
        yield Wait(On.HEALTH, server.id, f"{member.name} to pass its health check ({verdict.detail})")


def _let_go(context: Context, site: Site, server: Server, cause: Cause) -> Items:
    obstacle = held_back(context, site.member)
    if obstacle and not (obstacle == "stopped" and server.id in context.intent.released):  # its hook may stop it
        name = site.member.name
        yield Problem(f"{name} is {obstacle}, so the {cause} did not replace it. Run again once that has ended.")
    yield from each_kind(context, "drain", site)
    yield from each_kind(context, "withdraw", site, backwards=True)


def _delete(context: Context, site: Site, servers: Sequence[Server]) -> Items:
    if servers:
        yield from each_kind(context, "take_down", site, servers)
        yield from each_kind(context, "await_deletion", site, servers)


def _end_turn(context: Context, site: Site) -> Items:
    yield from _delete(context, site, site.turn.servers)
    yield from each_kind(context, "clear", site)


def _drop_trial(context: Context, site: Site) -> Items:
    if site.member.trial:
        trial = _trial_site(context, site.member, site.reason)
        yield from each_kind(context, "drain", trial)
        yield from _end_turn(context, trial)
    yield from each_kind(context, "end_surge", site, planned=False)


def _remove(context: Context, site: Site) -> Items:
    member = site.member
    reason = "the group is smaller now" if context.group.state is State.PRESENT else "the group is deleted"
    sites = [context.site(member, turn, reason) for turn in member.turns]
    for each in sites:
        yield from each_kind(context, "drain", each)
    yield from each_kind(context, "withdraw", sites[0], backwards=True)
    if member.slot and not context.intent.hold_removals:  # it owes another run's hook, which this one will not get past
        return
    for each in sites:
        yield from each_kind(context, "take_down", each, each.turn.servers)
    if handover.adopted_server(context.group, member.number):
        # Nova deletes the ports that it made with their server, and fails if an address on one goes at that moment.
        for each in sites:
            yield from each_kind(context, "await_deletion", each, each.turn.servers)
    yield from each_kind(context, "release", sites[0], servers_gone=False)
    for each in sites:
        yield from each_kind(context, "await_deletion", each, each.turn.servers)
        yield from each_kind(context, "clear", each)
    yield from each_kind(context, "release", sites[0], servers_gone=True)


def _undo(context: Context, site: Site) -> Items:
    """After a failure: remove what this run made for a server that it could not deliver, and nothing else."""
    site, memory = site._replace(reason="cleaning up after the failure"), context.memory
    # A deletion that seemed to fail may yet go through, and the new server would be the slot's only one.
    deletions = _listed(each_kind(context, "take_down", site, site.turn.servers))
    dismissed = any(isinstance(it, Write) and it.takes_down and it.key in memory.refused for it in deletions)
    if not (dismissed or _has_passed(context, site)):
        yield from _rejoin(context, site)
        yield from _drop_trial(context, site)
    doomed = [server for server in site.turn.servers if server.id in memory.rejected]
    yield from each_kind(context, "drain", site) if doomed else ()
    yield from _delete(context, site, doomed)
    if len(doomed) == len(site.turn.servers):
        yield from each_kind(context, "undo", site, backwards=True)


def _rejoin(context: Context, site: Site) -> Items:
    """A server that was drained for a replacement that has failed gets its traffic back, if it is fit for it."""
    server, slot = site.turn.server, site.member.slot
    if not (server and slot and slot.replacement and slot.replacement.server_id == server.id):
        return
    if server.id in context.intent.released or (context.intent.hold_added and not slot.configured):
        return
    yield from (it for it in _listed(serve(context, site)) if not isinstance(it, Problem))


def _settle_twins(context: Context, site: Site) -> Items:
    """Nothing, unless the turn has a second server: one that is going, or one from a create that was sent twice.

    The twin that fails unplugs the port from the one that runs, and only booting afresh mends that.
    """
    if len(site.turn.servers) < 2:
        return
    first, *others = site.turn.servers
    twins = [it for it in others if it.going or it.launched is None or abs(it.created - first.created) < TWIN_SECONDS]
    for server in (first, *twins) if twins else ():
        if server.status == "BUILD" and not server.going:
            yield Wait(On.CLOUD, server.id, f"{site.member.name} ({server.id}) to boot", until="booted")
    site = site._replace(reason="a create was sent twice")
    loose = any(first.id not in it.links for it in site.turn.resources if not isinstance(it, Server))
    if loose and any(abs(it.created - first.created) < TWIN_SECONDS for it in twins):
        # It goes first, because once its twin is gone nothing shows why its port is loose.
        yield from _delete(context, site, [first, *twins])
        yield from _build(context, site)
    else:
        yield from _delete(context, site, twins)
