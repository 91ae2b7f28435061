# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The record once a task has begun an action, gone on with one, or cancelled them all."""

from __future__ import annotations

import re
from dataclasses import replace

from ...._core.errors import Code, InvalidInput, Refused
from ...model import action as actions
from ...model.action import Action, Verb
from ...model.application import has_roles
from ...model.context import Context, Intent, Memory
from ...model.group import Group
from ...model.playbooks import PLAYBOOKS
from ...model.settings import RollingUpdate, rolling_for
from ...model.snapshot_sets import resolve, sets_of
from ...model.update import Stage
from ...model.world import Member, World
from ...options import settings
from ...options.action import Asked, asked
from ...options.declaring import Declared
from ...policy import advice, budget, restores
from ...policy.actions import is_all_at_once, obstacle
from ...policy.holds import WAYS_OUT, Hold, holds_of, is_waking, with_way_out
from ..volume_snapshot.reading import listed

_OR_NAME = " To go on with the others alone, name them in `members`."
_TERMS = ("max_unavailable", "max_surge", "pause", "method")
_LASTING = frozenset({Hold.STANDBY, Hold.PROTECTED, Hold.LOCKED})
_GOES_ON = ("continues", "configured", "released", "acted", "not_acted", "broken", "given_up")


def declare(task: Declared, group: Group) -> Group:
    """A call that goes on after hooks begins nothing: its action may have ended in the call before."""
    world, lifecycle = task.before.with_group(group), task.options.get("lifecycle") or {}
    if any(lifecycle.get(it) for it in _GOES_ON):
        _require_not_cancelled(group, asked(task.options))
        return group
    _check_last(task, world)
    if (wish := asked(task.options)) is None:
        return group
    return _cancelled(world) if wish.verb is None else _begun(task, world, wish, wish.verb)


def _require_not_cancelled(group: Group, wish: Asked | None) -> None:
    if wish and (action := actions.find(group, wish.key)) and action.cancelled:
        raise Refused(f"Another run has cancelled {action.title} of group '{group.name}'.", code=Code.CONFLICT)


def _check_last(task: Declared, world: World) -> None:
    """A mistyped name would let the primary go first. A stored one may be of a member that is yet to come."""
    for option in ("rolling_update", "rollout"):
        for name in settings.rollout_terms(given).get("last", ()) if (given := task.options[option]) else ():
            may_come = option == "rolling_update" and re.fullmatch(rf"{re.escape(world.group.name)}-[1-9][0-9]*", name)
            if name not in world.by_any_name and not may_come:
                raise InvalidInput(f"In `last`, {advice.no_such_member(world, name)}")


def _begun(task: Declared, world: World, wish: Asked, verb: Verb) -> Group:
    group, one_off = world.group, settings.rollout_terms(task.options["rollout"])
    terms = settings.checked(rolling_for(group.rolling_update, one_off) or RollingUpdate())
    if terms.surges and not budget.can_surge(world):
        raise InvalidInput(f"`max_surge` cannot be used in group '{group.name}'. Use `max_unavailable`.")
    runs_roles = (task.options.get("lifecycle") or {}).get("hold_added")
    if verb is Verb.CONFIGURE and not (wish.roles or runs_roles or has_roles(group)):
        raise InvalidInput(f"Group '{group.name}' has no roles to run again. Name some in `rollout_roles`.")
    known = actions.find(group, wish.key)
    known = known if known and (known.request_id or known.unreported or not known.over) else None
    action = known or _new(task, group, wish, verb)
    slots = _slots(world, wish, action)
    if known and not known.over and (dropped := [it for it in known.left(group) if it not in slots]):
        waiting = ", ".join(map(group.member_name, dropped))
        raise Refused(
            f"In group '{group.name}', {known.title} has yet to reach {waiting}. {advice.FINISH_OR_CANCEL}",
            unchanged=True,
        )
    last = terms.last if "last" in one_off or not known else known.last
    action = replace(action, slots=slots, named=wish.members, last=last)
    action = replace(action, terms={key: str(it) for key, it in one_off.items() if key in _TERMS})
    context = Context(world, Intent(action=wish.key, one_off_rollout=one_off), Memory())
    if "last" not in one_off and is_all_at_once(context, replace(action, last=())):
        action = replace(action, last=())  # the stored one would let it run on beside those that are restored
    due = _due(context, action)
    if known and known.unreported and not due:
        task.warn(f"Every member has had {known.title} from a run that did not end. For another turn, run this again.")
    if not (due or (known and not known.over)):
        return group
    if known and not known.over and (had := [group.member_name(it) for it in known.done]):
        task.warn(f"This run goes on with {known.title}, and leaves out those that have had it: {', '.join(had[:10])}.")
    return _with_empty_slots(
        group, replace(action, over=False, cancelled=False), [it for it in due if not _has_run(it)]
    )


