# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The handlers that a member's roles have notified and not yet run, kept on the member until the roles have ended.

Ansible forgets them if a task fails or the run is killed. The next run would find the files in place, restart nothing,
and leave the old release running under the new version's name.
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError

DUE, DONE = "due", "done"
_FOLDER = "~/.ansible"


def has_shell(action: Any) -> bool:
    """A POSIX one, on the member. A local connection has the controller's, as has one to a network appliance."""
    link = action._connection
    local = link.transport == "local" or getattr(link, "_remote_is_local", False)
    return not local and not getattr(link._shell, "_IS_WINDOWS", False)


def note(journal: str, word: str, names: Sequence[str]) -> None:
    """It waits on the controller for `send`, since not every task has a connection to the member."""
    with _waiting(journal).open("a", encoding="utf-8") as file:
        print(json.dumps([word, list(names)]), file=file)


def is_waiting(journal: str) -> bool:
    return _waiting(journal).exists()


def send(action: Any, journal: str) -> None:
    if is_waiting(journal) and has_shell(action):
        lines = shlex.quote(_waiting(journal).read_text(encoding="utf-8"))
        with suppress(AnsibleError, OSError):  # the task may have been a reboot
            _run(action, f"mkdir -p {_FOLDER} && printf %s {lines} >> {_path(journal)}")
            _waiting(journal).unlink()


def read(action: Any, journal: str) -> list[str]:
    return owed(_run(action, f"cat {_path(journal)} 2>/dev/null || true"))


def forget(action: Any, journal: str) -> None:
    _waiting(journal).unlink(missing_ok=True)
    _run(action, f"rm -f {_path(journal)}")


def owed(text: str) -> list[str]:
    """A login may print a banner, and a kill may cut a line short."""
    found: list[str] = []
    for line in text.splitlines():
        with suppress(ValueError, TypeError):
            word, names = json.loads(line)
            found = [it for it in found if it not in names] + [str(it) for it in names if word == DUE]
    return found


def _path(journal: str) -> str:
    return f"{_FOLDER}/{shlex.quote(f'flotilla-handlers-{journal}')}"


def _waiting(journal: str) -> Path:
    return Path(constants.DEFAULT_LOCAL_TMP, f"flotilla-handlers-{journal}")


def _run(action: Any, command: str) -> str:
    """Always as the login's user, whoever the task becomes."""
    return str(action._low_level_execute_command(command, sudoable=False)["stdout"]) if has_shell(action) else ""
