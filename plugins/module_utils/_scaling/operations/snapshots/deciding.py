# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which set a task takes, and which it deletes. It sends no request."""

from __future__ import annotations

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ...._core.errors import Code, InvalidInput, Refused
from ...._core.frozen import frozen
from ...model.snapshot_sets import NotedSet, SnapshotSet, Stage, VolumeSnapshot
from ...model.world import Member, World
from ...options.snapshotting import Snapshotter, Source
from ...policy import advice, pruning
from ...results.summary import listing
from .wish import Wish


@frozen
class Decision:
    leftovers: Sequence[SnapshotSet] = ()
    """What earlier tasks did not finish taking or deleting. It goes first, and makes room."""
    new: NotedSet | None = None
    sources: Sequence[Source] = ()
    doomed: Sequence[SnapshotSet] = ()
    """What goes once the new set is whole."""
    answer: str = ""
    """The id of the set that an earlier task with this `request_id` has taken."""

    @property
    def writes(self) -> bool:
        return bool(self.leftovers or self.new or self.doomed)


def to_delete(wish: Wish, sets: Sequence[SnapshotSet]) -> Decision:
    return Decision(doomed=[it for it in sets if wish.name in (it.name, it.id)])


def to_take(wish: Wish, world: World, sets: Sequence[SnapshotSet], now: float, warn: Callable[[str], None]) -> Decision:
    """A set that was cut short is never completed: its snapshots would be of different times."""
    leftovers = [it for it in sets if it.noted.stage is not Stage.TAKEN or not it.snapshots]
    members = _members(world, wish.members)
    in_use = {(it.number, name) for it in world.staying for name in _volume_names(world, it)}
    named = [it.number for it in members if wish.members]
    request = _digest(wish.name, wish.request_id, named) if wish.request_id else ""
    for done in (it for it in sets if request and it.whole and it.noted.request == request):
        return Decision(leftovers, doomed=pruning.surplus(sets, done, wish.keep, in_use), answer=done.id)
    sources = _sources(wish, world, members, warn)
    # The end of the id tells it from a set of the same second.
    when, end = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now)), _digest(world.group.uid, [it.id for it in sets])[:4]
    parts, stopped = tuple(it.part for it in sources), all(it.at_rest for it in sources)
    new = NotedSet(f"{wish.name}@{when}-{end}", int(now), parts, Stage.TAKING, stopped, request)
    made = {it.place: VolumeSnapshot("", None, status="available") for it in parts}
    whole = SnapshotSet(replace(new, stage=Stage.TAKEN), made)
    return Decision(leftovers, new, sources, pruning.surplus([*sets, whole], whole, wish.keep, in_use))


def require_room(wish: Wish, decision: Decision, limits: Mapping[str, tuple[int, int]]) -> None:
    needed: Counter[str] = Counter()
    by_volume = {it.part.volume_id: it for it in decision.sources}
    for source in decision.sources:
        needed.update(source.quota)
    for snapshot in (it for each in decision.leftovers for it in each.snapshots.values()):
        if snapshot.deletable or snapshot.in_transit:
            origin = by_volume.get(snapshot.volume_id)
            needed.subtract(Source.quota_of(snapshot.size, origin.type_name if origin else ""))
    short = [
        f"{name} (limit {limit}, {used} used, {needed[name]} more needed)"
        for name, (limit, used) in limits.items()
        if name in needed and used + needed[name] > limit
    ]
    if short:
        raise Refused(
            f"A set of snapshots of group '{wish.group}' does not fit the project's quota of {' and '.join(short)}. "
            "Old sets are pruned only once the new one is whole, so there must be room for one more than `keep`. "
            "Have the quota raised, or delete a set with `state: absent`.",
            code=Code.QUOTA,
            unchanged=True,
        )


def _members(world: World, named: Sequence[str] | None) -> list[Member]:
    for key in (it for it in named or () if it not in world.by_any_name):
        raise InvalidInput(advice.no_such_member(world, key))
    numbers = {world.by_any_name[it].number for it in named or ()}
    return [it for it in world.staying if named is None or it.number in numbers]


def _volume_names(world: World, member: Member) -> list[str]:
    """A member that has yet to be rolled has those of its own recipe."""
    recipe = (member.server and world.recipe_of(member.server)) or world.group.recipe
    return [disk.name for disk in recipe.spec.data_volumes]


def _sources(wish: Wish, world: World, members: Sequence[Member], warn: Callable[[str], None]) -> list[Source]:
    cinder = world.kinds.of(Snapshotter)[0]
    found = {(it.name, name): cinder.source(world, it, name) for it in members for name in _volume_names(world, it)}
    if not (found or world.group.spec.data_volumes):
        raise InvalidInput(
            f"Group '{wish.group}' has no `data_volumes`, and only those are backed up: a root disk is made anew from "
            "the recipe. Keep the members' data on data volumes."
        )
    if not any(found.values()):
        who = f"None of {listing(wish.members)}" if wish.members else f"No member of group '{wish.group}'"
        raise Refused(f"{who} has a data volume yet, so there is nothing to back up.", unchanged=True)
    if lacking := [f"'{name}' of {member}" for (member, name), it in found.items() if it is None]:
        warn(f"The set lacks these volumes, because they do not exist: {listing(lacking)}.")
    return list(filter(None, found.values()))


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
