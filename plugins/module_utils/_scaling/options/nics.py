# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `nics`. The networks and subnets in the result are still the user's names."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..._core.errors import InvalidInput
from ..model.spec import AddressPair, Nic

_STARTS = ("net-id", "net-name", "port-id", "port-name")
_KEYS = ("net-name", "net-id", "tag", "subnet", "allowed_address_pairs", "vnic_type", "port_security")
_SPELLINGS = {
    **{key.replace("-", "_"): key for key in _KEYS},
    **dict.fromkeys(("subnet_id", "subnet_name"), "subnet"),
    "port_security_enabled": "port_security",
    "binding:vnic_type": "vnic_type",
}
_ONE_SERVER_ONLY = ("port", "fixed_ip", "v4_fixed_ip", "v6_fixed_ip")
_VNIC_TYPES = (
    "normal direct direct-physical macvtap baremetal virtio-forwarder smart-nic vdpa accelerator-direct "
    "accelerator-direct-physical remote-managed"
)
_TRUTH = {**dict.fromkeys(("true", "yes", "on", "1"), True), **dict.fromkeys(("false", "no", "off", "0"), False)}


def pairs(option: str, text: str) -> list[tuple[str, str]]:
    parts = [part.partition("=") for part in text.split(",") if part.strip()]
    if not all(equals for key, equals, value in parts):
        raise InvalidInput(f"As a string, `{option}` must have the form key=value,key=value. Write it as YAML instead.")
    return [(key.strip(), value.strip()) for key, equals, value in parts]


def parse_nics(items: Iterable[Any]) -> tuple[Nic, ...]:
    entries: list[dict[str, Any]] = []
    for item in items:
        if isinstance(item, Mapping):
            entries.append(dict(item))
            continue
        for key, value in pairs("nics", str(item)):  # one string may hold several NICs
            if _SPELLINGS.get(key, key) in _STARTS or not entries:
                entries.append({})
            entries[-1][key] = value
    return tuple(map(_nic, entries))


def _nic(given: Mapping[str, Any]) -> Nic:
    entry = {_known(str(key)): value for key, value in given.items()}
    text = {key: "" if entry.get(key) is None else str(entry[key]).strip() for key in _KEYS}
    if not (network := entry.get("net-id") or entry.get("net-name")):
        raise InvalidInput("Each of `nics` needs a `net-name` or a `net-id`.")
    if (vnic_type := text["vnic_type"].lower() or "normal") not in _VNIC_TYPES.split():
        raise InvalidInput(f"A NIC's `vnic_type` must be one of {', '.join(_VNIC_TYPES.split())}, not '{vnic_type}'.")
    if (secure := text["port_security"].lower()) and secure not in _TRUTH:
        raise InvalidInput(f"A NIC's `port_security` must be true or false, not '{secure}'.")
    listed = entry.get("allowed_address_pairs") or []
    address_pairs = set(map(_address_pair, listed if isinstance(listed, list) else [listed]))
    return Nic(
        str(network),
        str(entry["tag"]) if entry.get("tag") else None,
        port_security=_TRUTH.get(secure, True),
        own_port_security=bool(secure),
        subnet_id=text["subnet"] or None,
        address_pairs=tuple(sorted(address_pairs, key=str)),
        vnic_type=vnic_type,
    )


def _known(key: str) -> str:
    plain = key.replace("-", "_")
    if plain in _SPELLINGS:
        return _SPELLINGS[plain]
    if plain.startswith(_ONE_SERVER_ONLY):
        raise InvalidInput(
            f"`{key}` cannot be part of a launch configuration's `nics`: each member gets ports and fixed addresses of "
            "its own. Use `net-name` or `net-id`, and to choose the addresses give the scaling_group `fixed_ips`."
        )
    raise InvalidInput(f"`{key}` is not an option of `nics`. They are: {', '.join(_KEYS)}.")


def _address_pair(given: Any) -> AddressPair:
    entry = given if isinstance(given, Mapping) else {"ip_address": given}
    if "ip_address" not in entry or set(entry) - {"ip_address", "mac_address"}:
        raise InvalidInput("Each of `allowed_address_pairs` has an `ip_address`, and may have a `mac_address`.")
    text, mac = str(entry["ip_address"]).strip(), str(entry.get("mac_address") or "").strip().lower().replace("-", ":")
    try:
        address = ipaddress.ip_network(text) if "/" in text else ipaddress.ip_address(text)
    except ValueError:
        raise InvalidInput(
            f"'{text}' in `allowed_address_pairs` is neither an IP address nor a network such as 10.0.0.0/24."
        ) from None
    if mac and not re.fullmatch(r"[0-9a-f]{2}(:[0-9a-f]{2}){5}", mac):
        raise InvalidInput(f"'{mac}' in `allowed_address_pairs` is not a MAC address such as \"fa:16:3e:00:00:01\".")
    if address.is_multicast or (mac and int(mac[:2], 16) & 1):
        raise InvalidInput(f"Neutron allows no multicast address in `allowed_address_pairs`: {text} {mac}".strip())
    return AddressPair(str(address), mac or None)
