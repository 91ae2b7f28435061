# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The group's own security group, its rules, and which security groups a port should have."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from dataclasses import asdict, field, replace
from typing import Any

from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.group import Setting
from ...model.snapshot import Resource
from ...model.spec import LaunchSpec
from ...model.world import World, per_world
from ..replies import described

OWN_GROUP = "self"

# Neutron takes a protocol's number and its name for the same.
_NUMBERED = (
    "1:icmp 2:igmp 4:ipip 6:tcp 8:egp 17:udp 33:dccp 41:ipv6-encap 43:ipv6-route 44:ipv6-frag 46:rsvp 47:gre 50:esp "
    "51:ah 58:ipv6-icmp 59:ipv6-nonxt 60:ipv6-opts 89:ospf 112:vrrp 113:pgm 132:sctp 136:udplite icmpv6:ipv6-icmp"
)
_PROTOCOLS = dict(it.split(":") for it in _NUMBERED.split())
_ANY = ("any", "0", "ip", "hopopt")


@frozen
class Rule:
    """A security group rule. `Rule.of` gives one spelling to all that Neutron takes for equal."""

    direction: str
    ethertype: str
    protocol: str | None = None
    port_range_min: int | None = None
    port_range_max: int | None = None
    remote_ip_prefix: str | None = None
    remote_group_id: str | None = None

    @classmethod
    def of(cls, rule: dict[str, Any]) -> Rule:
        protocol = str(rule.get("protocol") or "any").strip().lower()
        protocol = _PROTOCOLS.get(str(int(protocol)) if protocol.isdecimal() else protocol, protocol)
        if protocol == "icmp" and rule["ethertype"] == "IPv6":
            protocol = "ipv6-icmp"
        low, high = (None if rule.get(key) == -1 else rule.get(key) for key in ("port_range_min", "port_range_max"))
        if (low, high) == (1, 65535):
            low = high = None
        prefix = ipaddress.ip_network(rule.get("remote_ip_prefix") or "0.0.0.0/0", strict=False)
        return cls(
            direction=rule["direction"],
            ethertype=rule["ethertype"],
            protocol=None if protocol in _ANY else protocol,
            port_range_min=low,
            port_range_max=high,
            remote_ip_prefix=str(prefix) if prefix.prefixlen else None,
            remote_group_id=rule.get("remote_group_id") or rule.get("remote_address_group_id"),
        )

    @property
    def respelled(self) -> Rule:
        """A stored rule may have a protocol's number."""
        return Rule.of(asdict(self))

    def __str__(self) -> str:
        ports = "" if self.port_range_min is None else f" {self.port_range_min}-{self.port_range_max}"
        remote = self.remote_ip_prefix or self.remote_group_id or "anywhere"
        return f"{self.direction} {self.ethertype} {self.protocol or 'any'}{ports} {remote}"


OPEN_EGRESS = (Rule("egress", "IPv4"), Rule("egress", "IPv6"))
"""What Neutron by default puts into a new security group."""

RULES: Setting[tuple[Rule, ...]] = Setting("security_group_rules", tuple[Rule, ...], ())


@frozen
class SecurityGroup(Resource):
    noun = "security group"
    always_seen = True

    rules: Mapping[str, Rule] = field(default_factory=dict)

    @classmethod
    def of(cls, item: Json) -> SecurityGroup:
        return cls(**described(item), rules={rule["id"]: Rule.of(rule) for rule in item["security_group_rules"]})


@per_world
def own_group(world: World) -> SecurityGroup | None:
    """Of twins, the first: the ports were given that one."""
    return min(world.own(SecurityGroup), key=lambda it: (it.id not in in_use(world), it.created, it.id), default=None)


@per_world
def in_use(world: World) -> frozenset[str]:
    return frozenset(key for it in world.owned.values() for key in getattr(it, "security_group_ids", ()))


@per_world
def default_id(world: World) -> str | None:
    return next((it.id for it in world.snapshot.all(SecurityGroup) if it.name == "default"), None)


@per_world
def own_ids(world: World) -> frozenset[str]:
    return frozenset(it.id for it in world.own(SecurityGroup))


@per_world
def for_rules(world: World) -> frozenset[str]:
    """The security group that carries the rules, if there are any. It may be yet to be made."""
    found = own_group(world)
    return frozenset([found.id if found else OWN_GROUP] if RULES.of(world.group) else [])


def for_new_server(world: World, spec: LaunchSpec) -> frozenset[str]:
    """Neutron gives a port `default` if it is given no group at all."""
    named = spec.security_group_ids
    default = default_id(world) if named is None or not (named or for_rules(world)) else None
    return frozenset(filter(None, (*(named or ()), default))) | for_rules(world)


def in_service(world: World, present: frozenset[str], spec: LaunchSpec | None) -> frozenset[str]:
    """A running server keeps the groups that it has. Only the scaling group's own comes and goes."""
    others = present - own_ids(world)
    if for_rules(world):
        # `default` only stood in for the groups that the recipe leaves out.
        stood_in = spec is not None and spec.security_group_ids == () and others == present
        return others - {default_id(world) if stood_in else None} | for_rules(world)
    return others if others or not present else for_new_server(world, spec or world.group.spec)


def wanted_rules(world: World) -> list[Rule]:
    """All traffic may leave unless the user lists an egress rule."""
    own = next(iter(for_rules(world)), OWN_GROUP)
    rules = [
        replace(it.respelled, remote_group_id=own) if it.remote_group_id == OWN_GROUP else it.respelled
        for it in RULES.of(world.group)
    ]
    rules += [] if any(rule.direction == "egress" for rule in rules) else OPEN_EGRESS
    return list(dict.fromkeys(rules))


def naming(world: World, group: SecurityGroup) -> list[str]:
    """The names of other people's security groups that have a rule for this one."""
    others = (it for it in world.snapshot.all(SecurityGroup) if it.id not in world.owned)
    return sorted(it.called for it in others if any(rule.remote_group_id == group.id for rule in it.rules.values()))
