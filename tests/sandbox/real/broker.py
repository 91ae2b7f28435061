# SPDX-License-Identifier: GPL-3.0-or-later
"""RabbitMQ, through which Nova's control plane reaches the hosts."""

import os
import subprocess

from ..layout import Layout
from ..settings import BROKER_PORT


def start(layout: Layout) -> subprocess.Popen[bytes]:
    home = layout.run / "broker"
    home.mkdir()
    (home / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{BROKER_PORT}\nlog.console.level = warning\n")
    variables = {
        "NODENAME": "sandbox@localhost",
        "CONFIG_FILE": home / "rabbitmq.conf",
        "CONF_ENV_FILE": home / "none",
        "ENABLED_PLUGINS_FILE": home / "plugins",
        "MNESIA_BASE": home,
        "LOG_BASE": home,
        # One scheduler that does not spin: the guests need the CPU.
        "SERVER_ADDITIONAL_ERL_ARGS": "+S 1:1 +sbwt none -kernel inet_dist_use_interface {127,0,0,1}",
    }
    environment = {f"RABBITMQ_{name}": str(value) for name, value in variables.items()}
    environment |= {"HOME": str(home), "PATH": os.defpath, "ERL_EPMD_ADDRESS": "127.0.0.1", "LANG": "C.UTF-8"}
    return subprocess.Popen(["/usr/lib/rabbitmq/bin/rabbitmq-server"], env=environment, cwd=home)
