# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A group's dict options as its stored settings. None means that the setting is off."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..._cloud import compute, lookup
from ..._core.errors import InvalidInput
from .. import reading
from ..model.group import Group
from ..model.resources import Address, Snapshot
from ..model.settings import OWN_GROUP, FloatingIps, Heal, HealthCheck, Placement, RollingUpdate, Rule
from .resolving import Resolver

Options = Mapping[str, Any]

_PORT_PROTOCOLS = ("tcp", "udp", "sctp", "udplite", "dccp")


def floating_ip(options: Options, group: Group, snapshot: Snapshot, resolver: Resolver) -> FloatingIps | None:
    stored, wanted = group.floating_ip, options["network"]
    if not options["enabled"]:
        if options["retain"] and stored and not stored.retain:
            raise InvalidInput(
                "To keep the addresses, set `floating_ip.retain` in one task and turn it off in the next."
            )
        return None
    addresses = tuple(dict.fromkeys(_own_address(it.strip(), snapshot).ip for it in options["addresses"] or ()))
    allocated = {address.ip for address in snapshot.all(Address)}
    for slot in group.staying if stored else ():
        if slot.address in allocated and slot.address not in addresses:
            raise InvalidInput(
                f"`floating_ip.addresses` no longer lists {slot.address}, but {group.member_name(slot.number)} has it, "
                "and an address never leaves its slot. List it, or remove that member first."
            )
    network_id = network_name = None
    if stored and wanted and wanted in (stored.network_id, stored.network_name):
        network_id, network_name = stored.network_id, stored.network_name
    elif wanted or not addresses:
        network = resolver.external_network(wanted)
        network_id, network_name = network["id"], network["name"]
    nat = lookup.network(resolver.cloud, options["nat_destination"])["id"] if options["nat_destination"] else None
    return FloatingIps(network_id, network_name, addresses, options["retain"], nat)


def _own_address(wanted: str, snapshot: Snapshot) -> Address:
    address = next((it for it in snapshot.all(Address) if wanted in (it.ip, it.id)), None)
    if address is None:
        raise InvalidInput(f"The floating IP '{wanted}' is not allocated to this project. Allocate it first.")
    if address.mark:
        raise InvalidInput(
            f"The floating IP {address.ip} was allocated by group '{address.mark.group}', which may release it. "
            "To make it your own, clear its description."
        )
    return address


def rules(options: Iterable[Options], resolver: Resolver) -> tuple[Rule, ...]:
    return tuple(dict.fromkeys(_rule(it, resolver) for it in options))


def _rule(options: Options, resolver: Resolver) -> Rule:
    prefix, remote = options["remote_ip_prefix"], options["remote_group"]
    if prefix and remote:
        raise InvalidInput("A security group rule takes either `remote_ip_prefix` or `remote_group`.")
    try:
        implied = f"IPv{ipaddress.ip_network(prefix, strict=False).version}" if prefix else None
    except ValueError:
        raise InvalidInput(f"The `remote_ip_prefix` '{prefix}' is not a network such as 192.0.2.0/24.") from None
    ethertype = options["ether_type"] or implied or "IPv4"
    if implied and implied != ethertype:
        raise InvalidInput(f"The `remote_ip_prefix` '{prefix}' is not {ethertype}.")
    remote_id = resolver.security_group(remote) if remote and remote != OWN_GROUP else remote
    given = {**options, "ethertype": ethertype, "remote_group_id": remote_id}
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


def placement(options: Options, resolver: Resolver) -> Placement | None:
    if not options["enabled"]:
        return None
    policy, per_host, wanted = options["policy"], options["max_server_per_host"], options["server_group"]
    if wanted:
        found = reading.server_group(lookup.pick("server group", wanted, compute.server_groups(resolver.cloud)))
        if found.mark:
            raise InvalidInput(
                f"The server group '{wanted}' belongs to scaling group '{found.mark.group}' and goes when that does. "
                "To share a server group, create one of your own."
            )
        actual = found.placement or Placement("")
        if policy not in (None, actual.policy) or per_host not in (None, actual.max_server_per_host):
            raise InvalidInput(
                f"The server group '{wanted}' has the policy {actual.policy} with max_server_per_host "
                f"{actual.max_server_per_host}, and Nova cannot change that. Leave those options out."
            )
        return Placement(actual.policy, actual.max_server_per_host, found.id)
    if not policy:
        raise InvalidInput("`placement` needs a `policy` or a `server_group`.")
    if per_host is not None and (policy != "anti-affinity" or per_host < 1):
        raise InvalidInput("`max_server_per_host` must be at least 1, and goes only with the policy anti-affinity.")
    return Placement(policy, per_host or 1)


