# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives every failure of a role a `msg` and a `code`, also one that no module has reported."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._core.errors import Code

_CODES = tuple(code.value for code in Code)


def code_of(call: Mapping[str, Any]) -> str:
    """Of one of the collection's modules. Without a code it has died, or Ansible has refused its options."""
    return str(call.get("code") or (Code.DEFECT if "module_stderr" in call else Code.INVALID_INPUT).value)


def noted(result: Mapping[str, Any], failed: Mapping[str, Any], action: str, code: str) -> dict[str, Any]:
    """The role's result so far, with a task's failure. `code` is for a task that is no module of the collection."""
    failed = next((it for it in failed.get("results", ()) if isinstance(it, dict) and it.get("failed")), failed)
    ours = action.startswith("flotilla.openstack.")
    said = failed.get("msg") or f"A task ({action}) failed."
    found = {
        "msg": " ".join(map(str, said)) if isinstance(said, list) else str(said),
        "code": code_of(failed) if ours or failed.get("code") in _CODES else code,
    }
    place = {key: failed[key] for key in ("project", "region") if ours and key in failed}
    changed = {"changed": True} if ours and failed.get("changed") else {}
    return {**result, **place, **changed, **found}
