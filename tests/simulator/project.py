# SPDX-License-Identifier: GPL-3.0-or-later
"""One project of a cloud, in memory, with a clock of its own. It shares no code with the product."""

import heapq
import itertools
import random
import time
from functools import lru_cache

from .login import Login
from .metrics import Metrics

ID = "p" * 32
PORT = 8080
ZONES = ("az1", "az2")
FLAVORS = {"m1.tiny": 1, "m1.small": 2, "m1.large": 8, "scratch": 4, "starved": 3}
"""With their CPUs. A guest on the last answers 503."""
EPHEMERAL = {"scratch": 1}
FATES = ("good", "sick", "mute", "dead")
"""An image is named FATE-N. Its guests serve, answer 503, refuse connections, or never boot."""
SHUT = "shut"
"""The security group that lets nothing in."""
OK, SICK, REFUSED, SILENT = "ok", "503", "refused", "silent"


def uuid(number, kind=0):
    return f"{kind:08x}-0000-4000-8000-{number:012x}"


@lru_cache(4096)
def _stamp(second):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


class Project:
    def __init__(self, seed, *, lag=0, needs_roles=False):
        self.random = random.Random(seed)
        self.now = 1_800_000_000.0
        self.leased = False
        self.lag = lag
        """Seconds from ACTIVE until a guest serves."""
        self.needs_roles = needs_roles
        self.servers, self.ports, self.floating_ips, self.volumes = {}, {}, {}, {}
        self.pools, self.entries, self.recordsets, self.records, self.images = {}, {}, {}, {}, {}
        self.snapshots = {}
        self.snapshot_seconds, self.snapshots_fail = 3, False
        self.security_groups = {uuid(n, 1): name for n, name in enumerate(("default", "open", "open-too", SHUT))}
        self.made_security_groups, self.rules = {}, {}
        self.zone = {"id": uuid(0, 2), "name": "example.test.", "action": "NONE", "type": "PRIMARY", "project_id": ID}
        self.image_data, self.forbids_uploads = {}, False
        """That data is all that a reader cannot see, but for a server's userdata."""
        self.publishes, self.names = None, {}
        """Which addresses Neutron itself puts into DNS, and those by name."""
        self.full_zones = set()
        self.instance_quota = -1
        self.volume_quotas = {}
        """Cinder's limits, by name."""
        self.clones_hold_snapshots = False
        """As on Ceph, a snapshot cannot be deleted while a volume that was made from it exists."""
        self.login, self.metrics = Login(), Metrics(self)
        self.refuses_resizes = False
        """As hosts do that cannot reach each other by ssh. Nova has accepted the resize by then."""
        self._events = []
        self._numbers = itertools.count(1)

    def number(self):
        return next(self._numbers)

    def add(self, table, **fields):
        item = {"id": uuid(self.number()), "created_at": self.stamp(), **fields}
        table[item["id"]] = item
        return item

    def stamp(self):
        return _stamp(int(self.now))

    def later(self, seconds, happen):
        heapq.heappush(self._events, (self.now + seconds, self.number(), happen))

    def soon(self, happen):
        self.later(self.random.uniform(0.2, 1.2), happen)

    def sleep(self, seconds):
        end = self.now + seconds
        while self._events and self._events[0][0] <= end:
            self.now, _, happen = heapq.heappop(self._events)
            happen()
        self.now = max(self.now, end)

    def port_at(self, address):
        for floating in self.floating_ips.values():
            if floating["floating_ip_address"] == address:
                return self.ports.get(floating["port_id"])
        return next((it for it in self.ports.values() if it["fixed_ips"][0]["ip_address"] == address), None)

    def server_at(self, address):
        port = self.port_at(address)
        return self.servers.get(port["device_id"] or port.get("aside")) if port else None

    def answer(self, address, tcp_port=PORT):
        """What a request to that address gets."""
        port = self.port_at(address)
        server = self.servers.get(port["device_id"] or port.get("aside")) if port else None
        if server is None or any(self.security_groups[it] == SHUT for it in port["security_groups"]):
            return SILENT
        answer = self.guest(server)
        return answer if tcp_port == PORT or answer == SILENT else REFUSED

    def would_serve(self, server):
        """Once it is started."""
        ports = (it for it in self.ports.values() if it["device_id"] == server["id"])
        shut = any(self.security_groups[key] == SHUT for it in ports for key in it["security_groups"])
        return not shut and self.guest({**server, "on": True, "on_since": 0}) == OK

    def guest(self, server):
        if not server["on"]:
            return SILENT
        if self.now < server["on_since"] + self.lag or server["fate"] == "mute" or not server["installed"]:
            return REFUSED
        sick = server["fate"] == "sick" or server["misconfigured"]
        return SICK if sick or server["ailing"] or server["flavor"] == "starved" else OK
