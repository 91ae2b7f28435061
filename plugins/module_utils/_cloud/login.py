# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A login ends in the cloud and the project that the task names, whatever else the SDK finds on the machine."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from .._core.errors import InvalidInput

BY_THEMSELVES = {"load_yaml_config": False, "load_envvars": False}
NOTHING_BORROWED = (
    "The task's `auth_url` is not that of OS_CLOUD, the OS_* variables or the only cloud in clouds.yaml, so nothing "
    "is taken from those: give the whole login in the task."
)


def names_another_cloud(settings: Mapping[str, Any]) -> bool:
    """Than the default one, from which the SDK would fill in the rest: its secrets, its endpoints, `verify: false`."""
    if settings.get("cloud") or not (named := _keystone(settings)):
        return False
    from openstack.config import loader

    found: Any = loader.OpenStackConfig()
    default = found.default_cloud and _keystone(found.get_one(validate=False).config)
    return bool(default) and default != named


def check_project(auth: Mapping[str, Any], project_id: str, project_name: str) -> None:
    """Keystone is sent the id alone if there is one, so a name beside it would count for nothing."""
    named = str(auth.get("project_name") or "")
    if named and named.casefold() not in (project_name.casefold(), project_id.casefold()):
        raise InvalidInput(
            f"The login names the project '{named}', but leads to '{project_name}' ({project_id}). Remove or correct "
            "the `project_id` or `project_name` that is wrong, in the task, in clouds.yaml or in OS_PROJECT_ID and "
            "OS_PROJECT_NAME.",
            unchanged=True,
        )


def _keystone(settings: Mapping[str, Any]) -> str:
    url = (settings.get("auth") or {}).get("auth_url") or settings.get("auth_url") or ""
    return urlsplit(str(url)).netloc.lower()
