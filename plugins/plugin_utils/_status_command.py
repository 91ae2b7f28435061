# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes a suggested command go where this run went: to the same inventory, variable files, vault and cloud."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants


def completed(command: str, options: Mapping[str, Any], cloud: str | None, *, described: bool) -> str:
    """`options` are those of the command line. A `described` cloud is one that the playbooks find by themselves."""
    program, *rest = shlex.split(command)
    if program == "openstack":
        return shlex.join([program, *(["--os-cloud", cloud] if cloud else []), *rest])
    named = ["-e", _variable("scaled_service_cloud", cloud)] if cloud and not described else []
    return shlex.join([program, *_carried_over(options), *rest, *named])


def _carried_over(options: Mapping[str, Any]) -> Iterator[str]:
    """Of the extra variables only the files, since a value may be secret."""
    settings: Any = constants
    for flag, key, default in (
        ("-i", "inventory", settings.DEFAULT_HOST_LIST),
        ("--vault-id", "vault_ids", ()),
        ("--vault-password-file", "vault_password_files", ()),
    ):
        given = options.get(key) or ()
        given = [given] if isinstance(given, str) else list(given)
        yield from (word for it in given if given != list(default or ()) for word in (flag, _short(it)))
    yield from ["--ask-vault-pass"] * bool(options.get("ask_vault_pass"))
    files = (it[1:] for it in options.get("extra_vars") or () if it.startswith("@"))
    yield from (word for it in files for word in ("-e", f"@{_short(it)}"))


def _short(path: str) -> str:
    return str(Path(path).relative_to(Path.cwd())) if Path(path).is_relative_to(Path.cwd()) else path


def _variable(name: str, value: str) -> str:
    """Ansible splits `name=value` at blanks."""
    return f"{name}={value}" if re.fullmatch(r"[\w.@:/-]+", value) else json.dumps({name: value})
