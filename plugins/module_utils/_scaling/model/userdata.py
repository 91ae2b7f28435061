# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Getting at a recipe's userdata, which the record holds only sealed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._core.frozen import frozen
from ..._core.sealing import Sealed
from .group import Group
from .plan import Problem, Question
from .spec import LaunchSpec, Recipe

if TYPE_CHECKING:
    from ..._cloud.connection import Cloud
    from ..._cloud.keyring import Locked, Opened


@frozen
class Unsealed(Question["Opened | Locked"]):
    sealed: Sealed

    def answer(self, cloud: Cloud) -> Opened | Locked:
        return cloud.keys.open(self.sealed)


@frozen
class LockOn(Question["Locked | None"]):
    sealed: Sealed

    def answer(self, cloud: Cloud) -> Locked | None:
        return cloud.keys.lock_on(self.sealed)


def cannot_boot(group: Group, recipe: Recipe, lock: Locked) -> Problem:
    mend = "launch_config and then run scaling_group" if group.source.name else "scaling_group, in its `launch_spec`"
    advice = f"Bring the key back, or give the userdata again to {mend}." if lock.lost else "Run again with the key."
    return Problem(
        f"Group '{group.name}' cannot boot a server: the userdata of version {recipe.version} cannot be decrypted, "
        f"because {lock.reason}. {advice}",
        lock.code,
        refuses=True,
    )


def without_a_way_back(group: Group) -> str:
    """Until the last step, new members would get the earlier version too."""
    terms = "rollout: {rollback: false, steps: [], verify: {enabled: false}}" if group.stepping else "rollback: false"
    return f"With `{terms}` the rollout goes on without a way back."


def no_way_back(group: Group, recipe: Recipe, lock: Locked) -> Problem:
    where = "launch_config and then run scaling_group" if group.source.name else "scaling_group"
    mend = f"Bring the key back, or first give the recipe of that version, with its userdata, to {where}."
    return Problem(
        f"Group '{group.name}' takes no member down, since it could not go back to version {recipe.version}: the "
        f"userdata of that version cannot be decrypted, because {lock.reason}. "
        f"{mend if lock.lost else 'Run again with the key.'} Or roll out by a surge, with `max_surge: 1` and "
        f"`max_unavailable: 0`. {without_a_way_back(group)}",
        lock.code,
        refuses=True,
    )


def specs_of(group: Group) -> list[LaunchSpec]:
    """Every recipe that the record holds, the group's own first."""
    rejected = [group.rejection.spec] if group.rejection else []
    return [group.spec, *rejected, *(it.spec for it in reversed(group.former_recipes))]
