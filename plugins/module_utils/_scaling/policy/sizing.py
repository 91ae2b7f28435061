# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which slots to add, where, and which to remove."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import count, islice

from ..._core.frozen import frozen


@frozen
class Candidate:
    slot: int
    zone: str | None = None
    broken: int = 0
    """Above 0 if it does not serve as it should. The worse it is, the higher."""
    outdated: bool = False
    removable: bool = True
    spared: bool = False
    """It goes last, unless it is broken."""
    stable: bool = False
    """It runs the version that a canary keeps."""


def pick_for_removal(members: Sequence[Candidate], how_many: int, policy: str) -> list[int]:
    """Members that do not serve first, then outdated ones, keeping the zones level, then by policy.

    `members` come in the order in which their slots were added. Fewer are returned if no more are removable.
    """
    sizes = Counter(member.zone for member in members)
    # The last of each queue is the one that the policy takes first.
    ordered = members if policy == "newest" else members[::-1]
    queues: dict[tuple[int, str | None], list[tuple[int, int]]] = {}
    for eagerness, member in enumerate(ordered):
        if member.removable:
            tier = 1 + member.broken if member.broken else -1 if member.spared else int(member.outdated)
            queues.setdefault((tier, member.zone), []).append((eagerness, member.slot))
    picked: list[int] = []
    while queues and len(picked) < how_many:
        best = max(queues, key=lambda key: (key[0], sizes[key[1]], queues[key][-1]))
        picked.append(queues[best].pop()[1])
        sizes[best[1]] -= 1
        if not queues[best]:
            del queues[best]
    return picked


def pick_beside_canary(members: Sequence[Candidate], how_many: int, policy: str, canaries: int) -> list[int]:
    """While a canary is held. `canaries` is how many may stay."""
    size, new = len(members) - how_many, [it for it in members if not it.outdated]
    surplus = pick_for_removal(new, len(new) - max(min(canaries, size - 1), 0), policy)
    ranked = [
        replace(it, outdated=it.slot in surplus, spared=not it.outdated and it.slot not in surplus) for it in members
    ]
    picked = pick_for_removal(ranked, how_many, policy)
    earlier = [it for it in members if it.outdated and not it.broken]
    stable = {it.slot for it in earlier if it.stable} or {it.slot for it in earlier}
    if size and stable and stable <= set(picked):
        last = [slot for slot in picked if slot in stable][-1]
        return pick_for_removal(
            [replace(it, removable=it.removable and it.slot != last) for it in ranked], how_many, policy
        )
    return picked


def pick_numbers(taken: Collection[int], how_many: int, preferred: Iterable[int] = ()) -> list[int]:
    """The preferred numbers, then the lowest free ones."""
    first = [number for number in dict.fromkeys(preferred) if number not in taken][:how_many]
    unavailable = {*taken, *first}
    return first + list(islice((number for number in count(1) if number not in unavailable), how_many - len(first)))


def spread(zones: Sequence[str], placed: Sequence[str | None]) -> list[str | None]:
    """Keep each zone that is one of `zones`, and send the others to the emptiest."""
    if not zones:
        return [None] * len(placed)
    sizes = Counter(zone for zone in placed if zone in zones)
    result: list[str | None] = []
    for zone in placed:
        if zone not in zones:
            zone = min(zones, key=lambda name: sizes[name])
            sizes[zone] += 1
        result.append(zone)
    return result
