# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the services' replies have in common."""

from __future__ import annotations

from typing import Any

from ..._cloud import extensions
from ..._cloud.connection import Cloud
from ..._cloud.replies import Json
from ..._core.times import parse_time
from ..model.marks import read_description


def time_of(item: Json, key: str = "created_at") -> float:
    return parse_time(item[key]) if item.get(key) else 0


def described(item: Json) -> dict[str, Any]:
    """The fields of `Resource`, for Neutron, where the mark is in the description."""
    mark, remark = read_description(item.get("description"))
    return {"id": item["id"], "mark": mark, "remark": remark, "name": item.get("name") or "", "created": time_of(item)}


def in_project(cloud: Cloud, collection: str, fields: str) -> list[Json]:
    """Neutron shows an admin every project's resources unless it is told not to."""
    params = {"project_id": cloud.project_id, "fields": f"id name description created_at {fields}".split()}
    return extensions.listing(cloud, collection, params)
