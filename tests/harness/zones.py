# SPDX-License-Identifier: GPL-3.0-or-later
"""Zones and reverse records in Designate."""

import sqlite3
from contextlib import closing
from typing import Any

from tests.sandbox.client import Client, Json

from .sandbox import Sandbox


class Zone:
    def __init__(self, owner: Client, name: str) -> None:
        self._owner, self.name = owner, name
        self.id: str = owner.call("POST", "designate", "/zones", {"name": name, "email": "dns@example.com"})["id"]

    def recordsets(self) -> list[Json]:
        """Without the zone's own SOA and NS, sorted by name."""
        found = self._owner.find("designate", f"/zones/{self.id}/recordsets")
        return sorted((it for it in found if it["type"] not in ("SOA", "NS")), key=lambda it: it["name"])

    def records(self) -> dict[str, list[str]]:
        """The values of each name, which is given without the zone: {"web-1": ["127.24.0.5"]}."""
        values: dict[str, list[str]] = {}
        for recordset in self.recordsets():
            values.setdefault(recordset["name"].removesuffix(f".{self.name}"), []).extend(recordset["records"])
        return values

    def add(self, label: str, *values: str, type: str = "A", **fields: Any) -> Json:
        body = {"name": f"{label}.{self.name}", "type": type, "records": values, **fields}
        return self._owner.call("POST", "designate", f"/zones/{self.id}/recordsets", body)

    def remove(self, recordset_id: str) -> None:
        self._owner.delete("designate", f"/zones/{self.id}/recordsets/{recordset_id}")


def reverse_records(sandbox: Sandbox, project: str) -> list[Json]:
    """From the database, since the API hides a PTR that has outlived its floating IP."""
    query = """
        SELECT managed_extra AS address, data AS name, zone_id, recordset_id FROM records
        WHERE managed_resource_type = 'ptr:floatingip' AND managed_tenant_id = ?
    """
    with closing(sqlite3.connect(sandbox.layout.database("designate"), timeout=60)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(query, [project])]


def delete_dns(sandbox: Sandbox, project: str) -> None:
    """A zone takes seconds to go, which nothing waits for: no two tests use the same name."""
    for record in reverse_records(sandbox, project):
        sandbox.api.delete("designate", f"/zones/{record['zone_id']}/recordsets/{record['recordset_id']}")
    with closing(sqlite3.connect(sandbox.layout.database("designate"), timeout=60)) as database:
        query = (
            "SELECT id FROM zones WHERE tenant_id = ? AND action != 'DELETE' AND deleted = '0' ORDER BY -length(name)"
        )
        zones = database.execute(query, [project]).fetchall()
    for (zone,) in zones:
        sandbox.api.delete("designate", f"/zones/{zone}")
