# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `dns`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ...._cloud.connection import Cloud
from ...._core.errors import CloudError, InvalidInput
from ...model.group import MOST_MEMBERS, Group
from ...options.declaring import Declared
from ..floating_ip.model import FLOATING_IP
from . import outage
from .model import DNS, Dns, Recordset
from .reading import listing

_LONGEST_TTL = 2**31 - 1
_LONGEST_NAME = 254


def declare(task: Declared, group: Group) -> Group:
    if (given := task.options[DNS.name]) is not None:
        group = DNS.set(group, _parse(task, group, given) if given["enabled"] else None)
    if (down := outage.of(task.before)) and (DNS.of(group) or DNS.of(task.before.group)):
        for setting in (DNS, FLOATING_IP):
            if setting.of(group) != setting.of(task.before.group):
                raise CloudError(f"`{setting.name}` of group '{group.name}' cannot be changed now. {down.remark}")
    if (settings := DNS.of(group)) and settings.ptr and not FLOATING_IP.of(group):
        raise InvalidInput(
            f"`dns.ptr` needs `floating_ip` in group '{group.name}': Designate keeps reverse records only for floating "
            "IPs. Turn that on, or give `dns` without `ptr`."
        )
    return group


def _parse(task: Declared, group: Group, options: Mapping[str, Any]) -> Dns:
    stored = DNS.of(group)
    wanted = _plain(options["zone"] or "") or (stored.zone.lower() if stored else "")
    if not wanted:
        raise InvalidInput("`dns` needs a `zone`, such as example.com.")
    if not 1 <= options["ttl"] <= _LONGEST_TTL:
        raise InvalidInput(f"`dns.ttl` must be from 1 to {_LONGEST_TTL} seconds, not {options['ttl']}.")
    in_use = stored and (
        outage.of(task.before) or any(it.zone_id == stored.zone_id for it in task.before.own(Recordset))
    )
    known = (stored.zone, stored.zone_id) if stored and wanted in (stored.zone.lower(), f"{stored.zone_id}.") else None
    name, zone_id = known if known and in_use else _find(task.resolver.cloud, wanted, known)
    settings = Dns(name, zone_id, options["ttl"], options["ptr"])
    if len(settings.name_of(group.member_name(MOST_MEMBERS))) > _LONGEST_NAME:
        raise InvalidInput(f"The members' names would be too long for DNS in {name} Use a shorter zone or group name.")
    return settings


def _plain(zone: str) -> str:
    """As names are compared: ASCII, in lower case, with a final dot."""
    text = zone.strip().strip(".").lower()
    try:
        text = text.encode("idna").decode()
    except UnicodeError:
        text = "?"
    if not re.fullmatch(r"[a-z0-9_.-]*", text):
        raise InvalidInput(f"`dns.zone` must be a zone's id or a name such as example.com., not '{zone}'.")
    return text and f"{text}."


def _find(cloud: Cloud, wanted: str, known: tuple[str, str] | None) -> tuple[str, str]:
    """The zone that the group has had stays its own if it is gone, so that the rest of the task goes on."""
    if not cloud.offers("dns"):
        raise InvalidInput(
            "`dns` needs Designate, but the cloud's catalog lists no service of the type `dns` for this region and "
            "interface. Leave `dns` out, or check `region_name` and `interface`."
        )
    zones = [it for it in listing(cloud, "/zones", "zones") if it["action"] != "DELETE"]
    found = [it for it in zones if wanted in (it["name"].lower(), f"{it['id']}.")]
    if known and not found:
        return known
    if not found:
        names = sorted(it["name"] for it in zones)
        others = f"Its zones are {', '.join(names[:10])}{' and more.' * (len(names) > 10)}" if names else "It has none."
        raise InvalidInput(f"The project has no DNS zone '{wanted}'. {others} Create the zone first, or name another.")
    if len(found) > 1:
        ids = ", ".join(sorted(it["id"] for it in found))
        raise InvalidInput(f"Several DNS zones are called '{wanted}'. Give one of their ids: {ids}.")
    if found[0]["type"] != "PRIMARY":
        raise InvalidInput(f"The DNS zone '{wanted}' is a copy of another server's, and cannot be written to.")
    return found[0]["name"], found[0]["id"]
