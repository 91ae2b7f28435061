# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a server differs from its recipe."""

from __future__ import annotations

from ...model.snapshot import Server
from ...model.world import Member, World
from ..fallback import has_fallback_flavor
from . import identity


def differences(world: World, member: Member, server: Server) -> dict[str, str]:
    """By the word for the drift. Metadata is named by its keys, since a value may be secret."""
    recipe = world.recipe_of(server)
    if recipe is None:
        return {}
    spec, found = recipe.spec, {}
    if spec.flavor_name not in ("", server.flavor_name) and not has_fallback_flavor(world, server):
        found["flavor"] = f"{spec.flavor_name} -> {server.flavor_name}"
    if server.image_id not in (None, spec.image_id):
        found["image"] = f"{spec.image_name or spec.image_id} -> {server.image_id}"
    wanted = identity.metadata_for(world, member, spec)
    if keys := sorted(key for key, value in wanted.items() if server.metadata.get(key) != value):
        found["metadata"] = ", ".join(f"{key} {'changed' if key in server.metadata else 'removed'}" for key in keys)
    if tags := sorted(set(spec.tags) - set(server.tags)):
        found["tags"] = ", ".join(f"{it} removed" for it in tags)
    if spec.sealed_userdata and 0 < server.created < spec.sealed_userdata.in_doubt_before:
        found["userdata"] = "cannot be compared, since its key was lost"
    return found
