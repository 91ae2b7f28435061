# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Options as people type them, put into the one spelling that an argument spec takes, before Ansible checks them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ansible.module_utils.common.validation import check_type_dict

from .._core.errors import InvalidInput
from .._core.times import parse_seconds


def duration(default: int | None = None) -> dict[str, Any]:
    """The spec of an option that takes seconds or text such as 5m. The code behind the module gets seconds."""
    return {"type": "raw", "context": {"duration": True}, **({} if default is None else {"default": default})}


def respelt(spec: Mapping[str, Any], params: Mapping[str, Any], path: str = "") -> dict[str, Any]:
    """Raises for what Ansible would misread, or refuse without naming it. No message shows what may be a secret."""
    result = dict(params)
    for name, option in spec.items():
        for key in (name, *option.get("aliases", ())):
            if params.get(key) is not None:
                result[key] = _value(option, params[key], path + key)
            elif "default" in option:  # a key with nothing after it is an option left out
                result.pop(key, None)
    return result


def choice(given: Any, choices: Sequence[str]) -> Any:
    """The choice that is meant, or else what was given, for Ansible to refuse."""
    return next((it for it in choices if _folded(it) == _folded(given)), given)


def _value(option: Mapping[str, Any], given: Any, name: str) -> Any:
    many = option.get("type") == "list"
    if option.get("context", {}).get("duration"):
        return parse_seconds(name, given)
    if option.get("type") in ("int", "float") and isinstance(given, bool):
        raise InvalidInput(f"`{name}` must be a number. YAML reads words such as `no` and `off` as booleans.")
    if "choices" in option:
        items = given.split(",") if many and isinstance(given, str) else given
        if isinstance(items, list):
            return [choice(it, option["choices"]) for it in items]
        return choice(given, option["choices"])
    if "options" in option:
        if many and isinstance(given, list):
            return [_nested(option, it, name) for it in given]
        return [_nested(option, given, name)] if many else _nested(option, given, name)
    return given


def _nested(option: Mapping[str, Any], given: Any, name: str) -> dict[str, Any]:
    try:
        inner = check_type_dict(given)  # type: ignore[no-untyped-call,unused-ignore]
    except TypeError:
        shape = "a list of dicts" if option["type"] == "list" else "a dict"
        keys = ", ".join(list(option["options"])[:4])
        raise InvalidInput(f"`{name}` must be {shape}, with keys such as {keys}.") from None
    _refuse_empty_limits(option.get("context", {}).get("limits", {}), inner, name)
    return respelt(option["options"], inner, f"{name}.")


def _refuse_empty_limits(limits: Mapping[str, Sequence[str]], given: Mapping[str, Any], name: str) -> None:
    """`limits` has the keys that narrow a rule, by what they narrow. Later on, a null is the same as no key."""
    for what, keys in limits.items():
        written = [key for key in keys if key in given]
        if written and all(given[key] is None or not str(given[key]).strip() for key in written):
            raise InvalidInput(
                f"In `{name}`, `{written[0]}` is empty, which would open the rule to every {what}. "
                "Give it a value, or leave it out if that is meant."
            )


def _folded(word: Any) -> str:
    return re.sub(r"[-_\s]+", "_", str(word).strip().lower())
