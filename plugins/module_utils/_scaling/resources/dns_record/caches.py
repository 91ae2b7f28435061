# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Resolvers go on giving a name's old address for its TTL, so that address has to last as long."""

from __future__ import annotations

from ...._core.frozen import frozen
from ...model.context import Context
from ...model.group import Group, Setting
from ...model.plan import Items, On, Wait
from ...model.world import Member, World
from .model import DNS, FORWARD, Recordset


@frozen
class Withdrawn:
    at: int
    ttl: int


WITHDRAWN: Setting[dict[str, Withdrawn]] = Setting("withdrawn_names", dict[str, Withdrawn], {}, option=False)
"""By the number of a slot: its last record that is gone, or had a longer TTL, while resolvers may still have it."""


def await_withdrawal(context: Context, member: Member) -> Items:
    """Follows the deletion of the member's record, by this run or by an earlier one."""
    settings, earlier = DNS.of(context.group), WITHDRAWN.of(context.group).get(str(member.number))
    seconds = earlier.ttl - max(context.memory.started - earlier.at, 0) if earlier else 0
    if settings and (member.all(Recordset) or member.number in _named_before(context)):
        seconds = max(seconds, settings.ttl)
    if seconds > 0:
        yield _wait(member, _key(member.number), seconds)


def await_change(context: Context, member: Member) -> Items:
    """Follows a change of the record's address. A run that takes over waits all of it again."""
    if settings := DNS.of(context.group):
        yield _wait(member, f"former address of slot {member.number}", settings.ttl)


def noting_new_settings(before: World, group: Group, now: float) -> Group:
    old, new = DNS.of(before.group), DNS.of(group)
    if old is None or (new and new.ttl >= old.ttl):
        return group
    return _with(group, {it.mark.slot for it in before.own(Recordset) if it.mark}, Withdrawn(int(now), old.ttl))


def noting_withdrawals(context: Context) -> Group:
    group, memory, settings = context.group, context.memory, DNS.of(context.group)
    group = WITHDRAWN.set(group, {key: it for key, it in WITHDRAWN.of(group).items() if it.at + it.ttl > memory.now})
    if settings is None:
        return group
    gone = _named_before(context) - {it.mark.slot for it in context.world.own(Recordset) if it.mark}
    over = {it.ref for it in memory.elapsed}
    return _with(group, {it for it in gone if _key(it) not in over}, Withdrawn(int(memory.now), settings.ttl))


def _with(group: Group, slots: set[int], new: Withdrawn) -> Group:
    known = WITHDRAWN.of(group)
    longest = {key: max(known.get(key, new), new, key=lambda it: it.at + it.ttl) for key in map(str, sorted(slots))}
    return WITHDRAWN.set(group, known | longest)


def _named_before(context: Context) -> set[int]:
    memo = context.world.memo
    if _named_before not in memo:
        memo[_named_before] = {mark.slot for mark in context.memory.recorded.values() if mark.role == FORWARD}
    found: set[int] = memo[_named_before]
    return found


def _key(slot: int) -> str:
    return f"name of slot {slot}"


def _wait(member: Member, key: str, seconds: float) -> Wait:
    return Wait(On.TIME, key, f"resolvers to forget the address of {member.name}", seconds, always=True)
