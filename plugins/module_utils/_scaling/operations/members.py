# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `scaling_group_member` asks for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..._cloud.lookup import is_uuid
from ..._core.errors import InvalidInput, Refused
from ..._core.report import Report
from ..model.group import Cause, Group, Slot
from ..model.snapshot import STOPPED
from ..model.world import Member, World
from ..policy import advice, put_back


def decide(
    world: World, wanted: Sequence[str], state: str, protected: bool | None, report: Report, standby: bool | None = None
) -> Group:
    if state == "replaced" and (names := [it for it in wanted if not is_uuid(it)]):
        meant = world.by_any_name.get(names[0])
        hint = f"Its id is {meant.server.id}." if meant and meant.server else "scaling_group_info shows the ids."
        raise InvalidInput(
            f"`state: replaced` takes server ids, not '{names[0]}': a name would match the new server too, "
            f"and every rerun would replace it again. {hint}"
        )
    # Protection or standby may have been all that kept a member.
    chosen = _find(world, wanted, state, report, may_be_gone=state != "present" or False in (protected, standby))
    switches: dict[str, Any] = {
        key: it for key, it in (("protected", protected), ("standby", standby)) if it is not None
    }
    slots = [(member, replace(member.slot, **switches)) for member in chosen if member.slot]
    for member in chosen if standby else ():
        if member.slot and member.slot.update and member.server and member.server.busy:
            raise Refused(
                f"{member.name} is being resized. Finish that with scaling_group, and then put it on standby."
            )
    if state == "present":
        return world.group.with_slots(slot for member, slot in slots)
    for member, slot in slots:
        _check_expendable(world, member, slot, state)
    if state == "replaced":
        return world.group.with_slots(
            replace(slot, replacement=put_back.replacement(world, member, Cause.REQUEST, "replaced on request"))
            for member, slot in slots
        )
    # Members that protection has kept above the size are removed without lowering it.
    size = min(world.group.desired_capacity, len(world.staying) - len(slots))
    if size < world.group.min_size:
        raise Refused(
            f"Removing {', '.join(member.name for member in chosen)} would take group '{world.group.name}' below its "
            f"`min_size` ({world.group.min_size}). Lower that, or use `state: replaced`."
        )
    group = world.group.with_slots(replace(slot, leaving=True, replacement=None) for member, slot in slots)
    return replace(group, desired_capacity=size)


def _find(world: World, wanted: Sequence[str], state: str, report: Report, *, may_be_gone: bool) -> list[Member]:
    by_key = world.by_any_name
    for key in wanted:
        if key in by_key:
            continue
        # Something that could once have been a member is taken for one that an earlier run dealt with.
        if not may_be_gone or not (is_uuid(key) or re.fullmatch(rf"{world.group.name}-[1-9][0-9]*", key)):
            raise InvalidInput(advice.no_such_member(world, key))
        if (is_uuid(key) or state == "present") and key not in world.owned:
            report.warn(advice.skipped_server(world, key))
    return list({by_key[key].number: by_key[key] for key in wanted if key in by_key}.values())


def _check_expendable(world: World, member: Member, slot: Slot, state: str) -> None:
    server = member.server
    if slot.protected:
        raise Refused(f"{member.name} is protected. Add `protected: false` to the task if it really is to go.")
    if slot.standby:
        raise Refused(f"{member.name} is on standby. Add `standby: false` to the task if it really is to go.")
    if world.group.stopped and state == "replaced":
        raise Refused(
            f"Group '{world.group.name}' is stopped, so no member is replaced. Give it `power: running` first."
        )
    if server and server.locked:
        raise Refused(f"{member.name} is locked. Unlock it first.")
    if server and server.busy and state == "replaced":
        raise Refused(f"{member.name} is busy ({server.task or server.status}). Run again once that has ended.")
    if server and server.status in STOPPED and state == "replaced" and not world.group.check.stopped_is_unhealthy:
        raise Refused(
            f"{member.name} is {server.status}, and a stopped member is not replaced. Start it, remove it, "
            "or set the group's `health_check.stopped_is_unhealthy`."
        )
