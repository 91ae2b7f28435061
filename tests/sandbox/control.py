# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be asked of a running sandbox besides OpenStack's APIs."""

import socket
from http.client import HTTPConnection

from .errors import SandboxError
from .settings import Settings

RESTART_PATH = "/sandbox/restart/"


def sync_guests(settings: Settings) -> None:
    """Return once the guests listen on the addresses that the databases and faults now call for."""
    with socket.create_connection(("127.0.0.1", settings.port_of("guests")), timeout=60) as connection:
        connection.recv(1)


def restart_compute(settings: Settings, host: str) -> None:
    """Take a host's compute service through its start-up again, which finishes the evacuations from it."""
    connection = HTTPConnection("127.0.0.1", settings.port_of("nova"), timeout=120)
    try:
        connection.request("POST", RESTART_PATH + host)
        status = connection.getresponse().status
    finally:
        connection.close()
    if status != 204:
        raise SandboxError(f"Could not restart the compute service of {host}: status {status}.")
