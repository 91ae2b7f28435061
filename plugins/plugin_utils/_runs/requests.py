# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What each role that acts on one group asks of which module. Pure."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE

from ...filter.given import given
from .tier import as_dict

View = dict[str, Any]

_TERMS = (
    *("max_unavailable", "max_surge", "method", "drifted", "pause", "canary", "rollback", "undo", "steps", "verify"),
    *("last", "action", "members", "request_id", "snapshot", "force"),
)


@dataclass(frozen=True)
class Request:
    module: str
    options: View
    later: View = field(default_factory=dict)
    """Options that differ after the first call."""

    def again(self) -> Request:
        return Request(self.module, given(self.options | self.later))


def of_role(role: str, variables: View) -> Request:
    """`variables` are the role's without their prefix, over those of the group's description. None is blank."""

    def taken(*keys: str) -> View:
        return {key: variables[key] for key in (*keys, "cloud", "timeout") if key in variables}

    match role:
        case "scale":
            amount = ("adjustment", "adjustment_type", "min_adjustment_step")
            options = taken("group", *amount, "cooldown", "ignore_cooldown", "request_id")
            return Request("scaling_adjustment", options, dict.fromkeys(amount) | {"adjustment": 0})
        case "autoscale":
            values = {"values": as_dict("autoscale_values", variables["values"])} if "values" in variables else {}
            options = taken("group", *["prometheus"] * bool(variables.get("prometheus"))) | values
            return Request("scaling_group_autoscale", options, {"prometheus": None, "values": None})
        case "heal":
            return Request("scaling_group_heal", taken("group", "max_unhealthy", "with_volumes"))
        case "standby":
            members = variables.get("members", [])
            named = members.replace(",", " ").split() if isinstance(members, str) else members
            options = taken("group") | {"members": named, "standby": variables.get("enabled", True)}
            return Request("scaling_group_member", options)
        case "power":
            return Request("scaling_group", given({"name": variables["group"], "power": variables["state"]}) | taken())
    terms = {key: variables[key] for key in _TERMS if key in variables}
    if "verify" in terms:
        is_off = str(terms["verify"]).strip().lower() in BOOLEANS_FALSE
        terms["verify"] = {"enabled": False} if is_off else as_dict("rollout_verify", terms["verify"])
    options = {"name": variables["group"], "rollout": terms}
    return Request("scaling_group", options | taken("launch_config", "launch_config_version", "prometheus"))


def only_recording(name: str, login: View) -> Request:
    """After a failure, a call only records the hooks that finished. An empty adjustment rolls nothing."""
    return Request("scaling_adjustment", {"group": name, "adjustment": 0, **login})
