# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A `launch_spec` as results show it: with ids beside the names, and a hash in place of the userdata."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any

from ..._cloud import lookup
from ..._cloud.connection import Cloud
from ..._cloud.keyring import Locked
from ..._core.errors import InvalidInput, Refused
from ..model.group import Group
from ..model.userdata import specs_of
from ..options import userdata
from ..options.adopting import UNKNOWN
from ..results import views

_SHOWN_ONLY = ("image_id", "flavor_id", "userdata_sha256")
_UNENCRYPTED = "unencrypted"
"""What is shown for the userdata of an earlier release, until a run has sealed it."""


def is_given_back(options: Mapping[str, Any]) -> bool:
    return any(options[it] for it in _SHOWN_ONLY)


def as_written(cloud: Cloud, options: Mapping[str, Any], group: Group) -> dict[str, Any]:
    """The options as a person would have written them."""
    plain = {**options, **{it: _named(cloud, options, group, it) for it in ("image", "flavor")}}
    if options["userdata_sha256"] and options["userdata"] is None:
        plain["userdata"] = _userdata(cloud, options["userdata_sha256"], group)
    return plain


def _named(cloud: Cloud, options: Mapping[str, Any], group: Group, noun: str) -> str | None:
    """The id counts, since the name may have passed to another. But a name that was edited must not be passed over."""
    name: str | None = options[noun]
    key: str | None = options[f"{noun}_id"]
    if not key or key == UNKNOWN:
        return name
    known = ((shown[noun], shown[f"{noun}_id"]) for shown in map(views.recipe, specs_of(group)))
    if not name or name == key or (name, key) in known:
        return key
    found = (lookup.image if noun == "image" else lookup.flavor)(cloud, key)
    if found["name"] != name:
        raise InvalidInput(
            f"`{noun}` is '{name}', but `{noun}_id` is that of '{found['name']}'. Set the wrong one to null."
        )
    return key


def _userdata(cloud: Cloud, shown: str, group: Group) -> str:
    specs = (it for it in (group.spec, *specs_of(group)) if it.userdata or it.sealed_userdata)
    spec = next((it for it in specs if shown in (_UNENCRYPTED, views.recipe(it)["userdata_sha256"])), None)
    if spec is None:
        raise InvalidInput(
            f"`userdata_sha256` stands for userdata that group '{group.name}' does not have. Give `userdata` itself, "
            "or start from the `launch_spec` that scaling_group_info shows for this group now."
        )
    if isinstance(clear := userdata.in_clear(cloud.keys, spec), Locked):
        raise Refused(
            f"The userdata of group '{group.name}' cannot be decrypted, because {clear.reason}. Run with the key, or "
            "give `userdata` itself.",
            code=clear.code,
            unchanged=True,
        )
    return base64.b64decode(clear.userdata or "").decode("utf-8", "surrogateescape")
