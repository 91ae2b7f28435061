# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What follows the first play of a scaling playbook: a play for each batch of members, and for each step."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from ansible import context
from ansible.utils.display import Display

from .._internals import Stage
from .._project import ROLES
from . import hosts
from .description import TIERS
from .group_run import ADDED, Run, View, members
from .role_run import RoleRun, unsealed

STEP, _LOGIN = "__lifecycle_step", "__lifecycle_login"
RECEIPTS = "__lifecycle_receipts"
_GATHER = {"name": "Gather facts", "ansible.builtin.gather_facts": None}

_conducted: set[str] = set()
_left_by_roles: dict[str, set[str]] = {}
"""By host: the variables that its roles have set. They would outlast the version that they were worked out from."""


def conduct(stage: Stage) -> None:
    if _is_a_result(stage.extra_variables.get(TIERS)):
        del stage.extra_variables[TIERS]
    stage.begin()
    handle = stage.set_by_tasks("localhost")[0].get(STEP, {}).get("run")
    if handle is None or handle in _conducted:  # the play is no first step, or was skipped
        return
    _conducted.add(handle)
    inventory = hosts.Inventory(stage.hosts)
    while True:
        state = RoleRun.load(handle)
        inventory.update(state, check_mode=bool(context.CLIARGS.get("check")))
        if state.is_over:
            return
        run, tasks = state.current, [_tasks("step.yml")]
        if run and run.roles:
            state.current = _attend(stage, run)
            state.save()
        elif run:
            tasks.insert(0, _tasks("hooks.yml"))
        name = f"Go on with {run.name}" if run else f"Go on with {', '.join(state.waiting)}"
        if not stage.on_localhost({"name": name, "tasks": tasks}):
            return


def _is_a_result(value: object) -> bool:
    """In a workflow, AWX gives each job what the earlier ones have published, as extra variables."""
    tiers = value.values() if isinstance(value, Mapping) else [None]
    return all(isinstance(it, Mapping) and "changed" in it for it in tiers)


def _attend(stage: Stage, run: Run) -> Run:
    """Members that are to run different versions get a play each, since a play's variables hold for all its hosts."""

    def version(hook: View) -> tuple[bool, bytes]:
        return hook["kind"] == ADDED, unsealed(run.key, hook["vars"]) if hook["vars"] else b"{}"

    receipts, reasons = list[str](), dict(run.reasons)
    for (added, stored), found in groupby(sorted(run.due, key=version), version):
        batch = _Batch(stage, run, {hook["member"]["name"]: hook for hook in found}, json.loads(stored))
        receipts += batch.run(added=added)
        reasons |= batch.reasons
    stage.set_by_tasks("localhost")[0][RECEIPTS] = receipts
    return replace(run, reasons=reasons)


class _Batch:
    def __init__(self, stage: Stage, run: Run, hooks: dict[str, View], variables: View) -> None:
        self._stage = stage
        self._hooks = dict(sorted(hooks.items(), key=lambda it: (len(it[0]), it[0])))
        self._own = [*variables, "scaled_service_vars"]
        self._hidden = [*self._own, *run.described]
        self._variables = variables | {
            "scaled_service_vars": variables,
            "scaled_service_members": members(run),
            "__lifecycle_hooks": hooks,
            "__lifecycle_cloud": run.login.get("cloud", ""),
        }
        self.reasons: dict[str, str] = {}
        for name in (it for it in variables if it in stage.extra_variables and not run.releases):
            Display().warning(
                f"The roles of {run.name} get `{name}` from their version, and not from the extra variable."
            )

    def run(self, *, added: bool) -> list[str]:
        """Returns the receipts."""
        hooks, receipts, failed = self._hooks, list[str](), set[str]()
        if names := [name for name, hook in hooks.items() if hook["roles"]]:
            failed = self._run_roles(names, added=added)
        for name in names:
            login, hook = self._stage.set_by_tasks(name)[0].pop(_LOGIN, {"failed": True}), hooks[name]
            if "cloud_init" in login:
                self.reasons[hook["receipt"]] = str(login["msg"])
            # cloud-init does not run again, so a server on which it failed is made afresh, as if the roles had.
            if name in failed and (not login.get("failed") or login.get("cloud_init") == "failed"):
                receipts.append(hook["begun"])
        if names := [name for name, hook in hooks.items() if hook["file"] and name not in failed]:
            play = {"name": f"Run the hook for {', '.join(names)}", "tasks": [_tasks("hook_beside_roles.yml")]}
            failed |= self._stage.on_members(names, play, self._variables, self._hidden)
        return receipts + [hook["receipt"] for name, hook in hooks.items() if name not in failed]

    def _run_roles(self, names: list[str], *, added: bool) -> set[str]:
        stage, before = self._stage, dict[str, set[str]]()
        for name in names:
            stale = [*self._own, *(_left_by_roles.pop(name, ()) if added else ())]
            for variables in stage.set_by_tasks(name):
                for key in stale:
                    variables.pop(key, None)
            before[name] = set().union(*stage.set_by_tasks(name))
        spares = any(self._hooks[name]["may_be_unreachable"] for name in names)
        play = {
            "name": f"Run the {'roles' if added else 'removal roles'} on {', '.join(names)}",
            "pre_tasks": [_tasks("login.yml"), *[_tasks("spare.yml")] * spares, _GATHER],
            "roles": list(self._hooks[names[0]]["roles"]),
        }
        failed = stage.on_members(names, play, self._variables, self._hidden)
        for name in names if added else ():
            _left_by_roles[name] = set().union(*stage.set_by_tasks(name)) - before[name]
        return failed


def _tasks(file: str) -> View:
    return {"ansible.builtin.import_tasks": str(ROLES / "lifecycle/tasks" / file)}
