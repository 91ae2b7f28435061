# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The first task of each role: checks its variables, and tells which of the play's hosts is to act for all.

Ansible runs a role for each host, and `run_once` for each batch of `serial`. Hosts that ask for the same, at the same
place in a play, get one run. Hosts that ask for different things get one each.
"""

from __future__ import annotations

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from ..module_utils._core.errors import InvalidInput
from ..plugin_utils._runs.variables import TIERS, Variables

_ADD_UP = ("scale", "autoscale", "host_maintenance", "host_balance", "policy_compliance")
"""A second run of these does more. The others find their work done, so each batch of `serial` gets a fresh look."""


class ActionModule(ActionBase):  # type: ignore[misc,unused-ignore]
    _VALID_ARGS = frozenset({"role"})
    _requires_connection = False

    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        task: Any = self._task
        role = task.args["role"]
        try:
            given = Variables.of_task(task_vars, self._loader).of_role(role, leave_out=[TIERS])
        except InvalidInput as error:
            return {"failed": True, "msg": str(error)}
        if len(task_vars["ansible_play_hosts_all"]) < 2:
            return {"acts": True}

        batch = [] if role in _ADD_UP else task_vars["ansible_play_batch"]
        asked = json.dumps([list(_place(task)), batch, given, self._clouds(task_vars)], sort_keys=True, default=str)
        # A loop asks for the same again. Each host keeps the results that it has had, under these names.
        names = (f"__once_{hashlib.sha256(asked.encode()).hexdigest()[:16]}_{n}" for n in itertools.count())
        key = next(name for name in names if name not in task_vars)
        host = _first_to_ask(key, task_vars["inventory_hostname"])
        return {"acts": host == task_vars["inventory_hostname"], "host": host, "key": key}

    def _clouds(self, task_vars: Mapping[str, Any]) -> Any:
        """All else that can point two hosts at two clouds."""
        task: Any = self._task
        templar: Any = self._templar
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)  # type: ignore[no-untyped-call,unused-ignore]
        defaults = [it[name] for it in task.module_defaults or () for name in it if "openstack" in name]
        selectors = {name: value for name, value in environment.items() if name.startswith("OS_")}
        return [selectors, templar.template([defaults, task_vars.get("scaled_service_cloud")])]


def _place(task: Any) -> Iterator[str]:
    """The play, and the lines of the includes that lead to the task."""
    yield task.get_play()._uuid
    while task := task._parent:
        yield task.get_path()


def _first_to_ask(key: str, host: str) -> str:
    """Each host's task is a process of its own. They share this folder, which Ansible removes at the end."""
    claim = Path(constants.DEFAULT_LOCAL_TMP) / key
    with suppress(FileExistsError):
        claim.symlink_to(host.encode().hex())
    return bytes.fromhex(claim.readlink().name).decode()
