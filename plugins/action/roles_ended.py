# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The task after a member's roles and their handlers. None of those is owed any more."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils import _owed_handlers


class ActionModule(ActionBase):  # type: ignore[misc,unused-ignore]
    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        _owed_handlers.forget(self, task_vars["__lifecycle_hooks"][task_vars["inventory_hostname"]]["journal"])
        return {"part": "roles"}
