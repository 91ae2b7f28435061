# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: lifecycle
short_description: Keep track of a run, for the collection's scaling roles
version_added: 0.2.0
author: The flotilla.openstack contributors
description:
  - This is a part of the role C(lifecycle), and may change with it. Use the other roles, or the playbooks.
options:
  _terms:
    description: What to work out. The keyword arguments depend on it.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Keep the result of the last step
  ansible.builtin.set_fact:
    result: "{{ lookup('flotilla.openstack.lifecycle', 'result') }}"
"""

RETURN = r"""
_raw:
  description: One answer.
  type: list
  elements: raw
"""

import json
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils import _failures, _internals
from ..plugin_utils._runs import hosts, plays
from ..plugin_utils._runs.description import ROLE
from ..plugin_utils._runs.group_run import View, members
from ..plugin_utils._runs.role_run import RoleRun, total
from ..plugin_utils._runs.variables import TIERS


class LookupModule(LookupBase):  # type: ignore[misc,unused-ignore]
    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        if terms[0] == "localhost":  # a play's `hosts` is the last thing that Ansible evaluates before it runs the play
            _internals.take_over(plays.conduct)
            return ["localhost"]
        if terms[0] == "failure":
            return [_failures.noted(**_plain(kwargs))]
        state = RoleRun.load(str(variables[plays.STEP]["run"]))
        run = state.current
        match terms[0]:
            case "rounds":
                return [list(range(0 if state.is_over else 1 + (run.batches if run else 0)))]
            case "due":
                return [[{**hook, "step": {"run": state.handle}} for hook in run.due] if run else []]
            case "members":
                return [members(run) if run else []]
            case "joining":
                found = ((it, hosts.joining(it, variables["groups"])) for it in state.groups)
                return [[{"name": name, "group": hosts.group(it)} for it, names in found for name in names]]
            case "hosts":
                return [[change for it in state.groups for change in hosts.changes(it, variables["hostvars"])]]
            case "result":
                return [state.result]
            case "by_name":
                return [_by_name(state, variables)]
            case "stats":
                return [_stats(state, variables)]
            case "summary":
                return [state.result["summary"]]
            case "report":
                result = state.result
                return [result.get("msg") or [*result["summary"], *state.remarks] or "Nothing to change."]
        raise AnsibleLookupError(f"Unknown term {terms[0]!r}.")


def _by_name(state: RoleRun, variables: Mapping[str, Any]) -> View:
    """Of every deployment in this playbook."""
    return {**_plain(variables.get(f"{TIERS}_result", {})), **(state.results if state.role == ROLE else {})}


def _stats(state: RoleRun, variables: Mapping[str, Any]) -> View:
    result = _plain(variables[f"{state.role}_result"])
    if state.role != ROLE:
        return {state.role: result}
    by_name = _by_name(state, variables)
    earlier = (it for name, it in by_name.items() if name not in state.results)
    return {ROLE: total([*earlier, result]), TIERS: by_name}


def _plain(value: Any) -> Any:
    """Whichever release of Ansible has wrapped it."""
    return json.loads(json.dumps(value, default=str))
