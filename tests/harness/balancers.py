# SPDX-License-Identifier: GPL-3.0-or-later
"""A load balancer in Octavia, with one listener and its pool."""

import sqlite3
from contextlib import closing, suppress
from typing import Any, Self

from tests.sandbox.client import ApiError, Client, Json
from tests.sandbox.settings import GUEST_PORT

from .load import Load
from .sandbox import Sandbox
from .waiting import wait_until

LISTENER_PORT = 8000
_MONITOR = {"type": "HTTP", "delay": 1, "timeout": 1, "max_retries": 1, "max_retries_down": 1}


class Balancer:
    def __init__(self, sandbox: Sandbox, created: Json) -> None:
        self._sandbox, self._api = sandbox, sandbox.api
        self.id: str = created["id"]
        self.vip: str = created["vip_address"]
        self.pool_id: str = created["pools"][0]["id"]

    @classmethod
    def create(
        cls, sandbox: Sandbox, owner: Client, name: str, subnet: str, provider: str, monitor: bool | Json
    ) -> Self:
        pool: Json = {"name": name, "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
        if monitor:
            pool["healthmonitor"] = _MONITOR | (monitor if isinstance(monitor, dict) else {})
        listener = {"name": name, "protocol": "HTTP", "protocol_port": LISTENER_PORT, "default_pool": pool}
        fields = {"name": name, "vip_subnet_id": subnet, "provider": provider, "listeners": [listener]}
        balancer = cls(sandbox, owner.create("octavia", "/loadbalancers", **fields))
        balancer.settled()
        return balancer

    def members(self) -> list[Json]:
        """Sorted by name."""
        found = self._api.find("octavia", f"/pools/{self.pool_id}/members")
        return sorted(found, key=lambda member: member["name"])

    def add_member(self, address: str, port: int = GUEST_PORT, **fields: Any) -> Json:
        created = self.write("POST", "/members", {"member": {"address": address, "protocol_port": port, **fields}})
        return dict(created["member"])

    def remove_member(self, member_id: str) -> None:
        self.write("DELETE", f"/members/{member_id}")

    def write(self, method: str, path: str, body: Json | None = None) -> Json:
        """A change by hand below /pools/ID. It waits for the load balancer before and after."""
        self.settled()
        reply = self._api.call(method, "octavia", f"/pools/{self.pool_id}{path}", body)
        self.settled()
        return reply

    def lock(self) -> None:
        """Begin a change that alters nothing. It stays PENDING_UPDATE for the fault `apply_seconds`."""
        self._api.call("PUT", "octavia", f"/loadbalancers/{self.id}", {"loadbalancer": {"description": "locked"}})

    def set_status(self, status: str) -> None:
        """Put it in ERROR, or back to ACTIVE. Traffic goes on as it was."""
        self.settled()
        with closing(sqlite3.connect(self._sandbox.layout.database("octavia"), timeout=60)) as database, database:
            database.execute("UPDATE load_balancer SET provisioning_status = ? WHERE id = ?", [status, self.id])

    def status(self) -> str:
        return str(self._api.call("GET", "octavia", f"/loadbalancers/{self.id}")["loadbalancer"]["provisioning_status"])

    def settled(self) -> None:
        wait_until(lambda: not self.status().startswith("PENDING"), what=f"load balancer {self.id} to settle")

    def load(self, rate: float = 20) -> Load:
        """For `with`: a client that sends so many requests a second to the VIP."""
        return Load(self.vip, LISTENER_PORT, rate)


def delete_balancers(api: Client, project: str) -> bool:
    """True once there are none. One that is locked refuses, and is asked again."""
    balancers = api.find("octavia", "/loadbalancers", project_id=project)
    for balancer in balancers:
        with suppress(ApiError):
            api.delete("octavia", f"/loadbalancers/{balancer['id']}", cascade=True)
    return not balancers
