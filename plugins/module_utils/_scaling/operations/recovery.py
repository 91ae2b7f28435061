# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record for a group that has lost its own, from what its resources show.

A task leaves out the settings that it expects to be stored. Without them the group would release its addresses and
leave its pools, so each setting that holds a resource is read back from that resource.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..model.group import Group, Power, Slot, State
from ..model.handover import ADOPTED, ARRIVING, Adopted, Handed
from ..model.snapshot import Server
from ..model.world import Member, World
from ..options.resolving import Resolver
from ..resources.dns_record.model import DNS, Dns, Ptr, Recordset
from ..resources.floating_ip.model import BROUGHT, FLOATING_IP, Address, FloatingIps, by_port
from ..resources.pool_member.model import LOAD_BALANCERS, Entry, Joining, Pool
from ..resources.port.model import Port
from ..resources.security_group.model import OPEN_EGRESS, OWN_GROUP, RULES, own_group
from ..resources.server_group.model import PLACEMENT, ServerGroup
from ..results.summary import listing


def rebuilt(world: World, resolver: Resolver, warn: Callable[[str], None]) -> Group:
    """It has no recipe yet. If all that is left was retained, it is the record of a deleted group."""
    kept = (it for it in world.owned.values() if it.mark and it.mark.retain and not it.per_turn)
    group = ARRIVING.set(world.group, tuple(Handed(it.id, str(it.mark)) for it in kept))  # as if they were adopted
    members = [it for it in world.members.values() if _is_in_use(it)]
    if not members:
        return group
    servers = [it.server for it in members if it.server]
    stopped = bool(servers) and all(it.status == "SHUTOFF" for it in servers)
    in_pools = {it.number for it in members if any(entry.enabled for entry in it.all(Entry))}
    aside = [it.name for it in members if it.server and in_pools and it.number not in in_pools]
    zones = tuple(sorted({it.zone for it in servers if it.zone}))
    group = replace(
        ADOPTED.set(group, tuple(Adopted(it.number, server.id) for it in members for server in _adopted(it))),
        state=State.PRESENT,
        slots=tuple(replace(_slot(it), standby=it.name in aside, asleep=stopped) for it in members),
        desired_capacity=len(members),
        availability_zones=zones if len(zones) > 1 else (),
        power=Power.STOPPED if stopped else Power.RUNNING,
    )
    group = _with_placement(world, _with_rules(world, _with_pools(world, group)), servers)
    group = _with_dns(world, _with_addresses(world, group, members, resolver), resolver)
    warn(
        f"The record of group '{group.name}' was gone, and is rebuilt from its resources. These members are now "
        f"protected: {listing([it.name for it in members])}. Give again the settings that no resource shows, such as "
        "the bounds, `health_check` and `autoscale`. Then lift the protection with scaling_group_member."
        + f" These were in no pool, and are on standby: {listing(aside)}."
        * bool(aside)
    )
    return group


def _is_in_use(member: Member) -> bool:
    """Also a slot whose server alone is missing."""
    return any(not it.going and (it.per_turn or not (it.mark and it.mark.retain)) for it in member.resources)


def _adopted(member: Member) -> list[Server]:
    """Earlier releases did not mark an adopted server as one to retain."""
    return [it for it in member.all(Server) if it.name != member.name or (it.mark and it.mark.retain)][:1]


def _slot(member: Member) -> Slot:
    """A member serves as it is. The next run with roles configures it, unless it was adopted."""
    server_id = member.server.id if member.server and member.server.launched else None
    configured = server_id if _adopted(member) else None
    return Slot(member.number, protected=True, served=True, configured=configured, was_configured=server_id)


def _with_addresses(world: World, group: Group, members: list[Member], resolver: Resolver) -> Group:
    own = [it for member in members for it in member.all(Address) if not it.is_trial]
    plugged = [(it, port, found) for it in members for port in it.all(Port) if (found := by_port(world).get(port.id))]
    served = {it.mark.slot for it in own if it.mark} | {member.number for member, port, found in plugged}
    if len(served) < len(members):
        return BROUGHT.set(group, tuple(it.id for it in own))
    owners = {it.mark.slot for it in own if it.mark}
    listed = {it.number: found.name for it, port, found in plugged if it.number not in owners and not found.mark}
    network_id = own[0].network_id if own else None
    settings = FloatingIps(
        network_id,
        resolver.network(network_id).get("name") if network_id else None,
        tuple(listed.values()),
        retain=any(it.mark and it.mark.retain for it in own),
        nat_network_id=next((port.network_id for it, port, found in plugged if port.nic and found in own), None),
    )
    return FLOATING_IP.set(group, settings)


def _with_pools(world: World, group: Group) -> Group:
    names = {it.id: it.name for it in world.snapshot.all(Pool)}
    weights = {(it.pool_id, it.port): it.weight for it in sorted(world.own(Entry), key=lambda it: it.enabled)}
    joined = (Joining(names[key], key, port, weight=weight) for (key, port), weight in weights.items())
    return LOAD_BALANCERS.set(group, tuple(joined))


def _with_dns(world: World, group: Group, resolver: Resolver) -> Group:
    record = next(iter(world.own(Recordset)), None)
    zone = record and resolver.cloud.dns.find(f"/zones/{record.zone_id}")
    if not (record and zone):
        return group
    ptr = bool(world.own(Ptr) and FLOATING_IP.of(group))
    return DNS.set(group, Dns(zone["name"], record.zone_id, record.ttl or zone["ttl"], ptr))


def _with_rules(world: World, group: Group) -> Group:
    if (found := own_group(world)) is None:
        return group
    rules = [
        replace(it, remote_group_id=OWN_GROUP) if it.remote_group_id == found.id else it for it in found.rules.values()
    ]
    ingress = [it for it in rules if it.direction == "ingress"]
    usual = ingress and {*rules} - {*ingress} == {*OPEN_EGRESS}
    return RULES.set(group, tuple(ingress if usual else rules))


def _with_placement(world: World, group: Group, servers: list[Server]) -> Group:
    if own := max(world.own(ServerGroup), key=lambda it: len(it.members), default=None):
        return PLACEMENT.set(group, own.placement)
    ids = {it.id for it in servers}
    given = (it for it in world.snapshot.all(ServerGroup) if ids and ids <= set(it.members) and not it.mark)
    return PLACEMENT.set(group, next((replace(it.placement, server_group_id=it.id) for it in given), None))
