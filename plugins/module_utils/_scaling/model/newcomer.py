# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A server that is to be adopted, as a kind of resource sees it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..._core.errors import Refused
from .group import Group
from .handover import ARRIVING, Handed
from .marks import Mark
from .snapshot import R, Resource, Server
from .world import World

if TYPE_CHECKING:
    from ..options.resolving import Resolver

UNKNOWN = "unknown"
"""In place of the id of an image or a flavor that cannot be told."""


@dataclass(frozen=True)
class Newcomer:
    server: Server
    world: World
    """Its snapshot has the server, and all that is plugged into it."""
    resolver: Resolver
    warn: Callable[[str], None]
    companions: Sequence[Server] = ()
    """All that the task adopts."""

    @property
    def title(self) -> str:
        return self.server.called

    def plugged(self, kind: type[R], into: Resource | None = None) -> list[R]:
        ids = self.world.plugged_into((into or self.server).id, kind)
        return [found for key in sorted(ids) if (found := self.world.snapshot.find(kind, key))]

    def refusal(self, why: str) -> Refused:
        return Refused(f"{self.title} cannot be adopted: {why} Nothing was changed.")

    def take(self, group: Group, resource: Resource, mark: Mark) -> Group:
        """The record with the resource as the group's. What is marked `retain` goes only by a purge."""
        owner = resource.mark.group if resource.mark else group.name if resource.id in self.world.owned else None
        if owner:
            raise self.refusal(
                f"its {resource.noun} {resource.called} belongs to group '{owner}'. If that group has no "
                "more use for it, remove the `flotilla` mark from its description or metadata."
            )
        return ARRIVING.set(group, (*ARRIVING.of(group), Handed(resource.id, str(mark))))
