# SPDX-License-Identifier: GPL-3.0-or-later
"""Prints what the demo's role changed, the playbooks' reports and any failure. The modules print their progress."""

from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "demo"

    def v2_runner_on_ok(self, result: Any) -> None:
        host = result.host.name
        if result.task.action == "ansible.builtin.debug":
            said = result.result["msg"]
            for line in [said] if isinstance(said, str) else said:
                self._display.display(f"  {line}")
        elif result.is_changed() and host != "localhost" and not result.task.delegate_to:
            self._display.display(f"  {host}: {result.task.get_name()}", color="yellow")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        where = "" if result.task.action == "ansible.builtin.debug" else f"{result.host.name}: {result.task.name}: "
        self._display.display(f"  {where}{result.result.get('msg')}", "red")

    v2_runner_on_unreachable = v2_runner_on_failed
