# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which application each server has, and which it is to get (promise 13).

A server's mark names the version that it is meant to run. It runs that once its roles have ended with that version's
variables. Where the two may differ, its slot has an `Installed` for it.
"""

from __future__ import annotations

import hashlib
from dataclasses import replace

from .context import Context, Intent
from .group import Group, Installed, Setting, Slot
from .snapshot import Server
from .spec import Recipe, application_in
from .world import Member, World

HAD: Setting[tuple[str, ...]] = Setting("had_hooks", tuple[str, ...], (), option=False)
ADDED, REMOVAL = "added", "removing"
VERSIONS: Setting[dict[str, int]] = Setting("versions", dict[str, int], {}, option=False)
"""By digest: the numbers that a group with an application has given lately. Any other goes by its recipe's."""
HOOK_SECONDS = 600
"""For so long a hook is taken to be still running, in the play that was told to run it."""


def has_roles(group: Group) -> bool:
    """Whether it has roles or a hook for new members."""
    return ADDED in HAD.of(group)


def installed(member: Member, server: Server) -> Installed | None:
    return next((it for it in (member.slot.installed if member.slot else ()) if it.server_id == server.id), None)


def as_known(member: Member, server: Server) -> Installed:
    """Also for a server that has no entry, because it is as its mark says."""
    set_up = member.slot is not None and member.slot.has_set_up(server.id)
    return installed(member, server) or Installed(server.id, application_in(_marked(server)) if set_up else None)


def with_installed(slot: Slot, entry: Installed) -> Slot:
    others = [it for it in slot.installed if it.server_id != entry.server_id]
    return replace(slot, installed=tuple(sorted([*others, entry], key=lambda it: it.server_id)))


def wanted_on(world: World, member: Member, server: Server) -> str:
    """The digest of the recipe that its roles are to be run for. A resize has them run before the mark is written."""
    update = member.update if server is member.server else None
    return update.to if update and not update.undone and world.resize_has_begun(server, update) else _marked(server)


def giver(group: Group, digest: str) -> Recipe:
    """The recipe whose variables go with that digest. An adopted server has none of its own, nor has a lost recipe."""
    recipe = group.recipes.get(digest)
    return recipe if recipe and recipe.version else group.recipe


def owes_roles(world: World, member: Member, server: Server) -> bool:
    """Whether its roles have yet to end with the variables that it is to have."""
    entry = installed(member, server)
    if entry is None or not has_roles(world.group):
        return False
    return entry.application != application_in(wanted_on(world, member, server))


def ticket(intent: Intent) -> str:
    """Stands for the caller's run in the record."""
    return hashlib.sha256(b"flotilla/1 run " + intent.key.encode()).hexdigest()[:8]


def have_failed(context: Context, member: Member, server: Server) -> bool:
    """Whether this run was handed the variables that the server is to have, and reports that the roles failed."""
    intent, wanted = context.intent, application_in(wanted_on(context.world, member, server))
    failed = server.id in (intent.failed | intent.broken) - intent.configured
    return failed and as_known(member, server).handed.get(ticket(intent)) == wanted


def may_be_in_other_hands(context: Context, member: Member, server: Server) -> bool:
    """Whether another run may be running its roles this minute."""
    entry = as_known(member, server)
    others = bool(entry.handed) and ticket(context.intent) not in entry.handed
    return others and context.memory.now < entry.handed_at + HOOK_SECONDS


def version_run(world: World, member: Member, server: Server) -> int | None:
    """None while it runs no version as a whole."""
    if not VERSIONS.of(world.group):
        return world.version_of(server)
    whole = not has_roles(world.group) or as_known(member, server).application == application_in(_marked(server))
    recipe = world.group.recipe if world.has_current_recipe(server) else world.recipe_of(server)
    if recipe is None and not application_in(_marked(server)):
        return world.version_of(server) if whole else None
    return recipe.version or None if whole and recipe else None


def config_version_run(world: World, server: Server) -> int | None:
    if not VERSIONS.of(world.group):
        return world.version_of(server)
    recipe = world.group.recipe if world.has_current_recipe(server) else world.recipe_of(server)
    return recipe.config_version or None if recipe else None


def has_other_files(world: World, member: Member, server: Server) -> bool:
    """Whether it got its version from other role files than that version's."""
    entry = installed(member, server)
    if entry is None or entry.application != application_in(_marked(server)):
        return False
    recipe = world.recipe_of(server)
    return bool(recipe and entry.roles and recipe.spec.roles not in ("", entry.roles))


def would_get_other_files(world: World, member: Member, server: Server, fingerprint: str) -> bool:
    """Whether roles of that fingerprint would change it, even with the variables that it has."""
    entry, own = installed(member, server), world.recipe_of(server)
    return ((entry and entry.roles) or (own.spec.roles if own else "")) not in ("", fingerprint)


def _marked(server: Server) -> str:
    return server.mark.key if server.mark else ""
