# SPDX-License-Identifier: GPL-3.0-or-later
"""A warm Python for the tasks of playbooks. Imports and compiling are nine tenths of what a short task costs."""

import atexit
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

_HERE = Path(__file__).parent


@cache
def environment() -> dict[str, str]:
    """The variables that send tasks to this process's server, which the first call starts."""
    folder = TemporaryDirectory(prefix="warm-")
    address = f"{folder.name}/socket"
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        command = [sys.executable, "-P", str(_HERE / "server.py"), folder.name, str(listener.fileno())]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    return {
        "PYTHONPATH": str(_HERE),
        "ANSIBLE_CALLBACK_PLUGINS": str(_HERE / "callback_plugins"),
        "HARNESS_WARM_SOCKET": address,
        "HARNESS_WARM_PREFIX": sys.prefix,
    }
