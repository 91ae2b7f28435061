# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`status_fail_on`: the findings for which the role fails."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from ..module_utils._ansible.spelling import choice
from ..module_utils._core.errors import InvalidInput
from ._status_phrases import line, some
from ._wording import Json

_NAMED = 8


def _not_serving(group: Json) -> list[str]:
    """A member that was checked has to be known to serve. One that was not has the benefit of the doubt."""
    meant = (it for it in group["members"] if it["meant_to_serve"])
    down = [it["name"] for it in meant if it["serving"] is False or (it["serving"] is None and "health" in it)]
    return down + list(group["vacant"] if group["power"] != "stopped" else ())


FINDERS: dict[str, Callable[[Json], list[str]]] = {
    "not_serving": _not_serving,
    "drift": lambda group: [it["name"] for it in group["members"] if it["drift"]],
    "outdated": lambda group: [it["name"] for it in group["members"] if it["outdated"]],
    "unfinished": lambda group: [group["name"]] * bool(group["unfinished"] or group.get("action")),
    "retained": lambda group: [it["name"] or it["id"] for it in group["retained"]],
}


def chosen(given: Any) -> list[str]:
    """From a list, or from text in which commas or blanks divide the words. `-e` leaves `[a, b]` as text."""
    text = ",".join(map(str, given)) if isinstance(given, list) else str(given or "")
    typed = re.findall(r"""not\s+serving|[^\s,;\[\]'"]+""", text, re.IGNORECASE)
    words = [choice(it, list(FINDERS)) for it in typed]
    if wrong := [it for it in words if it not in FINDERS]:
        raise InvalidInput(f"`status_fail_on` has {wrong[0]!r:.60}, but takes any of: {', '.join(FINDERS)}.")
    return list(dict.fromkeys(words))


def findings(found: Json) -> dict[str, list[str]]:
    """By word: the names of what it is true of."""
    return {word: [it for group in found["scaling_groups"] for it in find(group)] for word, find in FINDERS.items()}


def failure(found: Json, words: Sequence[str]) -> str | None:
    """A group that cannot be judged must not leave a job green."""
    said = [f"{word}: {some(names, _NAMED)}" for word, names in findings(found).items() if word in words and names]
    unjudged = list(dict.fromkeys([*found["unreadable"], *(it["group"] for it in found["orphans"])]))
    said += [f"a record that is gone or cannot be read: {some(unjudged, _NAMED)}"] * bool(words and unjudged)
    return line(f"Failed by `status_fail_on`, for {'; '.join(said)}.") if said else None
