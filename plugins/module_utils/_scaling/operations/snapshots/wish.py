# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of `scaling_group_snapshot`, checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...._core.errors import InvalidInput
from ...._core.frozen import frozen
from ...model.snapshot_sets import as_typed
from ...options.names import group_name, label


@frozen
class Wish:
    group: str
    name: str
    """With `absent`, it may be a set's id."""
    absent: bool = False
    keep: int | None = None
    members: Sequence[str] | None = None
    request_id: str = ""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Wish:
        name, absent = as_typed(options["name"]), options["state"] == "absent"
        keep, members = options["keep"], options["members"]
        label("snapshot", name.partition("@")[0] if absent else name, 50)
        if absent and (keep is not None or members is not None):
            raise InvalidInput(
                "`state: absent` deletes all of every set of that name, so it goes with neither `keep` nor `members`. "
                "To delete one set, give its id as `name`."
            )
        if keep is not None and keep < 1:
            raise InvalidInput("`keep` must be at least 1. Leave it out to prune nothing, or use `state: absent`.")
        named = None if members is None else [it.strip() for it in members if it and it.strip()]
        if named == []:
            raise InvalidInput("`members` is empty. Name some, or leave it out for all.")
        return cls(group_name(options["group"]), name, absent, keep, named, (options["request_id"] or "").strip())
