# SPDX-License-Identifier: GPL-3.0-or-later
"""On the PYTHONPATH of a test's Ansible: hands each task's Python over to the server of server.py."""

import gc
import os
import sys


def _hand_over(address: str) -> None:
    import marshal
    import signal
    import socket

    server = socket.socket(socket.AF_UNIX)
    server.connect(address)
    socket.send_fds(server, [b"."], [0, 1, 2, os.open(".", os.O_RDONLY)])
    with server.makefile("rwb") as stream:
        stream.write(marshal.dumps((sys.argv, dict(os.environ))))
        stream.flush()
        pid = int(stream.readline())
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _frame: os.kill(pid, received))
        os._exit(int(stream.readline() or 1))


gc.set_threshold(200_000)  # Ansible's start makes much to scan and little to free
_is_task = len(sys.orig_argv) == 1 or "/AnsiballZ_" in sys.argv[0]
if _is_task and sys.prefix == os.environ.get("HARNESS_WARM_PREFIX"):
    _hand_over(os.environ["HARNESS_WARM_SOCKET"])
