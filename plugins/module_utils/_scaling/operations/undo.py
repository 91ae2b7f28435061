# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `rollout: {undo: true}` asks for: a rollback that the user begins, also once the rollout is over."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..._cloud.connection import Cloud
from ..._core.errors import Code, InvalidInput, Refused
from ..model.group import Group, Release, RolledBack
from ..model.settings import RollingUpdate
from ..model.spec import Recipe
from ..model.world import World
from ..policy import previous, releases

NAME_A_VERSION = ("launch_config", "launch_config_version", "launch_spec", "vars")
_HOLD_A_ROLLOUT = ("canary", "steps", "verify")
_REASON = "It was undone on request."


def is_asked(options: Mapping[str, Any]) -> bool:
    """Raises if the task also asks for what contradicts it."""
    rollout = options["rollout"] or {}
    if not rollout.get("undo"):
        return False
    for names, given, why in (
        (NAME_A_VERSION, options, "it goes to the version before, with that version's recipe and variables"),
        (_HOLD_A_ROLLOUT, rollout, "it takes every member back"),
    ):
        if both := [f"`{it}`" for it in names if given[it] not in (None, "", [])]:
            raise InvalidInput(f"`undo` does not go with {' or '.join(both)}: {why}. Drop one of them.")
    return True


def decide(cloud: Cloud, world: World, terms: RollingUpdate, *, continues: bool) -> Group:
    """The record on its way back to the version before. One that is on it, or has arrived, goes no further back."""
    group, earlier = world.group, previous.of(world)
    if earlier is None:
        raise Refused(
            f"Group '{group.name}' has nothing to undo: it knows of no version that served before version "
            f"{group.recipe.version}. Deploy the one that you want.",
            unchanged=True,
        )
    terms = group.release.terms if group.release else terms
    release = Release(earlier.recipe.spec.digest, earlier.launch_config, terms, check=earlier.check)
    rejection = group.rejection and replace(group.rejection, reported=True)
    if previous.can_be_undone(world):
        if continues:
            raise Refused(
                f"Another run gave group '{group.name}' version {group.recipe.version} while this one was going back.",
                code=Code.CONFLICT,
                unchanged=True,
            )
        _require_usable(cloud, group, earlier.recipe)
        rejection = rejection or RolledBack(
            group.spec, group.source, _REASON, Code.ROLLED_BACK.value, True, undone=True
        )
        former = (*(it for it in group.former_recipes if it.spec.digest != release.stable), earlier.recipe)
        group = replace(group, release=release, former_recipes=former)
        group = releases.returned(world.with_group(group), rejection, cloud.compute.now())
    elif not group.returning and not all(releases.runs_new_version(world, it) for it in world.staying):
        group = replace(group, release=release)
    rejection = rejection and replace(rejection, source=replace(rejection.source, pinned=False))
    return previous.PREVIOUS.set(replace(group, rejection=rejection), earlier)


def _require_usable(cloud: Cloud, group: Group, recipe: Recipe) -> None:
    """A plan shows that only for the servers that it boots. The group has to be able to grow and heal as well."""
    spec, own = recipe.spec, group.spec
    cannot = f"Group '{group.name}' cannot go back to version {recipe.version}"
    mend = "Deploy a version with another."
    if spec.image_id != own.image_id and not cloud.image.find(f"/images/{spec.image_id}"):
        raise Refused(f"{cannot}: its image {spec.image_name} ({spec.image_id}) is gone. {mend}", unchanged=True)
    if spec.flavor_id != own.flavor_id and not cloud.compute.find(f"/flavors/{spec.flavor_id}"):
        raise Refused(f"{cannot}: its flavor {spec.flavor_name} is gone. {mend}", unchanged=True)
    secrets = {"userdata": spec.sealed_userdata, "variables": spec.variables}
    for what, sealed in secrets.items():
        if sealed and (lock := cloud.keys.lock_on(sealed)):
            mend = "Bring the key back, or deploy that version again." if lock.lost else "Run again with the key."
            raise Refused(
                f"{cannot}: its {what} cannot be decrypted, because {lock.reason}. {mend}",
                code=lock.code,
                unchanged=True,
            )
