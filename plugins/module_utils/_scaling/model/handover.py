# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the record holds about servers that come into a group from outside, or leave it alive.

Either takes effect with one write of the record, and the marks follow. So a killed run leaves nothing half owned.
"""

from __future__ import annotations

from functools import reduce

from ..._core.frozen import frozen
from .group import Group, Setting
from .marks import Mark
from .spec import Recipe


@frozen
class Handed:
    """A resource whose mark is yet to be written, or removed."""

    id: str
    mark: str


@frozen
class FixedAddress:
    nic: int
    subnet_id: str
    address: str


@frozen
class Adopted:
    """A slot that has had no server but the one that it adopted."""

    slot: int
    server_id: str
    addresses: tuple[FixedAddress, ...] = ()
    """Nova deletes the ports that it made together with the server, whoever deletes that."""


ARRIVING: Setting[tuple[Handed, ...]] = Setting("arriving", tuple[Handed, ...], (), option=False)
DEPARTING: Setting[tuple[Handed, ...]] = Setting("departing", tuple[Handed, ...], (), option=False)
ADOPTED: Setting[tuple[Adopted, ...]] = Setting("adopted", tuple[Adopted, ...], (), option=False)
REMOVED_NAMES: Setting[tuple[str, ...]] = Setting("removed_names", tuple[str, ...], (), option=False)
"""Those of adopted servers that were removed by name, so that the same task can run again."""
GUESSED: Setting[tuple[str, ...]] = Setting("guessed_recipes", tuple[str, ...], (), option=False)
"""The digests of those that were worked out from adopted servers, and that no task has given since."""


def arriving(group: Group) -> dict[str, Mark]:
    """By id: what is the group's although it may lack its mark."""
    return _marks(ARRIVING.of(group))


def departing(group: Group) -> dict[str, Mark]:
    """By id: what is no longer the group's although it may still have its mark."""
    return _marks(DEPARTING.of(group))


def adopted_server(group: Group, slot: int) -> str | None:
    return next((it.server_id for it in ADOPTED.of(group) if it.slot == slot), None)


def is_arriving(group: Group, slot: int) -> bool:
    server_id = adopted_server(group, slot) if ARRIVING.of(group) else None
    return server_id is not None and any(it.id == server_id for it in ARRIVING.of(group))


def is_guessed(group: Group, recipe: Recipe) -> bool:
    return recipe.spec.bare.digest in GUESSED.of(group)


def guessing(group: Group, recipe: Recipe) -> Group:
    return GUESSED.set(group, tuple(sorted({*GUESSED.of(group), recipe.spec.bare.digest})))


def with_unnumbered_as_guessed(group: Group) -> Group:
    """For a record that lists no guesses. A recipe without a version was worked out from an adopted server."""
    return reduce(guessing, (it for it in group.recipes.values() if it.spec.flavor_id and not it.version), group)


def _marks(handed: tuple[Handed, ...]) -> dict[str, Mark]:
    return {it.id: mark for it in handed if (mark := Mark.parse(it.mark))}
