# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps that the lives of a slot have in common. Each asks the kinds of resource for their part, in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

from ..._core.errors import Code
from ..model.application import owes_roles
from ..model.by_hand import is_cut_off
from ..model.context import Context, Site
from ..model.kinds import K
from ..model.phases import Builder, Keeper, Machine, Remover, Restorer
from ..model.plan import Item, Items, Notice, On, Problem, Question, Wait, Write
from ..model.snapshot import TWIN_SECONDS, Server
from ..model.traffic import Traffic
from ..model.world import Member
from ..policy import advice, releases
from ..policy.health import Doubt, Health, Verdict, judge
from ..policy.holds import Act, Hold, held, is_asleep, with_way_out
from ..policy.status import is_between_versions, is_made_afresh, lacks_setup, status_of


def each(
    context: Context, interface: type[K], phase: Callable[[K], Iterable[Item]], *, backwards: bool = False
) -> Items:
    kinds = context.world.at_work.of(interface)
    return chain.from_iterable(map(phase, reversed(kinds) if backwards else kinds))


def listed(items: Items) -> list[Item]:
    """A planner cannot go on past a question."""
    found = []
    for item in items:
        found.append(item)
        if isinstance(item, Question):
            break
    return found


def prepare_restore(context: Context, site: Site) -> Items:
    return each(context, Restorer, lambda it: it.prepare_restore(context, site))


def build(context: Context, site: Site) -> Items:
    yield from () if site.trial else each(context, Restorer, lambda it: it.swap(context, site, None))
    for kind in context.world.at_work.of(Builder):
        site = yield from kind.choose_site(context, site)
    yield from each(context, Builder, lambda it: it.check(context, site))
    yield from each(context, Builder, lambda it: it.prepare(context, site))
    yield Wait(On.CLOUD)
    yield from each(context, Builder, lambda it: it.tidy(context, site, planned=True))


def renew(context: Context, site: Site) -> Items:
    """Give the turn a new server, in place of any that it has."""
    yield from drain(context, site)
    yield from delete(context, site, site.turn.servers)
    yield from build(context, site)


def is_rejected(context: Context, server: Server) -> bool:
    """A boot that failed in this run is first reported, and then rejected. One from an earlier run just goes."""
    failed_before = (server.stillborn and not context.is_new(server)) or is_made_afresh(context, server)
    return server.id in context.memory.rejected or failed_before


def confirm(context: Context, site: Site, server: Server) -> Items:
    return each(context, Builder, lambda it: it.confirm(context, site, server))


def keep(context: Context, site: Site, server: Server) -> Items:
    return each(context, Keeper, lambda it: it.keep(context, site, server))


def configure(context: Context, site: Site, server: Server) -> Items:
    """Roles that give a server another application may restart anything, also on one that serves without them."""
    for item in each(context, Traffic, lambda it: it.configure(context, site, server)):
        if isinstance(item, Wait) and item.on is On.ADDED_HOOK and owes_roles(context.world, site.member, server):
            yield from drain(context, site)
            yield replace(item, disturbs=not site.trial and _may_be_in_use(context, site.member, server))
        else:
            yield item


def _may_be_in_use(context: Context, member: Member, server: Server) -> bool:
    """Roles that were cut short may have left its former version answering, and only a pool keeps clients from that."""
    half_done = is_between_versions(context.world, member) and status_of(context, member).is_reached
    return half_done or not lacks_setup(context, member, server)


def join(context: Context, site: Site) -> Items:
    return each(context, Traffic, lambda it: it.join(context, site))


def publish(context: Context, site: Site) -> Items:
    return each(context, Traffic, lambda it: it.publish(context, site))


def serve(context: Context, site: Site, *, binding: bool = False) -> Items:
    """The health check, and then the traffic. Unless the check is `binding`, it is made only for the traffic's sake."""
    server, member = site.turn.server, site.member
    if not (site.planned or site.trial) and is_cut_off(context.world, member):
        return
    joining, publishing = listed(join(context, site)), listed(publish(context, site))
    if site.planned or server is None:
        yield from (*joining, *publishing)
        return
    entering = False
    if context.group.check.by_pool and server.runs and server.id not in context.memory.condemned:  # it is checked there
        yield from joining
        entering = any(isinstance(it, Write) for it in joining)
        joining, binding = [], binding or context.is_new(server)
    if binding or any(isinstance(it, Write) for it in (*joining, *publishing)):
        verdict = judge(context, member, site.turn, monitors=False)
        awaited = verdict.pending or (entering and verdict.health is Health.UNKNOWN)
        if not (binding or context.is_new(server) or awaited or verdict.health is Health.HEALTHY):
            yield _kept_out(context, site, verdict)
            return
        yield from await_health(context, site, server)
    yield from (*joining, *publishing)


