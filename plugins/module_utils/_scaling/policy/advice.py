# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The way out of a failure that is open to this user, in this group."""

from __future__ import annotations

from ..model.application import has_roles
from ..model.context import Context
from ..model.group import Cause
from ..model.world import Member, World
from . import previous, releases
from .holds import is_on_standby
from .status import is_released

UNDO = "`rollout: {undo: true}` (for the playbook `rollout`, `-e rollout_undo=true`)"
FINISH_OR_CANCEL = (
    "Run it again as before to finish it, or give it up with `rollout: {action: cancel}` (for the playbook `rollout`, "
    "`-e rollout_action=cancel`)."
)
WITHOUT_REHEARSAL = "go without a trial server by replacing one member with scaling_group_member"


def no_such_member(world: World, key: str) -> str:
    members = ", ".join(member.name for member in world.staying[:20]) or "none"
    return f"'{key}' is not a member of group '{world.group.name}'. Its members are: {members}."


def skipped_server(world: World, key: str) -> str:
    return f"Server {key} is not a member of group '{world.group.name}', or no longer, so it was skipped."


def despite_refusal(context: Context, before: World, *, writes: bool) -> str:
    """What a refused task has done all the same. A call after hooks does not know what the calls before it did."""
    members = context.world.members
    ended = [it.name for it in before.staying if is_on_standby(it) and not is_on_standby(members[it.number])]
    if ended:
        return f"Only the standby of {', '.join(ended)} was ended."
    return "Members were only brought back into service." if writes and not context.intent.resumes else ""


def withheld(context: Context, member: Member) -> str:
    return (
        f"{member.name} is not given traffic, because it has a version that group '{context.group.name}' has gone "
        f"back from. Bring it to version {context.group.source.version} with {UNDO}."
    )


def after_removal_hook(context: Context, member: Member) -> str:
    """For a server that is unwell after its resize. Nothing, unless the hook is the likely cause."""
    if has_roles(context.group) or context.intent.hold_added or not is_released(member):
        return ""
    return (
        "Its removal hook has run, and the group has no roles or hook for new members to undo that. Start its service "
        "by hand, and change the flavor with `method: replace`, which keeps no local disk."
    )


def roll_back(context: Context) -> str | None:
    """How to return to the version from before the rollout. None if there is none to return to."""
    if not context.rolling or context.group.returning or not previous.can_be_undone(context.world):
        return None
    if releases.differs_only_in_files(context.group):
        return "deploy the earlier files of the roles, which are all that differs"
    return f"go back with {UNDO}"


def mend_or_roll_back(context: Context, member: Member) -> str:
    """Nothing, if the run goes back by itself."""
    if context.intent.action:
        return "No other member has its turn until it serves. Mend or replace it, and run this again to go on."
    if releases.is_armed(context) and member.slot and not context.group.gets_stable(member.slot):
        return ""
    files, intent = context.group.spec.roles, context.intent
    if context.group.returning and intent.hold_added and files not in ("", intent.fingerprint):
        return "This run has other role files than that version's, and the group keeps none: deploy the earlier files."
    replacement = member.slot.replacement if member.slot else None
    healing = replacement and replacement.cause is not Cause.ROLLOUT and not replacement.former
    way_back = None if healing else roll_back(context)
    return f"Mend the cause and run again{f', or {way_back}' if way_back else ''}."
