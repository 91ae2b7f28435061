# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a task is, and whether the play's inventory is of the same place. A role's task is refused if not.

The inventory brings its variables, so a run in another project would give that one the wrong settings and secrets.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from .._core.errors import InvalidInput

if TYPE_CHECKING:  # every action plugin imports this file
    from .._cloud.connection import Cloud

VARIABLE = "FLOTILLA_INVENTORY"
"""JSON from the action plugin: the inventory's `places`, and the keys to `compare`."""
OF_PROJECT = ("project_id", "region")
OF_HOSTS = ("nova", "region")
"""Compute hosts belong to no project, and those who look after them have a project of their own."""


def of(cloud: Cloud) -> dict[str, str]:
    return {
        "cloud": cloud.name,
        "project": cloud.project_name,
        "project_id": cloud.project_id,
        "region": cloud.region,
        "nova": cloud.compute_id,
    }


def in_words(place: Mapping[str, str]) -> str:
    if "project" not in place:
        return f"the cloud '{place['cloud']}', which could not be read"
    return f"project '{place['project']}'" + (f" in region {place['region']}" if place["region"] else "")


def check(cloud: Cloud) -> None:
    """Of a source that could not be read, only the name of its cloud is known."""
    if not (text := os.environ.get(VARIABLE)):
        return
    inventory, here = json.loads(text), of(cloud)
    for place in inventory["places"]:
        if all(place[key] == here[key] for key in (inventory["compare"] if "project" in place else ["cloud"])):
            return
    raise InvalidInput(
        f"The inventory is of {' and '.join(map(in_words, inventory['places']))}, but this run is logged in to "
        f"{in_words(here)}, by the cloud '{here['cloud']}'. Set `scaled_service_cloud` or the role's own `_cloud` "
        "variable to the inventory's cloud, or use another inventory.",
        unchanged=True,
    )
