# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""openstack.cloud's connection options, and their meaning to the SDK."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._core.errors import InvalidInput
from .spelling import duration

OPTIONS: dict[str, Any] = {
    "cloud": {"type": "raw"},
    # Not no_log as a whole, which would mask the project's name wherever it occurs. See secrets.py.
    "auth": {"type": "dict"},
    "auth_type": {"type": "str"},
    "region_name": {"type": "str"},
    "interface": {"type": "str", "choices": ["admin", "internal", "public"], "aliases": ["endpoint_type"]},
    "validate_certs": {"type": "bool", "aliases": ["verify"]},
    "ca_cert": {"type": "str", "aliases": ["cacert"]},
    "client_cert": {"type": "str", "aliases": ["cert"]},
    "client_key": {"type": "str", "no_log": True, "aliases": ["key"]},
    "api_timeout": duration(),
    "wait": {"type": "bool", "default": True},
    "timeout": duration(600),
    "sdk_log_path": {"type": "str"},
    "sdk_log_level": {"type": "str", "choices": ["INFO", "DEBUG"], "default": "INFO"},
}

_SDK_NAMES = {
    "auth": "auth",
    "auth_type": "auth_type",
    "region_name": "region_name",
    "interface": "interface",
    "validate_certs": "verify",
    "ca_cert": "cacert",
    "client_cert": "cert",
    "client_key": "key",
    "api_timeout": "api_timeout",
}


def sdk_settings(params: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments for `openstack.connect`. What the task leaves out comes from clouds.yaml or OS_*."""
    given = {name: params[name] for name in _SDK_NAMES if params[name] not in (None, "", {})}
    settings = {_SDK_NAMES[name]: value for name, value in given.items()}
    cloud = params["cloud"]
    if isinstance(cloud, Mapping):
        if clashing := sorted(set(given) - {"interface"}):
            raise InvalidInput(f"`cloud` holds a whole configuration: move {', '.join(clashing)} into it.")
        return {**cloud, **settings}
    return {"cloud": str(cloud), **settings} if cloud else settings
