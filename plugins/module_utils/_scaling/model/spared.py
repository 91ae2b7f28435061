# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a task lets go, where only one of its own settings and the stored ones retains it."""

from __future__ import annotations

from .group import Setting
from .snapshot import Resource
from .world import World

SPARED: Setting[frozenset[str]] = Setting("spared", frozenset[str], frozenset(), option=False)
"""Their ids."""


def is_spared(world: World, resource: Resource) -> bool:
    """Whether it is kept as its slot goes, whatever today's settings say."""
    slot = resource.mark.slot if resource.mark else 0
    return resource.id in SPARED.of(world.group) and not world.members[slot].stays
