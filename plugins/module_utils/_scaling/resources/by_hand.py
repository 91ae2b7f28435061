# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps track of what an operator has changed, and reports it. model/by_hand.py has the rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..model import by_hand
from ..model.application import owes_roles
from ..model.by_hand import APPLIED, SERVER, Comparison, Found
from ..model.context import Context
from ..model.group import Group
from ..model.observing import Reporter
from ..model.phases import Recorder
from ..model.update import Route
from ..model.world import Member, World
from ..options.declaring import Declared, Declarer
from ..policy.holds import is_asleep, is_out
from ..policy.status import is_released

_MOST_NAMED = 10


class ChangesByHand(Declarer, Recorder, Reporter):
    settings = (APPLIED,)

    def declare(self, task: Declared, group: Group) -> Group:
        world, options = task.before.with_group(group), task.options
        mends = any((options.get(it) or {}).get("drifted") for it in ("rollout", "rolling_update"))

        def is_given(setting: str) -> bool:
            return setting != SERVER and (options.get(setting) is not None or (mends and setting != "power"))

        for member in world.staying:
            group = by_hand.undoing(group, by_hand.server_id(member), filter(is_given, by_hand.changes(world, member)))
        for key, it in by_hand.shared_comparisons(world):
            if by_hand.is_by_hand(group, key, it) and is_given(it.setting):
                group = by_hand.undoing(group, key, [it.setting])
        return group

    def note_saved(self, context: Context) -> Group:
        world, group = context.world, context.group
        applied = {key: _applied(group, key, [it], changing=False) for key, it in by_hand.shared_comparisons(world)}
        for member in (it for it in world.members.values() if it.slot):
            key, seen = by_hand.server_id(member), by_hand.comparisons(world, member)
            applied[key] = _applied(group, key, seen, changing=_is_changing(world, member))
        return APPLIED.set(group, {key: it for key, it in applied.items() if key and it})

    def warnings(self, context: Context) -> Iterator[str]:
        world = context.world
        for it in by_hand.shared_changes(world).values():
            yield f"Group '{world.group.name}' {it.change}. It is left so. To undo that, give `{it.setting}` again."
        names: dict[tuple[str, str], list[str]] = {}
        for member in world.staying:
            for it in by_hand.changes(world, member).values():
                names.setdefault((it.setting, it.change), []).append(member.name)
        for (setting, change), members in names.items():
            way = "name the member in scaling_group_member"
            if setting == SERVER:
                way = f"To have it deleted for good and made again, {way}"
            else:
                way = f"To undo that, {way}" + f", or give `{setting}` again" * (setting != "networks")
            yield f"{', '.join(members[:_MOST_NAMED])}{', ...' * bool(members[_MOST_NAMED:])} {change}. {way}."


def _applied(group: Group, key: str, seen: Iterable[Comparison], *, changing: bool) -> dict[str, str]:
    """A member that was cut off by hand stays so, also through a stop of its group or a scale-in that is given up."""

    def stands(it: Comparison) -> bool:
        if changing and not it.while_out:
            return it.found is Found.CUT_OFF and by_hand.is_by_hand(group, key, it)
        return it.found is Found.AS_SET or by_hand.is_by_hand(group, key, it)

    return {it.setting: it.checksum for it in seen if stands(it)}


def _is_changing(world: World, member: Member) -> bool:
    """Whether the group may take something from the member itself. The record says so before it does."""
    updated = member.update and member.update.route is not Route.LIVE
    second_server = member.trial or member.stale or member.serving.servers[1:]
    out = not member.stays or is_out(world, member) or is_asleep(member) or is_released(member)
    unconfigured = member.server and owes_roles(world, member, member.server)
    return bool(member.replacement or updated or second_server or out or unconfigured)
