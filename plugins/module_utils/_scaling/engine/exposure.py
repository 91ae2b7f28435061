# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hiding what earlier releases stored for a group: its userdata, and the digests that confirm a guess at that.

The record is changed in memory, and saved with the run's first decision. The marks in the cloud then differ from those
in its notes, and are mended as any edited mark is.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ..._cloud.connection import Cloud
from ..._cloud.keyring import Locked
from ..._cloud.records import Ledger
from ..._core.errors import Code, FlotillaError, Refused
from .. import versions
from ..model.codec import rebuilt
from ..model.group import Group, State
from ..model.marks import PLAIN_DIGEST, UNKNOWN, Mark
from ..model.spec import LaunchSpec
from ..model.userdata import cannot_boot, specs_of
from ..model.variables import locked_out
from ..model.world import World
from ..options import userdata
from ..store import GroupStore

T = TypeVar("T")


def hidden(cloud: Cloud, store: GroupStore, found: World) -> World:
    """The group as it was found, but sealed. The store then has that too."""
    group, notes = found.group, found.snapshot.notes
    if store.exposed or not (store.of_old_format or any(it.userdata for it in specs_of(group))):
        return found
    digests = {it.digest: _sealed(cloud, group, it).digest for it in specs_of(group)}
    digests |= _of_lost_recipes(cloud, group, (*notes.held.values(), *store.notes.held.values()), digests)
    if all(old == new for old, new in digests.items()):
        if any(versions.in_clear(Ledger(cloud, versions.KIND, it).read()) for it in _sources(group)):
            store.hide(group, store.notes)  # so that the run writes, and seals those first
        return found
    group, notes = _renamed((rebuilt(group, LaunchSpec, partial(_sealed, cloud, group)), notes), digests)
    store.hide(group, replace(store.notes, held={**_renamed(store.notes.held, digests), **notes.held}))
    return World(group, replace(found.snapshot, notes=notes), found.kinds)


def recovered(cloud: Cloud, world: World) -> World:
    """For a group that had no record. If that was lost before it was sealed, the marks have the old digests."""
    group, marks = world.group, [it.mark for it in world.owned.values() if it.mark]
    exposed = group.spec.sealed_userdata and any(it.has_plain_digest for it in marks)
    if not exposed or isinstance(clear := userdata.in_clear(cloud.keys, group.spec), Locked):
        return world
    digests = {clear.digest: group.spec.digest}
    digests |= _of_lost_recipes(cloud, group, marks, digests)
    group, notes = _renamed((group, world.remembered().snapshot.notes), digests)
    return World(group, replace(world.snapshot, notes=notes), world.kinds)


def settle(cloud: Cloud, group: Group, timeout: float) -> bool:
    """Before the record is written. True if the run has only now got its key, and so has to decide again.

    A group that is being deleted needs no key that lasts.
    """
    return group.state is State.PRESENT and cloud.keys.settle(timeout)


def seal_sources(cloud: Cloud, store: GroupStore, group: Group, timeout: float) -> list[str]:
    """Seal the launch configurations that the group has, takes or leaves. Returns warnings.

    They go before the record: no later run on the group would look at their old versions. A group that needs no key is
    not held up by a cloud in which they cannot be sealed.
    """
    stored, said = store.group, []
    if stored and stored.source == group.source and not store.exposed:
        return []
    needs_key = group.state is State.PRESENT and group.spec.sealed_userdata
    for name in _sources(group, stored if store.exposed else None):
        try:
            if versions.seal_all(cloud, name, timeout):
                said.append(f"Launch configuration '{name}' {versions.WAS_IN_CLEAR}")
        except FlotillaError as error:
            lasting = isinstance(error, Refused) or error.code in (Code.FORBIDDEN, Code.QUOTA)
            if needs_key or not lasting:
                raise
            said.append(
                f"Launch configuration '{name}' may still have userdata in clear, which every reader of the project "
                f"can read. Delete it, or run launch_config once this is mended: {error.cause}"
            )
    return said


def warnings(cloud: Cloud, store: GroupStore, group: Group) -> Iterator[str]:
    if store.exposed and group.spec.sealed_userdata:
        yield f"Group '{group.name}' {versions.WAS_IN_CLEAR}"
    if group.state is State.PRESENT and isinstance(found := userdata.in_clear(cloud.keys, group.spec), Locked):
        yield cannot_boot(group, group.recipe, found).message
    if group.state is State.PRESENT and group.spec.variables and (lock := cloud.keys.lock_on(group.spec.variables)):
        yield locked_out(group, group.recipe, lock).message


def _sources(*groups: Group | None) -> list[str]:
    """The launch configurations that their recipes came from."""
    names: set[str | None] = set()
    for it in filter(None, groups):
        names.add(it.source.name)
        names.add(it.release.launch_config if it.release else None)
        names.add(it.rejection.source.name if it.rejection else None)
    return sorted(filter(None, names))


def _sealed(cloud: Cloud, group: Group, spec: LaunchSpec) -> LaunchSpec:
    return userdata.sealed(cloud.keys, spec, group.source.name or group.name)


def _of_lost_recipes(cloud: Cloud, group: Group, marks: Iterable[Mark], known: Collection[str]) -> dict[str, str]:
    """The record may have dropped the recipe of a server or a boot volume. Its launch configuration may have it."""
    lost = {it.key: UNKNOWN for it in marks if it.has_plain_digest and it.key not in known}
    records = Ledger(cloud, versions.KIND, group.source.name).read() if lost and group.source.name else []
    for spec in versions.readable(records).values():
        if not isinstance(clear := userdata.in_clear(cloud.keys, spec), Locked) and clear.digest in lost:
            lost[clear.digest] = _sealed(cloud, group, spec).digest
    return lost


def _renamed(value: T, digests: Mapping[str, str]) -> T:
    return rebuilt(value, str, lambda text: PLAIN_DIGEST.sub(lambda it: digests.get(it[0], it[0]), text))
