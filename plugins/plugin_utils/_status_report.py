# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The result of scaling_group_info in words for people, with what needs attention picked out.

The table and the page only lay this out, so they always say the same.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..module_utils._core.times import parse_time
from ..module_utils._scaling.policy.history import MEMBERS_NAMED
from . import _status_members as members_of
from ._status_phrases import NOTHING, Cells, Level, Phrase, age, cell, duration, line, minute, some, worst
from ._wording import Json, counted, natural

HISTORY_COLUMNS = ("When", "Action", "Outcome", "By", "Members", "Details")
_RECENT = 5  # entries of a history
_NAMED = 3  # members in one entry

_OUTCOMES = {"succeeded": Level.FINE, "running": Level.FINE, "failed": Level.TROUBLE, "killed": Level.TROUBLE}
_LAST_RUN = {
    "failed": "failed",
    "refused": "was refused",
    "interrupted": "was interrupted",
    "killed": "was killed",
    "waiting": "has not reported back",
}


@dataclass(frozen=True)
class GroupStatus:
    name: str
    serving: str
    bounds: str
    facts: str
    findings: list[Phrase]  # why it needs attention, worst first
    run: str  # who is at work on it, or how the last run has ended if that matters
    advice: str
    command: str
    members: list[Cells]  # worst first
    lists: dict[str, list[str]]  # by title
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
    warnings = [line(warning) for warning in found.get("warnings", ())]
    return Fleet(minute(now), _summary(groups, _serving(found["scaling_groups"]), warnings), groups, warnings)


def _summary(groups: list[GroupStatus], serving: str, warnings: list[str]) -> Phrase:
    needy = sum(bool(group.findings) for group in groups)
    said = [f"{counted(needy, 'group')} {'needs' if needy == 1 else 'need'} attention"] if needy else []
    said += [counted(len(warnings), "warning")] if warnings else []
    if not groups and not said:
        return Phrase("No scaling group was found")
    level = max([Level.NOTICE if warnings else Level.FINE, *(worst(group.findings) for group in groups)])
    verdict = ", ".join(said) or "nothing needs attention"
    return Phrase(f"{serving} in {counted(len(groups), 'group')}: {verdict}", level)


def _serving(groups: Sequence[Json]) -> str:
    """Of as many as are wanted, or as serve if those are more."""
    sure = sum(it["serving"] for it in groups)
    maybe = [sum(member["serving"] is None for member in it["members"]) for it in groups]
    wanted = (it["desired_capacity"] if it["state"] == "present" else 0 for it in groups)
    total = sum(max(size, it["serving"] + more) for it, size, more in zip(groups, wanted, maybe, strict=True))
    return f"{sure} of {total} serve" + f" for sure ({sum(maybe)} may)" * any(maybe)


def _group(group: Json, now: float) -> GroupStatus:
    deleted = group["state"] == "deleted"
    lists = {
        "Drift": members_of.drift(group),
        "Owed": group["owed"],
        "Warm servers": map(_warm, group.get("warm") or ()),
        "Retained": (_retained(it, now) for it in group["retained"]),
    }
    entries = group["history"][:_RECENT]
    killed = [group["last_run"] == "killed", *[False] * len(entries)]
    return GroupStatus(
        name=line(group["name"]),
        serving="deleted" if deleted else _serving([group]),
        bounds=NOTHING if deleted else _bounds(group),
        facts=line(", ".join(_facts(group))),
        findings=sorted(_findings(group), key=lambda finding: -finding.level),
        run=line(_run(group, now)),
        advice=line(group["next_reason"] or ""),
        command="".join(char if char.isprintable() else "?" for char in group["next"] or ""),
        members=members_of.rows(group, now),
        lists={title: shown for title, lines in lists.items() if (shown := [line(it) for it in lines])},
        history=[_activity(entry, killed=died) for entry, died in zip(entries, killed, strict=False)],
    )


def _bounds(group: Json) -> str:
    return f"min {group['min_size']}, " + ("no max" if group["max_size"] is None else f"max {group['max_size']}")


def _facts(group: Json) -> Iterator[str]:
    if group["state"] == "deleted":
        yield "what it retains stays until a purge"
        return
    yield _bounds(group)
    if group["power"] == "stopped":
        yield "stopped"
    if group["version"] != group["launch_config_version"] or not group["launch_config"]:
        yield f"version {group['version']}"
    if group["launch_config"]:
        pinned = " (pinned)" if group["launch_config_pinned"] else ""
        yield f"launch configuration {group['launch_config']} version {group['launch_config_version']}{pinned}"
    if left := group["rolled_back"]:
        yield f"went back from version {left['version']} ({left['reason'].rstrip('.')})"
    if group["members"] and not _is_checked(group):
        yield "no check asks its service"
    if size := (group.get("warm_pool") or {}).get("size"):
        yield f"{sum(it['state'] == 'ready' for it in group.get('warm') or ())} of {size} warm servers ready"
    if autoscale := group.get("autoscale"):
        targets = [f"{it['name']} (target {it['target']:g})" for it in autoscale["targets"]]
        yield "autoscaled by " + " and ".join([*targets, *(f"schedule {it['name']}" for it in autoscale["schedules"])])
    if since := group.get("load_low_since"):
        yield f"load low since {minute(parse_time(since))}"
    if group["cooldown_remaining"]:
        yield f"in cooldown for {duration(group['cooldown_remaining'])}"


