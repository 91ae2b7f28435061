# SPDX-License-Identifier: GPL-3.0-or-later
"""The guests: one process that answers HTTP and SSH for every running server, on its fixed and floating addresses."""

import gc
import json
import logging
import resource
import selectors
import socket
import threading
import time
from collections import Counter
from contextlib import suppress
from http import HTTPStatus

from ..faults import hits
from ..layout import Layout
from ..ports import is_listening
from ..settings import GUEST_PORT, SSH_PORT, Settings
from . import application, live_faults
from .databases import Databases, Directory, Server
from .logins import Endpoint, Logins

_POLL_SECONDS = 0.05
_served: Counter[str] = Counter()
"""By server id: the requests that it has answered, other than for its metrics."""
_counting = threading.Lock()


def run(layout: Layout, settings: Settings) -> None:
    gc.enable()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)  # a server with a floating IP takes four sockets
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    logins = Logins(layout)
    while not is_listening(settings.port_of("neutron")):  # it makes its own database
        time.sleep(0.1)
    Guests(layout, logins).serve(socket.create_server(("127.0.0.1", settings.port_of("guests")), backlog=128))


class Guests:
    """A socket for each address: one on 0.0.0.0 would be open to the network, and could refuse no connection."""

    def __init__(self, layout: Layout, logins: Logins) -> None:
        self._layout = layout
        self._logins = logins
        self._databases = Databases(layout)
        self._directory = Directory(self._databases)
        self._selector = selectors.DefaultSelector()
        self._listeners: dict[Endpoint, socket.socket] = {}
        self._unavailable: set[Endpoint] = set()
        self._running_since: dict[str, float] = {}

    def serve(self, control: socket.socket) -> None:
        """A connection to `control` is closed once the listeners are up to date."""
        self._selector.register(control, selectors.EVENT_READ)
        while True:
            ready = [key.data for key, _events in self._selector.select(_POLL_SECONDS)]
            waiter = control.accept()[0] if None in ready else None
            servers = self._reachable()
            self._listen_on(set(servers))
            self._logins.follow({endpoint: servers[endpoint] for endpoint in self._listeners})
            if waiter:
                waiter.close()
            for endpoint in self._listeners.keys() & ready:
                with suppress(OSError):
                    connection, server = self._listeners[endpoint].accept()[0], servers[endpoint]
                    if not server.is_running:
                        connection.close()
                    elif endpoint[1] == SSH_PORT:
                        self._logins.answer(connection, server)
                    else:
                        self._answer(connection, server)

    def _reachable(self) -> dict[Endpoint, Server]:
        """Servers that are about to run are included, so that none is ever ACTIVE before its socket is open."""
        found = {}
        for address, server in self._directory.servers_by_address().items():
            uptime = self._uptime(server)
            if not address.startswith("127.") or not (server.is_running or server.may_run_soon):
                continue
            faults = live_faults.current(self._layout, server.project)
            if uptime >= faults.ready_seconds and not hits(faults.dead, server.name, server.id):
                found[address, GUEST_PORT] = server
                if not hits(faults.unreachable, server.name, server.id):
                    found[address, SSH_PORT] = server
        return found

    def _uptime(self, server: Server) -> float:
        """The seconds since its last boot, start, reboot or resize."""
        if not server.is_running:
            self._running_since.pop(server.id, None)
            return 0
        now = time.monotonic()
        return now - self._running_since.setdefault(server.id, now)

    def _listen_on(self, endpoints: set[Endpoint]) -> None:
        for endpoint in self._listeners.keys() - endpoints:
            self._selector.unregister(self._listeners[endpoint])
            self._listeners.pop(endpoint).close()
        for endpoint in endpoints - self._listeners.keys():
            try:
                listener = socket.create_server(endpoint)
            except OSError as error:
                if endpoint not in self._unavailable:
                    logging.getLogger(__name__).warning("Cannot listen on %s:%s: %s", *endpoint, error)
                self._unavailable.add(endpoint)
                continue
            listener.setblocking(False)
            self._selector.register(listener, selectors.EVENT_READ, endpoint)
            self._listeners[endpoint] = listener

    def _answer(self, connection: socket.socket, server: Server) -> None:
        if not (served := application.running(self._layout.home(server.id))):
            connection.close()
            return
        faults = live_faults.current(self._layout, server.project)
        image = self._databases.image_of(server.id) if faults.sick_image else ()
        sick = hits(faults.sick, server.name, server.id) or hits(faults.sick_image, *image)
        sick = sick or bool(faults.sick_flavor and hits(faults.sick_flavor, *self._databases.flavor_of(server.id)))
        status = HTTPStatus.SERVICE_UNAVAILABLE if sick else served.status
        threading.Thread(target=_reply, args=(connection, status, server, served.page), daemon=True).start()


def _reply(connection: socket.socket, status: HTTPStatus, server: Server, page: str | None) -> None:
    connection.settimeout(10)
    with suppress(OSError), connection, connection.makefile("rb") as request:
        first_line = request.readline()
        while request.readline().strip():
            pass
        if not first_line:  # a TCP check
            return
        kind, body = _body(first_line, server, page)
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\n"
            f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        )
        connection.sendall((head if first_line.startswith(b"HEAD ") else head + body).encode())


def _body(request_line: bytes, server: Server, page: str | None) -> tuple[str, str]:
    """The content type and the body."""
    if request_line.startswith(b"GET /metrics "):
        text = f"# TYPE http_requests_total counter\nhttp_requests_total {_served[server.id]}\n"
        return "text/plain; version=0.0.4", text
    with _counting:
        _served[server.id] += 1
    return "application/json", json.dumps(
        {"name": server.name, "id": server.id} | ({} if page is None else {"page": page})
    )
