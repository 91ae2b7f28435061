# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings of a group that has lost its record, as its resources show them.

A task leaves out the settings that it expects to be stored. Without them the group would release its addresses and
leave its pools, so each setting that holds a resource is read back from that resource. Where the
resources leave it open, the task has to give the setting.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._cloud.connection import Cloud
from ..model.group import Group
from ..model.marks import MEMBER_TAG, group_tag
from ..model.snapshot import Server
from ..model.world import Member, World
from ..options.adopting import Recoverer
from ..options.resolving import Resolver
from .dns_record.model import DNS, Dns, Ptr, Recordset
from .dns_record.reading import listing
from .floating_ip.model import BROUGHT, FLOATING_IP, Address, FloatingIps, by_port
from .pool_member.model import LOAD_BALANCERS, Entry, Joining, Pool
from .port.model import Port
from .security_group.model import OPEN_EGRESS, OWN_GROUP, RULES, own_group
from .server import reading
from .server_group.model import PLACEMENT, ServerGroup

_TAGS_IN_A_URL = 50


class Recovery(Recoverer):
    def other_groups(self, cloud: Cloud, known: Sequence[str]) -> set[str]:
        filters = {"not-tags-any": ",".join(map(group_tag, known[:_TAGS_IN_A_URL]))} if known else {}
        servers = reading.listed(cloud, tags=MEMBER_TAG, **filters)
        return {it.mark.group for it in servers if it.mark and not it.going} - {*known}

    def unknown_settings(self, world: World, members: list[Member], resolver: Resolver) -> Mapping[str, str]:
        """A stop and a standby remove entries and DNS records, one after the other. So their absence shows nothing."""
        unknown, cloud = {}, resolver.cloud
        if not world.own(Entry) and world.snapshot.all(Pool):
            unknown[LOAD_BALANCERS.name] = "[]"
        if not world.own(Recordset) and cloud.offers("dns") and listing(cloud, "/zones", "zones"):
            unknown[DNS.name] = "{enabled: false}"
        if (_own_addresses(members) or _plugged(world, members)) and not _shows_floating_ip(world, members):
            unknown[FLOATING_IP.name] = "{enabled: false}"
        return unknown

    def recover(
        self, world: World, group: Group, members: list[Member], resolver: Resolver, options: Mapping[str, Any]
    ) -> Group:
        group = _with_rules(world, _with_pools(world, _with_standby(world, group, members, options)))
        group = _with_placement(world, group, [it.server for it in members if it.server])
        return _with_dns(world, _with_addresses(world, group, members, resolver), resolver)


def _has_run(member: Member) -> bool:
    return bool(member.server and member.server.launched)


def _with_standby(world: World, group: Group, members: list[Member], options: Mapping[str, Any]) -> Group:
    """A rebuild gives no traffic to a member that gets none. Only a stop accounts for that otherwise."""
    given = options[LOAD_BALANCERS.name] or (options[DNS.name] or {}).get("enabled")
    if world.own(Entry):
        serving = {it.number for it in members if any(entry.enabled for entry in it.all(Entry))}
    elif world.own(Recordset) or given:
        serving = {it.number for it in members if it.all(Recordset)}
    else:
        return group
    off = {it.number for it in members if it.server and it.server.status == "SHUTOFF"}
    aside = {it.number for it in members if _has_run(it)} - (serving or off)
    return group.with_slots(replace(it, standby=True) for it in group.slots if it.number in aside)


def _own_addresses(members: list[Member]) -> list[Address]:
    return [it for member in members for it in member.all(Address) if not it.is_trial]


def _plugged(world: World, members: list[Member]) -> list[tuple[Member, Port, Address]]:
    return [(it, port, found) for it in members for port in it.all(Port) if (found := by_port(world).get(port.id))]


def _shows_floating_ip(world: World, members: list[Member]) -> bool:
    """Only that setting makes an address that is not retained. Others may have come with a server, or by hand."""
    if any(it.mark and not it.mark.retain for it in _own_addresses(members)):
        return True
    reached = {member.number for member, port, found in _plugged(world, members)}
    return bool(reached) and all(it.number in reached for it in members if _has_run(it))


def _with_addresses(world: World, group: Group, members: list[Member], resolver: Resolver) -> Group:
    own, plugged = _own_addresses(members), _plugged(world, members)
    if not _shows_floating_ip(world, members):
        vacant = _own_addresses([it for it in members if not it.server])
        return BROUGHT.set(group, tuple(it.id for it in own if it.port_id or it in vacant))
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
