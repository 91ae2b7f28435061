# SPDX-License-Identifier: GPL-3.0-or-later
"""A WSGI application's reply as a value."""

from collections.abc import Callable
from dataclasses import dataclass, field
from http.client import responses
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


@dataclass
class Reply:
    status: int = 500
    headers: list[tuple[str, str]] = field(default_factory=list)
    chunks: list[bytes] = field(default_factory=list)

    def send(self, start_response: StartResponse) -> list[bytes]:
        start_response(f"{self.status} {responses.get(self.status, 'Unknown')}", list(self.headers))
        return self.chunks


def reply_of(application: WSGIApplication, environ: WSGIEnvironment) -> Reply:
    reply = Reply()

    def capture(status: str, headers: list[tuple[str, str]], _error: Any = None, /) -> Callable[[bytes], None]:
        reply.status, reply.headers = int(status.split()[0]), headers
        return reply.chunks.append

    chunks = application(environ, capture)
    try:
        reply.chunks.extend(chunks)
    finally:
        if hasattr(chunks, "close"):
            chunks.close()
    return reply
