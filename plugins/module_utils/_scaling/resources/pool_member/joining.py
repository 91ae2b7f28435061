# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Putting a server into its pools."""

from __future__ import annotations

from dataclasses import replace
from ipaddress import ip_address, ip_network

from ...._cloud import balancers
from ...._cloud.connection import Cloud
from ...._core.errors import Code
from ...._core.frozen import frozen
from ...model.context import Asking, Context, Site
from ...model.marks import MEMBER_TAG, Mark, group_tag
from ...model.plan import Items, Notice, On, Problem, Question, Wait
from ...model.snapshot import Server
from ...model.update import Route
from ...model.world import Member, World, per_world
from ...policy import advice, updates
from ...policy.health import is_in_grace
from ...policy.status import Service, status_of, was_sick
from .. import hooks
from ..port.model import Port, ports_in_service
from ..port.wanted import next_ports
from . import ovn, readiness, writes
from .evidence import seconds_to_go
from .model import (
    FOR_NEW_VERSION,
    LOAD_BALANCERS,
    MOVE_TAG,
    ROLE,
    Entry,
    Joining,
    Lookup,
    Pool,
    choose_address,
    entries_of,
    entry_for,
    is_ovn,
    pool_of,
    pools_before_its_version,
    wanted_pools,
)

Place = tuple[Joining, Pool, Entry | None]


@frozen
class Cidr(Question[str | None]):
    """None if the subnet is gone, or hidden."""

    subnet_id: str

    def answer(self, cloud: Cloud) -> str | None:
        found = cloud.network.find(f"/subnets/{self.subnet_id}")
        return found["subnet"]["cidr"] if found else None


def join(context: Context, site: Site) -> Asking[bool]:
    """Returns whether the server is then in all its pools, with no monitor that holds it back."""
    world, member = context.world, site.member
    joined = wanted_pools(world, member) if site.due and not site.trial else LOAD_BALANCERS.of(context.group)
    if site.planned and site.recipe == context.group.stable and FOR_NEW_VERSION.of(context.group):
        joined = pools_before_its_version(world, member)
    present = [None if site.planned else entry_for(world, member, site.turn, it) for it in joined]
    if not all(it and it.enabled for it in present) and hooks.leaves_unconfigured(context, site):
        yield from _without_hooks(context, site)
        return False
    items: list[Place] = []
    for joining, entry in zip(joined, present, strict=True):
        if pool := (yield from pool_of(context, joining.pool_id)):
            items.append((joining, pool, entry))
        else:
            yield from _unusable(site, _is_gone(context, joining))
    # Where the monitors are the health check, a pool that has none gets the server only once they have passed it.
    later = [it for it in items if context.group.check.by_pool and not it[1].monitor]
    awaited = not all(entry and entry.enabled for joining, pool, entry in later)
    passed = yield from _join_all(context, site, [it for it in items if it not in later], awaited=awaited)
    passed = passed and (yield from _join_all(context, site, later, awaited=False))
    return passed and joined == LOAD_BALANCERS.of(context.group)


def _join_all(context: Context, site: Site, items: list[Place], *, awaited: bool) -> Asking[bool]:
    """`awaited` says that other pools wait for the word of these pools' monitors."""
    server, found, whole = site.turn.server, [], True
    disabled = [(pool, it) for joining, pool, it in items if it and it.created and not it.enabled]
    deleted = []
    for pool, old in ovn.to_delete_first(disabled):
        as_made = not old.extras and all(it.startswith(MEMBER_TAG) for it in old.tags)  # or somebody's edits would go
        if as_made and not (yield from obstacle(context, pool)):
            deleted.append(old)
            yield writes.LeavePool(
                site.label("OVN needs it to leave before it joins anew"), pool, old, context.intent.timeout
            )
    for joining, pool, present in items:
        entry = yield from join_one(context, site, joining, pool, None if present in deleted else present)
        whole = whole and entry is not False
        if isinstance(entry, Entry):
            found.append((pool, entry))
    for pool, entry in found if not site.planned else ():
        if not (server and pool.monitor):
            continue
        given = context.is_new(entry) or (entry.enabled_at or 0) >= int(context.memory.started) > 0
        new = (
            site.trial
            or (given and not (site.due or _is_between_changes(context, site)))
            or _is_successor(context, site)
        )
        needed = awaited or bool(surplus(context, site))
        if (
            needed
            and not new
            and entry.operating_status == "ERROR"
            and not seconds_to_go(context, site.member, pool, entry)
        ):
            yield Notice(
                f"{site.member.name} is not in its pools as `load_balancers` has them, because the monitor of pool "
                f"{pool.name} finds it unhealthy on port {entry.port}."
            )
            return False
        if (new or needed) and not (yield from _await_monitor(context, site, server, pool, entry, needed=needed)):
            return False
    return whole


def surplus(context: Context, site: Site) -> list[Entry]:
    """The turn's entries that `load_balancers` no longer has."""
    world, member = context.world, site.member
    kept = {it.id for item in LOAD_BALANCERS.of(context.group) if (it := entry_for(world, member, site.turn, item))}
    return [it for it in entries_of(member, site.turn) if it.id not in kept]


