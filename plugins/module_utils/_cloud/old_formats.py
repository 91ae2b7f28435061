# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading formats 1 and 2. They differ from format 3 only in a group's record, which kept its notes apart."""

from __future__ import annotations

from .replies import Json

_SETTINGS = {"pool_member": "load_balancers", "dns": "dns"}
"""By the role in a mark."""


def upgraded(group: Json, notes: Json) -> Json:
    """A group's document in format 3. `notes` are empty if its writer kept none."""
    group, notes = dict(group), dict(notes)
    extras = notes.pop("history", ())
    if extras and len(extras) == len(group.get("history", ())):
        group["history"] = [
            {**activity, "user": user, "members": members, "count": count}
            for activity, (user, members, count) in zip(group["history"], extras, strict=True)
        ]
    if check := group.get("health_check"):  # it only repeated the type
        group["health_check"] = {name: value for name, value in dict(check).items() if name != "by_pool"}
        if check.get("type", "status") == "status" and check.get("path", "/") != "/":  # its user expected a probe
            group["health_check"]["type"] = None
    if (rolling := group.get("rolling_update")) is not None:
        group["rolling_update"] = _terms(rolling)
    if release := group.get("release"):
        group["release"] = {**release, "terms": _terms(release["terms"])}
    held: dict[str, list[Json]] = {}
    for key, words in notes.pop("held", {}).items():
        if words.startswith(" "):  # what follows the group's name and id in a mark
            mark = _mark(words)
            held.setdefault(mark.pop("slot", "0"), []).append({"id": key, **mark})
    if "slots" in group:
        group["slots"] = [_as_it_serves(it, held.get(str(it["number"]), []), group) for it in group["slots"]]
    if notes.get("complete") and (applied := _applied(group, held)):
        group["applied"] = applied
    group["notes"] = {
        "held": held,
        "copies": notes.pop("copies", []),
        "retained": [*notes.pop("retained", ()), *group.pop("retained", ())],
        "complete": notes.pop("complete", False),
    }
    return group | notes  # the rest of them are settings


def _terms(rolling: Json) -> Json:
    """Format 2 leaves out a `max_unavailable` of 1. Beside a surge, that is not the default."""
    return {"max_unavailable": "1", **rolling} if rolling.get("max_surge", "0") != "0" else rolling


def _as_it_serves(slot: Json, held: list[Json], group: Json) -> Json:
    """`configured` alone does not tell who is fit to serve: a surge, or `skip_hooks`, may have passed a server by."""
    servers = sorted((it for it in held if it["role"] == "server"), key=lambda it: it.get("turn", 0))
    serves = not group.get("load_balancers") or any(it["role"] == "pool_member" for it in held)
    unsure = servers and slot.get("served") and serves and slot.get("configured") != servers[0]["id"]
    return (
        {**slot, "was_configured": servers[0]["id"]}
        if unsure and not slot.get("replacement", {}).get("former")
        else slot
    )


def _applied(group: Json, held: dict[str, list[Json]]) -> Json:
    """After a run that succeeded, a member at rest has all that it was given. What differs later is an operator's."""
    if [it["outcome"] for it in group.get("history", ())[-1:]] != ["succeeded"]:
        return {}
    applied = {it["id"]: {"security_group_rules": ""} for it in held.get("0", ())}
    for slot in group.get("slots", ()) if group.get("power") != "stopped" else ():
        listed = held.get(str(slot["number"]), [])
        servers = [it["id"] for it in listed if it["role"] == "server"]
        if len(servers) == 1 and not any(map(slot.get, ("leaving", "replacement", "update", "standby", "asleep"))):
            joined = (_SETTINGS[it["role"]] for it in listed if it["role"] in _SETTINGS)
            applied[servers[0]] = dict.fromkeys(
                ("server", "networks", "security_group_rules", "floating_ip", *joined), ""
            )
    return applied


def _mark(words: str) -> Json:
    mark: Json = dict(word.partition("=")[::2] for word in words.split())
    numbers: Json = {name: int(mark[name]) for name in ("turn", "version") if name in mark}
    return {**mark, **numbers, "retain": mark.get("retain") == "1"}
