# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How Heat is made to let go without `abandon`, which is off by default. Pure.

An update of a stack makes Heat update the groups in it, and that may resize them or replace members. So the stacks are
updated from the innermost out, and no group is ever updated: by the time of its stack it is empty, and is dropped.
A stack with something to keep takes three updates. Its description says which was the last.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from .model import PLACEHOLDER, Part, Stack


class Stage(StrEnum):
    CHECK = "flotilla.openstack is checking that an update changes nothing"
    """Heat is forbidden to update or replace what is kept, and fails if it would."""
    RETAIN = "flotilla.openstack has set all resources to be retained"
    EMPTY = "flotilla.openstack has taken over. This stack holds nothing, and can be deleted"


class _Words(NamedTuple):
    description: str
    resources: str
    outputs: str
    type: str
    properties: str
    policy: str


_HOT = _Words("description", "resources", "outputs", "type", "properties", "deletion_policy")
_CFN = _Words("Description", "Resources", "Outputs", "Type", "Properties", "DeletionPolicy")


def has_begun(root: Stack) -> bool:
    return any(stack.description in tuple(Stage) for stack in root.tree())


def due(root: Stack) -> list[tuple[Stack, Stage]]:
    """The updates to send now. One that has failed is due again. Checks go before any stack is emptied."""
    ready = [it for it in root.tree() if it.kept or it is root]
    ready = [it for it in ready if not any(child.all_kept() for child in it.children)]
    stages = [(it, stage) for it in ready if (stage := _next(it))]
    return [it for it in stages if it[1] is Stage.CHECK] or stages


def remaining(root: Stack) -> list[Stack]:
    """The stacks that are yet to be emptied, the innermost first."""
    return [it for it in reversed(list(root.tree())) if (it.kept or it is root) and _next(it)]


def dependents(stack: Stack) -> list[Part]:
    """What is kept, and may take a value from something that is dropped."""
    kept = stack.kept
    names = {name for it in stack.parts if it not in kept and it.type != PLACEHOLDER for name in it.required_by}
    return [it for it in kept if it.name in names]


def request(stack: Stack, stage: Stage, template: Mapping[str, Any], resolved: Mapping[str, Any]) -> dict[str, Any]:
    """The body of an update that keeps the stack's parameters and files. `resolved` has the dependents' properties."""
    words = _HOT if "heat_template_version" in template else _CFN
    resources = {} if stage is Stage.EMPTY else dict(template.get(words.resources) or {})
    kept = {it.name for it in stack.kept}
    for name in resources.keys() & {it.name for it in stack.parts}:
        if name not in kept:
            resources[name] = {words.type: PLACEHOLDER}  # so that `depends_on` still finds the name
            continue
        if resolved.get(name):
            resources[name] = {**resources[name], words.properties: resolved[name]}
        if stage is Stage.RETAIN:
            resources[name] = {**resources[name], words.policy: "Retain"}
    forbidden = ["update", "replace"] if stage is Stage.CHECK else ["replace"]
    return {
        "template": {**template, words.description: stage.value, words.resources: resources, words.outputs: {}},
        "environment": {"resource_registry": {"resources": {it: {"restricted_actions": forbidden} for it in kept}}},
        "disable_rollback": True,
        "converge": False,
    }


def _next(stack: Stack) -> Stage | None:
    last = Stage(stack.description) if stack.description in tuple(Stage) else None
    if last and stack.status != "UPDATE_COMPLETE":
        return last
    if last is None:
        return Stage.CHECK if stack.kept else Stage.EMPTY
    return {Stage.CHECK: Stage.RETAIN, Stage.RETAIN: Stage.EMPTY}.get(last)
