# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs Ansible's tasks in forks of one process that has imported the SDK: `python server.py FOLDER LISTENER`.

Nothing of Ansible or the collection is loaded here, so a task still has only what Ansible gives it.
"""

import _imp
import atexit
import gc
import hashlib
import importlib
import marshal
import os
import select
import signal
import socket
import sys
import threading
import traceback
import zipimport
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType


def load_sdk() -> None:
    from keystoneauth1 import loading

    for service in ("compute.v2", "network.v2", "image.v2", "block_storage.v3", "placement.v1"):
        importlib.import_module(f"openstack.{service}._proxy")
    loading.get_plugin_loader("password")  # reads the entry points of every installed package


def _compile_once(folder: Path) -> None:
    """zipimport compiles each file of a payload twice in every task."""

    def compiled(name: str, source: bytes) -> CodeType:
        kept = folder / hashlib.sha256(source).hexdigest()
        if not kept.exists():
            draft = folder / str(os.getpid())
            draft.write_bytes(marshal.dumps(compile(source, name, "exec", dont_inherit=True)))
            draft.rename(kept)
        code: CodeType = marshal.loads(kept.read_bytes())
        _imp._fix_co_filename(code, name)  # type: ignore[attr-defined]
        return code

    zipimport._compile_source = compiled  # type: ignore[attr-defined]


def _stand_in_for(client: socket.socket) -> None:
    """Take over the client's streams, folder, arguments and environment, and die when it does."""
    *streams, folder = socket.recv_fds(client, 1, 4)[1]
    os.fchdir(folder)
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
    sys.argv, environment = marshal.load(client.makefile("rb"))
    os.environ.clear()
    os.environ.update(environment)
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in environment
    client.sendall(b"%d\n" % os.getpid())

    def follow() -> None:
        with suppress(OSError):
            client.recv(1)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def _run_script() -> int:
    main = sys.modules["__main__"] = ModuleType("__main__")
    try:
        exec(Path(sys.argv[0]).read_bytes() if sys.argv[0] else sys.stdin.buffer.read(), vars(main))
    except SystemExit as stop:
        return int(stop.code or 0)
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
    return 0


def _serve(listener: socket.socket) -> None:
    """Until stdin closes, which it does when the test process ends in any way."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as client:
            if not os.fork():
                try:
                    listener.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    _stand_in_for(client)
                    client.sendall(b"%d\n" % _run_script())
                finally:
                    os._exit(0)


if __name__ == "__main__":
    load_sdk()
    _compile_once(Path(sys.argv[1]))
    gc.freeze()
    _serve(socket.socket(fileno=int(sys.argv[2])))
