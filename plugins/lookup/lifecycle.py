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
- name: Note what the module returned
  ansible.builtin.set_fact:
    run: "{{ lookup('flotilla.openstack.lifecycle', 'next', run=run, call=call, batch=none) }}"
"""

RETURN = r"""
_raw:
  description: One answer.
  type: list
  elements: raw
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils import _failures, _hooks, _hosts, _lifecycle
from ..plugin_utils._lifecycle import Run, View

_RECEIPTS = "__lifecycle_receipts"


class LookupModule(LookupBase):  # type: ignore[misc,unused-ignore]
    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        given = json.loads(json.dumps(kwargs, default=str))  # plain data, whichever release of Ansible wrapped it
        if terms[0] == "start":
            return [_stored(_hooks.start(given["settings"], self._loader))]
        if terms[0] == "failure":
            return [_failures.noted(**given)]
        run, batch = Run(**given["run"]["state"]), given.get("batch")
        tried = [hook["member"]["name"] for hook in run.due] if batch is None else batch
        match terms[0]:
            case "terms":
                return [_lifecycle.terms(run, tried, _receipts(run, batch, variables))]
            case "news":
                return [_lifecycle.has_news(run, tried, _receipts(run, batch, variables))]
            case "next":
                run = replace(run, reasons=run.reasons | _reasons(batch or [], variables))
                run = _lifecycle.after_hooks(run, tried, _receipts(run, batch, variables))
                return [_stored(run if given["call"].get("skipped") else _lifecycle.after_call(run, given["call"]))]
            case "rounds":
                return [list(range(_lifecycle.rounds(run, batch)))]
            case "joining":
                return [_hosts.joining(run, variables["groups"])]
            case "hosts":
                return [list(_hosts.changes(run, variables["hostvars"]))]
        raise AnsibleLookupError(f"Unknown term {terms[0]!r}.")


def _stored(run: Run) -> View:
    """The run, with what the tasks and plays read from it."""
    batches = _lifecycle.batches(run)
    return {
        "state": asdict(run),
        "result": _lifecycle.outcome(run),
        "group": _hosts.group(run),
        "members": _lifecycle.members(run),
        "due": {hook["member"]["name"]: hook for hook in run.due},
        "hosts": [name for batch in batches for name in batch] or ["!all"],
        "serial": [len(batch) for batch in batches] or [0],
    }


def _receipts(run: Run, batch: list[str] | None, variables: Mapping[str, Any]) -> set[str]:
    """A hook leaves its receipt on the host that it ran on: the member, or without a batch the controller."""
    hosts = [variables["inventory_hostname"]] if batch is None else batch
    return {receipt for host in hosts for receipt in variables["hostvars"][host].get(_RECEIPTS, [])}


def _reasons(batch: list[str], variables: Mapping[str, Any]) -> dict[str, str]:
    left = (variables["hostvars"][host].get("__lifecycle_reason") for host in batch)
    return {str(it["receipt"]): str(it["text"]) for it in left if it}
