# SPDX-License-Identifier: GPL-3.0-or-later
"""The web server around each service."""

import gc
from typing import Any
from wsgiref.types import WSGIApplication

from cheroot import wsgi

from ..layout import Layout
from ..settings import Settings
from . import tuning
from .interceptor import SOCKET, Interceptor


class _Gateway(wsgi.Gateway_10):
    def get_environ(self) -> dict[str, Any]:
        if self.req.chunked_read:  # Glance closes an upload that it has read, and so the connection's stream
            self.req.close_connection = True
        return {**super().get_environ(), SOCKET: self.req.conn.socket}


class _UndatedHeaders(list[tuple[bytes, bytes]]):
    def append(self, header: tuple[bytes, bytes]) -> None:
        if header[0].lower() != b"date":
            super().append(header)


class _UndatedGateway(_Gateway):
    """As uWSGI without a web server in front."""

    def respond(self) -> None:
        self.req.outheaders = _UndatedHeaders()
        super().respond()


def serve(layout: Layout, settings: Settings, service: str, application: WSGIApplication) -> None:
    tuning.load_policies_once()
    if not settings.is_old:
        tuning.inspect_once()
        tuning.reuse_idle_threads()
    gc.freeze()  # collection is a fifth of Neutron's time otherwise
    gc.set_threshold(50_000, 20, 100)
    gc.enable()
    server = wsgi.Server(
        ("127.0.0.1", settings.port_of(service)),
        Interceptor(layout, service, application),
        numthreads=48,
        request_queue_size=256,
        timeout=120,
    )
    server.gateway = _UndatedGateway if "no-date" in settings.profiles else _Gateway
    server.keep_alive_conn_limit = 256
    server.safe_start()
