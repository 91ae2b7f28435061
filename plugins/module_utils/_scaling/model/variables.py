# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A version's variables: which may be stored, and getting at them. The record holds them only sealed."""

from __future__ import annotations

import json
import keyword
import re
from typing import TYPE_CHECKING, Any

from ..._core.errors import Code
from .plan import Problem
from .userdata import without_a_way_back

if TYPE_CHECKING:
    from ..._cloud.keyring import Locked
    from .group import Group
    from .spec import Recipe

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_OF_JINJA = ("true", "false", "none")
_RESERVED = re.compile(
    r"(ansible_|scaled_service|flotilla_|__).*"
    r"|hostvars|groups|group_names|inventory_(hostname|hostname_short|dir|file)|play_hosts|playbook_dir"
    r"|role_(name|names|path|uuid)|omit|vars|environment|lookup|query|q|now|undef"
)
"""These would steer Ansible itself, or the collection, from a record that every member of the project can write."""


def parsed(text: str | bytes) -> dict[str, Any] | None:
    """None unless it is a JSON object."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def bad_name(variables: dict[str, Any]) -> str | None:
    """Completes "it has ...". Text that is no name may be a secret in the wrong place, so that is not repeated."""
    for place, name in enumerate(variables, 1):
        if not _NAME.fullmatch(name):
            return f"a key that is no variable name (number {place}). Use letters, digits and `_`, and no digit first"
        if keyword.iskeyword(name) or name in _OF_JINJA:
            return f"the key `{name}`, which Ansible does not take for a variable name"
        if _RESERVED.fullmatch(name):
            return f"the key `{name}`, which is Ansible's or this collection's own. Set that in `group_vars`"
    return None


def changed_names(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Compared as JSON, since Python takes 1 for true. The order of keys is no change."""
    was, now = ({name: json.dumps(it, sort_keys=True) for name, it in side.items()} for side in (old, new))
    return sorted(name for name in {*was, *now} if was.get(name) != now.get(name))


def locked_out(group: Group, recipe: Recipe, lock: Locked, *, or_else: str = "") -> Problem:
    mend = "Bring the key back, or deploy the variables again." if lock.lost else "Run again with the key."
    if lock.lost and recipe.spec.variables != group.spec.variables:  # they were deployed again already
        mend = (
            f"Bring the key back, or take all members to version {group.source.version} in one go: with no `canary`, "
            "and with `rollout: {rollback: false, steps: [], verify: {enabled: false}}`."
        )
    return Problem(
        f"Group '{group.name}' cannot run its roles: the variables of version {recipe.version} cannot be decrypted, "
        f"because {lock.reason}. {mend} {or_else}".rstrip(),
        lock.code,
        refuses=True,
    )


def unusable(group: Group, recipe: Recipe, secret: bytes) -> Problem | None:
    """Another program may have written the record."""
    variables = parsed(secret)
    fault = "something other than a dict" if variables is None else bad_name(variables)
    if fault is None:
        return None
    said = f"Group '{group.name}' cannot run its roles: the stored variables of version {recipe.version} have {fault}."
    return Problem(f"{said} Deploy the variables again.", Code.BAD_RECORD, refuses=True)


def no_way_back_to(group: Group, recipe: Recipe, lock: Locked) -> Problem:
    return Problem(
        f"Group '{group.name}' takes no member down, since it could not go back to version {recipe.version}: the "
        f"variables of that version cannot be decrypted, because {lock.reason}. "
        f"{'Bring the key back' if lock.lost else 'Run again with the key'}. "
        f"{without_a_way_back(group)}",
        lock.code,
        refuses=True,
    )
