# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A group's settings for hook files and roles, checked before anything changes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._core.errors import InvalidInput
from ...module_utils._core.times import check_seconds, parse_seconds
from .._project import folders
from . import role_files
from .group_run import ACTING, ADDED, REMOVING, Run
from .tier import as_names

_ROLES = {ADDED: "roles", REMOVING: "removal_roles"}
_FILES = {ADDED: "on_added", REMOVING: "before_removal"}
_OF_AN_ACTION = ("rollout_roles", "action_roles")
"""The variable, and its key in the settings."""
KEYS = (
    *_ROLES.values(),
    *_FILES.values(),
    *("require_hooks", "skip_hooks", "connect_timeout", "cloud_init_timeout", "remove_unreachable"),
    *("fenced", "inventory_group"),
)


def start(run: Run, settings: Mapping[str, Any], loader: Any, *, in_playbook: bool, heals: bool) -> Run:
    """`settings` has no blank values."""
    required = switch("scaled_service_require_hooks", settings.get("require_hooks"))
    run = replace(run, inventory_group=str(settings.get("inventory_group", "")), fenced=settings.get("fenced", []))
    skips = bool(switch("scaled_service_skip_hooks", settings.get("skip_hooks")))
    if skips:  # roles that were named for this very run are not among those to go without
        settings = {key: it for key, it in settings.items() if key not in (*_ROLES.values(), *_FILES.values())}
    variables = {kind: (f"scaled_service_{key}", key) for kind, key in _ROLES.items()} | {ACTING: _OF_AN_ACTION}
    named = {kind: as_names(variable, settings.get(key)) for kind, (variable, key) in variables.items()}
    roles = {kind: names for kind, names in named.items() if names}
    if roles and not in_playbook:
        raise InvalidInput(
            f"`{variables[next(iter(roles))][0]}` needs a play on the members, which a role cannot start. "
            "Use `import_playbook` with the collection's playbook, such as flotilla.openstack.deploy."
        )
    found = {kind: role_files.find(names, loader) for kind, names in roles.items()}
    unreachable = {True: "all", False: "none", None: "replaced" if heals else "none"}
    return replace(
        run,
        files={kind: _file(str(settings[key]), loader) for kind, key in _FILES.items() if key in settings},
        roles=roles,
        fingerprint=role_files.fingerprint(found[ADDED]) if ADDED in found else None,
        skip_hooks=skips,
        required=True if roles.keys() - {ACTING} and required is None else required,
        connect_timeout=_seconds(settings, "connect_timeout", run.connect_timeout, least=1),
        cloud_init_timeout=_seconds(settings, "cloud_init_timeout", run.cloud_init_timeout, least=0),
        remove_unreachable=unreachable[switch("scaled_service_remove_unreachable", settings.get("remove_unreachable"))],
    )


def switch(name: str, value: Any) -> bool | None:
    try:
        return None if value is None else bool(boolean(value))  # type: ignore[no-untyped-call,unused-ignore]
    except TypeError:
        raise InvalidInput(f"`{name}` must be true or false, not {value!r}.") from None


def _seconds(settings: Mapping[str, Any], name: str, default: int, *, least: int) -> int:
    if name not in settings:
        return default
    seconds = parse_seconds(f"scaled_service_{name}", settings[name])
    check_seconds(f"scaled_service_{name}", seconds, least=least)
    return seconds


def _file(path: str, loader: Any) -> str:
    places = [folder / path.strip() for folder in (Path(loader.get_basedir()), *folders())]
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise InvalidInput(f"There is no hook file {places[-1]}.")
    return str(found.absolute())
