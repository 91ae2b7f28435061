# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A service's description: `scaled_services`, and the `scaled_service_*` variables that hold for every tier."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ...filter.given import given
from ...module_utils._core.errors import InvalidInput
from .._internals import as_data
from .tier import as_dict, as_names, is_absent, layered
from .variables import TIERS, NeedsHosts, Variables, View, check, role_options

ROLE = "scaled_service"
_PREFIX = f"{ROLE}_"
_OF_ONE_HOST = ("inventory_hostname", "inventory_hostname_short", "group_names")
"""A version's variables are the same for every member. These would quietly be localhost's."""
_SAFEGUARDS = ("steps", "verify", "canary", "last", "undo", "action")
"""Terms of a rollout. To pass over one would give every member a version that was not meant for all."""


@dataclass(frozen=True)
class Tier:
    name: str
    settings: View
    """The variables without their prefix."""
    unknown: dict[str, str] = field(default_factory=dict)
    """The places that have no value until an earlier tier has its members, and why. Those have a stand-in."""

    @property
    def lacks(self) -> str | None:
        """Why it cannot have its turn. A deletion needs only its recipe, which says what to keep."""
        needed = (it for it in self.unknown if not is_absent(self.settings) or it.endswith("launch_config"))
        return next((self.unknown[it] for it in needed), None)


class Description:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._options = {
            name.removeprefix(_PREFIX): it
            for name, it in role_options(ROLE, variables.loader).items()
            if name not in (TIERS, f"{_PREFIX}name")
        }

    @cached_property
    def names(self) -> list[str]:
        """Of the tiers, as written. Empty without `scaled_services`."""
        return list(self._tiers)

    def chosen(self) -> list[str]:
        """The groups that a deployment takes, each after those that it names."""
        name = str(self._variables.get(f"{_PREFIX}name") or "").strip()
        if not (name or self.names):
            raise InvalidInput(f"There is no service to act on: set `{_PREFIX}name`, or `{TIERS}`.")
        order = self._order()
        if name and order and name not in order:
            raise InvalidInput(f"`{_PREFIX}name` is '{name}', but the tiers of `{TIERS}` are {', '.join(order)}.")
        return [name] if name else order

    def passed_over(self, *, by_itself: bool) -> str | None:
        """A variable that looks like a setting of this deployment, and has no effect on it.

        Other names with the prefix may be the user's own. `by_itself` says that no other playbook is in the run.
        """
        written = self._variables.written
        extra = self._variables.extra if by_itself else ()
        advice = {f"rollout_{key}": _for_a_deployment(key) for key in _SAFEGUARDS if f"rollout_{key}" in extra}
        for name in (it for it in written if it.startswith(_PREFIX) and it.removeprefix(_PREFIX) not in self._options):
            if (key := name.removeprefix(_PREFIX)) in (*_SAFEGUARDS, "max_unavailable", "max_surge", "rollback"):
                advice[name] = _for_a_deployment(key)
            elif close := difflib.get_close_matches(key, self._options, n=1, cutoff=0.85):
                advice[name] = f"Did you mean `{_PREFIX}{close[0]}`?"
        parts = _parts([*(written.get(_PREFIX + key) for key in self._options), *_parts(self._tiers.values())])
        for name, words in advice.items():
            # First, since one that a later tier uses may have no value yet.
            is_used = any(self._variables.uses(it, name) for it in (written.get(TIERS), *parts))
            if not is_used and self._variables.get(name) not in (None, "", False, "false"):
                return f"A deployment does not read `{name}`. {words}"
        return None

    def after(self, name: str) -> list[str]:
        where = f"{TIERS}.{name}.after"
        names = as_names(where, self._variables.evaluate(where, self._written(name).get("after")))
        if missing := [it for it in names if it not in self.names]:
            raise InvalidInput(f"`{where}` names '{missing[0]}', but the tiers are {', '.join(self.names)}.")
        return names

    def tier(self, name: str, keys: Iterable[str] | None = None, *, but: Iterable[str] = ()) -> Tier:
        """A tier's own keys go over the shared variables. Those from `-e` go over both, as everywhere in Ansible."""
        variables, unknown = self._variables, dict[str, str]()
        wanted = [key for key in (self._options if keys is None else keys) if key not in but]
        written = self._written(name)
        waits = bool(written.get("after"))

        def layer(found: Mapping[str, Any], where: str) -> View:
            return {key: self._value(key, where + key, it, unknown if waits else None) for key, it in found.items()}

        own = layer({key: written[key] for key in wanted if key in written}, f"{TIERS}.{name}.")
        shared = {key: variables.written[_PREFIX + key] for key in wanted if _PREFIX + key in variables.written}
        values = given(layer(shared, _PREFIX))
        extra = {key: it for key, it in values.items() if _PREFIX + key in variables.extra}
        settings = layered([values, own, {} if TIERS in variables.extra else extra])
        options = {_PREFIX + key: it for key, it in self._options.items()}
        check(options, {_PREFIX + key: it for key, it in settings.items()}, self._owner(name))
        if "vars" in wanted:
            self._check_vars(name, settings, [shared.get("vars"), written.get("vars")], shared=not own.get("vars"))
        if written.get("launch_config_name") and "image" not in {**settings, **settings.get("launch_config", {})}:
            for key in {"launch_config", "flavor", "network", "key_name"} - own.keys():  # it uses another's recipe
                settings.pop(key, None)
        return Tier(name, settings, unknown)

    def _owner(self, name: str) -> str:
        return f"the tier '{name}'" if self.names else f"the role {ROLE}"

    @cached_property
    def _tiers(self) -> Mapping[str, Any]:
        tiers = self._mapping(TIERS, self._variables.written.get(TIERS))
        return {str(name).strip(): it for name, it in tiers.items()}

    def _mapping(self, where: str, written: Any) -> Mapping[str, Any]:
        """What a template has given is data, and must not be evaluated a second time."""
        if isinstance(written, Mapping):
            return written
        return as_data(as_dict(where, self._variables.evaluate(where, written)))

    def _written(self, name: str) -> Mapping[str, Any]:
        where = f"{TIERS}.{name}"
        tier = self._mapping(where, self._tiers.get(name))
        known = (*self._options, "after")
        for key in (str(it) for it in tier if it not in known and not (it == "name" and tier[it] == name)):
            close = difflib.get_close_matches(key.removeprefix(_PREFIX), known, n=1, cutoff=0.7)
            advice = f"Did you mean `{close[0]}`?" if close else f"Its keys are `after`, and `{_PREFIX}*` without that."
            named = "A tier's name is its key." if key == "name" else advice
            raise InvalidInput(f"`{where}` has the unknown key `{key}`. {named}")
        return tier

    def _order(self) -> list[str]:
        """As written, as far as `after` allows."""
        before = {name: self.after(name) for name in self.names}
        try:
            TopologicalSorter(before).prepare()
        except CycleError as error:
            circle = " after ".join(reversed(error.args[1]))
            raise InvalidInput(f"The tiers of `{TIERS}` wait for each other in a circle: {circle}.") from None
        order: list[str] = []
        while left := [name for name in before if name not in order]:
            order.append(next(name for name in left if set(before[name]) <= set(order)))
        return order

    def _value(self, key: str, where: str, written: Any, unknown: dict[str, str] | None) -> Any:
        try:
            return _evaluated(self._variables.without(*_OF_ONE_HOST * (key == "vars")), where, written, unknown)
        except InvalidInput as error:
            if isinstance(error, NeedsHosts) and len(self.names) > 1:
                raise InvalidInput(f"{error} To use another tier's members, name that tier in `after`.") from None
            if key != "vars":
                raise
            raise InvalidInput(
                f"{error} A version's variables are evaluated once, on localhost. Keep what differs between members "
                "in the role or in `group_vars`."
            ) from None

    def _check_vars(self, name: str, settings: View, written: Sequence[Any], *, shared: bool) -> None:
        if not as_names(f"{_PREFIX}roles", settings.get("roles")):
            if settings.pop("vars", None) and not (shared and self.names):
                raise InvalidInput(f"Group '{name}' has `vars`, but no `roles` that could use them.")
            return
        for key, value in settings.get("vars", {}).items():
            if odd := _keys_that_are_no_text({key: value}):
                raise InvalidInput(
                    f"The `vars` of '{name}' have the key {odd[0]!r}, which is no text. Put it in quotes."
                )
            is_given = key in self._variables.extra and str(self._variables.get(key)) != str(value)
            if is_given and not any(self._variables.uses(it, key) for it in _parts(written)):
                raise InvalidInput(
                    f"`{key}` is an extra variable, and the `vars` of '{name}' give it another value. Members get it "
                    f'from their version. To set it with `-e`, write `{key}: "{{{{ {key} }}}}"` there.'
                )


