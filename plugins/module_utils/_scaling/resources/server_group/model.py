# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The Nova server group that carries a scaling group's `placement`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from ...._cloud.replies import Json
from ...._core.frozen import frozen
from ...model.group import Setting
from ...model.marks import SHARED, Mark
from ...model.snapshot import Resource, Server
from ...model.world import World, per_world


@frozen
class Placement:
    policy: str
    max_server_per_host: int = 1
    server_group_id: str | None = None
    """Set if the server group is the user's own."""

    @property
    def hard(self) -> bool:
        return not self.policy.startswith("soft-")


PLACEMENT: Setting[Placement | None] = Setting("placement", Placement | None, None)


@frozen
class ServerGroup(Resource):
    noun = "server group"
    always_seen = True

    placement: Placement = Placement("")
    members: tuple[str, ...] = ()

    @classmethod
    def of(cls, item: Json) -> ServerGroup:
        placement = Placement(item["policy"], int((item.get("rules") or {}).get("max_server_per_host", 1)))
        prefix, *parts = item["name"].split(":")
        own = prefix == "flotilla" and len(parts) == 2 and len(parts[1]) == 32
        mark = Mark(parts[0], parts[1], SHARED) if own else None
        return cls(item["id"], mark, item["name"], placement=placement, members=tuple(item["members"]))

    @property
    def place(self) -> Hashable:
        return super().place, self.placement

    def repeats(self, rival: Resource, *, reply_lost: bool) -> bool:
        return not self.members


def marked_name(mark: Mark) -> str:
    """A server group has no metadata, and its name allows no `=`."""
    return f"flotilla:{mark.group}:{mark.uid}"


@per_world
def server_group(world: World) -> ServerGroup | None:
    placement = PLACEMENT.of(world.group)
    if placement and placement.server_group_id:
        return world.snapshot.find(ServerGroup, placement.server_group_id)
    fitting = [it for it in world.own(ServerGroup) if it.placement == placement]
    return min(fitting, key=lambda it: (-len(it.members), it.id), default=None)


@per_world
def insiders(world: World) -> frozenset[str]:
    found = server_group(world)
    return frozenset(found.members if found else ())


@per_world
def hosts(world: World) -> Mapping[str, str]:
    """The host of each server that the policy covers."""
    peers = (world.snapshot.find(Server, key) for key in sorted(insiders(world)))
    servers = [*world.own(Server), *filter(None, peers)]
    return {it.id: it.host_id for it in servers if it.host_id and not (it.going or it.stillborn or it.rehearsal)}
