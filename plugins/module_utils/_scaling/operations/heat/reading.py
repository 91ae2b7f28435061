# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Stacks, as Heat shows them."""

from __future__ import annotations

from ...._cloud import lookup
from ...._cloud.connection import Cloud
from ...._cloud.replies import Json
from .model import Part, Stack

_ALL_LEVELS = 100
"""Heat lowers it to the depth that it allows."""


def find(cloud: Cloud, wanted: str) -> str | None:
    """The id of the project's stack with that name or id."""
    named = [{"id": it["id"], "name": it["stack_name"]} for it in _listed(cloud) if not it.get("parent")]
    return str(lookup.pick("stack", wanted, named)["id"]) if any(wanted in it.values() for it in named) else None


def read(cloud: Cloud, stack_id: str) -> Stack | None:
    """None if it is gone. A stack that Heat has nested in it since the first request shows as busy."""
    stacks = {it["id"]: it for it in _listed(cloud)}
    if stack_id not in stacks:
        return None
    path = f"/stacks/{stacks[stack_id]['stack_name']}/{stack_id}/resources"
    held: dict[str, list[Json]] = {}
    for item in cloud.orchestration.get(path, params={"nested_depth": _ALL_LEVELS})["resources"]:
        held.setdefault(_linked(item, "stack") or stack_id, []).append(item)
    tree = stacks.keys() & {stack_id, *(_linked(it, "nested") for items in held.values() for it in items)}
    if not any(stacks[key]["stack_status"].endswith("IN_PROGRESS") for key in tree):
        # The listing has no descriptions, and only that of a stack that has been updated can tell anything.
        updated = [key for key in tree if stacks[key]["stack_status"] != "CREATE_COMPLETE"]
        stacks |= {key: shown(cloud, f"/stacks/{stacks[key]['stack_name']}/{key}") for key in updated}

    def build(key: str) -> Stack:
        item = stacks.get(key) or {"stack_name": key, "stack_status": "CREATE_IN_PROGRESS"}
        parts = (
            Part(
                it["resource_name"],
                it["resource_type"],
                f"/stacks/{item['stack_name']}/{key}",
                it["physical_resource_id"] or "",
                tuple(it["required_by"]),
                build(nested) if (nested := _linked(it, "nested")) else None,
                bool(it["physical_resource_id"]) or it["resource_status"] not in ("INIT_COMPLETE", "CREATE_FAILED"),
            )
            for it in sorted(held.get(key, ()), key=lambda it: (it["creation_time"] or "", it["resource_name"]))
        )
        said = (item.get("stack_status_reason") or "", item.get("description") or "")
        return Stack(item["stack_name"], key, item["stack_status"], *said, tuple(parts))

    return build(stack_id)


def shown(cloud: Cloud, path: str) -> Json:
    return dict(cloud.orchestration.get(path, params={"resolve_outputs": "false"})["stack"])


def properties(cloud: Cloud, part: Part) -> Json | None:
    """With every function resolved. Only an event shows them so, and Heat purges old events."""
    found = cloud.orchestration.find(f"{part.path}/events", params={"sort_dir": "desc", "limit": 1})
    event = found and found["events"] and cloud.orchestration.find(f"{part.path}/events/{found['events'][0]['id']}")
    return dict(event["event"].get("resource_properties") or {}) if event else None


def _listed(cloud: Cloud) -> list[Json]:
    """An admin sees every project's."""
    stacks = cloud.orchestration.list("/stacks", "stacks", params={"show_nested": "true"})
    return [it for it in stacks if it.get("project", cloud.project_id) == cloud.project_id]


def _linked(item: Json, relation: str) -> str | None:
    return next((str(it["href"]).rpartition("/")[2] for it in item["links"] if it["rel"] == relation), None)
