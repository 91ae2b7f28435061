# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A failure's message: each cause once, with the servers that share it and their owners."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .model import Blocked, PlacedServer
from .planners.explain import listing

_SHOWN = 10


def causes(blocked: Sequence[Blocked], own_project: str, project_name: Callable[[str], str]) -> list[str]:
    """A sentence for each cause. An owner is named where it is someone else, or where only they can help."""
    sharing: dict[str, list[PlacedServer]] = {}
    for entry in blocked:
        sharing.setdefault(entry.reason, []).append(entry.server)
    lines = []
    for reason, servers in list(sharing.items())[:_SHOWN]:
        owned: dict[str, list[str]] = {}
        for server in servers:
            owner = server.project if server.project != own_project or server.locked else ""
            owned.setdefault(owner, []).append(server.name)
        parts = [
            listing(names) + (f" (project {project_name(owner)})" if owner else "")
            for owner, names in list(owned.items())[:_SHOWN]
        ]
        if more := sum(map(len, list(owned.values())[_SHOWN:])):
            parts.append(f"{more} more")
        lines.append(f"{'; '.join(parts)}: {reason}.")
    if more := sum(map(len, list(sharing.values())[_SHOWN:])):
        lines.append(f"`blocked` lists {more} more.")
    return lines
