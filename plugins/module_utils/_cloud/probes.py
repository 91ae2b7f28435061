# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""TCP and HTTP probes of a guest. They go straight to it: no proxy, no redirect."""

from __future__ import annotations

import http.client
import socket
from contextlib import closing

from .._core.version import VERSION


def tcp(address: str, port: int, *, timeout: float) -> str | None:
    """None if the port accepts a connection, else what went wrong."""
    try:
        socket.create_connection((address, port), timeout).close()
    except OSError as error:
        return f"TCP {address}:{port}: {error.strerror or error}"
    return None


def http_get(address: str, port: int, path: str, *, timeout: float) -> str | None:
    """None if the answer is 2xx or 3xx, else what went wrong."""
    request = f"GET http://{address}:{port}{path}"
    try:
        with closing(http.client.HTTPConnection(address, port, timeout=timeout)) as connection:
            connection.request("GET", path, headers={"User-Agent": f"flotilla/{VERSION}"})
            status = connection.getresponse().status
    except (OSError, http.client.HTTPException) as error:
        return f"{request}: {getattr(error, 'strerror', None) or type(error).__name__}"
    return None if 200 <= status < 400 else f"{request} answered {status}"
