# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What differs between two states, by name rather than by id."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..model import update
from ..model.spec import LaunchSpec
from . import views
from .views import View

Names = Mapping[str, str]
"""By id."""

_NAMED_BY = {"image_id": "image", "flavor_id": "flavor", "network_id": "network_name"}
_WORDS = {"nics": "networks", "userdata_sha256": "userdata"}


def differences(before: View, after: View, names: Names) -> tuple[View, View]:
    """Only the keys that differ. A setting that is off, or empty, counts as absent."""
    old: View = {}
    new: View = {}
    for key in {**before, **after}:
        was, now = before.get(key), after.get(key)
        if key in _NAMED_BY and before.get(_NAMED_BY[key]) != after.get(_NAMED_BY[key]):
            continue  # the name tells it
        if isinstance(was or {}, dict) and isinstance(now or {}, dict) and (was or now):
            was, now = (side or None for side in differences(was or {}, now or {}, names))
        if was != now and not (_is_empty(was) and _is_empty(now)):
            old |= {} if was is None else {key: _named(was, names)}
            new |= {} if now is None else {key: _named(now, names)}
    return old, new


def between_recipes(before: LaunchSpec, after: LaunchSpec, names: Names) -> str:
    """Such as "image cirros -> cirros-next, userdata"."""
    old, new = differences(views.recipe(before), views.recipe(after), names)

    def words(key: str) -> str:
        was, now = (_plain(side.get(key)) for side in (old, new))
        name = _WORDS.get(key, key).removesuffix("_id")
        if key == "nics" and was == now:
            return "the NICs' options"
        return f"{name} {was} -> {now}" if was and now and key != "userdata_sha256" else name

    application = (it for it in update.differences(before, after) if it in (update.VARIABLES, update.ROLES))
    keys = names.get(change_of_variables(before, after))
    named = (f"{it} {keys}" if it == update.VARIABLES and keys else it for it in application)
    return ", ".join([*map(words, {**old, **new}), *named])


def change_of_variables(before: LaunchSpec, after: LaunchSpec) -> str:
    """The id under which `Names` has the keys that differ."""
    return " ".join(it.variables.id if it.variables else "none" for it in (before, after))


def in_brief(spec: LaunchSpec) -> str:
    return f"image {spec.image_name}, flavor {spec.flavor_name}"


def _is_empty(value: Any) -> bool:
    return value is None or value is False or value in ([], {})


def _named(value: Any, names: Names) -> Any:
    if isinstance(value, dict):
        if names.get(value.get("net-id", "")):
            value = {"net-name": value["net-id"], **{key: it for key, it in value.items() if key != "net-id"}}
        return {key: _named(item, names) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names.get(value) or value if isinstance(value, str) else value


def _plain(value: Any) -> str | None:
    """None for what does not fit into a line."""
    if isinstance(value, list):
        items = [it.get("net-name", "") if isinstance(it, dict) else it for it in value]
        return "+".join(items) if all(items) else None
    return None if isinstance(value, dict) else "none" if value is None else str(value)
