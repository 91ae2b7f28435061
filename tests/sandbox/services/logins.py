# SPDX-License-Identifier: GPL-3.0-or-later
"""SSH on the guests. A command runs as the sandbox's owner, so only the owner's key is accepted."""

import asyncio
import os
import signal
import socket
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

import asyncssh

from ..layout import Layout
from ..settings import SSH_PORT
from . import application, cloud_init, live_faults
from .databases import Server

Endpoint = tuple[str, int]

_KEY_TYPE = "ssh-ed25519"
_CHUNK_BYTES = 65536
_SUDO = """\
#!/bin/sh
# In place of sudo: a role with `become` must not gain rights on the machine that runs the sandbox.
while [ $# -gt 0 ]; do
    case $1 in
        -u | -p) shift 2 ;;
        -*) shift ;;
        *) break ;;
    esac
done
SUDO_USER=$USER exec "$@"
"""


class Logins:
    """Has an event loop in a thread of its own. `follow` and `answer` are for the thread that accepts connections."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.servers: Mapping[Endpoint, Server] = {}
        self.guests: set[_Guest] = set()
        self._authorized = asyncssh.import_authorized_keys(_write_files(layout))
        self._host_keys: dict[str, Any] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def follow(self, servers: Mapping[Endpoint, Server]) -> None:
        """Take note of who listens where, and end the connections to all others."""
        if servers != self.servers:
            self.servers = servers
            self._loop.call_soon_threadsafe(self._hang_up)

    def answer(self, connection: socket.socket, server: Server) -> None:
        asyncio.run_coroutine_threadsafe(self._serve(connection, server), self._loop)

    def _hang_up(self) -> None:
        for guest in list(self.guests):
            now = self.servers.get(guest.endpoint)
            if not now or now.id != guest.server.id:
                guest.hang_up()

    async def _serve(self, connection: socket.socket, server: Server) -> None:
        if server.id not in self._host_keys:
            self._host_keys[server.id] = asyncssh.generate_private_key(_KEY_TYPE)
            self.layout.home(server.id).mkdir(parents=True)
        guest = _Guest(self, server, connection.getsockname(), connection.getpeername())
        with suppress(OSError, asyncssh.Error):  # a port probe, or a client without the key
            await asyncssh.run_server(
                connection,
                server_factory=lambda: guest,
                server_host_keys=[self._host_keys[server.id]],
                authorized_client_keys=self._authorized,
                process_factory=guest.run,
                sftp_factory=lambda channel: _Files(channel, self.layout.home(server.id)),
                allow_scp=True,
                encoding=None,
                line_editor=False,
                agent_forwarding=False,
                gss_host=None,
            )


class _Guest(asyncssh.SSHServer):
    """One connection. What is not allowed here, such as passwords and listening ports, asyncssh refuses."""

    def __init__(self, logins: Logins, server: Server, endpoint: Endpoint, client: Endpoint) -> None:
        self.server, self.endpoint = server, endpoint
        self._logins, self._client = logins, client

    def connection_made(self, connection: Any) -> None:
        self._connection = connection
        self._logins.guests.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._logins.guests.discard(self)

    def hang_up(self) -> None:
        self._connection.abort()

    def connection_requested(self, dest_host: str, dest_port: int, orig_host: str, orig_port: int) -> Any:
        """As a bastion. No name is ever resolved, and the next guest sees this one's address."""
        return (dest_host, dest_port) in self._logins.servers and self._forward(dest_host, dest_port)

    async def run(self, session: Any) -> None:
        home = self._logins.layout.home(self.server.id)
        environment = {
            "HOME": str(home),
            "USER": session.get_extra_info("username"),
            "PATH": os.pathsep.join([str(self._logins.layout.ssh / "bin"), "/usr/local/bin", os.defpath]),
            "LANG": "C.UTF-8",
            "SERVER_NAME": self.server.name,
            "SERVER_ID": self.server.id,
            "SSH_CONNECTION": " ".join(map(str, (*self._client, *self.endpoint))),
            **cloud_init.environment(live_faults.current(self._logins.layout, self.server.project), self.server),
        }
        command = await asyncio.create_subprocess_shell(
            session.command or "sh",
            cwd=home,
            env=environment,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        )
        feeding = asyncio.create_task(_feed(session.stdin, command.stdin))
        closed = asyncio.create_task(session.wait_closed())
        ended = asyncio.gather(
            _copy(command.stdout, session.stdout), _copy(command.stderr, session.stderr), command.wait()
        )
        awaited: list[asyncio.Future[Any]] = [closed, ended]
        await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
        if not ended.done():
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)
        status = await command.wait()
        session.exit(status if status >= 0 else 128 - status)
        feeding.cancel()

    async def _forward(self, address: str, port: int) -> Any:
        try:
            _transport, forwarder = await asyncio.get_running_loop().create_connection(
                asyncssh.SSHForwarder, address, port, local_addr=(self.endpoint[0], 0)
            )
        except OSError as error:
            raise asyncssh.ChannelOpenError(asyncssh.OPEN_CONNECT_FAILED, str(error)) from None
        return asyncssh.SSHForwarder(forwarder)


class _Files(asyncssh.SFTPServer):
    """SFTP and scp, for which a relative path starts at the guest's home."""

    def __init__(self, channel: Any, home: Path) -> None:
        super().__init__(channel)
        self._home = home

    def map_path(self, path: bytes) -> bytes:
        return bytes(self._home / os.fsdecode(path))

    def exit(self) -> None:
        """OpenSSH's scp takes a missing status for a failure."""
        self.channel.exit(0)


async def _copy(source: Any, sink: Any) -> None:
    with suppress(OSError, asyncssh.Error):
        while data := await source.read(_CHUNK_BYTES):
            sink.write(data)
            await sink.drain()


async def _feed(source: Any, sink: Any) -> None:
    await _copy(source, sink)
    sink.close()


def _write_files(layout: Layout) -> str:
    """The client's key and settings, and the guests' stand-ins. Returns the public key."""
    layout.ssh.mkdir(mode=0o700)
    key = asyncssh.generate_private_key(_KEY_TYPE)
    layout.ssh_key.touch(mode=0o600)
    layout.ssh_key.write_bytes(key.export_private_key())
    settings = {
        "Port": SSH_PORT,
        "IdentityFile": f'"{layout.ssh_key}"',
        "IdentitiesOnly": "yes",
        "IdentityAgent": "none",
        "UserKnownHostsFile": f'"{layout.known_hosts}"',
    }
    layout.ssh_config.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    (layout.ssh / "bin").mkdir()
    for name, text in {"sudo": _SUDO, **cloud_init.PROGRAMS, **application.PROGRAMS}.items():
        (layout.ssh / "bin" / name).write_text(text)
        (layout.ssh / "bin" / name).chmod(0o700)
    return str(key.export_public_key().decode())
