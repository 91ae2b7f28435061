# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: status
short_description: Work out what the role status asks, and what it has found
version_added: 0.3.0
author: The flotilla.openstack contributors
description:
  - This is a part of the role C(status), and may change with it. Use the role, or the playbook.
options:
  _terms:
    description: What to work out. The keyword arguments depend on it.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Check the role's variables
  ansible.builtin.debug:
    msg: "{{ lookup('flotilla.openstack.status', 'plan') }}"
"""

RETURN = r"""
_raw:
  description: One answer.
  type: list
  elements: dict
"""

import json
from collections.abc import Mapping
from typing import Any

from ansible import context
from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..filter.given import given
from ..module_utils._core.errors import InvalidInput
from ..plugin_utils import _status_verdict as verdict
from ..plugin_utils._runs.description import Description
from ..plugin_utils._runs.variables import Variables, View
from ..plugin_utils._status_command import completed


class LookupModule(LookupBase):  # type: ignore[misc,unused-ignore]
    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        known = Variables.of_task(variables, self._loader)
        match terms[0]:
            case "plan":  # it has no cloud's options in it, since they may hold a password
                try:
                    known.refuse_misspelt("status")
                    verdict.chosen(known.get("status_fail_on"))
                    return [{"calls": list(range(len(_calls(known))))}]
                except InvalidInput as error:
                    return [{"msg": str(error)}]
            case "options":
                return [_calls(known)[int(kwargs["call"])]]
            case "found":
                return [_joined(known, json.loads(json.dumps(kwargs["looped"], default=str)))]
            case "result":
                return [_result(kwargs["found"], verdict.chosen(known.get("status_fail_on")))]
        raise AnsibleLookupError(f"Unknown term {terms[0]!r}.")


def _calls(variables: Variables) -> list[View]:
    """The options of scaling_group_info, for each cloud that the service's tiers are in."""
    own = given({key: variables.get(f"status_{key}") for key in ("group", "health", "cloud")})
    name = str(own.get("group", "")).strip()
    options = {"health": own.get("health", True), **({"name": name, "must_exist": True} if name else {})}
    if "cloud" in own:
        return [options | {"cloud": own["cloud"]}]
    description = Description(variables)
    clouds = [description.tier(it, ["cloud"]).settings for it in ([name] if name else description.names or [""])]
    return [options | it for index, it in enumerate(clouds) if it not in clouds[:index]]


def _joined(variables: Variables, looped: View) -> View:
    """As one result of the module. Two names may stand for one project."""
    results, calls, groups = looped["results"], _calls(variables), dict[str, View]()
    options = {} if "awx_job_id" in variables.written else context.CLIARGS  # a job's files are gone after it
    typed = variables.get("status_cloud") or "scaled_service_cloud" in variables.extra
    for call, result in zip(calls, results, strict=True):
        cloud = call["cloud"] if isinstance(call.get("cloud"), str) else None
        for group in result["scaling_groups"]:
            if group["next"]:
                described = not typed and Description(variables).tier(group["name"], ["cloud"]).settings == given(
                    {"cloud": cloud}
                )
                group["next"] = completed(group["next"], options, cloud, described=described)
            groups.setdefault(group["id"], group)
    lists = {key: [it for result in results for it in result[key]] for key in ("unreadable", "orphans")}
    warnings = (it for result in (looped, *results) for it in result.get("warnings", ()))
    return {"scaling_groups": list(groups.values()), "warnings": list(dict.fromkeys(warnings)), **lists}


def _result(found: Mapping[str, Any], fail_on: list[str]) -> View:
    groups, failure = found["scaling_groups"], verdict.failure(found, fail_on)
    return {
        "groups": [it["name"] for it in groups],
        "serving": {it["name"]: it["serving"] for it in groups},
        "next": {it["name"]: it["next"] for it in groups if it["next"]},
        "findings": verdict.findings(found),
        **({"msg": failure} if failure else {}),
    }
