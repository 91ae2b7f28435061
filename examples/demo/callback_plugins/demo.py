# SPDX-License-Identifier: GPL-3.0-or-later
"""Prints the demo's steps, what its role changed, its messages and any failure. The modules print their progress."""

from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "demo"

    def v2_playbook_on_play_start(self, play: Any) -> None:
        if play.name[0].isdigit():
            self._display.display(f"\n{play.name}", color="bright blue")

    def v2_runner_on_ok(self, result: Any) -> None:
        host = result.host.name
        if result.task.action == "ansible.builtin.debug":
            said = result.result["msg"]
            for line in [said] if isinstance(said, str) else said:
                self._display.display(f"  {line}")
        elif result.is_changed() and host != "localhost" and not result.task.delegate_to:
            self._display.display(f"  {host}: {result.task.get_name()}", color="yellow")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._display.display(f"  {result.host.name}: {result.task.get_name()}: {result.result.get('msg')}", "red")

    v2_runner_on_unreachable = v2_runner_on_failed