def _new(task: Declared, group: Group, wish: Asked, verb: Verb) -> Action:
    cloud = task.resolver.cloud
    meant = resolve(group, sets_of(group, listed(cloud)), wish.snapshot).id if wish.snapshot else None
    return Action(
        wish.key,
        verb,
        request_id=wish.request_id,
        roles=wish.roles,
        snapshot=wish.snapshot,
        snapshot_set=meant,
    )


def _slots(world: World, wish: Asked, action: Action) -> tuple[int, ...]:
    """Members that have come since it began need none of it. A server that it has replaced stands for its slot."""
    if action.slots and wish.members == action.named:
        return action.slots
    if strangers := [it for it in wish.members if it not in world.by_any_name]:
        raise InvalidInput(advice.no_such_member(world, strangers[0]))
    members = [world.by_any_name[it] for it in wish.members] or world.staying
    if action.verb is Verb.RESTORE and (
        lacking := [it.name for it in members if not restores.restore_of(world.group, action, it.number)]
    ):
        way_out = _OR_NAME * (not wish.members)
        raise InvalidInput(
            f"The snapshot set {action.snapshot_set} has no volume of {', '.join(lacking[:10])}.{way_out}"
        )
    return tuple(dict.fromkeys(it.number for it in members))


def _due(context: Context, action: Action) -> list[Member]:
    """A member that is held is passed over, unless it is named, or nobody else is left.

    Nor in a restore: it might give the later data back to the others.
    """
    world = context.world
    left = [world.members[it] for it in action.left(world.group) if it not in action.done]
    if left and world.group.stopped:
        raise Refused(f"Group '{world.group.name}' is stopped. {WAYS_OUT[Hold.GROUP_STOPPED]}", unchanged=True)
    holds = {it.number: hold for it in left if not is_in_hand(world, it) and (hold := obstacle(context, action, it))}
    for number, hold in holds.items():
        member = world.members[number]
        why = with_way_out(world, member, hold) + _OR_NAME * (not action.named and len(holds) < len(left))
        if action.named or action.snapshot_set or (len(holds) == len(left) and not action.done):
            raise Refused(
                f"{member.name} cannot have {action.title}, because it is {why}",
                unchanged=True,
            )
    return [it for it in left if it.number not in holds]


def is_in_hand(world: World, member: Member) -> bool:
    """The run starts it first, or waits for its boot, and then it is free."""
    coming = is_waking(member) or bool(member.server and member.server.status == "BUILD")
    return coming and _LASTING.isdisjoint(holds_of(world, member))


def _has_run(member: Member) -> bool:
    return bool(member.server and member.server.launched)


def _with_empty_slots(group: Group, action: Action, empty: list[Member]) -> Group:
    """These are about to get a new server anyway. The volumes that it would boot with may be what is broken."""
    if action.verb is Verb.RESTORE:
        vacant = [it.slot for it in empty if it.slot and not (it.server and not it.server.stillborn)]
        vacant = [it for it in vacant if not restores.is_committed(it)]
        group = group.with_slots(replace(it, restore=restores.restore_of(group, action, it.number)) for it in vacant)
        return actions.storing(group, replace(action, batch={str(it.number): "" for it in vacant} | action.batch))
    done = () if action.roles else (it.number for it in empty)
    return actions.storing(group, replace(action, done=(*action.done, *done)))


def _cancelled(world: World) -> Group:
    """A member whose server is gone still gets one, and one that is in the middle of its restore finishes that."""
    group = PLAYBOOKS.set(world.group, ())
    group = actions.ACTIONS.set(group, tuple(replace(it, unreported=False) for it in actions.ACTIONS.of(group)))
    for action in actions.unfinished(group):
        done = tuple(dict.fromkeys((*action.done, *(it.number for it in world.staying if _was_stopped_by(action, it)))))
        group = actions.storing(group, replace(action, done=done, batch={}, over=True, cancelled=True))
    for member in (it for it in world.staying if it.slot and not restores.is_committed(it.slot)):
        if slot := member.slot and restores.given_up(member.slot):
            slot = replace(slot, update=None) if slot.update and slot.update.action else slot
            slot = replace(slot, replacement=None) if member.replacement and member.replacement.action else slot
            group = group.with_slots([slot])
    return group


def _was_stopped_by(action: Action, member: Member) -> bool:
    """Any run starts it again, so it has had its reboot, should the same `request_id` come back."""
    update = member.update
    if not (action.verb is Verb.REBOOT and update and update.action == action.key):
        return False
    return Stage.STOP not in update.stages or (update.stages[0] is Stage.STOP and is_waking(member))
