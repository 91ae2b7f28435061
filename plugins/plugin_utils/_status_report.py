# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The result of scaling_group_info in words for people, with what needs attention picked out.

The table and the page only lay this out, so they always say the same.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ..module_utils._core.times import format_time, parse_time
from ..module_utils._scaling.policy.history import MEMBERS_NAMED
from ._wording import Json, counted, natural

MEMBER_COLUMNS = ("Member", "Address", "Zone", "Image", "Flavor", "Age", "Health", "Drift", "Notes")
HISTORY_COLUMNS = ("When", "Action", "Outcome", "By", "Members", "Details")
NOTHING = "-"
_RECENT = 5  # entries of a history
_NAMED = 3  # members in one entry


class Level(IntEnum):
    FINE = 0
    NOTICE = 1
    TROUBLE = 2


_OUTCOMES = {"succeeded": Level.FINE, "running": Level.FINE, "failed": Level.TROUBLE}
_LAST_RUN = {
    "failed": "failed",
    "refused": "was refused",
    "interrupted": "was interrupted",
    "waiting": "is unfinished",
}


@dataclass(frozen=True)
class Phrase:
    text: str
    level: Level = Level.FINE


Cells = Sequence[Phrase]


@dataclass(frozen=True)
class GroupStatus:
    name: str
    size: str
    bounds: str
    facts: str
    findings: list[Phrase]  # why it needs attention, worst first
    members: list[Cells]  # worst first
    owed: list[str]
    retained: list[str]
    history: list[Cells]  # newest first


@dataclass(frozen=True)
class Fleet:
    time: str
    summary: Phrase
    groups: list[GroupStatus]  # worst first
    warnings: list[str]  # the only trace of a group whose record cannot be read


def read_fleet(found: Json, now: float) -> Fleet:
    groups = [_group(group, now) for group in found["scaling_groups"]]
    groups.sort(key=lambda group: (-worst(group.findings), natural(group.name)))
    warnings = [_line(warning) for warning in found.get("warnings", ())]
    members = sum(len(group["members"]) for group in found["scaling_groups"])
    return Fleet(_minute(now), _summary(groups, members, warnings), groups, warnings)


def worst(phrases: Iterable[Phrase]) -> Level:
    return max((phrase.level for phrase in phrases), default=Level.FINE)


def _summary(groups: list[GroupStatus], members: int, warnings: list[str]) -> Phrase:
    needy = sum(bool(group.findings) for group in groups)
    said = [f"{counted(needy, 'group')} {'needs' if needy == 1 else 'need'} attention"] if needy else []
    said += [counted(len(warnings), "warning")] if warnings else []
    if not groups and not said:
        return Phrase("No scaling group was found")
    level = max([Level.NOTICE if warnings else Level.FINE, *(worst(group.findings) for group in groups)])
    verdict = ", ".join(said) or "nothing needs attention"
    return Phrase(f"{counted(len(groups), 'group')} with {counted(members, 'member')}: {verdict}", level)


def _group(group: Json, now: float) -> GroupStatus:
    members = [*(_member(member, now) for member in group["members"]), *map(_missing, group["vacant"])]
    members.sort(key=lambda cells: (-worst(cells), natural(cells[0].text)))
    deleted = group["state"] == "deleted"
    return GroupStatus(
        name=_line(group["name"]),
        size="deleted" if deleted else f"{len(group['members'])} of {group['desired_capacity']}",
        bounds=NOTHING if deleted else _bounds(group),
        facts=_line(", ".join(_facts(group))),
        findings=sorted(_findings(group), key=lambda finding: -finding.level),
        members=members,
        owed=[_line(line) for line in group["owed"]],
        retained=[
            _line(f"{it['type'].replace('floating_ip', 'floating IP')} {it['name']}") for it in group["retained"]
        ],
        history=[_activity(entry) for entry in group["history"][:_RECENT]],
    )


def _bounds(group: Json) -> str:
    return f"min {group['min_size']}, " + ("no max" if group["max_size"] is None else f"max {group['max_size']}")