def _is_checked(group: Json) -> bool:
    watched = (entry["operating_status"] != "NO_MONITOR" for it in group["members"] for entry in it["pools"])
    return (group["health_check"] or {}).get("type") not in (None, "status") or any(watched)


def _findings(group: Json) -> Iterator[Phrase]:
    members = group["members"]
    counts = Counter(state for state in (members_of.state(group, it) for it in members) if state.level)
    counts[Phrase("missing", Level.TROUBLE)] = len(group["vacant"])
    counts[Phrase("on trial", Level.NOTICE)] = len(group["trials"])
    counts[Phrase("drifted", Level.NOTICE)] = sum(bool(member["drift"]) for member in members)
    counts[Phrase("outdated", Level.NOTICE)] = sum(member["outdated"] for member in members)
    yield from (Phrase(f"{count} {what.text}", what.level) for what, count in counts.items() if count)
    if group["state"] == "deleting":
        yield Phrase("being deleted", Level.NOTICE)
    if action := group.get("action"):
        done, stop = len(action["done"]), f", stopped at {action['stopped_at']}" if action["stopped_at"] else ""
        yield cell(f"{action['action']} has done {done} of {done + len(action['left'])}{stop}", Level.NOTICE)
    if group["last_run"] == "running":
        yield Phrase("a run is at work", Level.NOTICE)
    elif group["unfinished"]:
        yield Phrase("work is owed", Level.NOTICE)
    # Only a notice: the entry stays the last one until something changes, however well the group is.
    if ended := _ending(group):
        yield Phrase(f"last run {ended}", Level.NOTICE)


def _ending(group: Json) -> str | None:
    """What a run did not wait for may have ended by itself."""
    return None if group["last_run"] == "waiting" and not group["unfinished"] else _LAST_RUN.get(group["last_run"])


def _run(group: Json, now: float) -> str:
    if lease := group["lease"]:
        who = (lease["user"] or "Somebody") + (f" on {lease['host']}" if lease["host"] else "")
        return f"{who} has held the lease since {_ago(lease['since'], now)}."
    if other := next((it for it in group["playbooks"] if it["running"]), None):
        return f"A playbook ({_process(other)}) has been running roles since {_ago(other['since'], now)}."
    if not (ended := _ending(group)):
        return ""
    last = group["history"][0]
    who = f" by {last['user']}" if last["user"] else ""
    said = (
        f"Nobody holds the lease. The last run ({last['action']}{who}) began at {_ago(last['time'], now)} and {ended}"
    )
    if group["last_run"] == "waiting":
        said += "".join(f" ({_process(it)})" for it in group["playbooks"][-1:])
        return f"{said}. Its roles, hooks or checks may still be running: make sure that it is gone before you go on."
    cause, stop, _advice = last["message"].partition(". ")  # the history has it whole
    why = cause + stop or ("The roles did not finish." if last["outcome"] == "waiting" else "")
    return f"{said}: {why}" if why else f"{said}."


def _process(playbook: Json) -> str:
    return f"process {playbook['pid']} on {playbook['host']}"


def _ago(time: str, now: float) -> str:
    return f"{minute(parse_time(time))} ({age(time, now)} ago)"


def _warm(server: Json) -> str:
    return f"{server['name']}: {server['state']}" + f", version {server['version']}" * bool(server["version"])


def _retained(kept: Json, now: float) -> str:
    about = [kept["size"] and f"{kept['size']} GiB", kept["created"] and f"{age(kept['created'], now)} old"]
    about += [kept["id"]] * (kept["type"] == "volume")  # after a restore, the one in use has the same name
    noun = kept["type"].replace("_", " ").replace("floating ip", "floating IP")
    return ", ".join(filter(None, [f"{noun} {kept['name'] or kept['id']}", *about]))


def _activity(entry: Json, *, killed: bool) -> Cells:
    names, outcome = entry["members"], "killed" if killed else entry["outcome"]
    listed = some(names, _NAMED)
    times = f" {entry['count']} times" if entry["count"] > 1 else ""
    return [
        cell(minute(parse_time(entry["time"]))),
        cell(entry["action"]),
        cell(outcome + times, _OUTCOMES.get(outcome, Level.NOTICE)),
        cell(entry["user"]),
        cell(listed.replace(" and ", " and at least ") if len(names) >= MEMBERS_NAMED else listed),
        cell("; ".join(filter(None, (entry["detail"], entry["reason"], entry["message"])))),
    ]
