# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that name servers or hosts, as the terms that the planner takes."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..._cloud.lookup import is_uuid, pick
from ..._core.errors import InvalidInput
from ..model import Terms
from ..observe import Observer
from . import hosts


@dataclass(frozen=True)
class Wishes:
    to_hosts: Sequence[str] = ()
    prefer_hosts: Sequence[str] = ()
    same_zone: bool = False
    allow_downtime_for: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def added_to(self, terms: Terms, observer: Observer, warn: Callable[[str], None], *, all_projects: bool) -> Terms:
        for option in ("to_hosts", "prefer_hosts", "same_zone"):
            if getattr(self, option):
                observer.require_admin(f"`{option}`")
        known = observer.hosts() if self.to_hosts or self.prefer_hosts else {}

        def named_hosts(wanted: Sequence[str]) -> frozenset[str]:
            return frozenset(hosts.resolve(known, name, [observer.cloud.project_id]) for name in wanted)

        def named_servers(option: str) -> frozenset[str]:
            found = {name: _server_id(observer, option, name, all_projects) for name in getattr(self, option)}
            # An id that was right when a long run began must not stop it.
            for name in (name for name, key in found.items() if not key):
                warn(f"`{option}` names the server {name}, which does not exist.")
            return frozenset(found.values()) - {""}

        return replace(
            terms,
            to_hosts=named_hosts(self.to_hosts),
            prefer_hosts=named_hosts(self.prefer_hosts),
            same_zone=self.same_zone,
            downtime_for=named_servers("allow_downtime_for"),
            excluded=named_servers("exclude"),
        )


def _server_id(observer: Observer, option: str, wanted: str, all_projects: bool) -> str:
    """A name has to be the only one of its kind: consent for one tenant's server is none for another's."""
    if is_uuid(wanted.lower()) and (server := observer.server(wanted.lower(), "")):
        return server.id
    # Nova takes the filter for a pattern, in its database's dialect.
    params = {"name": re.sub("[^A-Za-z0-9-]+", ".*", wanted)} | ({"all_tenants": "true"} if all_projects else {})
    named = [it for it in observer.cloud.compute.list("/servers", "servers", params=params) if it.get("name") == wanted]
    if named:
        return str(pick("server", wanted, named)["id"])
    if is_uuid(wanted.lower()):
        return ""
    raise InvalidInput(f"`{option}`: there is no server '{wanted}'{'' if all_projects else ' in this project'}.")
