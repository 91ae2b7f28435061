# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading the services' databases, for what a real guest would simply know."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from ..layout import Layout

_ADDRESSES = """
    SELECT address.ip_address, port.device_id FROM ipallocations address JOIN ports port ON port.id = address.port_id
    UNION ALL
    SELECT address.floating_ip_address, port.device_id
    FROM floatingips address JOIN ports port ON port.id = address.fixed_port_id
"""
# A guest runs on through the ERROR that a live migration leaves. Any other ERROR stands for a guest that has died.
_SERVERS = """
    SELECT uuid, display_name, project_id, CASE WHEN vm_state = 'error' AND power_state = 1 AND (
        SELECT action FROM instance_actions WHERE instance_uuid = instances.uuid ORDER BY id DESC LIMIT 1
    ) LIKE 'live_migration%' THEN 'active' ELSE vm_state END, task_state FROM instances WHERE deleted = 0
"""


@dataclass(frozen=True)
class Server:
    id: str
    name: str
    project: str
    state: str
    task: str | None

    @property
    def is_running(self) -> bool:
        """Whether the API shows it as ACTIVE, as MIGRATING live or rolled back, or as VERIFY_RESIZE."""
        return self.state in ("active", "resized") and not (self.task or "").startswith(("reboot", "rebuild", "resize"))

    @property
    def may_run_soon(self) -> bool:
        return self.state in ("building", "resized") or self.task is not None


@dataclass(frozen=True)
class Databases:
    layout: Layout

    def connect(self, name: str) -> sqlite3.Connection:
        address = f"{self.layout.database(name).as_uri()}?mode=ro"
        return sqlite3.connect(address, uri=True, timeout=60, check_same_thread=False)

    def rows(self, name: str, query: str, *values: str) -> list[Any]:
        with closing(self.connect(name)) as database:
            return database.execute(query, values).fetchall()

    def addresses_with_floating_ips(self) -> set[str]:
        return {row[0] for row in self.rows("neutron", "SELECT fixed_ip_address FROM floatingips") if row[0]}

    def flavor_of(self, server: str) -> tuple[str, ...]:
        named = """SELECT json_extract(flavor, '$.cur."nova_object.data".name') FROM instance_extra"""
        return tuple(row[0] for row in self.rows("nova", f"{named} WHERE instance_uuid = ?", server))

    def image_of(self, server: str) -> tuple[str, ...]:
        """The id and name of the image that a server, or its root volume, was made from."""
        images = [row[0] for row in self.rows("nova", "SELECT image_ref FROM instances WHERE uuid = ?", server)]
        if not any(images):
            root = "SELECT volume_id FROM block_device_mapping WHERE instance_uuid = ? AND boot_index = 0"
            source = "SELECT value FROM volume_glance_metadata WHERE volume_id = ? AND key = 'image_id'"
            images = [
                row[0] for (volume,) in self.rows("nova", root, server) for row in self.rows("cinder", source, volume)
            ]
        named = "SELECT id, coalesce(name, '') FROM images WHERE id = ?"
        return tuple(text for image in images for row in self.rows("glance", named, image) for text in row)


class Directory:
    """Which server has which address. For use by one thread, as it keeps its connections open."""

    def __init__(self, databases: Databases) -> None:
        self._nova, self._neutron = databases.connect("nova"), databases.connect("neutron")
        self._versions: list[int] = []
        self._servers: dict[str, Server] = {}

    def servers_by_address(self) -> dict[str, Server]:
        versions = [database.execute("PRAGMA data_version").fetchone()[0] for database in (self._nova, self._neutron)]
        if versions != self._versions:
            servers = {row[0]: Server(*row) for row in self._nova.execute(_SERVERS)}
            addresses = self._neutron.execute(_ADDRESSES)
            self._servers = {address: servers[device] for address, device in addresses if device in servers}
            self._versions = versions
        return self._servers
