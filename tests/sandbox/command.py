# SPDX-License-Identifier: GPL-3.0-or-later
"""Running a user's command against the sandbox."""

import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .errors import SandboxError
from .layout import Layout

_GRACE_SECONDS = 10


def client_environment(clouds: Path) -> dict[str, str]:
    """This process's environment, less all that could send a client to another cloud or through a proxy."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
    bypass = ",".join(filter(None, ["127.0.0.1,127.0.0.0/8", kept.get("no_proxy") or kept.get("NO_PROXY")]))
    return {**kept, "OS_CLIENT_CONFIG_FILE": str(clouds), "no_proxy": bypass, "NO_PROXY": bypass}


def ssh_args(layout: Layout) -> str:
    """For ANSIBLE_SSH_ARGS: the sandbox's port, key and known hosts, in place of the user's own SSH settings."""
    return f"-F {shlex.quote(str(layout.ssh_config))} -o ControlMaster=auto -o ControlPersist=60s"


def run(layout: Layout, command: Sequence[str]) -> int:
    """Run it as the cloud `demo`, and return its exit status as a shell would."""
    environment = {**client_environment(layout.clouds), "OS_CLOUD": "demo", "ANSIBLE_SSH_ARGS": ssh_args(layout)}
    try:
        process = subprocess.Popen(command, env=environment)
    except OSError as error:
        raise SandboxError(f"Cannot run {command[0]}: {error.strerror}.") from error
    try:
        status = process.wait()
    except BaseException:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
        raise
    return status if status >= 0 else 128 - status
