# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The order in which a server gets the entries that `load_balancers` has, and loses the others."""

from __future__ import annotations

from dataclasses import replace

from ...model.context import Asking, Context, Site
from ...model.plan import Item, Items, Problem, Question, Wait, Write
from ...model.snapshot import Effect
from ...model.update import Route
from ...model.world import World
from ...policy import budget, routes
from . import joining, leaving, ovn
from .model import LOAD_BALANCERS, Entry, Pool, pool_of, wanted_pools


def move(context: Context, site: Site) -> Items:
    """It joins first, unless leaving afterwards would cut it off."""
    surplus = [] if site.planned or site.trial else joining.surplus(context, site)
    if not (surplus and (yield from _shares_a_mapping(context, surplus))):
        if (yield from joining.join(context, site)):
            yield from give_up(context, site, surplus)
        return
    going = [*surplus, *ovn.harmed_by(context.world, site.member, site.turn, surplus)]
    later = _awaits_change(context, site, surplus)
    must_serve = all(it.enabled for it in going) and not budget.budgets(context)[0]
    if must_serve and (not later or _is_changed_live(context, site)):
        yield Problem(
            f"With OVN, a member of group '{context.group.name}' has to leave the load balancer before it can join as "
            "`load_balancers` has it, and the budget lets none be down. Add `rolling_update: {max_unavailable: 1}`."
            + " Its only member is then down for a while, unless you grow it first."
            * (len(context.world.staying) == 1),
            refuses=True,
        )
    elif later:
        yield from joining.join(context, site._replace(due=True))
    else:
        yield from _leave_first(context, site, going)


def give_up(context: Context, site: Site, entries: list[Entry]) -> Items:
    if entries:
        yield from leaving.leave(context, site._replace(reason="`load_balancers` no longer has that entry"), entries)


def _shares_a_mapping(context: Context, surplus: list[Entry]) -> Asking[bool]:
    """Whether OVN is to check the server on a load balancer where it has one of these entries. See `ovn.harmed_by`."""
    left = {pool.balancer_id for it in surplus if (pool := context.world.snapshot.find(Pool, it.pool_id))}
    for item in LOAD_BALANCERS.of(context.group):
        pool = yield from pool_of(context, item.pool_id)
        if pool and pool.checked_by_ovn and pool.balancer_id in left:
            return True
    return False


def _awaits_change(context: Context, site: Site, surplus: list[Entry]) -> bool:
    """It may not listen on a new port before it has its version. And one that is about to go need not move."""
    behind = wanted_pools(context.world, site.member) != LOAD_BALANCERS.of(context.group)
    return behind or (site.due and all(it.enabled for it in surplus))


def _is_changed_live(context: Context, site: Site) -> bool:
    """Whether the rollout leaves it in its pools, so that it still has to move afterwards."""
    rolling, server = context.rolling, site.turn.server
    return bool(rolling and server and routes.choose(context, rolling, site.member, server).route is Route.LIVE)


def _leave_first(context: Context, site: Site, going: list[Entry]) -> Items:
    """That costs the member its service for a while, so the gate lets only as many begin as the budget allows.

    The surplus is drained first and deleted last: while it is there, a rerun knows that the others have to go too.
    """
    world = _without(context.world, going)
    member = world.members[site.member.number]
    turn = next(it for it in member.turns if it.number == site.turn.number)
    rejoining = joining.join(replace(context, world=world), site._replace(member=member, turn=turn))
    items, joins = yield from _looked_ahead(rejoining)
    if joins:
        yield from leaving.leave(context, site._replace(reason="OVN needs it to leave before it joins anew"), going)
    yield from (it for it in items if joins or not isinstance(it, Write | Wait))


def _without(world: World, going: list[Entry]) -> World:
    ids = tuple(it.id for it in going)
    pools = (
        replace(pool, entries={key: it for key, it in pool.entries.items() if it.id not in ids})
        for pool in world.snapshot.all(Pool)
    )
    return world.with_snapshot(world.snapshot.after(Effect(tuple(pools), drop=ids)))


def _looked_ahead(planner: Asking[bool]) -> Asking[tuple[list[Item], bool]]:
    """Its items, and whether it succeeds. Only its questions are passed on."""
    items: list[Item] = []
    while not (items and isinstance(items[-1], Problem)):
        try:
            items.append(next(planner))
        except StopIteration as ended:
            return items, ended.value
        if isinstance(items[-1], Question):
            yield items[-1]
    return items, False
