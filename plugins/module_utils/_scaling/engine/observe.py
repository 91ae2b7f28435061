# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Snapshots of groups, from a number of requests that does not grow with their members."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from ..._cloud.connection import Cloud
from ..model import handover
from ..model.group import Group, State
from ..model.kinds import Kinds
from ..model.observing import Observer, Records
from ..model.snapshot import Notes, Resource, Snapshot
from ..model.world import Owner, World
from ..options.adopting import Describer
from ..policy import retention


def observe(cloud: Cloud, kinds: Kinds, records: Records, newcomers: Collection[str] = ()) -> dict[str, Snapshot]:
    """`newcomers` are the ids of servers that are to be adopted."""
    seen = _observe(cloud, kinds, records, newcomers)
    # Some kinds look only where the record tells them to. For a group that has lost it, they look everywhere.
    lost = {
        name: (Group(name, "", State.DELETING), notes)
        for name, (group, notes) in records.items()
        if group is None and _concerned(name, notes, seen[name].resources)
    }
    for name, more in _observe(cloud, kinds, lost, ()).items() if lost else ():
        seen[name] = Snapshot({**seen[name].resources, **more.resources}, more.notes)
    return {name: it.noting(as_of=it.notes.as_of or cloud.compute.now()) for name, it in seen.items()}


def _observe(cloud: Cloud, kinds: Kinds, records: Records, newcomers: Collection[str]) -> dict[str, Snapshot]:
    stored, records = records, {name: (group, _watched(group, notes)) for name, (group, notes) in records.items()}
    with cloud.executor(6) as pool:
        listings = pool.map(lambda kind: kind.read(cloud, records), kinds.of(Observer))
        seen = {resource.id: resource for listed in listings for resource in listed}
        readers = kinds.of(Describer) if set(newcomers) - seen.keys() else ()
        seen |= {
            it.id: it for listed in pool.map(lambda it: it.read_newcomers(cloud, newcomers), readers) for it in listed
        }
        # What has lost its mark, or is in a cell that is down, is missing from a listing by marks.
        recorded = {key: mark for group, notes in records.values() for key, mark in notes.held.items()}
        missing = Notes({key: mark for key, mark in recorded.items() if key not in seen})
        related = {key for name in records for key in _related(kinds, name, records, seen)} - seen.keys()
        if missing.held or related:
            found = pool.map(lambda kind: kind.read_missing(cloud, missing, related), kinds.of(Observer))
            seen |= {resource.id: resource for listed in found for resource in listed}
    seen |= {it.id: it for kind in kinds.of(Observer) for it in kind.read_attached(cloud, seen)}
    return {name: Snapshot(_of_group(kinds, name, records, seen, newcomers), it[1]) for name, it in stored.items()}


def opened(name: str, stored: Group | None, snapshot: Snapshot, kinds: Kinds) -> World:
    """The group as a run finds it, with what it holds and retains settled, so that no later step can unsettle that."""
    world = World(stored or Group(name, "", State.DELETED), snapshot, kinds)
    if stored is None:
        return world
    hooks = kinds.of(Owner)
    gone = {it.id for member in world.members.values() for kind in hooks for it in kind.given_away(world, member)}
    held = {key: it.mark for key, it in world.owned.items() if it.mark and key not in gone}
    world = world.noting(held=held, copies=frozenset(it.id for it in world.copies))
    return retention.remembering(world.with_snapshot(world.snapshot) if gone else world)


def _watched(group: Group | None, notes: Notes) -> Notes:
    handed = {**handover.arriving(group), **handover.departing(group)} if group else {}
    return replace(notes, held={**notes.held, **handed}) if handed else notes


def _concerned(name: str, notes: Notes, seen: Mapping[str, Resource]) -> list[Resource]:
    return [it for key, it in seen.items() if key in notes.held or (it.mark and it.mark.group == name)]


def _related(kinds: Kinds, name: str, records: Records, seen: Mapping[str, Resource]) -> set[str]:
    group, notes = records[name]
    concerned = _concerned(name, notes, seen)
    return {key for kind in kinds.of(Observer) for key in kind.related(group, concerned, seen)}


def _of_group(
    kinds: Kinds, name: str, records: Records, seen: Mapping[str, Resource], newcomers: Collection[str]
) -> dict[str, Resource]:
    concerned = {it.id for it in _concerned(name, records[name][1], seen)} | set(newcomers)
    wanted = concerned | _related(kinds, name, records, seen)
    return {
        key: it for key, it in seen.items() if key in wanted or it.always_seen or not concerned.isdisjoint(it.links)
    }
