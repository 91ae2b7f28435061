# SPDX-License-Identifier: GPL-3.0-or-later
"""The loopback ports that a sandbox listens on."""

import ipaddress
import socket

from .errors import SandboxError
from .settings import GUEST_PORT, SSH_PORT, Settings


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def require_free(settings: Settings) -> None:
    for service in [*settings.services, *(["nameserver"] if settings.traffic else [])]:
        port = settings.port_of(service)
        if not _can_bind("127.0.0.1", port):
            raise SandboxError(f"Port {port}, for {service}, is taken. Free it, or move the sandbox with --port.")
    address = str(ipaddress.ip_network(settings.public_cidr)[1])
    for port in (GUEST_PORT, SSH_PORT):
        if not _can_bind(address, port):
            raise SandboxError(
                f"The guests cannot listen on {address}:{port}. Stop the program that holds port {port} on "
                "every address, or bind it to 127.0.0.1. All of 127.0.0.0/8 must be local, as it is on Linux."
            )


def _can_bind(address: str, port: int) -> bool:
    try:
        socket.create_server((address, port)).close()
    except OSError:
        return False
    return True
