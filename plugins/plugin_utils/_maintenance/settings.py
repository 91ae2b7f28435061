# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables of the role host_maintenance. A survey gives every answer as text, and an unanswered question as ""."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...filter.given import given
from ...module_utils._core.errors import InvalidInput

View = dict[str, Any]

ROLE = "host_maintenance"
MAINTAINED, DRAINED, ENABLED = "maintained", "drained", "enabled"
DEFAULT_REASON = "Maintenance"

_FILES = ("tasks", "skip_if", "before_move", "after_move")
_SWITCHES = ("allow_downtime", "allow_data_loss", "same_zone", "stop_blocked", "allow_partial")
_AS_THEY_ARE = ("on_blocked", "make_room", "max_parallel", "on_timeout", "timeout")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0", "none")


@dataclass(frozen=True)
class Settings:
    state: str
    batch_size: int
    reason: str
    restore: bool
    files: dict[str, str]
    """The user's tasks files, by their absolute paths. Empty text for one that is not given."""
    options: View
    """For the modules, which check them. None sets a module default aside."""

    @classmethod
    def read(cls, variables: Mapping[str, Any]) -> Settings:
        """`variables` are without the role's prefix."""
        values = given(variables)
        state = _word(values.get("state", MAINTAINED))
        size, restore = _word(values.get("batch_size", 1)), _word(values.get("restore", False))
        if not host_names(values.get("hosts")):
            raise InvalidInput(f"{ROLE}_hosts names no host.")
        if state not in (MAINTAINED, DRAINED, ENABLED):
            raise InvalidInput(f"{ROLE}_state must be maintained, drained or enabled.")
        if not re.fullmatch("[1-9][0-9]*", size):
            raise InvalidInput(f"{ROLE}_batch_size must be a whole number from 1 up.")
        if restore not in (*_YES, *_NO):
            raise InvalidInput(f"{ROLE}_restore must be true or false.")
        files = {key: _file(key, values[key]) if values.get(key) else "" for key in _FILES}
        reason = str(values.get("reason") or DEFAULT_REASON)
        return cls(state, int(size), reason, restore in _YES, files, _options(variables))

    def with_options(self, variables: Mapping[str, Any]) -> Settings:
        """The user's own tasks may set them as the run goes, as for the servers to exclude."""
        return replace(self, options=_options(variables))

    def chosen(self, *keys: str) -> View:
        return {key: self.options[key] for key in keys}

    @property
    def on_timeout(self) -> str:
        return _word(self.options["on_timeout"] or "")

    @property
    def goes_on_when_blocked(self) -> bool:
        return _word(self.options.get("on_blocked")) == "skip" or _word(self.options["stop_blocked"]) in _YES


def host_names(value: object) -> list[str]:
    """From a list, or from text with commas or white space."""
    if isinstance(value, list):
        return list(dict.fromkeys(name for it in value for name in host_names(it)))
    return [] if value is None else list(dict.fromkeys(re.findall(r"[^,\s]+", str(value))))


def _options(variables: Mapping[str, Any]) -> View:
    values = given(variables)
    options = {key: values.get(key) for key in (*_AS_THEY_ARE, "to_hosts")}
    options |= {key: values.get(key) or False for key in _SWITCHES}
    options |= {key: _server_names(values.get(key)) for key in ("allow_downtime_for", "exclude")}
    options["prefer_hosts"] = host_names(values.get("prefer_hosts") or None)
    if variables.get("to_hosts") not in ("", None):  # a list that came out empty must not mean every host
        options["to_hosts"] = host_names(variables["to_hosts"] or None)
    return options


def _server_names(value: object) -> object:
    """A server's name may hold spaces."""
    return re.findall(r"[^,\r\n]+", value) if isinstance(value, str) else value or []


def _file(key: str, written: object) -> str:
    path = Path(str(written)).resolve()
    if not path.is_file():
        raise InvalidInput(f"{ROLE}_{key}: there is no file {path}.")
    return str(path)


def _word(value: object) -> str:
    return str(value).strip().lower()
