# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One step of a scaling role: it calls the modules until roles or hooks are due. The roles repeat it until it is over.

`step` has the `role` to begin, or the `run` to go on with. All other options are the user's `module_defaults`.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._core.errors import Code
from ..plugin_utils import _internals, _whereabouts
from ..plugin_utils._progress import ProgressAction
from ..plugin_utils._project import PLAYBOOKS, file_of
from ..plugin_utils._runs.plays import RECEIPTS
from ..plugin_utils._runs.role_run import RoleRun
from ..plugin_utils._runs.steps import Step
from ..plugin_utils._runs.variables import Variables, View

_FOR_ANSIBLE = ("warnings", "deprecations")


class ActionModule(ProgressAction):
    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        task: Any = self._task
        given, self._task_vars = task.args, task_vars
        self._defaults = {key: it for key, it in given.items() if key != "step"}
        self._shown: View = {"changed": False}
        self.check_mode = bool(task.check_mode)
        self.variables = Variables.of_task(task_vars, self._loader, task)
        try:
            if "run" in (asked := given["step"]):
                state = RoleRun.load(str(asked["run"]))
                Step(state, self).go_on(set(task_vars.get(RECEIPTS, ())))
            else:
                state = RoleRun(str(asked["role"]), file_of(task).is_relative_to(PLAYBOOKS), "teardown" in asked)
                Step(state, self).begin()
        finally:
            task.args = given
        state.save()
        return {**self._shown, "run": state.handle, "over": state.is_over}

    @property
    def module(self) -> str:
        return self._module

    def call(self, module: str, options: View, *, forecast: bool = False) -> View:
        """A failure is only returned: the servers that came up get their roles before the run fails."""
        task: Any = self._task
        self._module, task.args, task.check_mode = module, self._defaults | options, forecast or self.check_mode
        try:
            result = super().run(None, self._task_vars)
        except AnsibleError as error:
            return {"msg": str(error), "code": Code.DEFECT.value}
        finally:
            task.check_mode = self.check_mode
        for key in (it for it in _FOR_ANSIBLE if it in result):
            self._shown[key] = [*self._shown.get(key, ()), *result[key]]
        own = {key: it for key, it in result.items() if key not in (*_FOR_ANSIBLE, "invocation", "exception")}
        plain: View = json.loads(json.dumps(own, default=str))
        return plain

    def show(self, result: View) -> None:
        _whereabouts.announce(result)
        self._shown["changed"] |= bool(result.get("changed"))
        if "diff" in result:
            self._shown["diff"] = [*self._shown.get("diff", ()), *_internals.as_data({"it": [result["diff"]]})["it"]]

    def mistake_in(self, roles: Sequence[str], variables: Mapping[str, object]) -> str | None:
        return _internals.mistake_in(roles, variables, self._task)
