# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A play's variables as plain data. Each is evaluated only when it is asked for."""

from __future__ import annotations

import difflib
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.template import Templar

from ...module_utils._core.errors import InvalidInput
from .._internals import extra_variables, without_extra
from .._project import ROLES, is_ours
from .._unpacked import plain

View = dict[str, Any]

TIERS = "scaled_services"
_INVENTORY = ("groups", "hostvars")


class NeedsHosts(InvalidInput):
    """A template asks the inventory for something that it does not have, or not yet."""


@dataclass(frozen=True)
class Variables:
    written: Mapping[str, Any]
    loader: Any
    extra: Collection[str] = ()
    """The names of those that come from `-e`."""

    @classmethod
    def of_task(cls, written: Mapping[str, Any], loader: Any, task: Any = None) -> Variables:
        """A lookup would search the collection's folders before the user's."""
        extra = extra_variables(loader)
        if TIERS in extra and is_a_result(written.get(TIERS)):
            written, extra = without_extra(TIERS, written, task), extra - {TIERS}
        theirs = [it for it in written.get("ansible_search_path", ()) if not is_ours(str(it))]
        return cls({**written, "ansible_search_path": theirs or [loader.get_basedir()]}, loader, extra)

    def get(self, name: str) -> Any:
        return self.evaluate(name, self.written.get(name))

    def of_role(self, role: str, leave_out: Iterable[str] = ()) -> View:
        """Checked against the role's argument spec, and without its prefix."""
        options = {name: it for name, it in role_options(role, self.loader).items() if name not in leave_out}
        given = {name: self.get(name) for name in options if name in self.written}
        check(options, given, f"the role {role}")
        return {name.removeprefix(f"{role}_"): value for name, value in given.items()}

    def refuse_misspelt(self, role: str) -> None:
        """Other names with the prefix may be the user's own, and so may one beside the variable that it resembles."""
        prefix, options = f"{role}_", role_options(role, self.loader)
        keys = [it.removeprefix(prefix) for it in options]
        for name in (it for it in self.written if it.startswith(prefix) and it not in (*options, f"{prefix}result")):
            close = difflib.get_close_matches(name.removeprefix(prefix), keys, 1, 0.75 if name in self.extra else 0.85)
            is_unset = close and self.get(prefix + close[0]) in (None, "", [])
            if is_unset and not any(self.uses(self.written.get(it), name) for it in options):
                raise InvalidInput(f"The role {role} does not read `{name}`. Did you mean `{prefix}{close[0]}`?")

    def evaluate(self, name: str, written: Any) -> Any:
        """`name` is for messages."""
        value, error = self._attempt(written)
        if error is None:
            return _as_json(name, value, self.written.get("omit"))
        kind = InvalidInput if self.without(*_INVENTORY)._attempt(written)[1] == error else NeedsHosts
        raise kind(f"`{name}` cannot be evaluated: {error.rstrip('.')}.")

    def uses(self, written: Any, name: str) -> bool:
        """Whether the value would be another if that variable were, or were not there."""
        others = (Variables({**self.written, name: "another value"}, self.loader), self.without(name))
        return any(it._attempt(written) != self._attempt(written) for it in others)

    def without(self, *names: str) -> Variables:
        return Variables({key: it for key, it in self.written.items() if key not in names}, self.loader, self.extra)

    def _attempt(self, written: Any) -> tuple[Any, str | None]:
        templar: Any = Templar(loader=self.loader, variables=self.written)  # type: ignore[arg-type,unused-ignore]
        try:
            return templar.template({"value": written}).get("value"), None  # `omit` needs something to drop out of
        except AnsibleError as error:
            return None, str(error.message)


def is_a_result(value: object) -> bool:
    """In a workflow, AWX gives each job what the earlier ones have published, as extra variables."""
    tiers = value.values() if isinstance(value, Mapping) else [None]
    return all(isinstance(it, Mapping) and "changed" in it for it in tiers)


@cache
def role_options(role: str, loader: Any) -> View:
    specs = loader.load_from_file(str(ROLES / role / "meta/argument_specs.yml"))
    return dict(specs["argument_specs"]["main"]["options"])


def check(options: View, given: View, owner: str) -> None:
    validator: Any = ArgumentSpecValidator(options)  # type: ignore[no-untyped-call,unused-ignore]
    if mistakes := validator.validate(given).error_messages:
        raise InvalidInput(f"The variables of {owner} are not valid: {'; '.join(mistakes)}.")


def _as_json(name: str, value: Any, omit: Any) -> Any:
    """Before ansible-core 2.19, `omit` is text, which only a task's options lose."""
    if isinstance(value, Mapping):
        return {key: _as_json(name, it, omit) for key, it in value.items() if omit is None or it != omit}
    if isinstance(value, list | tuple):
        return [_as_json(name, it, omit) for it in value]
    return None if value == omit else json.loads(json.dumps(value, default=plain))
