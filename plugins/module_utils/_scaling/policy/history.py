# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The group's short log of activities, and the words for a change of its record."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, replace

from ..._core.report import Step
from ..._core.times import format_time, parse_time
from ..model import action as actions
from ..model.context import Context
from ..model.group import Activity, Cause, Group, Slot, Source, State
from ..model.kinds import Kinds
from ..model.plan import Plan
from . import steps

KEPT = 20
MEMBERS_NAMED = 50
RUNNING, WAITING, SUCCEEDED, FAILED, INTERRUPTED = "running", "waiting", "succeeded", "failed", "interrupted"
REFUSED = "refused"

_BOOKKEEPING = ("slots", "history", "request_ids", "cooldown_until", "former_recipes", "refusal", "checks_passed")
_OF_RELEASES = ("release", "rejection", "mid_rollout")
_TOLD_APART = ("spec", "source", "desired_capacity", "settings")


def record_step(stored: Group | None, group: Group, kinds: Kinds) -> Step | None:
    """The change of the record as a step of the plan. None if nothing changes that the user asked for."""
    if group.state is State.DELETING:
        return Step("delete_group", group.name, "`state` is absent")
    if stored is None or stored.state is not group.state:
        return Step("create_group", group.name, f"size {group.desired_capacity}, version {group.source.version}")
    changes = []
    if stored.desired_capacity != group.desired_capacity:
        changes.append(f"size {stored.desired_capacity} to {group.desired_capacity}")
    if stored.source.name == group.source.name and stored.source.version != group.source.version:
        changes.append(f"version {stored.source.version} to {group.source.version}")
    elif _origin(stored) != _origin(group):
        changes.append("launch_config")
    if stored.spec.digest == group.spec.digest and stored.spec.sealed_userdata != group.spec.sealed_userdata:
        changes.append("userdata")
    if stored.spec.digest == group.spec.digest and stored.spec.variables != group.spec.variables:
        changes.append("vars")
    changes += changed_settings(stored, group, kinds)
    changes += _slot_changes(stored, group) + steps.news(stored, group) + actions.news(stored, group)
    return Step("update_group", group.name, "; ".join(changes)) if changes else None


def _origin(group: Group) -> tuple[Source, str, int]:
    return group.source, group.spec.digest, group.recipe.config_version


def changed_settings(stored: Group, group: Group, kinds: Kinds) -> list[str]:
    names = (field.name for field in fields(Group) if field.name not in (*_BOOKKEEPING, *_OF_RELEASES, *_TOLD_APART))
    own = [name for name in names if getattr(stored, name) != getattr(group, name)]
    return [it.name for it in kinds.settings if it.option and it.of(stored) != it.of(group)] + own


def activity(context: Context, stored: Group | None, plan: Plan, step: Step | None, *, reason: str) -> Activity:
    group, asked = context.group, actions.current(context)
    detail = step.reason if step else "; ".join(dict.fromkeys(write.label.reason for write in plan.writes))
    action = asked.verb.value if asked else _action(stored, group, plan) or ("update" if step else "repair")
    return Activity(format_time(context.memory.now), action, detail[:200], reason[:200], RUNNING)


def begin(group: Group, begun: Activity, *, resumes: bool) -> Group:
    """`resumes` is for a call that goes on where one stopped for the caller's hooks. They make one activity."""
    if resumes and group.history and group.history[-1].outcome == WAITING:
        return end(group, RUNNING)
    return replace(group, history=(*interrupted(group).history, begun)[-KEPT:])


def waiting_since(group: Group) -> float:
    """When the activity began that has stopped for the caller's hooks, or for a verdict. 0 if none has."""
    return parse_time(group.history[-1].time) if group.history and group.history[-1].outcome == WAITING else 0


def end(group: Group, outcome: str, message: str = "", members: Iterable[str] = ()) -> Group:
    *earlier, last = group.history
    named = tuple(dict.fromkeys((*last.members, *members)))[:MEMBERS_NAMED]
    last = replace(last, outcome=outcome, message=message[:500], members=named)
    if outcome in (FAILED, REFUSED) and earlier and _gist(earlier[-1]) == _gist(last):
        first = earlier.pop()
        last = replace(first, time=last.time, message=last.message, user=last.user, count=first.count + 1)
    return replace(group, history=(*earlier, last))


def interrupted(group: Group) -> Group:
    """For the holder of the lease, who knows that whatever is still open has ended."""
    return end(group, INTERRUPTED) if group.history and group.history[-1].outcome == RUNNING else group


def _gist(failure: Activity) -> tuple[str, ...]:
    """Each try has new servers and requests, and their ids are in the message."""
    return failure.outcome, failure.reason, *(word for word in failure.message.split()[:30] if word.count("-") < 4)


def _action(stored: Group | None, group: Group, plan: Plan) -> str | None:
    if group.state is not State.PRESENT:
        return "delete"
    if stored is None or stored.state is not State.PRESENT:
        return "create"
    if stored.power is not group.power:
        return "stop" if group.stopped else "start"
    if stored.desired_capacity != group.desired_capacity:
        return "scale"
    causes = {slot.replacement.cause for slot in group.slots if slot.replacement}
    if Cause.ROLLOUT in causes or plan.batches or any(slot.is_rolling for slot in group.slots):
        return "rollout"
    return None if not causes else "heal" if Cause.HEAL in causes else "replace"


def _applications(slot: Slot) -> set[tuple[str, str]]:
    """Those for which no caller is running the roles."""
    return {
        (it.server_id, it.application)
        for it in slot.installed
        if it.application is not None and it.application not in it.handed.values()
    }


def _newly_warmed(stored: Group, group: Group) -> list[str]:
    was = {it.number: (it.configured, _applications(it)) for it in stored.slots}
    news = (it for it in group.slots if it.warm and was.get(it.number) != (it.configured, _applications(it)))
    return [group.member_name(it.number) for it in news]


def _slot_changes(stored: Group, group: Group) -> list[str]:
    before, after = ({slot.number: slot for slot in it.slots if not slot.warm} for it in (stored, group))
    found = {"record {} as configured": _newly_warmed(stored, group)}
    for number in sorted({*before, *after}):
        old, new = before.get(number), after.get(number)
        if new is None or (new.leaving and not (old and old.leaving)):
            what = "remove {}"
        elif old is None or old.leaving != new.leaving:
            what = "add {}"
        elif old.standby != new.standby:
            what = "put {} on standby" if new.standby else "end the standby of {}"
        elif old.protected != new.protected:
            what = "protect {}" if new.protected else "unprotect {}"
        elif new.replacement and new.replacement != old.replacement:
            what = "heal {}" if new.replacement.cause is Cause.HEAL else "replace {}"
        elif (old.configured, old.hook_owed) != (new.configured, new.hook_owed):
            what = f"record {{}} as {'configured' if new.configured and not old.hook_owed else 'drained'}"
        elif _applications(new) - _applications(old):
            what = "record {} as configured"
        elif old.update and new.update and len(new.update.stages) < len(old.update.stages):
            what = "record that the roles of an action have ended on {}"
        elif old.update and new.update and new.update.failed and not old.update.failed:
            what = "record that the roles of an action failed on {}"
        elif new.broken != old.broken:
            what = "record that the roles failed on {}" if new.broken else "let {} go without its roles"
        else:
            continue
        found.setdefault(what, []).append(group.member_name(number))
    return [what.format(", ".join(names[:5]) + ", ..." * bool(names[5:])) for what, names in found.items() if names]
