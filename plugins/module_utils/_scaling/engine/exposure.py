# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hiding what earlier releases stored for a group: its userdata, and the digests that confirm a guess at that.

The record is changed in memory, and saved with the run's first decision. The marks in the cloud then differ from those
in its notes, and are mended as any edited mark is.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from ..._cloud.connection import Cloud
from ..._cloud.keyring import Locked
from ..._cloud.records import Ledger
from .. import versions
from ..model.codec import rebuilt
from ..model.group import Group, State
from ..model.marks import PLAIN_DIGEST, UNKNOWN
from ..model.spec import LaunchSpec
from ..model.userdata import cannot_boot, specs_of
from ..model.world import World
from ..options import userdata
from ..store import GroupStore

T = TypeVar("T")


def hidden(cloud: Cloud, store: GroupStore, found: World) -> World:
    """The group as it was found, but sealed. The store then has that too."""
    group, notes = found.group, found.snapshot.notes
    clear = [it for it in specs_of(group) if it.userdata]
    if store.exposed or not (clear or store.of_old_format):
        return found

    def seal(spec: LaunchSpec) -> LaunchSpec:
        return userdata.sealed(cloud.keys, spec, group.source.name or group.name)

    digests = {it.digest: seal(it).digest for it in specs_of(group)}
    # The record may have dropped the recipe of a server or a boot volume, or never had it.
    lost = {it.key for it in (*notes.held.values(), *store.notes.held.values()) if it.has_plain_digest} - digests.keys()
    published = {it.digest: it for it in _published(cloud, group.source.name)} if lost and group.source.name else {}
    digests |= {key: seal(published[key]).digest if key in published else UNKNOWN for key in lost}
    if all(old == new for old, new in digests.items()):
        return found

    def renamed(value: T) -> T:
        return rebuilt(value, str, lambda text: PLAIN_DIGEST.sub(lambda it: digests.get(it[0], it[0]), text))

    group, notes = renamed(rebuilt(group, LaunchSpec, seal)), renamed(notes)
    store.hide(group, replace(store.notes, held={**renamed(store.notes.held), **notes.held}))
    return World(group, replace(found.snapshot, notes=notes), found.kinds)


def settle(cloud: Cloud, store: GroupStore, group: Group, timeout: float) -> bool:
    """Before the record is written. True if the run has only now got its key, and so has to decide again.

    The launch configuration goes first: no later run on the group would look at its old versions. A group that is
    being deleted needs no key that lasts.
    """
    if group.state is not State.PRESENT:
        return False
    again = cloud.keys.settle(timeout)
    takes_secret = group.spec.sealed_userdata and (store.group is None or store.group.source != group.source)
    if group.source.name and (store.exposed or takes_secret):
        versions.seal_all(cloud, group.source.name, timeout)
    return again


def warnings(cloud: Cloud, store: GroupStore, group: Group) -> Iterator[str]:
    if store.exposed and group.spec.sealed_userdata:
        yield f"Group '{group.name}' {versions.WAS_IN_CLEAR}"
    if group.state is State.PRESENT and isinstance(found := userdata.in_clear(cloud.keys, group.spec), Locked):
        yield cannot_boot(group, group.recipe, found).message


def _published(cloud: Cloud, name: str) -> Iterator[LaunchSpec]:
    specs = versions.readable(Ledger(cloud, versions.KIND, name).read()).values()
    return (it for spec in specs if not isinstance(it := userdata.in_clear(cloud.keys, spec), Locked))
