# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A server that is to be adopted, and the part that a kind of resource takes in adopting and detaching."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..._core.errors import Refused
from ..._core.frozen import frozen
from ..model.context import Context, Site
from ..model.group import Group
from ..model.handover import ARRIVING, Handed
from ..model.kinds import Kind
from ..model.marks import Mark
from ..model.plan import Item, Label
from ..model.snapshot import R, Resource, Server
from ..model.spec import LaunchSpec, Recipe
from ..model.world import Member, World

if TYPE_CHECKING:
    from ..._cloud.connection import Cloud
    from .resolving import Resolver

UNKNOWN = "unknown"
"""In place of the id of an image or a flavor that cannot be told."""


@frozen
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
        return Refused(f"{self.title} cannot be adopted: {why}", unchanged=True)

    def take(self, group: Group, resource: Resource, mark: Mark) -> Group:
        """The record with the resource as the group's. What is marked `retain` goes only by a purge."""
        owner = resource.mark.group if resource.mark else group.name if resource.id in self.world.owned else None
        if owner:
            raise self.refusal(
                f"its {resource.noun} {resource.called} belongs to group '{owner}'. If that group has no "
                "more use for it, remove the `flotilla` mark from its description or metadata."
            )
        return ARRIVING.set(group, (*ARRIVING.of(group), Handed(resource.id, str(mark))))


class Describer(Kind):
    """Tells what a group would be like that had made these servers."""

    def read_newcomers(self, cloud: Cloud, server_ids: Collection[str]) -> Sequence[Resource]:
        """What servers that are to be adopted have of this kind, and `read` does not find."""
        return ()

    def describe(self, newcomer: Newcomer, spec: LaunchSpec) -> LaunchSpec:
        """The recipe, with what the server shows to be otherwise."""
        return spec

    def propose_recipe(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        """For a group that is made from these servers, and has the recipe of one: with what only all of them tell."""
        return group

    def propose(self, newcomers: Sequence[Newcomer], group: Group) -> Group:
        """For a group that is made from these servers: with this kind's settings as they have them."""
        return group

    def slot_for(self, newcomer: Newcomer) -> int | None:
        """The slot that this kind's settings mean for the server, if any."""
        return None


class Recoverer(Kind):
    """Finds again what a group has that has lost its record."""

    def other_groups(self, cloud: Cloud, known: Sequence[str]) -> set[str]:
        """The names of those that have members, apart from the known ones."""
        return set()

    def unknown_settings(self, world: World, members: list[Member], resolver: Resolver) -> Mapping[str, str]:
        """The options that the group may have had although no resource shows it, each with its value for none."""
        return {}

    def recover(
        self, world: World, group: Group, members: list[Member], resolver: Resolver, options: Mapping[str, Any]
    ) -> Group:
        """The new record, with the settings that these members' resources show. `options` are the task's."""
        return group


class Adopter(Kind):
    """Takes its resources into a group, and lets them go."""

    def claim(self, newcomer: Newcomer, group: Group, slot: int, recipe: Recipe) -> Group:
        """The record with what the server has of this kind as the slot's. It raises if that cannot be."""
        return group

    def adopt(self, context: Context, site: Site, server: Server) -> Iterable[Item]:
        """Make what was claimed safe. `tend` and `keep` then mark it."""
        return ()

    def hand_over(self, world: World, member: Member) -> Iterable[Resource]:
        """What leaves with a member that is detached. The rest is released with the slot."""
        return ()

    def detach(self, context: Context, label: Label, resource: Resource) -> Iterable[Item]:
        """Unmark what has left, if it is of this kind."""
        return ()
