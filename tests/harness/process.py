# SPDX-License-Identifier: GPL-3.0-or-later
"""A child process of a test."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .forking import Fork

TIMEOUT_SECONDS = 600


class Process:
    """Its output goes to files in `folder`, so it never blocks on a full pipe. `fork` is for `python -m` alone."""

    def __init__(
        self, command: Sequence[str | Path], *, env: Mapping[str, str], cwd: Path, folder: Path, fork: bool = False
    ) -> None:
        self.folder = folder
        self._process: Fork | subprocess.Popen[bytes]
        with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
            if fork:
                self._process = Fork([str(word) for word in command[2:]], env=env, cwd=cwd, folder=folder)
            else:
                self._process = subprocess.Popen(
                    command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
                )
        self.pid = self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def stdout(self) -> str:
        return (self.folder / "stdout").read_text(errors="replace")

    @property
    def output(self) -> str:
        return self.stdout + (self.folder / "stderr").read_text(errors="replace")

    def family(self) -> list[int]:
        """Its id, then those of its descendants."""
        return _family(self.pid)

    def signal(self, number: int) -> None:
        """Signal it and its descendants, some of which Ansible puts in sessions of their own."""
        if self.running:
            for pid in _family(self.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, number)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self._process.wait()

    def wait(self, timeout: float = TIMEOUT_SECONDS) -> int:
        __tracebackhide__ = True
        try:
            return self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"Still running after {timeout} s:\n{self.output}") from None


def _family(pid: int) -> list[int]:
    children: list[str] = []
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            children += (thread / "children").read_text().split()
    return [pid, *(descendant for child in children for descendant in _family(int(child)))]
