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
from ..model import by_hand
from ..model.group import Cause, Group
from ..model.handover import REMOVED_NAMES
from ..model.world import Member, World
from ..policy import advice, put_back
from ..policy.holds import Act, Hold, held, with_way_out

_NAMES_REMEMBERED = 200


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
    world = world.with_group(world.group.with_slots(replace(it.slot, **switches) for it in chosen if it.slot))
    for member in chosen:
        undone = by_hand.changes(world, member).keys() - ({by_hand.SERVER} if protected or standby else set())
        world = world.with_group(by_hand.undoing(world.group, by_hand.server_id(member), undone))
    slots = [(member, member.slot) for it in chosen if (member := world.members[it.number]).slot]
    if state == "present":
        return world.group
    for member, _slot in slots:
        require_free(world, member, Act.REPLACE if state == "replaced" else Act.REMOVE)
    if state == "replaced":
        return world.group.with_slots(
            replace(slot, replacement=put_back.replacement(world, member, Cause.REQUEST, "replaced on request"))
            for member, slot in slots
            if not ((begun := member.replacement) and begun.cause is Cause.REQUEST and not begun.action)  # it may surge
        )
    group = smaller(world, chosen, "Removing", "Lower that, or use `state: replaced`.")
    own_names = (it.server.name for it in chosen if it.server and it.server.name != it.name)
    group = REMOVED_NAMES.set(group, (*REMOVED_NAMES.of(group), *own_names)[-_NAMES_REMEMBERED:])
    return group.with_slots(replace(slot, leaving=True) for member, slot in slots)


def fenced(given: Sequence[str]) -> frozenset[str]:
    """An id that is no member's does no harm: an earlier run may have deleted that server."""
    keys = [it.strip() for it in given if it and it.strip()]
    for key in (it for it in keys if not is_uuid(it.lower())):
        raise InvalidInput(
            f"`fenced` takes server ids, not '{key}': a name would match the next server too, whose host may be "
            "running. scaling_group_info shows the ids."
        )
    return frozenset(it.lower() for it in keys)


def require_free(world: World, member: Member, act: Act) -> None:
    hold = held(world, member, act)
    stuck = hold is Hold.ATTACHED and member.server and member.server.status == "ERROR"  # Nova detaches nothing then
    if hold and not stuck:
        raise Refused(f"{member.name} is {with_way_out(world, member, hold)}")


def smaller(world: World, going: Sequence[Member], doing: str, way_out: str) -> Group:
    """With the size that is left. Members that protection has kept above the size go without lowering it."""
    group = world.group
    counted = {it.number for it in group.counted}
    above = max(len(counted) - group.desired_capacity, 0)
    size = group.desired_capacity - max(sum(it.number in counted for it in going) - above, 0)
    if size < group.min_size:
        raise Refused(
            f"{doing} {', '.join(member.name for member in going)} would take group '{group.name}' below its "
            f"`min_size` ({group.min_size}). {way_out}"
        )
    return replace(group, desired_capacity=size)


def _find(world: World, wanted: Sequence[str], state: str, report: Report, *, may_be_gone: bool) -> list[Member]:
    by_key = world.by_any_name
    for key in wanted:
        if key in by_key:
            continue
        # Something that could once have been a member is taken for one that an earlier run dealt with.
        once = (
            is_uuid(key)
            or key in REMOVED_NAMES.of(world.group)
            or re.fullmatch(rf"{world.group.name}-[1-9][0-9]*", key)
        )
        if not (may_be_gone and once):
            raise InvalidInput(advice.no_such_member(world, key))
        if (is_uuid(key) or state == "present") and key not in world.owned:
            report.warn(advice.skipped_server(world, key))
    return list({by_key[key].number: by_key[key] for key in wanted if key in by_key}.values())
