# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""TCP, HTTP and HTTPS probes of a guest. They go straight to it: no proxy, no redirect."""

from __future__ import annotations

import http.client
import socket
import ssl
from contextlib import closing
from dataclasses import dataclass

from .._core.version import VERSION


@dataclass(frozen=True)
class Failure:
    detail: str
    answered: bool
    server_error: bool = False


def tcp(address: str, port: int, *, timeout: float) -> Failure | None:
    """None if the port accepts a connection."""
    try:
        socket.create_connection((address, port), timeout).close()
    except OSError as error:
        return _failure(f"TCP {address}:{port}", error)
    return None


def http_get(address: str, port: int, path: str, *, timeout: float) -> Failure | None:
    """None if the answer is 2xx or 3xx."""
    return _get(address, port, path, timeout, None, None)


def https_get(address: str, port: int, path: str, *, timeout: float, name: str | None, verify: bool) -> Failure | None:
    """As `http_get`. `name` is the host that the request, and the certificate, are for."""
    tls = ssl.create_default_context()
    if not verify:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return _get(address, port, path, timeout, tls, name)


def _get(
    address: str, port: int, path: str, timeout: float, tls: ssl.SSLContext | None, name: str | None
) -> Failure | None:
    request = f"GET {'https' if tls else 'http'}://{address}:{port}{path}"
    try:
        with closing(http.client.HTTPConnection(name or address, port)) as connection:
            connection.sock = socket.create_connection((address, port), timeout)
            if tls:
                connection.sock = tls.wrap_socket(connection.sock, server_hostname=name or address)
            connection.request("GET", path, headers={"User-Agent": f"flotilla/{VERSION}"})
            status = connection.getresponse().status
    except (OSError, http.client.HTTPException) as error:
        return _failure(request, error)
    return None if 200 <= status < 400 else Failure(f"{request} answered {status}", True, status >= 500)


def _failure(request: str, error: Exception) -> Failure:
    answered = isinstance(error, ConnectionError | ssl.SSLError | http.client.HTTPException)
    return Failure(f"{request}: {getattr(error, 'strerror', None) or type(error).__name__}", answered)
