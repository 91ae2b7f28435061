# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The playbooks that were told to run roles, and have not reported back. They hold no lease meanwhile."""

from __future__ import annotations

from ..._core.frozen import frozen
from ..._core.times import format_time
from .group import Group, Setting

_SECONDS = 24 * 3600
"""After so long each is forgotten, since another process may have got its id."""


@frozen
class Playbook:
    host: str
    pid: int
    since: int = 0
    servers: tuple[str, ...] = ()

    def is_process_of(self, other: Playbook | None) -> bool:
        return other is not None and (self.host, self.pid) == (other.host, other.pid)

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}, since {format_time(self.since)}"


PLAYBOOKS: Setting[tuple[Playbook, ...]] = Setting("playbooks", tuple[Playbook, ...], (), option=False)


def recent(group: Group, now: float) -> list[Playbook]:
    return [it for it in PLAYBOOKS.of(group) if now < it.since + _SECONDS]