def join_one(context: Context, site: Site, joining: Joining, pool: Pool, entry: Entry | None) -> Asking[Entry | bool]:
    """Returns the entry if there is nothing to write, and otherwise whether the server will be in the pool."""
    if entry and entry.enabled and not (entry.failed or (yield from _is_stuck(context, pool, entry))):
        if (wanted := _wanted(context, site, joining, entry)) != entry or context.world.marked_as(entry) != entry.mark:
            if not (yield from obstacle(context, pool)):
                label = site.label("`weight` has changed" if wanted.weight != entry.weight else "its mark was edited")
                yield writes.UpdateInPool(label, pool, wanted, context.intent.timeout)
            return True
        return entry
    if message := (yield from obstacle(context, pool)):
        yield from _unusable(site, message)
        return False
    label, timeout = site.label(site.reason or f"it is not in pool {pool.name}"), context.intent.timeout
    missing = entry is None
    if not (entry := entry or (yield from _new_entry(context, site, joining, pool))):
        return False
    yield from (
        ()
        if entry.created and not entry.awaits_move
        else readiness.await_service(context, site, joining, pool, moved=entry.awaits_move)
    )
    taken_over = missing and entry.created and entry.enabled  # it may be serving, so it is changed where it is
    if not taken_over and is_ovn((yield from context.ask(Lookup("loadbalancer", pool.balancer_id)))):
        yield writes.JoinSingly(label, pool, _wanted(context, site, joining, entry), timeout)
        return True
    if missing:
        checked_there = readiness.joins_disabled(context, joining, pool) and not entry.created
        yield writes.JoinPool(
            label, pool, replace(_wanted(context, site, joining, entry), enabled=not checked_there), timeout
        )
        if not checked_there:
            return True
    yield writes.EnableInPool(label, pool, _wanted(context, site, joining, entry).enabling(context.memory.now), timeout)
    return True


def _is_stuck(context: Context, pool: Pool, entry: Entry) -> Asking[bool]:
    """Whether somebody has enabled the entry, and OVN has left it OFFLINE."""
    if entry.operating_status != "OFFLINE" or not entry.created or context.is_new(entry):
        return False
    return is_ovn((yield from context.ask(Lookup("loadbalancer", pool.balancer_id))))


def _new_entry(context: Context, site: Site, joining: Joining, pool: Pool) -> Asking[Entry | None]:
    world, member = context.world, site.member
    planned = next_ports(context, site)
    ports = list(filter(None, planned)) if site.planned else ports_in_service(world, site.turn)
    balancer = yield from context.ask(Lookup("loadbalancer", pool.balancer_id))
    address, subnet_id = choose_address(ports, joining, balancer) or ("", None)
    if not address and not (site.planned and any(it is None or it.is_forecast for it in planned)):
        where = f"on the subnet {joining.subnet}" if joining.subnet else "on its first NIC"
        yield from _unusable(site, f"{member.name} cannot join the pool {pool.name}: it has no address {where}.")
        return None
    holder = pool.entries.get((address, joining.port))
    if holder and is_inherited(context, holder):
        return holder
    if holder and holder.id not in world.owned:
        if (yield from _leads_elsewhere(context, holder, subnet_id)):
            yield Problem(
                f"{member.name} cannot join the pool {pool.name}: its member {holder.id} has the same address and port "
                f"({address}:{joining.port}) on another subnet, so it is another server's. Octavia allows only one. "
                "Delete that member, or use another port or pool.",
                refuses=site.planned,
            )
        if group_tag(world.group.name) in holder.tags and not holder.mark:  # the user has handed it over
            return holder
        yield Problem(
            f"{member.name} cannot join the pool {pool.name}: its member {holder.id} has that address and port "
            f"({address}:{joining.port}), and is not the group's. Delete that member, or hand it to the group with "
            f"`openstack loadbalancer member set --tag {group_tag(world.group.name)} {pool.id} {holder.id}`.",
            refuses=site.planned,
        )
    name = f"new entry {pool.id} {joining.port} {member.number}.{site.turn.number}"
    return Entry(name, None, pool_id=pool.id, address=address, port=joining.port, subnet_id=subnet_id)


def _leads_elsewhere(context: Context, entry: Entry, subnet_id: str | None) -> Asking[bool]:
    """Subnets may overlap. But an entry may also name one from which its address is only routed to."""
    if entry.subnet_id is None or entry.subnet_id == subnet_id:
        return False
    cidr = yield from context.ask(Cidr(entry.subnet_id))
    return cidr is not None and ip_address(entry.address) in ip_network(cidr)


def is_inherited(context: Context, entry: Entry) -> bool:
    """Whether its address has passed to another member, which may be serving through it and is to take it over."""
    world = context.world
    mark = world.owned[entry.id].mark if entry.enabled and entry.id in world.owned else None
    if not mark or any(entry.address in it.fixed_ips for it in world.members[mark.slot].all(Port)):
        return False
    if not (heir := _by_address(world).get((entry.address, entry.subnet_id))):
        return False
    wanted = any((it.pool_id, it.port) == (entry.pool_id, entry.port) for it in wanted_pools(world, heir))
    return wanted and status_of(context, heir).service > Service.AILING


