# SPDX-License-Identifier: GPL-3.0-or-later
"""The links between the sandbox, its router and the hosts: one bridge for the hosts, and one flat one for all guests.

Each host has a namespace of its own, because a guest that migrates has a tap of the same name on both.
"""

import subprocess

from ..settings import Settings
from .namespaces import inside, ip

ROUTER = "router"
_HOSTS = "192.0.2"


def host_addresses(settings: Settings) -> dict[str, str]:
    return {name: f"{_HOSTS}.{11 + index}" for index, name in enumerate(settings.host_zones)}


def connect(settings: Settings) -> None:
    """Call it in a mount namespace of its own, which alone will know the namespaces' names."""
    addresses = host_addresses(settings)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
    ip(None, *(f"netns add {name}" for name in (ROUTER, *addresses)))
    ip(None, f"link add sandbox up type veth peer name uplink netns {ROUTER}", f"addr add {_HOSTS}.1/24 dev sandbox")
    ip(ROUTER, "link add hosts up type bridge", "link add guests up type bridge", "link set uplink up master hosts")
    ip(ROUTER, f"addr add {_HOSTS}.2/24 dev hosts")
    ip(None, f"route add {settings.cidr('0.0.0/8')} via {_HOSTS}.2")
    switches = ["net.ipv4.ip_forward=1", "net.bridge.bridge-nf-call-iptables=0"]
    subprocess.run(inside(ROUTER, "sysctl", "-qew", *switches), check=True)
    for name, address in addresses.items():
        for bridge, link in (("hosts", "eth0"), ("guests", "eth1")):
            ip(ROUTER, f"link add {name}-{link[-1]} up master {bridge} type veth peer name {link} netns {name}")
        ip(name, "link set lo up", "link set eth0 up", f"addr add {address}/24 dev eth0")
        ip(name, "link add guests up type bridge", "link set eth1 up master guests")
