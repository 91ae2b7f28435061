# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's side of where a task is: it tells the module the inventory's place, and the user the module's."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display

from ..module_utils._ansible import whereabouts
from ._project import own_role

PLACES = "flotilla_projects"
"""The variable in which the inventory plugin lists where each of its sources is."""


def environment(task: Any, variables: Mapping[str, Any]) -> dict[str, str]:
    """Nothing for a task of the user's own, which may well reach into another project."""
    role = own_role(task) if variables.get(PLACES) else None
    if role is None:
        return {}
    everywhere = boolean(task.args.get("all_projects"), strict=False)  # type: ignore[no-untyped-call,unused-ignore]
    compare = whereabouts.OF_HOSTS if everywhere or role.startswith("host_") else whereabouts.OF_PROJECT
    places = [{key: str(value) for key, value in place.items()} for place in variables[PLACES]]
    return {whereabouts.VARIABLE: json.dumps({"places": places, "compare": compare})}


def announce(result: Mapping[str, Any]) -> None:
    """Once for each place that an ansible-playbook changes."""
    if result.get("changed") and "project" in result:
        line = "".join(letter if letter.isprintable() else " " for letter in whereabouts.in_words(result))
        with suppress(FileExistsError):
            Path(constants.DEFAULT_LOCAL_TMP, hashlib.sha256(line.encode()).hexdigest()).touch(exist_ok=False)
            Display().display(f"  In {line}")
