# SPDX-License-Identifier: GPL-3.0-or-later
"""Network namespaces. The sandbox's own has no name and no route out, and ends with its last process."""

import ctypes
import os
import subprocess
from pathlib import Path

from ..errors import SandboxError

_CLONE_NEWNET = 0x40000000


def close_off() -> None:
    """Move this thread, and all that it starts from now on, to a new namespace that has only a loopback."""
    _call("unshare", _CLONE_NEWNET)
    ip(None, "link set lo up")


def enter(namespace: Path) -> None:
    """Move this thread, and all that it starts from now on."""
    try:
        with namespace.open() as file:
            _call("setns", file.fileno(), _CLONE_NEWNET)
    except PermissionError as error:
        raise SandboxError("Only root can reach a sandbox with real guests.") from error


def ip(namespace: str | None, *commands: str) -> None:
    inside = ["-n", namespace] if namespace else []
    subprocess.run(["ip", *inside, "-batch", "-"], input="\n".join(commands) + "\n", text=True, check=True)


def inside(namespace: str, *command: str | Path) -> list[str | Path]:
    return ["ip", "netns", "exec", namespace, *command]


def _call(function: str, *arguments: int) -> None:
    """Python's own `os.unshare` and `os.setns` came with 3.12."""
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        cause = os.strerror(ctypes.get_errno())
        raise SandboxError(f"Real guests need network namespaces, and {function} failed here: {cause}.")
