# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Waits for SSH and cloud-init on a member, for the roles. A new server's host keys are first taken from its console
log."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import cache
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action.wait_for_connection import ActionModule as WaitForConnection
from ansible.utils.display import Display

from ..module_utils._ansible import connection
from ..module_utils._cloud.connection import Cloud, connect
from ..module_utils._core.errors import FlotillaError
from ..plugin_utils import _cloud_init, _console, _owed_handlers, _ssh
from ..plugin_utils._cloud_init import State, Status

_LEAST_SECONDS = 10
"""For the login itself, however long the console has taken."""


class ActionModule(WaitForConnection):  # type: ignore[misc,unused-ignore]
    _VALID_ARGS = frozenset({"timeout", "new_server", "cloud", "cloud_init_timeout", "has_served", "journal"})

    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        task: Any = self._task
        seconds = int(task.args["timeout"])
        deadline = time.monotonic() + seconds
        if task.args["new_server"] and self._connection.transport == "ssh":
            self._learn_keys(task.args["new_server"], task.args["cloud"], deadline)
        task.args["timeout"] = max(int(deadline - time.monotonic()), min(seconds, _LEAST_SECONDS))
        patience = int(task.args["cloud_init_timeout"])
        if patience and _owed_handlers.has_shell(self):
            status = _cloud_init.wait(self._look, task.args["timeout"], patience)
            if failure := _judge(status, task_vars["inventory_hostname"], patience, bool(task.args["has_served"])):
                return failure
            task.args["timeout"] = seconds
        result = super().run(tmp, task_vars)  # type: ignore[no-untyped-call,unused-ignore]
        return result if result.get("failed") else {**result, "owed": _owed_handlers.read(self, task.args["journal"])}

    def _look(self) -> str:
        """Without `become`, whose user or program cloud-init may have yet to make."""
        action: Any = self
        try:
            result = action._low_level_execute_command(_cloud_init.LOOK, sudoable=False)
        except (AnsibleError, OSError) as error:
            with suppress(AnsibleError, OSError):
                action._connection.reset()
            return str(error)
        return str(result["stdout"] or result["stderr"])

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


def _judge(status: Status, name: str, patience: int, has_served: bool) -> dict[str, Any] | None:
    """The task's failure, if any. An old error is nothing against a server that has served since."""
    if status.state is State.UNREACHABLE:
        return {"failed": True, "msg": f"timed out waiting for SSH: {status.reason}"}
    reason = f": {status.reason}." if status.reason else "."
    said = {
        State.FAILED: f"cloud-init failed on {name}{reason}",
        State.RUNNING: f"cloud-init has not ended on {name} after {patience} s{reason}",
        State.DEGRADED: f"cloud-init ended with warnings on {name}. `cloud-init status --long` shows them there.",
        State.UNREADABLE: f"The roles go on without the status of cloud-init on {name}{reason}",
    }.get(status.state)
    if status.state is State.FAILED and not has_served:
        return {"failed": True, "msg": f"{said} See /var/log/cloud-init-output.log there.", "cloud_init": "failed"}
    if status.state is State.RUNNING and not has_served:
        advice = "`scaled_service_cloud_init_timeout` sets the wait, and 0 turns it off."
        return {"failed": True, "msg": f"{said} {advice}", "cloud_init": "running"}
    if said:
        Display().warning(said)
    return None
