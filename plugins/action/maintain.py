# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes one step of the role host_maintenance. It is a part of that role, and may change with it.

`step` names it, and `subject` has the hosts or servers of one that needs them. All other options are the user's
`module_defaults`.
"""

from __future__ import annotations

import json
import secrets
from typing import Any

from ansible.errors import AnsibleError

from ..filter.given import given
from ..module_utils._core.errors import Code, FlotillaError
from ..plugin_utils import _internals
from ..plugin_utils._maintenance import store
from ..plugin_utils._maintenance.run import Progress, Run
from ..plugin_utils._maintenance.settings import ROLE, Settings, View, host_names
from ..plugin_utils._maintenance.steps import Steps
from ..plugin_utils._progress import ProgressAction
from ..plugin_utils._runs.description import Description
from ..plugin_utils._runs.variables import Variables

_FOR_ANSIBLE = ("warnings", "deprecations", "exception")


class ActionModule(ProgressAction):
    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        task: Any = self._task
        self._task_vars, self._variables = task_vars, Variables.of_task(task_vars, self._loader, task)
        self._for_ansible: View = {}
        result = self._begin() if task.args["step"] == "begin" else self._go_on()
        if not result.get("failed"):
            self._for_ansible.pop("exception", None)
        return _internals.as_data(result) | self._for_ansible

    @property
    def module(self) -> str:
        return self._module

    def _begin(self) -> View:
        task: Any = self._task
        variables = self._variables.of_role(ROLE)
        progress, handle = Progress(host_names(variables["hosts"])), secrets.token_hex(8)
        try:
            store.save(handle, Run(Settings.read(variables), progress, bool(task.check_mode)))
        except FlotillaError as error:
            return _failure(error) | {"result": progress.result}
        return {"changed": False, "run": handle}

    def _go_on(self) -> View:
        task: Any = self._task
        run = store.load(handle := store.handle_in(self._task_vars))
        run.settings = run.settings.with_options(_plain(self._variables.of_role(ROLE)))
        subject = [_plain(task.args["subject"])] if "subject" in task.args else []
        try:
            result: View = getattr(Steps(run, self._call), task.args["step"])(*subject)
        except FlotillaError as error:
            result = _failure(error)
        store.save(handle, run)
        return result

    def _call(self, module: str, options: View, *, only_plan: bool = False) -> View:
        task: Any = self._task
        args, check_mode = task.args, task.check_mode
        try:
            wanted = self._defaults(module) | self._cloud() | options
            self._module, task.check_mode = module, check_mode or only_plan
            task.args = {key: it for key, it in wanted.items() if it is not None}
            result = super().run(None, self._task_vars)
        except FlotillaError as error:
            return _failure(error)
        except AnsibleError as error:
            return {"failed": True, "msg": str(error), "code": Code.DEFECT.value}
        finally:
            task.args, task.check_mode = args, check_mode
        self._for_ansible = {key: result[key] for key in _FOR_ANSIBLE if key in result}
        own: View = _plain({key: it for key, it in result.items() if key not in (*_FOR_ANSIBLE, "invocation")})
        return own

    def _defaults(self, module: str) -> View:
        """Ansible has added those of the action group. It does not know which module this task stands for."""
        task: Any = self._task
        name = f"flotilla.openstack.{module}"
        written: View = next((it[name] for it in reversed(task.module_defaults or ()) if name in it), {})
        own: View = self._variables.evaluate("module_defaults", written)
        return {key: it for key, it in task.args.items() if key not in ("step", "subject")} | own

    def _cloud(self) -> View:
        """Read anew for each call, since it may hold a password and so is not stored with the run."""
        own = given({"cloud": self._variables.get(f"{ROLE}_cloud")})
        return own or Description(self._variables).tier("", ["cloud"]).settings


def _failure(error: FlotillaError) -> View:
    return {"failed": True, "msg": str(error), "code": error.code.value}


def _plain(value: Any) -> Any:
    """Whichever release of Ansible has wrapped it."""
    return json.loads(json.dumps(value, default=str))
