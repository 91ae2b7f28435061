# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of a release, and which one it is at. verdicts.py judges them.

The terms are always the release's own, so a task that says nothing of them neither skips a step nor promotes one.
"""

from __future__ import annotations

from dataclasses import replace

from ..model.group import Group
from ..model.settings import RollingUpdate, amount
from ..model.steps import Stage, Verify
from ..model.world import World


def sizes(group: Group, size: int) -> list[int]:
    """How many members run the new version after each step, in a group of that size. A canary is a step too."""
    if not (group.release and group.stepping):
        return [size]
    terms = group.release.terms
    wanted = (amount(it, size, round_up=True) for it in (*terms.steps, *filter(None, [terms.canary])))
    return sorted({it for it in wanted if 0 < it < size} | {size})


def verify(group: Group) -> Verify | None:
    """What a step is yet to be judged by. None also while the canary has passed, and waits for a person."""
    release, size = group.release, len(group.staying)
    if not (release and group.stepping):
        return None
    canary = release.terms.canary_size(size)
    waits = canary is not None and release.proof.members >= min(canary, size)
    return None if waits else release.terms.verify


def stage(group: Group, size: int, new: int) -> Stage:
    """The first step that is not over. `new` is how many members run the new version."""
    found, release = sizes(group, size), group.release
    over = release.proof.members if release and release.terms.verify else new
    if release and (canary := release.terms.canary_size(size)) is not None:
        over = min(over, canary - 1)
    index = next((index for index, it in enumerate(found) if it > over), len(found) - 1)
    return Stage(index + 1, len(found), found[index])


def current(world: World) -> Stage | None:
    if not (world.group.stepping and world.staying):
        return None
    rolling = {it.number for it in world.group.staying if it.is_rolling}
    new = {it.number for it in world.staying if it.server and not world.outdated(it.server)}
    return stage(world.group, len(world.staying), len(new | rolling) - bool(rolling))


def may_run_new(group: Group) -> int:
    """How many members of the new version a scale-in spares."""
    release, size = group.release, group.desired_capacity
    if release and (canary := release.terms.canary_size(size)) is not None:
        return canary
    return stage(group, size, 0).members


def begun(group: Group) -> Group:
    release = group.release
    return replace(group, release=release and replace(release, proof=replace(release.proof, begun=True)))


def noting_start(group: Group, earlier: Group) -> Group:
    """A change that is open already gives its member the version, without a batch being admitted for it."""
    taken = group.spec.server_digest != earlier.spec.server_digest
    return begun(group) if taken or any(it.is_rolling for it in group.slots) else group


def kept(group: Group, rolling: RollingUpdate) -> RollingUpdate:
    """With the steps of the release that is under way, which may have come from one run's `rollout`."""
    terms = group.release.terms if group.release else rolling
    return replace(rolling, steps=terms.steps or rolling.steps, verify=terms.verify or rolling.verify)


def news(stored: Group, group: Group) -> list[str]:
    """What a change of the record does to the step."""
    was, now = stored.release, group.release
    if not (was and stored.stepping and was.terms.verify) or stored.spec.digest != group.spec.digest:
        return []
    at = stage(stored, len(stored.staying), 0)
    if not (now and now.terms.verify):
        return [f"{at} goes without a verdict"]
    return (
        []
        if replace(now.proof, begun=was.proof.begun) == was.proof
        else [f"{at} {'is held' if now.proof.held else 'has passed'}"]
    )


def is_same_release(watched: Group, group: Group) -> bool:
    """Whether a verdict that was reached for the one holds for the other."""
    was, now = watched.release, group.release
    if not (was and now and group.stepping and group.spec.server_digest == watched.spec.server_digest):
        return False
    return was.terms.verify == now.terms.verify
