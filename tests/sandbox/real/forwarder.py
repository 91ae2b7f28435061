# SPDX-License-Identifier: GPL-3.0-or-later
"""The catalog says 127.0.0.1, so each host gets the sandbox's ports on its own loopback."""

import asyncio
import socket
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import namespaces


def start(hosts: Iterable[str], ports: Sequence[int]) -> None:
    with ThreadPoolExecutor(1) as thread:  # only that thread changes its namespace
        listeners = [it for found in thread.map(partial(_listen, ports), hosts) for it in found]
    threading.Thread(target=asyncio.run, args=[_serve(listeners)], daemon=True).start()


def _listen(ports: Sequence[int], host: str) -> list[socket.socket]:
    namespaces.enter(Path("/run/netns", host))
    return [socket.create_server(("127.0.0.1", port)) for port in ports]


async def _serve(listeners: list[socket.socket]) -> None:
    servers = [await asyncio.start_server(partial(_connect, it.getsockname()[1]), sock=it) for it in listeners]
    await asyncio.gather(*(server.serve_forever() for server in servers))


async def _connect(port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    except OSError:
        writer.close()
        return
    await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer), return_exceptions=True)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(1 << 18):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()