def rolling_update(options: Options) -> RollingUpdate | None:
    return RollingUpdate(**rollout_terms(options)) if options["enabled"] else None


def rollout_terms(options: Options) -> dict[str, Any]:
    """The fields of RollingUpdate that the options give or imply."""
    amounts = {name: parse_amount(name, options[name]) for name in ("max_unavailable", "max_surge", "canary")}
    terms = {name: value for name, value in {**amounts, "pause": options["pause"]}.items() if value is not None}
    if terms.get("max_surge", "0") != "0":
        terms.setdefault("max_unavailable", "0")
    elif terms.get("max_unavailable") == "0":
        raise InvalidInput("With `max_unavailable` 0 and no `max_surge`, no member could ever be replaced.")
    if "pause" in terms:
        _at_least(0, terms, "pause")
    return terms


def health_check(options: Options) -> HealthCheck | None:
    if not options["enabled"]:
        return None
    kind, port, path = options["type"], options["port"], options["path"]
    if kind == "status" and port is not None:
        raise InvalidInput("`health_check` has a `port`, so its `type` must be tcp or http.")
    port = 80 if port is None and kind == "http" else port
    if kind != "status" and not (port and 1 <= port <= 65535):
        raise InvalidInput(f"A `health_check` of type {kind} needs a `port` from 1 to 65535.")
    if not re.fullmatch(r"/[!-~]*", path):
        raise InvalidInput("The `path` of a `health_check` must begin with a slash, and be URL-encoded.")
    _at_least(0, options, "grace_period")
    _at_least(1, options, "interval", "timeout")
    _at_least(2, options, "unhealthy_threshold")
    return HealthCheck(**{name: value for name, value in {**options, "port": port}.items() if name != "enabled"})


def heal(options: Options) -> Heal:
    """Healing that is turned off stays stored, so that a scheduled healing job stands down too."""
    limit = parse_amount("max_unhealthy", options["max_unhealthy"]) or Heal.max_unhealthy
    return Heal(options["enabled"], limit, options["with_volumes"])


def parse_amount(name: str, value: Any) -> str | None:
    """A count or a percentage, in one spelling."""
    if value is None or value == "":
        return None
    match = re.fullmatch(r"([0-9]+) ?(%?)", str(value).strip())
    if not match or (match[2] and int(match[1]) > 100):
        raise InvalidInput(f"`{name}` must be a count such as 2, or a percentage up to 100%, not '{value}'.")
    return f"{int(match[1])}{match[2]}" if int(match[1]) else "0"


def check_together(group: Group) -> None:
    """The settings that rule each other out."""
    if group.placement and group.placement.policy == "affinity" and len(group.availability_zones) > 1:
        raise InvalidInput("The affinity policy keeps all members on one host, so they cannot spread over zones.")
    if group.rolling_update and group.rolling_update.max_surge != "0" and group.spec.data_volumes:
        raise InvalidInput(
            "`max_surge` cannot be used with `data_volumes`: the old and the new server cannot both hold the slot's "
            "volumes. Use `max_unavailable`."
        )
    nat = group.floating_ip.nat_network_id if group.floating_ip else None
    if nat and all(nic.network_id != nat for nic in group.spec.nics):
        raise InvalidInput("`floating_ip.nat_destination` must be one of the launch configuration's networks.")
    if group.security_group_rules and not any(nic.port_security for nic in group.spec.nics):
        raise InvalidInput("`security_group_rules` would have no effect: the members' networks have port security off.")


def _at_least(least: int, options: Options, *names: str) -> None:
    for name in names:
        if options[name] < least:
            raise InvalidInput(f"`{name}` must be at least {least}, not {options[name]}.")
