# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a kind of resource takes its options from a `scaling_group` task."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..._core.frozen import frozen
from ..model.group import Group
from ..model.kinds import Kind
from ..model.plan import Question, Write
from ..model.world import World
from .resolving import Resolver


@frozen
class Declared:
    """A `scaling_group` task, as a kind sees it."""

    options: Mapping[str, Any]
    one_off_rollout: Mapping[str, Any] | None
    before: World
    resolver: Resolver
    warn: Callable[[str], None]

    def gives_recipe(self, group: Group) -> bool:
        """Whether the task names a recipe, or has picked up a new version. Advice about one is due only then."""
        return bool(
            self.options["launch_spec"] or self.options["launch_config"] or group.spec != self.before.group.spec
        )


class Declarer(Kind):
    """Has options of its own."""

    def declare(self, task: Declared, group: Group) -> Group:
        """The record with the task's options for this kind laid over it. It raises if they cannot be had."""
        return group

    def retaining(self, options: Mapping[str, Any], group: Group) -> Group:
        """For a task that deletes the group: the record with settings that retain what its options do."""
        return group

    def reserve(self, world: World) -> list[Write]:
        """What another tier needs of this group before it is deployed, unless it is there."""
        return []

    def answers(self, resolver: Resolver) -> Mapping[Question[Any], Any]:
        """Those of this kind's questions that were answered when the task's names were resolved."""
        return {}
