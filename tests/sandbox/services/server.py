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
        return {**super().get_environ(), SOCKET: self.req.conn.socket}


def serve(layout: Layout, settings: Settings, service: str, application: WSGIApplication) -> None:
    tuning.load_policies_once()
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
    server.gateway = _Gateway
    server.keep_alive_conn_limit = 256
    server.safe_start()
