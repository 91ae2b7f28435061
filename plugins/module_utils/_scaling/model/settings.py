# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A group's dict settings, as they are stored."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

_PROTOCOLS = {"1": "icmp", "6": "tcp", "17": "udp", "58": "ipv6-icmp", "icmpv6": "ipv6-icmp", "132": "sctp"}
OWN_GROUP = "self"


@dataclass(frozen=True)
class FloatingIps:
    network_id: str | None = None
    """Where to allocate. None if only the user's `addresses` are used."""
    network_name: str | None = None
    addresses: tuple[str, ...] = ()
    retain: bool = False
    nat_network_id: str | None = None
    """The network of the NIC that takes the address. None for the first NIC."""


@dataclass(frozen=True)
class Rule:
    """A security group rule, in the one spelling that `Rule.of` gives to all that Neutron takes for equal."""

    direction: str
    ethertype: str
    protocol: str | None = None
    port_range_min: int | None = None
    port_range_max: int | None = None
    remote_ip_prefix: str | None = None
    remote_group_id: str | None = None

    @classmethod
    def of(cls, rule: dict[str, Any]) -> Rule:
        protocol = str(rule.get("protocol") or "any").lower()
        protocol = _PROTOCOLS.get(protocol, protocol)
        if protocol == "icmp" and rule["ethertype"] == "IPv6":
            protocol = "ipv6-icmp"
        low, high = (None if rule.get(key) == -1 else rule.get(key) for key in ("port_range_min", "port_range_max"))
        if (low, high) == (1, 65535):
            low = high = None
        prefix = ipaddress.ip_network(rule.get("remote_ip_prefix") or "0.0.0.0/0", strict=False)
        return cls(
            direction=rule["direction"],
            ethertype=rule["ethertype"],
            protocol=None if protocol in ("any", "0") else protocol,
            port_range_min=low,
            port_range_max=high,
            remote_ip_prefix=str(prefix) if prefix.prefixlen else None,
            remote_group_id=rule.get("remote_group_id") or rule.get("remote_address_group_id"),
        )

    def __str__(self) -> str:
        ports = "" if self.port_range_min is None else f" {self.port_range_min}-{self.port_range_max}"
        remote = self.remote_ip_prefix or self.remote_group_id or "anywhere"
        return f"{self.direction} {self.ethertype} {self.protocol or 'any'}{ports} {remote}"


OPEN_EGRESS = (Rule("egress", "IPv4"), Rule("egress", "IPv6"))
"""What Neutron by default puts into a new security group."""


@dataclass(frozen=True)
class Placement:
    policy: str
    max_server_per_host: int = 1
    server_group_id: str | None = None
    """Set if the server group is the user's own."""

    @property
    def hard(self) -> bool:
        return not self.policy.startswith("soft-")


@dataclass(frozen=True)
class RollingUpdate:
    """The amounts are counts or percentages, as text: "2" or "25%"."""

    max_unavailable: str = "1"
    max_surge: str = "0"
    pause: int = 0
    canary: str | None = None


def rolling_for(stored: RollingUpdate | None, one_off: Mapping[str, Any] | None) -> RollingUpdate | None:
    """The terms of a run's rollout: the values given for this run alone, over the stored ones."""
    return stored if one_off is None else replace(stored or RollingUpdate(), **one_off)


@dataclass(frozen=True)
class HealthCheck:
    type: str = "status"
    port: int | None = None
    path: str = "/"
    use_fixed_ip: bool = False
    grace_period: int = 120
    interval: int = 2
    timeout: int = 3
    unhealthy_threshold: int = 3
    stopped_is_unhealthy: bool = False


@dataclass(frozen=True)
class Heal:
    enabled: bool = True
    max_unhealthy: str = "25%"
    with_volumes: bool = False


def amount(text: str, size: int, *, round_up: bool) -> int:
    """A count, or a percentage of `size`."""
    if not text.endswith("%"):
        return int(text)
    return (int(text[:-1]) * size + (99 if round_up else 0)) // 100
