# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a kind of resource does to be seen, and to be shown."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from .context import Context
from .group import Group
from .kinds import Kind
from .snapshot import Effect, Notes, Resource, Server
from .world import Member, Turn, View, World

if TYPE_CHECKING:
    from ..._cloud.connection import Cloud

Records = Mapping[str, tuple[Group | None, Notes]]
"""By name: the groups to read. A group is None if it has no record."""


class Observer(Kind):
    """Reads its resources from the cloud."""

    def read(self, cloud: Cloud, records: Records) -> Sequence[Resource]:
        """With a number of requests that does not grow with the groups or their members."""
        return ()

    def related(self, group: Group | None, concerned: Sequence[Resource], seen: Mapping[str, Resource]) -> set[str]:
        """The ids of servers that the snapshot needs although they may not be members."""
        return set()

    def read_missing(self, cloud: Cloud, recorded: Notes, related: Collection[str]) -> Sequence[Resource]:
        """What `read` did not find, such as what has lost its mark: `recorded.held`, and the `related` servers."""
        return ()

    def read_attached(self, cloud: Cloud, seen: Mapping[str, Resource]) -> Sequence[Resource]:
        """What somebody else has plugged into the servers that were seen."""
        return ()

    def refresh(self, cloud: Cloud, world: World, awaited: Collection[str]) -> Effect:
        """Look again at those of the awaited resources that are of this kind."""
        return Effect()


class Reporter(Kind):
    """Adds to a task's result."""

    def drift(self, world: World, member: Member, server: Server) -> Iterable[str]:
        """A word for each way in which a member differs from its recipe."""
        return ()

    def explain_drift(self, world: World, member: Member, server: Server) -> Mapping[str, str]:
        """By such a word: what differs. Asked only of a member that has drifted. No value that may be secret."""
        return {}

    def warnings(self, context: Context) -> Iterable[str]:
        """About the state in which a run leaves the group, such as a setting that has no effect."""
        return ()

    def outages(self, world: World) -> Iterable[str]:
        """What may keep clients from every member, however well each is. No run mends it."""
        return ()

    def owed(self, world: World) -> Mapping[str, Sequence[str]]:
        """By what they wait for: the names of members."""
        return {}

    def group_view(self, world: World) -> View:
        return {}

    def member_view(self, world: World, member: Member, turn: Turn) -> View:
        return {}
