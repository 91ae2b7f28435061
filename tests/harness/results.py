# SPDX-License-Identifier: GPL-3.0-or-later
"""What runs of Ansible give back, and the checks on it."""

import json
from dataclasses import dataclass
from typing import Any

import yaml

from .process import TIMEOUT_SECONDS, Process

Result = dict[str, Any]

# From ansible-core 2.19 an uncaught exception shows no traceback, only a message that starts like this.
_CRASH_MESSAGES = ("Task failed:", "Module result deserialization failed", "MODULE FAILURE", "Unexpected ")


class TaskResults(list[Result]):
    """The result of each task, and in `output` all that ansible-playbook printed."""

    output = ""


@dataclass(frozen=True)
class PlaybookResult:
    rc: int
    output: str
    stats: Result  # what the plays gave to `set_stats`
    tasks: list[tuple[str, Result]]  # the name and result of each task, on each host

    @property
    def changed(self) -> list[str]:
        """The names of the tasks that reported a change."""
        return [name for name, result in self.tasks if result["changed"]]

    def __repr__(self) -> str:
        return f"<rc {self.rc}\n{self.output}>"


class PlaybookProcess(Process):
    def result(self, timeout: float = TIMEOUT_SECONDS) -> PlaybookResult:
        rc, path = self.wait(timeout), self.folder / "results"
        events = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
        stats = {key: value for event in events for key, value in event.get("stats", {}).items()}
        tasks = [(event["task"], event["result"]) for event in events if "task" in event]
        return PlaybookResult(rc, self.output, stats, tasks)


class ModuleProcess(Process):
    def result(self, timeout: float = TIMEOUT_SECONDS) -> Result:
        """The module's result, failed or not. A crash fails the test."""
        __tracebackhide__ = True
        rc = self.wait(timeout)
        try:
            return {"changed": False, "failed": False, **json.loads(self.stdout)}
        except ValueError:
            raise AssertionError(f"The module ended with status {rc} and no result:\n{self.output}") from None


def succeeded(module: str, result: Result) -> Result:
    __tracebackhide__ = True
    if result["failed"]:
        raise AssertionError(f"{module} failed: {result.get('msg')}\n{_describe(result)}")
    return result


def failed_cleanly(module: str, result: Result) -> Result:
    __tracebackhide__ = True
    if not result["failed"]:
        raise AssertionError(f"{module} should have failed:\n{_describe(result)}")
    if result.get("msg", "").startswith(_CRASH_MESSAGES) or "Traceback (most recent call last)" in json.dumps(result):
        raise AssertionError(f"{module} crashed: {result.get('msg')}\n{_describe(result)}")
    return result


def _describe(result: Result) -> str:
    return yaml.safe_dump({key: value for key, value in result.items() if key not in ("invocation", "msg")}, width=160)
