# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What Octavia's provider OVN cannot do. A client is not told its version, so each rule holds for all of them."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...model.world import Member, Turn, World
from .model import Entry, Pool, entries_of


def harmed_by(world: World, member: Member, turn: Turn, going: Collection[Entry]) -> list[Entry]:
    """The turn's other entries that would stay ONLINE and get no requests, once these are disabled or deleted.

    A load balancer has one mapping for each address that it checks. It goes with any entry of that address: up to 8.0.0
    one in any pool, and later one in the same pool. Only a new entry brings it back on every version.
    """
    pools = {it.id: it for it in world.snapshot.all(Pool)} if going else {}
    lost = {(pools[it.pool_id].balancer_id, it.address) for it in going if it.pool_id in pools}
    others = ((it, pools.get(it.pool_id)) for it in entries_of(member, turn) if it not in going)
    return [it for it, pool in others if pool and pool.checked_by_ovn and (pool.balancer_id, it.address) in lost]


def is_shadowed(pool: Pool, entry: Entry, own: Collection[Entry]) -> bool:
    """Whether a disabled entry of the same pool may have taken its address's mapping away, as it does after 9.0.0."""
    return pool.checked_by_ovn and any(not it.enabled and it.address == entry.address for it in own)


def to_delete_first(disabled: Sequence[tuple[Pool, Entry]]) -> list[tuple[Pool, Entry]]:
    """Of entries that are made anew in turn, those whose deletion would take the mapping from one that is back."""
    mappings = [(pool.balancer_id, it.address) if pool.checked_by_ovn else None for pool, it in disabled]
    return [
        (pool, it) for index, (pool, it) in enumerate(disabled) if (pool.balancer_id, it.address) in mappings[:index]
    ]