def _facts(group: Json) -> Iterator[str]:
    if group["state"] == "deleted":
        yield "deleted; what it retains stays until a purge"
        return
    yield f"{len(group['members'])} of {counted(group['desired_capacity'], 'member')} ({_bounds(group)})"
    if group.get("power") == "stopped":
        yield "stopped"
    if group["version"] != group["launch_config_version"]:
        yield f"version {group['version']}"
    if group["launch_config"]:
        pinned = " (pinned)" if group["launch_config_pinned"] else ""
        yield f"launch configuration {group['launch_config']} version {group['launch_config_version']}{pinned}"
    if autoscale := group.get("autoscale"):
        targets = [f"{it['name']} (target {it['target']:g})" for it in autoscale["targets"]]
        yield "autoscaled by " + " and ".join([*targets, *(f"schedule {it['name']}" for it in autoscale["schedules"])])
    if since := group.get("load_low_since"):
        yield f"load low since {_minute(parse_time(since))}"
    if group["cooldown_remaining"]:
        yield f"in cooldown for {_duration(group['cooldown_remaining'])}"


def _findings(group: Json) -> Iterator[Phrase]:
    members = group["members"]
    counts = Counter(health for health in map(_health, members) if health.level)
    counts[Phrase("missing", Level.TROUBLE)] = len(group["vacant"])
    counts[Phrase("drifted", Level.NOTICE)] = sum(bool(member["drift"]) for member in members)
    counts[Phrase("outdated", Level.NOTICE)] = sum(member["outdated"] for member in members)
    yield from (Phrase(f"{count} {what.text}", what.level) for what, count in counts.items() if count)
    if group["state"] == "deleting":
        yield Phrase("being deleted", Level.NOTICE)
    if group["owed"]:
        yield Phrase("work is owed", Level.NOTICE)
    # Only a notice: the entry stays the last one until something changes, however well the group is.
    if group["history"] and (ended := _LAST_RUN.get(group["history"][0]["outcome"])):
        yield Phrase(f"last run {ended}", Level.NOTICE)


def _member(member: Json, now: float) -> Cells:
    notes = [None if member.get("standby") else member.get("health_detail")]
    if member["outdated"]:
        version = member["version"]
        notes.append(f"outdated (version {version})" if version else "outdated")
    if member["protected"]:
        notes.append("protected")
    return [
        *(_cell(member[key]) for key in ("name", "address", "availability_zone")),
        _cell(_image(member)),
        _cell(member["flavor"]),
        _cell(member["created"] and _duration(now - parse_time(member["created"]))),
        _health(member),
        _cell(", ".join(member["drift"]), Level.NOTICE if member["drift"] else Level.FINE),
        _cell("; ".join(filter(None, notes)), Level.NOTICE if member["outdated"] else Level.FINE),
    ]


def _image(member: Json) -> str:
    """The start of its id, where no recipe of the group names it."""
    return str(member["image_name"] or (member["image"] or "")[:8])


def _missing(name: str) -> Cells:
    cells = {"Member": _cell(name), "Health": Phrase("missing", Level.TROUBLE), "Notes": Phrase("it has no server")}
    return [cells.get(column, Phrase(NOTHING)) for column in MEMBER_COLUMNS]


def _health(member: Json) -> Phrase:
    """Nova's status, where no health check was run."""
    if member.get("standby"):
        return Phrase("on standby", Level.NOTICE)
    word = member.get("health") or member["status"] or "unknown"
    if word in ("healthy", "ACTIVE"):
        return Phrase(word)
    return Phrase(word, Level.TROUBLE if word in ("unhealthy", "ERROR") else Level.NOTICE)


def _activity(entry: Json) -> Cells:
    names, outcome = entry["members"], entry["outcome"]
    least = "at least " if len(names) >= MEMBERS_NAMED else ""
    more = f" and {least}{len(names) - _NAMED} more" if names[_NAMED:] else ""
    times = f" {entry['count']} times" if entry["count"] > 1 else ""
    return [
        _cell(_minute(parse_time(entry["time"]))),
        _cell(entry["action"]),
        _cell(outcome + times, _OUTCOMES.get(outcome, Level.NOTICE)),
        _cell(entry["user"]),
        _cell(", ".join(names[:_NAMED]) + more),
        _cell("; ".join(filter(None, (entry["detail"], entry["reason"], entry["message"])))),
    ]


def _cell(text: str | None, level: Level = Level.FINE) -> Phrase:
    return Phrase(_line(text or "") or NOTHING, level)


def _line(text: str) -> str:
    """A name may hold line breaks, or characters that steer a terminal or turn the text around."""
    return "".join(char if char.isprintable() else "?" for char in " ".join(text.split()))


def _minute(seconds: float) -> str:
    return format_time(seconds)[:16].replace("T", " ") + " UTC"


def _duration(seconds: float) -> str:
    """The largest unit of which there are two. The cloud's clock may be ahead of this machine's."""
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f}{unit}"
    return f"{max(int(seconds), 0)}s"
