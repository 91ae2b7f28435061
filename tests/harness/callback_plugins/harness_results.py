# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes each task's result and the `set_stats` data where the test harness reads them."""

import json
import os
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "harness_results"
    CALLBACK_NEEDS_ENABLED = False

    def v2_runner_on_ok(self, result: Any) -> None:
        self._write_task(result, failed=False)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._write_task(result, failed=True)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._write_task(result, failed=True)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self._write_task(result, failed=False, skipped=True)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._write({"stats": stats.custom.get("_run", {})})

    def _write_task(self, result: Any, **outcome: bool) -> None:
        task, values = (result.task, result.result) if hasattr(result, "result") else (result._task, result._result)
        public = {key: value for key, value in values.items() if not key.startswith("_ansible")}
        self._write({"task": task.get_name(), "result": {"changed": False, **public, **outcome}})

    def _write(self, event: dict[str, Any]) -> None:
        with Path(os.environ["HARNESS_RESULTS"]).open("a") as file:
            file.write(json.dumps(event, default=str) + "\n")
