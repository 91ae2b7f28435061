# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `rollout` asks for with an `action`."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..._core.errors import InvalidInput
from ..._core.frozen import frozen
from ..model.action import Verb
from ..model.snapshot_sets import as_typed

CANCEL = "cancel"
_OF_AN_ACTION = ("members", "request_id", "snapshot")
_OF_A_VERSION = ("launch_config", "launch_config_version", "launch_spec", "vars")
_OF_A_RELEASE = ("canary", "steps", "verify", "rollback", "drifted", "undo")
_LONGEST_ID = 200


@frozen
class Asked:
    verb: Verb | None
    """None to cancel."""
    members: tuple[str, ...]
    request_id: str | None
    roles: tuple[str, ...]
    snapshot: str | None

    @property
    def key(self) -> str:
        """Under one `request_id` each member has its turn once, whichever task names it."""
        parts = (self.verb, self.request_id or sorted(self.members), self.roles, self.snapshot)
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def asked(options: Mapping[str, Any]) -> Asked | None:
    """Raises if the task also asks for what contradicts it."""
    rollout, roles = options["rollout"] or {}, tuple((options.get("lifecycle") or {}).get("action_roles") or ())
    if not rollout.get("action"):
        if stray := [f"`{it}`" for it in _OF_AN_ACTION if _is_given(rollout.get(it))] + ["`rollout_roles`"] * bool(
            roles
        ):
            raise InvalidInput(f"{stray[0]} goes only with an `action`, which `rollout` lacks.")
        return None
    both = [it for given, words in ((options, _OF_A_VERSION), (rollout, _OF_A_RELEASE)) for it in words if given[it]]
    if both:
        raise InvalidInput(f"`action` does not go with `{both[0]}`: an action releases no version. Use two tasks.")
    verb = None if rollout["action"] == CANCEL else Verb(rollout["action"])
    snapshot, request_id = as_typed(rollout["snapshot"] or ""), (rollout["request_id"] or "").strip()
    if (verb is Verb.RESTORE) != bool(snapshot):
        raise InvalidInput("`action: restore` and `snapshot` go together. The latter is a set's name or id.")
    if roles and verb not in (Verb.CONFIGURE, Verb.REBOOT):
        raise InvalidInput("`rollout_roles` goes only with the actions configure and reboot.")
    if len(request_id) > _LONGEST_ID:
        raise InvalidInput(f"`request_id` may have at most {_LONGEST_ID} characters.")
    members = names(rollout["members"] or ())
    if rollout["members"] is not None and not members:
        raise InvalidInput("`members` of `rollout` is empty. Name some, or leave it out for all.")
    members = () if [it.lower() for it in members] == ["all"] else members
    if verb is None and (members or request_id):
        raise InvalidInput("`action: cancel` gives up all unfinished actions, and takes no `members` or `request_id`.")
    return Asked(verb, members, request_id or None, roles, snapshot or None)


def names(given: Iterable[Any]) -> tuple[str, ...]:
    """Of members. `-e` and a survey give a list as text, brackets and all."""
    return tuple(dict.fromkeys(re.findall(r"""[^\s,;'"\[\]]+""", " ".join(map(str, given)))))


def _is_given(value: Any) -> bool:
    return value is not None and value != ""
