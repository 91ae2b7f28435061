# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the hosts that a task names."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping

from ..._core.errors import InvalidInput, Refused
from ..model import Host
from ..observe import host_named


def resolve(known: Mapping[str, Host], wanted: str, projects: Iterable[str]) -> str:
    """A host's name, from that name, the id of its compute service, or its hostId in one of the projects."""
    name = wanted if wanted in known else next((h.name for h in known.values() if h.service_id == wanted), "")
    name = name or next(filter(None, (host_named(known, project, wanted) for project in projects)), "")
    if not name:
        close = [host for host in known if host.partition(".")[0] == wanted.partition(".")[0]]
        close = close or difflib.get_close_matches(wanted, known)
        hint = f"Did you mean {' or '.join(close)}?" if close else "`openstack compute service list` shows the names."
        raise InvalidInput(f"There is no compute host '{wanted}'. {hint}")
    if not known[name].service_id:
        raise Refused(f"Nova cannot read host {name}, as when its cell is down. Run again once it can.")
    return name
