# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the servers that matter to the emptying of some hosts, without listing the cloud."""

from __future__ import annotations

from collections.abc import Iterable

from .._cloud import moves
from .._cloud.connection import Cloud
from .._cloud.replies import Json
from . import member_marks
from .model import AWAITING_CONFIRMATION, OFFLOADED

# A listing for each: Nova's link to a next page keeps only one status.
_IN_TRANSIT = ("MIGRATING", "RESIZE", "REVERT_RESIZE", "REBUILD", AWAITING_CONFIRMATION, OFFLOADED)


class Nearby:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self.followed: set[str] = set()  # servers that stay in view wherever they go
        self._groups_of: dict[str, list[str]] = {}  # a server never joins another

    def read(self, hosts: Iterable[str]) -> tuple[list[Json], dict[str, Json]]:
        """The server groups, and the servers: those on the hosts, in transit or followed, with their peers."""
        servers = {raw["id"]: raw for host in hosts for raw in self._list(host=host)}
        self.followed.update(servers)
        for raw in (raw for status in _IN_TRANSIT for raw in self._list(status=status)):
            if marked := member_marks.MOVE_KEY in raw["metadata"]:
                self.followed.add(raw["id"])
            if marked or raw["status"] != OFFLOADED:  # it may be on its way to one of the hosts
                servers[raw["id"]] = raw
        for key in self.followed:
            if key not in servers or key not in self._groups_of:
                self._show(key, servers)
        wanted = {group for key in self.followed for group in self._groups_of.get(key, ())}
        groups = [group for key in sorted(wanted) if (group := moves.group(self._cloud, key))]
        for member in {member for group in groups for member in group["members"]} - servers.keys():
            self._show(member, servers)
        return groups, servers

    def _list(self, **filters: str) -> list[Json]:
        return moves.servers(self._cloud, all_projects=True, filters=filters)

    def _show(self, key: str, servers: dict[str, Json]) -> None:
        if raw := moves.living_server(self._cloud, key):
            servers[key], self._groups_of[key] = raw, raw.get("server_groups") or []
        else:
            servers.pop(key, None)
