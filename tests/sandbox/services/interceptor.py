# SPDX-License-Identifier: GPL-3.0-or-later
"""The WSGI layer in front of each service, which logs requests and injects the HTTP faults."""

import io
import json
import re
import select
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from .. import request_log
from ..faults import HttpRule
from ..layout import Layout
from . import live_faults, microversions, paging, tokens
from .replies import Reply, reply_of

SOCKET = "sandbox.socket"

Log = Callable[[int | None], None]


class Interceptor:
    """Each request is logged before its client can see the outcome, so a finished run's log is complete."""

    def __init__(self, layout: Layout, service: str, application: WSGIApplication) -> None:
        self._layout, self._service, self._application = layout, service, application

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        arrival, method, path = time.time(), environ["REQUEST_METHOD"], environ["PATH_INFO"]
        query, agent = environ.get("QUERY_STRING", ""), environ.get("HTTP_USER_AGENT", "")
        project = tokens.project_of(environ.get("HTTP_X_AUTH_TOKEN", ""), self._layout.data / "fernet")
        firing = self._apply_faults(environ, project)

        def log(status: int | None, size: int = 0) -> None:
            fields = (arrival, self._service, method, path, query, status, agent, project, firing is not None, size)
            request_log.append(self._layout.requests, request_log.Request(*fields))

        reply: Reply | None
        if firing is None:
            reply = self._reply(environ, project)
            log(reply.status, sum(map(len, reply.chunks)))
        else:
            reply = self._disturb(environ, project, firing, log)
        if reply is None:
            with suppress(OSError):
                environ[SOCKET].shutdown(socket.SHUT_RDWR)
            reply = Reply()  # the server insists on one, and fails quietly to send it
        return reply.send(start_response)

    def _reply(self, environ: WSGIEnvironment, project: str | None) -> Reply:
        faults = live_faults.current(self._layout, project)
        newest = faults.compute_microversion if self._service == "nova" else None
        if newest and re.search(faults.agent, environ.get("HTTP_USER_AGENT", "")):
            return microversions.capped(self._application, environ, newest)
        return reply_of(self._application, environ)

    def _apply_faults(self, environ: WSGIEnvironment, project: str | None) -> live_faults.Firing | None:
        faults = live_faults.current(self._layout, project)
        if not re.search(faults.agent, environ.get("HTTP_USER_AGENT", "")):
            return None
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        time.sleep(faults.latency)
        if faults.page_size and method == "GET":
            environ["QUERY_STRING"] = paging.capped(self._service, path, environ["QUERY_STRING"], faults.page_size)
        if not faults.http:
            return None
        body = environ["wsgi.input"].read()
        environ["wsgi.input"] = io.BytesIO(body)
        token = environ.get("HTTP_X_AUTH_TOKEN", "")
        call = f"{method} {path}"
        return live_faults.fire(self._layout, project, service=self._service, call=call, body=body, token=token)

    def _disturb(
        self, environ: WSGIEnvironment, project: str | None, firing: live_faults.Firing, log: Log
    ) -> Reply | None:
        """The reply under a rule; None to close the connection without one."""
        rule = firing.rule
        reply = self._reply(environ, project) if rule.after else None
        if rule.status:
            reply = _injected(rule)
        log(None if reply is None or rule.drop else reply.status)
        if not self._hang(environ[SOCKET], firing) or rule.drop:
            return None
        return reply or self._reply(environ, project)

    def _hang(self, client: socket.socket, firing: live_faults.Firing) -> bool:
        """Wait for the time to pass or the faults to be replaced. False if the client left first."""
        deadline = time.monotonic() + firing.rule.hang
        hangup = select.poll()
        hangup.register(client, select.POLLRDHUP)
        while time.monotonic() < deadline and live_faults.version(self._layout, firing.scope) == firing.version:
            if hangup.poll(50):
                return False
        return not (firing.rule.hang and hangup.poll(0))


def _injected(rule: HttpRule) -> Reply:
    status = rule.status or 500
    message = "The request you have made requires authentication." if status == 401 else "Injected by the sandbox."
    body = {"error": {"code": status, "message": message}} if rule.body is None else rule.body
    content = (body if isinstance(body, str) else json.dumps(body)).encode()
    headers = [
        ("Content-Type", "text/plain" if isinstance(body, str) else "application/json"),
        ("Content-Length", str(len(content))),
    ]
    if rule.retry_after is not None:
        headers.append(("Retry-After", str(rule.retry_after)))
    return Reply(status, headers, [content])
