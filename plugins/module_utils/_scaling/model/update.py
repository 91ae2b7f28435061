# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Changing a member on the server that it has, and which differences allow that."""

from __future__ import annotations

from dataclasses import fields, replace
from enum import StrEnum, auto

from ..._core.frozen import frozen
from .snapshot import Server
from .spec import LABELS, LaunchSpec, application_in


class Route(StrEnum):
    """How a member gets to a recipe. The least disruptive first."""

    LIVE = auto()
    NETWORK = auto()
    """Live too, but it may cut the member off, so it goes batch by batch and is checked."""
    CONFIGURE = auto()
    """It is drained, and its roles run again."""
    ACTION = auto()
    """It is drained, and goes through the stages of an action. Its recipe stays."""
    RESIZE = auto()
    REPLACE = auto()


class Stage(StrEnum):
    """What an action does to a member that keeps its server."""

    OTHER_ROLES = auto()
    """The caller runs the action's own roles."""
    STOP = auto()
    SWAP = auto()
    """It is stopped, and gets its restored volumes."""
    OWN_ROLES = auto()


VARIABLES, ROLES = "variables", "roles"
ROUTES = {
    **dict.fromkeys(("metadata", "tags", "description", "volumes"), Route.LIVE),
    **dict.fromkeys(("security_groups", "address_pairs"), Route.NETWORK),
    **dict.fromkeys((VARIABLES, ROLES), Route.CONFIGURE),
    "flavor": Route.RESIZE,
}
"""By the word for a difference or a drift. Any other takes a new server."""

_WORDS = {
    "image_id": "image",
    "flavor_id": "flavor",
    "nics": "networks",
    "security_group_ids": "security_groups",
    "boot_volume": "the boot volume",
    "sealed_userdata": "userdata",
    "sealed_placeholders": "userdata",
}


@frozen
class Update:
    """The decision to change one server in place. It stands until the server has passed its check."""

    server_id: str
    route: Route
    to: str
    """The digest of the recipe. Empty in an action."""
    reason: str
    drifted: bool = False
    """What was changed by hand is set right too."""
    undone: bool = False
    """It has failed, or is no longer wanted: the server goes back to the recipe in its mark."""
    begun: bool = False
    """The server was drained to be configured, and no longer counts as having any version's application. Or it was
    drained for its action."""
    action: str = ""
    """The key of the action that it is part of."""
    stages: tuple[Stage, ...] = ()
    """Those that are left of it."""
    handed: str = ""
    """Stands for the run that was last told to run the action's roles. Only its report counts."""
    failed: bool = False
    """That run has reported that they failed, so they no longer run."""


@frozen
class Change:
    """An update, as a kind of resource sees it. The recipe to reach is that of the site."""

    server: Server
    former: LaunchSpec
    """What this has and the new recipe has not is taken away. What neither has is somebody else's, and stays."""
    drifted: bool
    resizes: bool = False


def differences(old: LaunchSpec, new: LaunchSpec) -> list[str]:
    """A word for each way in which a server of one recipe is not a server of another."""
    names = (field.name for field in fields(LaunchSpec) if field.name not in (*LABELS, "application"))
    found = {name: _WORDS.get(name, name) for name in names if getattr(old, name) != getattr(new, name)}
    if [replace(it, address_pairs=()) for it in old.nics] == [replace(it, address_pairs=()) for it in new.nics]:
        found |= {"nics": "address_pairs"} if "nics" in found else {}
    if old.boot_disk == new.boot_disk:
        found.pop("boot_volume", None)
    if "substitute" in found:
        found["substitute"] = "userdata" if new.userdata or new.sealed_userdata else "metadata"
    had, has = ([disk.name for disk in it.data_volumes] for it in (old, new))
    if had == has:  # sizes and `retain` follow the recipe without a rollout
        found.pop("data_volumes", None)
    else:
        found["data_volumes"] = "volumes" if set(had) <= set(has) else "the set of data volumes"
    return [*dict.fromkeys(found.values()), *_of_application(old, new)]


def _of_application(old: LaunchSpec, new: LaunchSpec) -> list[str]:
    if application_in(old.digest) == application_in(new.digest):
        return []
    had, has = (it.variables and it.variables.id for it in (old, new))
    files = old.roles != new.roles
    return [VARIABLES] * (had != has or not files) + [ROLES] * files


def has_flavor(server: Server, spec: LaunchSpec) -> bool:
    """A server does not show its flavor's id."""
    return (server.flavor_name, server.vcpus, server.ram) == (spec.flavor_name, spec.vcpus, spec.ram)
