# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A group's servers as rows: its members, and the trial servers beside them."""

from __future__ import annotations

from collections.abc import Iterator

from ._status_phrases import NOTHING, Cells, Level, Phrase, age, cell, line, some, worst
from ._wording import Json, natural

COLUMNS = ("Member", "State", "Address", "Zone", "Image", "Flavor", "Age", "Drift", "Notes")
_NAMED = 8


def rows(group: Json, now: float) -> list[Cells]:
    """The worst first, and each trial after its member."""
    found = [*(_member(group, it, now) for it in group["members"]), *map(_missing, group["vacant"])]
    trials = {line(it["name"]): _trial(it, now) for it in group["trials"]}
    blocks = [[row, *filter(None, [trials.pop(row[0].text, None)])] for row in found]
    blocks += [[it] for it in trials.values()]
    blocks.sort(key=lambda block: (-max(map(worst, block)), natural(block[0][0].text)))
    return [row for block in blocks for row in block]


def state(group: Json, member: Json) -> Phrase:
    health = member.get("health")
    if member["serving"]:
        return Phrase("serving")
    if not member["meant_to_serve"]:
        stopped = "stopped" if group["power"] == "stopped" else "leaving"
        return Phrase("on standby" if member["standby"] else stopped, Level.NOTICE)
    if health == "unhealthy":
        return Phrase(health, Level.TROUBLE)
    if health == "starting" or member["status"] == "BUILD":
        return Phrase("starting", Level.NOTICE)
    if member["serving"] is False:
        return Phrase("not serving", Level.TROUBLE)
    return Phrase("not known", Level.NOTICE) if health else Phrase("not checked")


def drift(group: Json) -> Iterator[str]:
    """Members that differ in the same way share a line."""
    names: dict[str, list[str]] = {}
    for member in group["members"]:
        for word, detail in member["drift_details"].items():
            names.setdefault(f"{word}: {detail}", []).append(member["name"])
    return (line(f"{some(members, _NAMED)}: {said}") for said, members in names.items())


def _member(group: Json, member: Json, now: float) -> Cells:
    shown = state(group, member)
    notes = [member["why_not_serving"] if member["meant_to_serve"] and shown.level else None]
    if member["serving"] and member.get("health") == "unhealthy":
        notes.append(f"its trial serves for it, since {member['health_detail']}")
    if member["outdated"]:
        notes.append(f"outdated (version {member['version']})" if member["version"] else "outdated")
    if member["protected"]:
        notes.append("protected")
    return [
        cell(member["name"]),
        shown,
        *_server(member, now),
        cell(", ".join(member["drift"]), Level.NOTICE if member["drift"] else Level.FINE),
        cell("; ".join(filter(None, notes)), Level.NOTICE if member["outdated"] else Level.FINE),
    ]


def _trial(trial: Json, now: float) -> Cells:
    notes = (
        trial["version"] and f"version {trial['version']}",
        trial["health_detail"],
        "it has traffic" if trial["has_traffic"] else None,
    )
    return [
        cell(f"{trial['name']} (trial)"),
        cell("not checked" if trial["health"] == "undecided" else trial["health"], Level.NOTICE),
        *_server(trial, now),
        Phrase(NOTHING),
        cell("; ".join(filter(None, notes))),
    ]


def _server(shown: Json, now: float) -> Cells:
    image = shown["image_name"] or (shown["image"] or "")[:8]  # where no recipe of the group names it
    texts = (shown["address"], shown["availability_zone"], image, shown["flavor"], age(shown["created"], now))
    return [cell(it) for it in texts]


def _missing(name: str) -> Cells:
    cells = {"Member": cell(name), "State": Phrase("missing", Level.TROUBLE), "Notes": Phrase("it has no server")}
    return [cells.get(column, Phrase(NOTHING)) for column in COLUMNS]
