# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Servers that share a member's name.

No API tells that a cloud wants unique names. Such a cloud accepts a second server of a name, and leaves it in BUILD.
"""

from __future__ import annotations

from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.context import Context, Site
from ...model.handover import adopted_server
from ...model.plan import Items, Problem, Question
from ...model.snapshot import Server
from ...policy import advice

_FINDS_HOSTNAMES = "2.90"
_FREE_THE_NAME = (
    "Change that server's name and its hostname or, if nobody needs it, delete it for good "
    "(`openstack server delete --force`)"
)
_SOFT_DELETED = {"status": "SOFT_DELETED", "changes-since": "1970-01-01T00:00:00Z"}
"""Such a server keeps its name, and only a listing of changes shows it."""


@frozen
class Named(Question[frozenset[str]]):
    """Nova compares hostnames, and a server that is renamed keeps its hostname."""

    name: str

    def answer(self, cloud: Cloud) -> frozenset[str]:
        nova, name, hostname = cloud.compute, {"name": f"^{self.name}$"}, {"hostname": f"^{self.name.lower()}$"}
        found = []
        for among in ({}, _SOFT_DELETED):
            found += nova.list("/servers/detail", "servers", params=name | among)
            if nova.supports(_FINDS_HOSTNAMES):
                found += nova.list("/servers/detail", "servers", params=hostname | among, version=_FINDS_HOSTNAMES)
        # One that was deleted while it had no host is gone for good, and Nova's filter still takes it for soft-deleted.
        return frozenset(it["id"] for it in found if it["status"] != "DELETED")


@frozen
class WasBegun(Question[bool]):
    """A server has its first action once it is in a cell, even if it then waits in its host's queue."""

    server_id: str

    def answer(self, cloud: Cloud) -> bool:
        found = cloud.compute.find(f"/servers/{self.server_id}/os-instance-actions")
        return bool(found and found["instanceActions"])


def check(context: Context, site: Site) -> Items:
    """Only an adopted server matters: any other was booted under its member's name, and frees that when it goes."""
    member, old = site.member, site.member.server
    if site.trial or old is None or old.id != adopted_server(context.group, member.number):
        return
    own = {it.id for turn in member.turns for it in turn.servers}
    own |= context.memory.before - context.world.snapshot.resources.keys()  # a forecast may suppose a trial to be gone
    if others := (yield from context.ask(Named(member.name))) - own:
        yield Problem(
            f"{old.name} was not deleted, because its successor would be named {member.name}, as the server "
            f"{min(others)} is. A cloud that wants unique names would never build it. {_FREE_THE_NAME}. "
            "If this cloud allows equal names and this member can surge, a rollout with `max_surge: 1` works too.",
            only_if_serving=True,
        )


def check_stalled(context: Context, site: Site, server: Server) -> Items:
    name = site.member.name
    patience = max(context.intent.timeout / 2, 30)  # in time to remove it before the wait for its boot gives up
    overdue = not server.host_id and context.memory.now > server.created + patience
    if not overdue or (yield from context.ask(WasBegun(server.id))):
        return
    if site.trial or site.rehearsal:
        way_out = advice.WITHOUT_REHEARSAL if site.rehearsal else "set `max_surge: 0` and `max_unavailable: 1`"
    elif others := (yield from context.ask(Named(name))) - {server.id}:
        way_out = f"the server {min(others)} is in its way. {_FREE_THE_NAME}"
    else:
        return
    yield Problem(
        f"Nova accepted a second server named {name}, but has not begun to build it after {patience:.0f} s. "
        f"If this cloud's server names must be unique, {way_out}. If it is only busy, raise `timeout`.",
        reject=server.id,
    )
