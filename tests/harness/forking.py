# SPDX-License-Identifier: GPL-3.0-or-later
"""Starting a module from a server process that has imported the collection and the SDK already.

Those imports are most of what a short run costs. The run is still a process of its own, which a test can stop or kill.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch

_CONTEXT = multiprocessing.get_context("forkserver")
_TURN = threading.RLock()  # starting one process polls all the others, and only one poll gets to read an exit status


class Fork:
    """`python -m ARGUMENTS`, with as much of Popen's interface as the harness uses."""

    def __init__(self, arguments: Sequence[str], *, env: Mapping[str, str], cwd: Path, folder: Path) -> None:
        self._process = _CONTEXT.Process(target=_run, args=(list(arguments), dict(env), cwd, folder), daemon=True)
        with _TURN:
            _start_server()
            self._process.start()
        self.pid = int(self._process.pid or 0)

    def poll(self) -> int | None:
        with _TURN:
            return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        started = time.monotonic()
        while (status := self.poll()) is None:
            if timeout is not None and time.monotonic() - started > timeout:
                raise subprocess.TimeoutExpired(self._process.name, timeout)
            time.sleep(0.02)
        return status


@cache
def _start_server() -> None:
    # Each child runs the main script again, up to its guard, so the server imports pytest too.
    _CONTEXT.set_forkserver_preload(["pytest", __name__, f"{__package__}.preloaded"])
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):  # older Pythons preload without our path
        forkserver.ensure_running()


def _run(arguments: list[str], env: dict[str, str], cwd: Path, folder: Path) -> None:
    for number, name in ((1, "stdout"), (2, "stderr")):
        with (folder / name).open("a") as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = arguments
    sys.modules.pop(arguments[0], None)
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
