# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A scaling role's variables for hook files and roles, checked before anything changes."""

from __future__ import annotations

import re
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.playbook.role.definition import RoleDefinition

from ..module_utils._core.errors import InvalidInput
from ..module_utils._core.times import check_seconds, parse_seconds
from ._lifecycle import ADDED, REMOVING, Run
from ._project import folders

_ROLE_VARIABLES = {ADDED: "scaled_service_roles", REMOVING: "scaled_service_removal_roles"}


def start(given: Mapping[str, Any], loader: Any) -> Run:
    """A mistake becomes the run's error, which the role reports as it does any other."""
    run = Run(uuid.uuid4().hex, given["result_name"], given["inventory_group"] or "")
    try:
        required = _switch(given, "require_hooks")
        if _switch(given, "skip_hooks"):
            return replace(run, skip_hooks=True, required=required)
        roles = {kind: names for kind in _ROLE_VARIABLES if (names := _role_names(kind, given["roles"][kind]))}
        if roles and not given["in_playbook"]:
            raise InvalidInput(
                f"`{_ROLE_VARIABLES[next(iter(roles))]}` needs a play on the members, which a role cannot start. "
                "Use `import_playbook` with the collection's playbook, such as flotilla.openstack.deploy."
            )
        unreachable = {True: "all", False: "none", None: "replaced" if given["heals"] else "none"}
        return replace(
            run,
            files={kind: _file(path, loader) for kind, path in given["files"].items() if path and path.strip()},
            roles=roles,
            shared_roles=_shared(roles, loader),
            required=True if roles and required is None else required,
            connect_timeout=_seconds(given, "connect_timeout", run.connect_timeout, least=1),
            cloud_init_timeout=_seconds(given, "cloud_init_timeout", run.cloud_init_timeout, least=0),
            remove_unreachable=unreachable[_switch(given, "remove_unreachable")],
        )
    except InvalidInput as error:
        return replace(run, error={"msg": f"{error} Nothing was changed.", "code": error.code.value})


def _switch(given: Mapping[str, Any], name: str) -> bool | None:
    value = given[name]
    if value is None or not str(value).strip():
        return None
    try:
        return bool(boolean(value))  # type: ignore[no-untyped-call,unused-ignore]
    except TypeError:
        raise InvalidInput(f"`scaled_service_{name}` must be true or false, not {value!r}.") from None


def _seconds(given: Mapping[str, Any], name: str, default: int, *, least: int) -> int:
    value = given[name]
    if value is None or not str(value).strip():
        return default
    seconds = parse_seconds(f"scaled_service_{name}", value)
    check_seconds(f"scaled_service_{name}", seconds, least=least)
    return seconds


def _file(path: str, loader: Any) -> str:
    places = [folder / path.strip() for folder in (Path(loader.get_basedir()), *folders())]
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise InvalidInput(f"There is no hook file {places[-1]}.")
    return str(found.absolute())


def _role_names(kind: str, value: Any) -> list[str]:
    """A survey or `-e` gives a list as text."""
    names = re.split("[,\n]", value) if isinstance(value, str) else value or []
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InvalidInput(
            f"`{_ROLE_VARIABLES[kind]}` must be a list of names. Give a role its variables in `group_vars`."
        )
    return [name.strip() for name in names if name.strip()]


def _shared(roles: Mapping[str, list[str]], loader: Any) -> list[str]:
    """Finds every role on the way, so that a missing one is known before a server boots."""
    added, removing = (
        [needed for name in roles.get(kind, []) for needed in _dependencies(name, None, loader)]
        for kind in (ADDED, REMOVING)
    )
    shared = [it for it in added if it in removing]
    if with_settings := next((it["role"] for it in shared if len(it) > 1), None):
        raise InvalidInput(
            f"A role and a removal role both depend on '{with_settings}' with the same settings, so Ansible would "
            "skip it on a member's new server. Set `allow_duplicates: true` in its meta/main.yml."
        )
    return list(dict.fromkeys(it["role"] for it in shared))


def _dependencies(name: str, parent: Path | None, loader: Any) -> list[dict[str, Any]]:
    """Those that Ansible runs once for each host of a play, in their order. A templated name is not followed."""
    path = _role_path(name, parent, loader)
    found = []
    for entry in _meta(path, loader).get("dependencies") or []:
        settings = {"role": entry} if isinstance(entry, str) else dict(entry)
        needed = str(settings.pop("role", None) or settings.pop("name", None) or settings.pop("src", ""))
        if "{" not in needed:
            found += _dependencies(needed, path.parent, loader)
            if not _meta(_role_path(needed, path.parent, loader), loader).get("allow_duplicates"):
                found.append({"role": needed, **settings})
    return found


def _role_path(name: str, parent: Path | None, loader: Any) -> Path:
    definition: Any = RoleDefinition(role_basedir=parent and str(parent))  # type: ignore[no-untyped-call,unused-ignore]
    try:
        return Path(definition.load_data(name, loader=loader).get_role_path())
    except AnsibleError:
        searched = ", ".join(str(folder / "roles") for folder in folders())
        raise InvalidInput(f"There is no role '{name}' in {searched}, `roles_path` or a collection.") from None


def _meta(role: Path, loader: Any) -> Mapping[str, Any]:
    files = [role / "meta" / name for name in ("main.yml", "main.yaml")]
    return next((loader.load_from_file(str(file)) or {} for file in files if file.is_file()), {})
