# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a result tells of a version's variables: the keys that changed, and to the caller alone their values."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from ..._cloud.keyring import Keyring, Opened
from ..._core.sealing import Key, Sealed
from ..model.context import Context
from ..model.outcome import Outcome
from ..model.spec import LaunchSpec, Recipe
from ..model.userdata import Unsealed
from ..model.variables import changed_names, parsed
from .diff import change_of_variables
from .summary import listing


def handed_out(context: Context, recipes: Iterable[tuple[str, Recipe]]) -> dict[str, str]:
    """By handle, sealed for the caller's run. No hook is due until the planner has had them opened."""

    @cache
    def for_caller(stored: Sealed) -> str:
        secret = context.memory.answers[Unsealed(stored)].secret
        return Key("run", context.intent.key.encode()).seal(secret, "vars").ciphertexts[0].data

    def given(stored: Sealed | None) -> Sealed | None:
        lost = stored and not isinstance(context.memory.answers[Unsealed(stored)], Opened)
        return context.group.spec.variables if lost else stored  # only removal roles get this far without their own

    return {handle: for_caller(sealed) for handle, it in recipes if (sealed := given(it.spec.variables))}


def changed_keys(keys: Keyring, outcome: Outcome) -> dict[str, str]:
    """For `diff.Names`. They stay out of the record, and so out of its history."""
    if not (outcome.before and outcome.context and outcome.step):
        return {}
    old, new = outcome.before.group.spec, outcome.context.group.spec
    if old.variables == new.variables or (was := _opened(keys, old)) is None or (now := _opened(keys, new)) is None:
        return {}
    return {change_of_variables(old, new): listing(changed_names(was, now))}


def _opened(keys: Keyring, spec: LaunchSpec) -> dict[str, Any] | None:
    if spec.variables is None:
        return {}
    return parsed(found.secret) if isinstance(found := keys.open(spec.variables), Opened) else None