@per_world
def _by_address(world: World) -> dict[tuple[str, str | None], Member]:
    """By an address and its subnet, which an entry need not name."""
    return {
        (address, subnet): member
        for member in world.staying
        for port in ports_in_service(world, member.serving)
        for address, subnet_id in zip(port.fixed_ips, port.subnet_ids, strict=False)
        for subnet in (subnet_id, None)
    }


def _wanted(context: Context, site: Site, joining: Joining, entry: Entry) -> Entry:
    """Tags that others have put on it stay."""
    mark = context.world.mark(ROLE, site.member.number, turn=site.turn.number, key=joining.pool_id)
    others = (it for it in entry.tags if not Mark.parse(it) and it != MOVE_TAG)
    tags = {*others, MEMBER_TAG, group_tag(context.group.name), str(mark)}
    ordered = entry.tags if tags == set(entry.tags) else tuple(sorted(tags))
    return replace(entry, mark=mark, name=site.member.name, tags=ordered, weight=joining.weight, enabled=True)


def obstacle(context: Context, pool: Pool) -> Asking[str | None]:
    """Why Octavia would refuse every write, if so."""
    balancer = yield from context.ask(Lookup("loadbalancer", pool.balancer_id))
    if balancer and balancer["provisioning_status"] == "ERROR":
        return balancers.in_error("load balancer", balancer["name"] or pool.balancer_id, pool.balancer_id)
    return balancers.in_error("pool", pool.name, pool.balancer_id) if pool.in_error else None


def _await_monitor(
    context: Context, site: Site, server: Server, pool: Pool, entry: Entry, *, needed: bool
) -> Asking[bool]:
    """Nothing else is taken down until the load balancer itself can reach the new server. False if it cannot."""
    name, status = site.member.name, entry.operating_status
    by_pool = context.group.check.by_pool
    seconds = seconds_to_go(context, site.member, pool, entry)
    changed = site.trial or _is_successor(context, site)
    must_prove = needed or by_pool or changed or pool.checked_by_ovn
    if must_prove and status not in ("ERROR", "OFFLINE") and seconds:
        # ONLINE proves nothing until a failed check could have shown.
        yield Wait(On.TIME, entry.id, f"the monitor of pool {pool.name} to check {name}", seconds, until="checked")
    rejoined = pool.checked_by_ovn and not (changed or context.is_new(server))
    if by_pool and not (needed or rejoined):  # its health check follows
        return True
    if status == "ERROR" and not (seconds or is_in_grace(context, server, since=entry.created)):
        yield Problem(
            f"{name} is in the pool {pool.name}, whose monitor finds it unhealthy. Check that the security groups "
            f"let the load balancer reach port {entry.port}, and that `load_balancers` has the right one. "
            f"{advice.mend_or_roll_back(context, site.member)}".strip(),
            Code.UNHEALTHY,
        )
        return False
    if status in ("ERROR", "OFFLINE"):
        yield Wait(On.CLOUD, entry.id, f"the monitor of pool {pool.name} to pass {name} ({status})", until="online")
    return True


def _is_between_changes(context: Context, site: Site) -> bool:
    """Its update was taken back for a later version, which this run has yet to give it, and which may be its cure."""
    server, update = site.turn.server, site.member.update
    unwanted = update and update.undone and update.to != context.group.spec.digest
    return bool(context.rolling and unwanted and server and context.world.outdated(server))


def _is_successor(context: Context, site: Site) -> bool:
    member, update = site.member, site.member.update
    left_open = member.slot and member.slot.is_rolling and not context.intent.roll
    if left_open or (update and not updates.is_asked_for(context, update)):
        return False
    changed = update and not update.undone and update.route is not Route.LIVE and not was_sick(member)
    succeeds = member.succession and not (member.server and context.world.outdated(member.server))
    return bool(succeeds or (changed and update and updates.is_applied(context.world, member, update)))


def _is_gone(context: Context, joining: Joining) -> str:
    return f"The pool {joining.pool} of group '{context.group.name}' is gone. Give the group other `load_balancers`."


def _unusable(site: Site, message: str) -> Items:
    """No server is made, or taken down, for a pool that it cannot join. One that runs already is only reported."""
    yield Problem(message, refuses=True) if site.planned or site.trial else Notice(message)


def _without_hooks(context: Context, site: Site) -> Items:
    name, group = site.member.name, context.group.name
    if site.planned or site.trial:
        yield Problem(
            f"{name} stays, because its successor could not join its pools: group '{group}' has roles or a hook for "
            "new members that this run lacks. Run it with them, or add `skip_hooks: true` to go without.",
            Code.HOOKS_REQUIRED,
            refuses=True,
            only_if_serving=not site.trial,
        )
    yield Notice(f"The members of group '{group}' join their pools only once a run with its roles has configured them.")
