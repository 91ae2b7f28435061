# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads from Nova that need more than one plain call."""

from __future__ import annotations

from collections.abc import Callable

from . import cells
from .connection import Cloud
from .replies import Json


def server(cloud: Cloud, server_id: str, *, version: str | None = None) -> Json | None:
    """None only if Nova says that the server is gone."""
    found = cloud.compute.find(f"/servers/{server_id}", version=version)
    return found["server"] if found else None


def server_groups(
    cloud: Cloud, *, all_projects: bool = False, until: Callable[[Json], bool] | None = None
) -> list[Json]:
    """Nova pages these by offset, with no link and a page size of the operator's choice: only an empty page ends it.

    `until` ends it sooner, at the page that holds a group for which it is true.
    """
    # `all_projects` acts by its presence, whatever its value.
    scope = {"all_projects": "true"} if all_projects else {}
    groups: dict[str, Json] = {}
    while True:
        with cells.naming_the_outage(cloud, "server groups"):
            page = cloud.compute.get("/os-server-groups", params={**scope, "offset": len(groups)})["server_groups"]
        if all(group["id"] in groups for group in page):
            return list(groups.values())
        groups.update((group["id"], group) for group in page)
        if until and any(map(until, page)):
            return list(groups.values())
