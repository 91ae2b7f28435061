# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The application that a task asks for, as part of the group's recipe, and the number of the version that they make."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..._cloud.keyring import Keyring, Opened
from ..._core.errors import InvalidInput, Refused
from ..._core.sealing import Sealed
from ..model import variables
from ..model.application import VERSIONS
from ..model.codec import rebuilt
from ..model.group import Group
from ..model.marks import Mark
from ..model.spec import Application, LaunchSpec, Recipe, application_in
from ..model.userdata import specs_of
from ..policy.previous import PREVIOUS
from .userdata import WITH_THE_KEY

LARGEST = 48 * 1024
"""As for userdata: the record holds them once for each version that is in use."""
_REMEMBERED = 32


def parse_variables(given: Any) -> dict[str, Any] | None:
    """None if the task leaves them out. No message shows a value."""
    text = json.dumps(given) if isinstance(given, dict) else str("" if given is None else given)
    if not text.strip():
        return None
    if (found := variables.parsed(text)) is None:
        raise InvalidInput("`vars` must be a dict of variables, or the JSON text of one.")
    if fault := variables.bad_name(found):
        raise InvalidInput(f"`vars` has {fault}.")
    if (size := len(_as_stored(found))) > LARGEST:
        raise InvalidInput(
            f"`vars` takes {size:,} bytes as JSON, and may not exceed {LARGEST:,}. Put large values into files."
        )
    return found


def without_applications(group: Group) -> Group:
    """With its recipes and its version as a launch configuration knows them."""
    if not VERSIONS.of(group):
        return group
    return replace(
        group,
        spec=group.spec.bare,
        source=replace(group.source, version=group.recipe.config_version),
        former_recipes=tuple(Recipe(it.spec.bare, it.config_version) for it in group.former_recipes),
        rejection=group.rejection and replace(group.rejection, spec=group.rejection.spec.bare),
    )


def noting_files(group: Group, fingerprint: str) -> Group:
    """The first files that a group hears of are taken for those that its members have, so that nobody is outdated."""
    if not (fingerprint and group.spec.flavor_id) or any(it.roles for it in specs_of(group)):
        return group

    def noted(spec: LaunchSpec) -> LaunchSpec:
        return replace(spec, application=replace(spec.application or Application(), roles=fingerprint))

    group = rebuilt(group, LaunchSpec, noted)
    # Should the recipe be dropped and given again, it will have the digest that goes with its files.
    again = {
        replace(it.spec, application=_named(it.spec.variables, fingerprint)).digest: it.version
        for it in _numbered(group)
    }
    return VERSIONS.set(group, _latest({**again, **_numbers(group)}))


def wanted(
    keys: Keyring, group: Group, asked: LaunchSpec, given: dict[str, Any] | None, files: str
) -> Application | None:
    """What the task leaves out is as in `asked`. An application that the group has already keeps its id."""
    sealed = asked.variables if given is None else _sealed(keys, group, given) if given else None
    content = (sealed and sealed.id, files or asked.roles)
    for spec in (it.spec for it in _numbered(group)):
        if (spec.variables and spec.variables.id, spec.roles) == content:
            return spec.application and replace(spec.application, variables=sealed)
    return _named(sealed, files or asked.roles) if any(content) else None


def numbered(group: Group, recipe: Recipe, marks: Iterable[Mark]) -> tuple[Group, Recipe]:
    """The recipe with the group's number in place of the launch configuration's, and the record that remembers it.

    The two stay alike for as long as they can. `marks` are those of the servers, which outlive a lost record.
    """
    if not (recipe.spec.application or VERSIONS.of(group)):
        return group, recipe
    seen = {it.key: it.version for it in marks if it.version}
    numbers, digest = _numbers(group), recipe.spec.digest
    highest = max((*numbers.values(), *seen.values()), default=0)
    number = numbers.get(digest) or seen.get(digest) or max(highest + 1, recipe.version)
    group = VERSIONS.set(group, _latest({**numbers, digest: number}))
    return group, Recipe(replace(recipe.spec, config_version=recipe.version), number)


def with_lost_applications(group: Group, marks: Iterable[Mark]) -> Group:
    """A server whose application the record no longer has is still known to need no more than its roles."""
    bare = {it.spec.bare.digest: it.spec.bare for it in group.recipes.values()}
    lost = (
        replace(spec, application=Application(application_in(key)))
        for key in sorted({it.key for it in marks} - group.recipes.keys())
        if (spec := bare.get(key.partition(".")[0]))
    )
    return replace(group, former_recipes=(*(Recipe(it, 0) for it in lost), *group.former_recipes))


def _sealed(keys: Keyring, group: Group, given: dict[str, Any]) -> Sealed:
    """Without their key, nothing tells whether stored variables are the same. These are then a new version."""
    for known in dict.fromkeys(filter(None, (it.spec.variables for it in _numbered(group)))):
        if isinstance(found := keys.open(known), Opened):
            if not variables.changed_names(variables.parsed(found.secret) or {}, given):
                return known
        elif known == group.spec.variables and not found.lost:
            raise Refused(
                f"The variables of group '{group.name}' cannot be decrypted, because {found.reason}. {WITH_THE_KEY}",
                code=found.code,
                unchanged=True,
            )
    return keys.seal(_as_stored(given), f"{group.name} vars")


def _as_stored(given: dict[str, Any]) -> bytes:
    """A value keeps the order of its own keys, which a template may go by."""
    return json.dumps({name: given[name] for name in sorted(given)}, separators=(",", ":")).encode()


def _named(sealed: Sealed | None, files: str) -> Application:
    """The id of the variables is keyed, so this one confirms no guess either."""
    return Application(
        hashlib.sha256(f"{sealed.id if sealed else ''} {files}".encode()).hexdigest()[:12], sealed, files
    )


def _numbered(group: Group) -> list[Recipe]:
    """The group's own first."""
    rejected = [Recipe(group.rejection.spec, group.rejection.source.version)] if group.rejection else []
    before = [previous.recipe] if (previous := PREVIOUS.of(group)) else []
    return [it for it in (group.recipe, *rejected, *group.former_recipes, *before) if it.version and it.spec.flavor_id]


def _numbers(group: Group) -> dict[str, int]:
    return {**VERSIONS.of(group), **{it.spec.digest: it.version for it in _numbered(group)}}


def _latest(numbers: dict[str, int]) -> dict[str, int]:
    return dict(sorted(numbers.items(), key=lambda it: (it[1], it[0]))[-_REMEMBERED:])
