# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`security_group_rules` as stored rules."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...._core.errors import InvalidInput
from .model import Rule

_PORT_PROTOCOLS = ("tcp", "udp", "sctp", "udplite", "dccp")


def parse_rules(options: Iterable[Mapping[str, Any]], remote_id: Callable[[str], str]) -> tuple[Rule, ...]:
    return tuple(dict.fromkeys(_rule(it, remote_id) for it in options))


def _rule(options: Mapping[str, Any], remote_id: Callable[[str], str]) -> Rule:
    prefix, remote = ((options[key] or "").strip() for key in ("remote_ip_prefix", "remote_group"))
    if prefix and remote:
        raise InvalidInput("A security group rule takes either `remote_ip_prefix` or `remote_group`.")
    try:
        implied = f"IPv{ipaddress.ip_network(prefix, strict=False).version}" if prefix else None
    except ValueError:
        raise InvalidInput(f"The `remote_ip_prefix` '{prefix}' is not a network such as 192.0.2.0/24.") from None
    ethertype = options["ether_type"] or implied or "IPv4"
    if implied and implied != ethertype:
        raise InvalidInput(f"The `remote_ip_prefix` '{prefix}' is not {ethertype}.")
    given = {**options, "ethertype": ethertype, "remote_ip_prefix": prefix}
    given["remote_group_id"] = remote_id(remote) if remote else None
    rule = Rule.of(given)
    low, high = rule.port_range_min, rule.port_range_max
    if rule.protocol in _PORT_PROTOCOLS and (low, high) != (None, None):
        low, high = low if low is not None else high, high if high is not None else low
        if not (low and high and 1 <= low <= high <= 65535):
            raise InvalidInput(
                f"The port range {low} to {high} is not valid: ports go from 1 to 65535, the lower first."
            )
        return Rule.of({**given, "port_range_min": low, "port_range_max": high})
    if (low, high) != (None, None) and rule.protocol not in ("icmp", "ipv6-icmp"):
        raise InvalidInput("A security group rule with ports needs a `protocol` that has ports, such as tcp or udp.")
    return rule
