# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A Heat stack with all that is nested in it."""

from __future__ import annotations

from collections.abc import Iterator
from urllib.parse import quote

from ...._core.frozen import frozen

GROUP_TYPES = (
    "OS::Heat::AutoScalingGroup",
    "OS::Heat::ResourceGroup",
    "OS::Heat::InstanceGroup",
    "AWS::AutoScaling::AutoScalingGroup",
)
_POLICY_TYPES = ("OS::Heat::ScalingPolicy", "AWS::AutoScaling::ScalingPolicy")
_LAUNCH_CONFIGURATION = "AWS::AutoScaling::LaunchConfiguration"
PLACEHOLDER = "OS::Heat::None"


@frozen
class Part:
    """A resource of a stack."""

    name: str
    type: str
    stack_path: str
    id: str = ""
    """That of what it made. Some types have none."""
    required_by: tuple[str, ...] = ()
    nested: Stack | None = None
    created: bool = True

    @property
    def path(self) -> str:
        return f"{self.stack_path}/resources/{quote(self.name, safe='')}"


@frozen
class Stack:
    name: str
    id: str
    status: str
    reason: str = ""
    description: str = ""
    parts: tuple[Part, ...] = ()

    @property
    def path(self) -> str:
        return f"/stacks/{self.name}/{self.id}"

    @property
    def children(self) -> list[Stack]:
        return [it.nested for it in self.parts if it.nested]

    def tree(self) -> Iterator[Stack]:
        yield self
        for child in self.children:
            yield from child.tree()

    @property
    def scaling_parts(self) -> list[Part]:
        """What has no use without Heat's group: its policies, their alarms and its launch configuration."""
        fed = {name for it in self.parts if it.type in _POLICY_TYPES for name in it.required_by}
        return [
            it
            for it in self.parts
            if it.type in (*_POLICY_TYPES, _LAUNCH_CONFIGURATION) or (it.name in fed and it.type.endswith("Alarm"))
        ]

    @property
    def kept(self) -> list[Part]:
        """What has to outlive the stack."""
        scaling = self.scaling_parts
        return [
            it for it in self.parts if it.created and not it.nested and it.type != PLACEHOLDER and it not in scaling
        ]

    def all_kept(self) -> list[Part]:
        return [part for stack in self.tree() for part in stack.kept]

    def groups(self) -> dict[str, Part]:
        """At any depth, by the names that lead to each, such as `cluster/0/workers`. An outer one comes first."""
        found: dict[str, Part] = {}
        for part in self.parts:
            if part.nested:
                found |= {part.name: part} if part.type in GROUP_TYPES else {}
                found |= {f"{part.name}/{path}": it for path, it in part.nested.groups().items()}
        return found

    def ungrouped(self) -> Iterator[Part]:
        """What is kept, and in none of the groups that are nested in this stack."""
        yield from self.kept
        for part in self.parts:
            yield from part.nested.ungrouped() if part.nested and part.type not in GROUP_TYPES else ()
