# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What follows the first play of a scaling playbook: a play for each batch of members, and for each step."""

from __future__ import annotations

import json
from dataclasses import replace
from itertools import groupby

from ansible import context
from ansible.utils.display import Display

from .. import _owed_handlers
from .._internals import Stage, as_data, noting_handlers
from .._project import ROLES
from . import hosts
from .group_run import ADDED, REMOVING, Run, View, hook_failure, members
from .role_run import RoleRun, unsealed
from .variables import TIERS, is_a_result

STEP, _LOGIN, _ENDED = "__lifecycle_step", "__lifecycle_login", "__lifecycle_ended"
RECEIPTS = "__lifecycle_receipts"
_GATHER = {"name": "Gather facts", "ansible.builtin.gather_facts": None}
_TOUCH = {"name": "Reach the member", "ansible.builtin.raw": "exit 0", "become": False, "changed_when": False}
_ROLES_ENDED = {"name": "Record the end of the roles", "flotilla.openstack.roles_ended": None, "register": _ENDED}

_conducted: set[str] = set()
_left_by_roles: dict[str, set[str]] = {}
"""By host: the variables that its roles have set. They would outlast the version that they were worked out from."""


def conduct(stage: Stage) -> None:
    if is_a_result(stage.extra_variables.get(TIERS)):
        del stage.extra_variables[TIERS]
    stage.begin()
    handle = stage.set_by_tasks(stage.localhost)[0].get(STEP, {}).get("run")
    if handle is None or handle in _conducted:  # the play is no first step, or was skipped
        return
    _conducted.add(handle)
    inventory = hosts.Inventory(stage.hosts)
    while True:
        state = RoleRun.load(handle)
        inventory.update(state, check_mode=bool(context.CLIARGS.get("check")))
        if state.is_over:
            return
        if (run := state.current) and run.roles:
            state.current = _attend(stage, run)
            state.save()
        elif run and not stage.on_localhost({"name": f"Run the hooks of {run.name}", "tasks": [_tasks("hooks.yml")]}):
            return
        stage.set_by_tasks(stage.localhost)[0][STEP] = {"run": handle}  # whatever a hook has done
        name = f"Go on with {run.name}" if run else f"Go on with {', '.join(state.waiting)}"
        if not stage.on_localhost({"name": name, "tasks": [_tasks("step.yml")]}):
            return


def _attend(stage: Stage, run: Run) -> Run:
    """Members that are to run different versions get a play each, since a play's variables hold for all its hosts."""

    def version(hook: View) -> tuple[bool, str, bytes]:
        return hook["kind"] == ADDED, hook["kind"], unsealed(run.key, hook["vars"]) if hook["vars"] else b"{}"

    receipts, reasons = list[str](), dict(run.reasons)
    for (added, _kind, stored), found in groupby(sorted(run.due, key=version), version):
        batch = _Batch(stage, run, {hook["member"]["name"]: hook for hook in found}, json.loads(stored))
        receipts += batch.run(added=added)
        reasons |= batch.reasons
    stage.set_by_tasks(stage.localhost)[0][RECEIPTS] = receipts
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
        hooks, receipts = self._hooks, list[str]()
        with_roles = [name for name, hook in hooks.items() if hook["roles"]]
        without_roles = [name for name in hooks if name not in with_roles]
        logins = self._log_in(with_roles) if with_roles else {}
        owed = {name: list(login["owed"]) for name, login in logins.items() if "owed" in login}
        failed = self._run_roles(owed, added=added) if owed else set()
        for name, login in logins.items():
            hook, ended = hooks[name], self._ended(name)
            if "cloud_init" in login:
                self.reasons[hook["receipt"]] = str(login["msg"])
            if name not in owed:
                without_roles += [name] * hook["may_be_unreachable"]
            elif ended == ("hook" if hook["file"] else "roles"):
                receipts += [hook["receipt"]] * (name not in failed)
            elif name not in failed:
                self.reasons[hook["receipt"]] = (
                    f"A task ended the play for {name} before its roles and hook had finished. Leave out "
                    "`meta: end_play` and `meta: end_host`, and skip tasks with `when`."
                )
            elif ended:
                self.reasons[hook["receipt"]] = hook_failure(hook)
            # cloud-init does not run again, so a server on which it failed is made afresh, as if the roles had.
            if not ended and (name in owed or login.get("cloud_init") == "failed"):
                receipts.append(hook["begun"])
        if names := [name for name in without_roles if hooks[name]["file"]]:
            play = {"name": f"Run the hook for {', '.join(names)}", "tasks": _hook()}
            failed = self._stage.on_members(names, play, self._variables, self._hidden)
            failed |= {name for name in names if not self._ended(name)}
        return receipts + [hooks[name]["receipt"] for name in without_roles if name not in failed]

    def _ended(self, name: str) -> str:
        """A host that has not failed may still have left the play early."""
        return str(self._stage.set_by_tasks(name)[0].pop(_ENDED, {}).get("part", ""))

    def _log_in(self, names: list[str]) -> dict[str, View]:
        play = {"name": f"Log in to {', '.join(names)}", "tasks": [_tasks("login.yml")]}
        self._stage.on_members(names, play, self._variables, self._hidden)
        return {name: self._stage.set_by_tasks(name)[0].pop(_LOGIN, {}) for name in names}

    def _run_roles(self, owed: dict[str, list[str]], *, added: bool) -> set[str]:
        """`owed` has the handlers that an earlier run has left undone on each member."""
        stage, names, before = self._stage, list(owed), dict[str, set[str]]()
        for name in names:
            stale = [*self._own, *(_left_by_roles.pop(name, ()) if added else ())]
            for variables in stage.set_by_tasks(name):
                for key in stale:
                    variables.pop(key, None)
            before[name] = set().union(*stage.set_by_tasks(name))
        removal = self._hooks[names[0]]["kind"] == REMOVING
        play = {
            "name": f"Run the {'removal roles' if removal else 'roles'} on {', '.join(names)}",
            "pre_tasks": [_GATHER],
            "roles": list(self._hooks[names[0]]["roles"]),
            # In this play, since a hook may use the roles' defaults and handlers.
            "post_tasks": [_ROLES_ENDED, *(_hook() if self._hooks[names[0]]["file"] else ())],
        }
        if notified := sorted({it for handlers in owed.values() for it in handlers}):
            gone = {"name": "Pass over handlers that the roles no longer have", "ansible.builtin.meta": "noop"}
            play |= {"tasks": [_tasks("owed.yml")], "handlers": [gone | as_data({"listen": notified})]}
        journals = {name: self._hooks[name]["journal"] for name in names}
        with noting_handlers(journals):
            failed = stage.on_members(names, play, self._variables | {"__lifecycle_owed": owed}, self._hidden)
            if unsent := [name for name in names if _owed_handlers.is_waiting(journals[name])]:
                play = {"name": f"Note the handlers that are owed on {', '.join(unsent)}", "tasks": [_TOUCH]}
                stage.on_members(unsent, play, self._variables, self._hidden)
        for name in names if added else ():
            _left_by_roles[name] = set().union(*stage.set_by_tasks(name)) - before[name]
        return failed


def _tasks(file: str) -> View:
    return {"ansible.builtin.import_tasks": str(ROLES / "lifecycle/tasks" / file)}


def _hook() -> list[View]:
    ended = {"name": "Record the end of the hook", "ansible.builtin.set_fact": {_ENDED: {"part": "hook"}}}
    return [_tasks("hook_beside_roles.yml"), ended]
