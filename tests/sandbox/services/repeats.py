# SPDX-License-Identifier: GPL-3.0-or-later
"""Repeating a service's own reply to the same request, for as long as no write can have changed it."""

import io
import re
import threading
import time
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from .replies import Reply, reply_of

_SECONDS = 300  # far less than a token lasts
_HEADERS = ("HOST", "ACCEPT", "X_AUTH_TOKEN", "X_SERVICE_TOKEN", "X_SUBJECT_TOKEN", "OPENSTACK_API_VERSION")


class Repeats:
    """`reads` and `writes` are patterns for the start of `METHOD /path`. `may_repeat` has the last word."""

    def __init__(
        self, application: WSGIApplication, *, reads: str, writes: str, may_repeat: Callable[[Reply], bool] = bool
    ) -> None:
        self._application, self._reads, self._writes, self._may_repeat = application, reads, writes, may_repeat
        self._turn = threading.Lock()
        self._writing = 0
        self._known: dict[object, Reply] = {}
        self._since = time.monotonic()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        call = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}"
        if re.match(self._reads, call):
            return self._read(call, environ).send(start_response)
        if not re.match(self._writes, call):
            return self._application(environ, start_response)
        self._count_writers(1)
        try:
            return reply_of(self._application, environ).send(start_response)
        finally:
            self._count_writers(-1)

    def _read(self, call: str, environ: WSGIEnvironment) -> Reply:
        body = environ["wsgi.input"].read()
        environ["wsgi.input"] = io.BytesIO(body)
        request = (call, environ["QUERY_STRING"], body, *(environ.get(f"HTTP_{name}") for name in _HEADERS))
        if time.monotonic() > self._since + _SECONDS:
            self._count_writers(0)
        with self._turn:
            known = {} if self._writing else self._known
        reply = known.get(request)
        if reply is None or not self._may_repeat(reply):
            reply = reply_of(self._application, environ)
            if reply.status < 300:
                known[request] = reply
        return reply

    def _count_writers(self, change: int) -> None:
        """The table is replaced, not emptied, so that a read which a write has overtaken fills the old one."""
        with self._turn:
            self._writing += change
            self._known, self._since = {}, time.monotonic()
