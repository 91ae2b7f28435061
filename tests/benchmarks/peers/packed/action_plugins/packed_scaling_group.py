# SPDX-License-Identifier: GPL-3.0-or-later
"""scaling_group as it would run without the launcher: Ansible packs it, as it does any module."""

from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        return self._execute_module(module_name="flotilla.openstack.scaling_group", task_vars=task_vars)
