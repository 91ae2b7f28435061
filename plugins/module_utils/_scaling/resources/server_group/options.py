# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `placement`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...._cloud import compute, lookup
from ...._cloud.connection import Cloud
from ...._core.errors import InvalidInput, Refused
from ...model.group import Group
from ...options.declaring import Declared
from .model import PLACEMENT, Placement, ServerGroup, server_group


def declare(task: Declared, group: Group) -> Group:
    if (given := task.options[PLACEMENT.name]) is not None:
        group = PLACEMENT.set(group, _parse(given, task.resolver.cloud))
    placement, stored = PLACEMENT.of(group), PLACEMENT.of(task.before.group)
    if placement and placement.policy == "affinity" and len(group.availability_zones) > 1:
        raise InvalidInput("The affinity policy keeps all members on one host, so they cannot spread over zones.")
    lost = stored and stored.server_group_id and server_group(task.before) is None
    if placement != stored and not lost and any(member.server for member in task.before.members.values()):
        raise Refused(
            f"The `placement` of group '{group.name}' cannot change while it has members, because a server can "
            "join a server group only when it boots. Create another group. Scaling this one to 0 first also works, "
            "but deletes all of its servers at once."
        )
    return group


def _parse(options: Mapping[str, Any], cloud: Cloud) -> Placement | None:
    if not options["enabled"]:
        return None
    policy, per_host, wanted = options["policy"], options["max_server_per_host"], options["server_group"]
    if wanted:
        found = ServerGroup.of(lookup.pick("server group", wanted, compute.server_groups(cloud)))
        if found.mark:
            raise InvalidInput(
                f"The server group '{wanted}' belongs to scaling group '{found.mark.group}' and goes when that does. "
                "To share a server group, create one of your own."
            )
        actual = found.placement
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
