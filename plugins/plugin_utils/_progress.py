# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A module cannot print while it runs. It can append to a file, which the controller shows if they share a machine."""

from __future__ import annotations

import fcntl
import multiprocessing
import os
import tempfile
import threading
from typing import IO, Any

from ansible.utils.display import Display

from ..module_utils._core.controller import LOCK_VARIABLE
from ..module_utils._core.progress import FILE_VARIABLE
from ._unpacked import UnpackedAction

_POLL_SECONDS = 0.3


class ProgressAction(UnpackedAction):
    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        task: Any = self._task
        local = getattr(self._connection, "transport", "") == "local"
        if not local or task.async_val or task.check_mode:
            return super().run(tmp, task_vars)
        ended = threading.Event()
        with tempfile.NamedTemporaryFile("r", encoding="utf-8", errors="replace", prefix="flotilla-") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            _unlock_if_orphaned(file)
            watcher = threading.Thread(target=_show, args=(file, ended), daemon=True)
            watcher.start()
            try:
                with self._also({LOCK_VARIABLE: file.name, FILE_VARIABLE: "" if task.no_log else file.name}):
                    return super().run(tmp, task_vars)
            finally:
                ended.set()
                watcher.join()


def _unlock_if_orphaned(file: IO[str]) -> None:
    """This worker outlives an ansible-playbook that is killed, and so does the module, which the lock tells."""
    if (parent := multiprocessing.parent_process()) and parent.pid != os.getppid():
        fcntl.flock(file, fcntl.LOCK_UN)


def _show(file: IO[str], ended: threading.Event) -> None:
    rest, last = "", False
    while not last:
        last = ended.wait(_POLL_SECONDS)
        _unlock_if_orphaned(file)
        *lines, rest = (rest + file.read()).split("\n")
        for line in lines:
            Display().display(f"  {line}")