def _for_a_deployment(term: str) -> str:
    if term == "action":
        return "Actions are for the playbook `rollout`."
    if term == "undo":
        return "Go back with the playbook `rollout` and `-e rollout_undo=true`."
    return f"Write `{term}` inside `{_PREFIX}rolling_update`, or inside a tier's `rolling_update`."


def _evaluated(variables: Variables, where: str, written: Any, unknown: dict[str, str] | None) -> Any:
    try:
        return variables.evaluate(where, written)
    except NeedsHosts as error:
        if unknown is None:
            raise
        reason = str(error)
    if isinstance(written, Mapping):
        return {key: _evaluated(variables, f"{where}.{key}", it, unknown) for key, it in written.items()}
    if isinstance(written, list):
        return [_evaluated(variables, where, it, unknown) for it in written]
    unknown.setdefault(where, reason)
    return {} if where.endswith((".vars", "_vars", "launch_config")) else "(not known yet)"


def _parts(written: Iterable[Any]) -> list[Any]:
    """One by one, since a part that cannot be evaluated yet would hide the others."""
    return [part for it in written for part in (it.values() if isinstance(it, Mapping) else [it])]


def _keys_that_are_no_text(value: Any) -> list[Any]:
    """They are stored as JSON, and would come back as text."""
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    own = [key for key in value if not isinstance(key, str)] if isinstance(value, dict) else []
    return own + [key for it in inner for key in _keys_that_are_no_text(it)]
