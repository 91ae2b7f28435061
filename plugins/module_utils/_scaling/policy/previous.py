# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which version served before the group's own. The record keeps it, so that a rollout can be undone once it is over."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ..._core.frozen import frozen
from ..model.application import owes_roles
from ..model.group import Group, Setting, State
from ..model.handover import is_guessed
from ..model.settings import HealthCheck
from ..model.spec import Recipe
from ..model.world import Member, World
from .holds import Act, held
from .releases import replaced_check, runs_new_version


@frozen
class Previous:
    recipe: Recipe
    launch_config: str | None = None
    """Where the recipe came from."""
    check: HealthCheck | None = None
    """Its health check, if a later version came with another."""


PREVIOUS: Setting[Previous | None] = Setting("previous", Previous | None, None, option=False)
"""Only a task that takes a version changes it. After a way back it is the group's own, so an undo goes back once."""
SERVED: Setting[str | None] = Setting("served", str | None, None, option=False)
"""The digest of the latest version that was seen to serve. The group may have no members by the time it leaves it."""


def noting_service(world: World) -> Group:
    """A version has served once most members have passed on it, and no canary or rollback is open any more."""
    group = world.group
    on_it = [_has_passed(world, it) for it in world.staying if it.server and not _is_passed_over(world, it)]
    return SERVED.set(group, group.spec.digest) if not group.release and 2 * sum(on_it) > len(on_it) else group


def _has_passed(world: World, member: Member) -> bool:
    slot, server = member.slot, member.server
    tried = slot and server and server.launched and not slot.is_rolling and slot.broken != server.id
    return bool(tried and server and not owes_roles(world, member, server)) and runs_new_version(world, member)


def _is_passed_over(world: World, member: Member) -> bool:
    """A protected member may stay on its first version for good."""
    return not (world.group.stopped or runs_new_version(world, member)) and bool(held(world, member, Act.REPLACE))


def noting_change(before: World, group: Group) -> Group:
    """The record that a task asks for, with the version that it leaves as the previous one if that has served."""
    earlier, previous = before.group, PREVIOUS.of(group)
    if earlier.state is not State.PRESENT or not earlier.spec.flavor_id:
        return SERVED.set(PREVIOUS.set(group, None), None)
    if group.spec.digest == earlier.spec.digest or group.rejection:
        return group
    if SERVED.of(noting_service(before)) == earlier.spec.digest:
        left = group.recipes.get(earlier.spec.digest, earlier.recipe)  # with what the task has told of it
        previous = None if is_guessed(earlier, left) else Previous(left, earlier.source.name)
    return PREVIOUS.set(group, previous and replace(previous, check=previous.check or replaced_check(earlier, group)))


def of(world: World) -> Previous | None:
    """A rollout that an earlier release began has none stored. There the members tell."""
    group = world.group
    if previous := PREVIOUS.of(group):
        return previous
    if group.release and group.stable and not is_guessed(group, group.stable):
        return Previous(group.stable, group.release.launch_config, group.release.check)
    if group.rejection:
        return Previous(group.recipe, group.source.name)
    behind = (it.server for it in world.staying if it.server and not world.has_current_recipe(it.server))
    recipes = (it for it in map(world.recipe_of, behind) if it and it.version and not is_guessed(group, it))
    run = Counter(it.spec.digest for it in recipes).most_common(1)
    return Previous(group.recipes[run[0][0]], group.source.name) if run else None


def can_be_undone(world: World) -> bool:
    previous = of(world)
    return previous is not None and previous.recipe.spec.digest != world.group.spec.digest


def is_escaping(group: Group) -> bool:
    """Whether the group is on its way back from a version that never served. Nothing bars that way.

    To leave one that has served is to risk what works, as any rollout does.
    """
    return group.returning and not (group.rejection and group.rejection.spec.digest == SERVED.of(group))
