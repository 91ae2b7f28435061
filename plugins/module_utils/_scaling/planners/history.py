# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The group's short log of activities, and the words for a change of its record."""

from __future__ import annotations

from dataclasses import fields, replace

from ..._core.report import Step
from ..._core.times import format_time
from ..model.group import Activity, Cause, Group, State
from ..model.plan import Plan

KEPT = 20
RUNNING, WAITING, SUCCEEDED, FAILED, INTERRUPTED = "running", "waiting", "succeeded", "failed", "interrupted"

_BOOKKEEPING = ("slots", "history", "request_ids", "cooldown_until", "had_volumes")
_TOLD_APART = ("spec", "source", "desired_capacity")


def record_step(stored: Group | None, group: Group) -> Step | None:
    """The change of the record as a step of the plan. None if nothing changes that the user asked for."""
    if group.state is State.DELETING:
        return Step("delete_group", group.name, "`state` is absent")
    if stored is None or stored.state is not group.state:
        return Step("create_group", group.name, f"size {group.desired_capacity}, version {group.source.version}")
    changes = []
    if stored.desired_capacity != group.desired_capacity:
        changes.append(f"size {stored.desired_capacity} to {group.desired_capacity}")
    if (stored.source.version, stored.spec.digest) != (group.source.version, group.spec.digest):
        changes.append(f"version {stored.source.version} to {group.source.version}")
    elif stored.source != group.source:
        changes.append("launch_config")
    names = (field.name for field in fields(Group) if field.name not in (*_BOOKKEEPING, *_TOLD_APART))
    changes += [name for name in names if getattr(stored, name) != getattr(group, name)]
    changes += _slot_changes(stored, group)
    return Step("update_group", group.name, "; ".join(changes)) if changes else None


def begin(stored: Group | None, group: Group, plan: Plan, *, reason: str, now: float, resumes: bool) -> Group:
    """`resumes` is for a call that goes on where one stopped for the caller's hooks. They make one activity."""
    if resumes and group.history and group.history[-1].outcome == WAITING:
        return end(group, RUNNING)
    step = record_step(stored, group)
    detail = step.reason if step else "; ".join(dict.fromkeys(task.reason for task in plan.tasks))
    activity = Activity(format_time(now), _action(stored, group, plan), detail[:200], reason[:200], RUNNING)
    return replace(group, history=(*interrupted(group).history, activity)[-KEPT:])


def end(group: Group, outcome: str, message: str = "") -> Group:
    return replace(
        group, history=(*group.history[:-1], replace(group.history[-1], outcome=outcome, message=message[:500]))
    )


def interrupted(group: Group) -> Group:
    """For the holder of the lease, who knows that whatever is still open has ended."""
    return end(group, INTERRUPTED) if group.history and group.history[-1].outcome == RUNNING else group


def _action(stored: Group | None, group: Group, plan: Plan) -> str:
    if group.state is not State.PRESENT:
        return "delete"
    if stored is None or stored.state is not State.PRESENT:
        return "create"
    if stored.desired_capacity != group.desired_capacity:
        return "scale"
    causes = {slot.replacement.cause for slot in group.slots if slot.replacement}
    if Cause.ROLLOUT in causes or any(track.batch for track in plan.tracks):
        return "rollout"
    if causes:
        return "heal" if Cause.HEAL in causes else "replace"
    return "update" if record_step(stored, group) else "repair"


def _slot_changes(stored: Group, group: Group) -> list[str]:
    before = {slot.number: slot for slot in stored.slots}
    after = {slot.number: slot for slot in group.slots}
    found: dict[str, list[str]] = {}
    for number in sorted({*before, *after}):
        old, new = before.get(number), after.get(number)
        if new is None or (new.leaving and not (old and old.leaving)):
            what = "remove"
        elif old is None or old.leaving != new.leaving:
            what = "add"
        elif old.protected != new.protected:
            what = "protect" if new.protected else "unprotect"
        elif new.replacement and new.replacement != old.replacement:
            what = "heal" if new.replacement.cause is Cause.HEAL else "replace"
        elif (old.configured, old.hook_owed) != (new.configured, new.hook_owed):
            what = "note the hook of"
        else:
            continue
        found.setdefault(what, []).append(group.member_name(number))
    return [f"{what} {', '.join(names[:5])}{', ...' if names[5:] else ''}" for what, names in found.items()]
