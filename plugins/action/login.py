# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Waits for SSH on a member, for the roles. A new server's host keys are first taken from its console log."""

from __future__ import annotations

import time
from functools import cache
from typing import Any

from ansible.plugins.action.wait_for_connection import ActionModule as WaitForConnection
from ansible.utils.display import Display

from ..module_utils._ansible import connection
from ..module_utils._cloud.connection import Cloud, connect
from ..module_utils._core.errors import FlotillaError
from ..plugin_utils import _console, _ssh

_LEAST_SECONDS = 10
"""For the login itself, however long the console has taken."""


class ActionModule(WaitForConnection):  # type: ignore[misc,unused-ignore]
    _VALID_ARGS = frozenset({"timeout", "new_server", "cloud"})

    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        task: Any = self._task
        seconds = int(task.args["timeout"])
        deadline = time.monotonic() + seconds
        if task.args["new_server"] and self._connection.transport == "ssh":
            self._learn_keys(task.args["new_server"], task.args["cloud"], deadline)
        task.args["timeout"] = max(int(deadline - time.monotonic()), min(seconds, _LEAST_SECONDS))
        return super().run(tmp, task_vars)  # type: ignore[no-untyped-call,unused-ignore]

    def _learn_keys(self, server_id: str, cloud: Any, deadline: float) -> None:
        option: Any = self._connection.get_option
        host = _ssh.host(str(option("host")), option)
        checked = option("host_key_checking") and host.options.get("stricthostkeychecking", "false") != "false"
        if not checked or (host.key_name == server_id and host.knows(server_id)):
            return

        @cache
        def login() -> Cloud:
            return connect(connection.sdk_settings(dict.fromkeys(connection.OPTIONS) | {"cloud": cloud}))

        def read_log() -> str:
            path, body = f"/servers/{server_id}/action", {"os-getConsoleOutput": dict[str, Any]()}
            return str(login().compute.post(path, body, repeatable=True).body.get("output") or "")

        try:
            _console.learn_keys(host, read_log, deadline)
        except (FlotillaError, OSError) as error:  # some clouds keep the log from members, and some hosts have none
            Display().v(f"The host keys of {server_id} were not taken from its console log. {error}")