def _kept_out(context: Context, site: Site, verdict: Verdict) -> Item:
    said, server = f"{site.member.name} is not given traffic for now: {verdict.detail}.", site.turn.server
    current = server and not site.due and not context.world.outdated(server)
    if current and context.intent.gives_check and verdict.doubt is Doubt.NEVER_PASSED:
        return Problem(f"{said} No member has ever passed that check, so see to its port and path.", Code.UNHEALTHY)
    return Notice(said)


def serve_again(context: Context, site: Site) -> Items:
    """A server that was drained in vain gets its traffic back, if it is fit for it."""
    server, member = site.turn.server, site.member
    if server and not lacks_setup(context, member, server) and not releases.is_withheld(context, member):
        yield from (it for it in listed(serve(context, site)) if not isinstance(it, Problem))


def await_health(context: Context, site: Site, server: Server) -> Items:
    """The health check alone. A server waits for its pools' monitors as it joins them."""
    member = site.member
    verdict = judge(context, member, site.turn, monitors=False)
    if verdict.health is Health.UNHEALTHY and is_asleep(member) and not context.is_new(server):
        yield Problem(
            f"{member.name} was started, and failed its health check: {verdict.detail}. Mend it and run again, or have "
            "it healed.",
            Code.UNHEALTHY,
        )
    elif verdict.failed:
        outcome = "It was deleted, and the old server goes on." if site.trial else "It is left for you to inspect."
        failed = f"The new server of {member.name} ({server.id}) failed its health check: {verdict.detail}."
        way_out = advice.mend_or_roll_back(context, member)
        yield Problem(f"{failed} {outcome} {way_out}" if way_out else failed, Code.UNHEALTHY)
    elif verdict.health is not Health.HEALTHY:
        yield Wait(On.HEALTH, server.id, f"{member.name} to pass its health check ({verdict.detail})")


def drain(context: Context, site: Site) -> Items:
    return each(context, Traffic, lambda it: it.drain(context, site))


def withdraw(context: Context, site: Site) -> Items:
    return each(context, Traffic, lambda it: it.withdraw(context, site), backwards=True)


def power(context: Context, site: Site, *, on: bool) -> Items:
    if server := site.turn.server:
        yield from each(context, Machine, lambda it: (it.start if on else it.stop)(context, site, server))


def obstacle(context: Context, member: Member, act: Act) -> Hold | None:
    """What forbids the act now. A removal hook may have stopped the server."""
    hold = held(context.world, member, act)
    return None if hold is Hold.STOPPED and member.handle in context.intent.released else hold


def require_free(context: Context, member: Member, act: Act) -> Items:
    if hold := obstacle(context, member, act):
        done = "replaced" if act is Act.REPLACE else "resized"
        yield Problem(f"{member.name} was not {done}, because it is {with_way_out(context.world, member, hold)}")


def take_down(context: Context, site: Site, servers: Sequence[Server]) -> Items:
    for server in servers:
        yield from _shut_down(context, site, server)
    yield from each(context, Remover, lambda it: it.take_down(context, site, servers))


def _shut_down(context: Context, site: Site, server: Server) -> Items:
    """Only for a disk that outlives it. Any other server is just deleted."""
    for kind in () if server.going else context.world.at_work.of(Remover):
        if (yield from kind.keeps_a_disk(context, site, server)):
            yield from each(context, Machine, lambda it: it.shut_down(context, site, server))
            return


def await_deletion(context: Context, site: Site, servers: Sequence[Server]) -> Items:
    return each(context, Machine, lambda it: it.await_deletion(context, site, servers))


def delete(context: Context, site: Site, servers: Sequence[Server]) -> Items:
    if servers:
        yield from take_down(context, site, servers)
        yield from await_deletion(context, site, servers)


def clear(context: Context, site: Site) -> Items:
    return each(context, Remover, lambda it: it.clear(context, site))


def end_turn(context: Context, site: Site) -> Items:
    yield from delete(context, site, site.turn.servers)
    yield from clear(context, site)


def settle_twins(context: Context, site: Site) -> Items:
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
        yield from delete(context, site, [first, *twins])
        yield from build(context, site)
    else:
        yield from delete(context, site, twins)
