# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which route takes a member to its recipe, and why."""

from __future__ import annotations

from ..._core.frozen import frozen
from ..._core.times import parse_time
from ..model.application import has_other_files, has_roles
from ..model.context import Context
from ..model.group import Setting
from ..model.observing import Reporter
from ..model.settings import RollingUpdate
from ..model.snapshot import Server
from ..model.spec import LaunchSpec
from ..model.update import ROLES, ROUTES, Route, differences, has_flavor
from ..model.world import Member, World
from .budget import budgets
from .holds import Act

ROOT_DISKS: Setting[dict[str, int]] = Setting("root_disks", dict[str, int], {}, option=False)
"""In GiB, by the id of a flavor. A recipe does not hold it."""
EPHEMERAL_DISKS: Setting[dict[str, int]] = Setting("ephemeral_disks", dict[str, int], {}, option=False)
"""The same. Nova accepts a resize that shrinks either disk, and only the server's host refuses it."""


@frozen
class Choice:
    route: Route
    reason: str
    drifted: bool = False


def drift(world: World, member: Member) -> list[str]:
    """How a member differs from its own recipe. A server that is booting, or cannot be seen, is not judged."""
    server = member.server
    if server is None or not server.launched or server.status in ("BUILD", "UNKNOWN"):
        return []
    return sorted(word for kind in world.kinds.of(Reporter) for word in kind.drift(world, member, server))


def drift_to_mend(context: Context, member: Member) -> list[str]:
    """Not that of a server that this rollout has made: if a hook causes the drift, it would never end."""
    rolling, server = context.rolling, member.server
    if not (rolling and server):
        return []
    files = [ROLES] * _mends_files(context, rolling, member, server)
    history = context.group.history if context.intent.resumes else ()
    if not rolling.drifted or context.is_new(server) or (history and server.created >= parse_time(history[-1].time)):
        return files
    return [*drift_by_hand(context.world, member), *files]


def drift_by_hand(world: World, member: Member) -> list[str]:
    return [it for it in drift(world, member) if it != ROLES]


def _mends_files(context: Context, rolling: RollingUpdate, member: Member, server: Server) -> bool:
    """Only a run with the version's own files can. One that deploys them does so unasked, if the server can stay."""
    own, intent = context.world.recipe_of(server), context.intent
    if not (has_other_files(context.world, member, server) and own and own.spec.roles == intent.fingerprint):
        return False
    if context.world.outdated(server):  # its next version sees to it, or it waits behind a canary
        return context.group.spec.roles == intent.fingerprint
    return rolling.drifted or (intent.release_roles and rolling.method == "auto" and bool(budgets(context)[0]))


def is_behind(context: Context, member: Member) -> bool:
    return member.server is not None and (context.world.outdated(member.server) or bool(drift_to_mend(context, member)))


def act_of(route: Route) -> Act:
    return Act.REPLACE if route is Route.REPLACE else Act.UPDATE


def choose(context: Context, rolling: RollingUpdate, member: Member, server: Server) -> Choice:
    target = context.group.recipe
    world, own, drifted = context.world, context.world.recipe_of(server), drift_to_mend(context, member)
    behind = world.outdated(server)
    purpose = f"rolling out version {target.version}" if behind else f"it has drifted in {', '.join(drifted)}"
    if world.is_too_old(server) and world.has_current_recipe(server):
        return Choice(Route.REPLACE, "it is older than `max_age`")
    if rolling.method != "auto":
        return Choice(Route.REPLACE, purpose)

    def replaced(why: str) -> Choice:
        return Choice(Route.REPLACE, f"{purpose}; {why}")

    if own is None:
        return replaced("what it was made from is not known")
    if misplaced := world.misplaced(server):
        return replaced(f"it takes a new server, since {misplaced}")
    words = list(dict.fromkeys((*differences(own.spec, target.spec), *drifted)))
    if others := [word for word in words if word not in ROUTES]:
        return replaced(f"a change of {' or '.join(others)} takes a new server")
    if "flavor" in words and has_flavor(server, target.spec):
        if own.spec.flavor_name == target.spec.flavor_name:
            return replaced("its flavor was made anew under the same name")
        words.remove("flavor")  # it was resized by hand
    needed = (ROUTES[word] for word in words if ROUTES[word] is not Route.CONFIGURE or has_roles(world.group))
    route = max(needed, key=list(Route).index, default=Route.LIVE)
    unavailable = budgets(context)[0]
    if route is Route.NETWORK and not (unavailable or drifted) and _only_opens(own.spec, target.spec):
        route = Route.LIVE
    if route is not Route.LIVE and rolling.surges and not unavailable:  # a surge that is only implied costs no disk
        what = {Route.RESIZE: "resize", Route.CONFIGURE: "drain for its roles"}.get(route, "change that may cut it off")
        return replaced(f"`max_unavailable` allows no {what}")
    disk = ROOT_DISKS.of(world.group).get(target.spec.flavor_id, server.root_gb)
    if "flavor" in words and server.image_id and disk < server.root_gb:
        return replaced("a resize cannot shrink its disk")
    ephemeral = EPHEMERAL_DISKS.of(world.group).get(target.spec.flavor_id, server.ephemeral_gb)
    if "flavor" in words and ephemeral < server.ephemeral_gb:
        return replaced("a resize cannot shrink its ephemeral disk")
    shown = (f"flavor {server.flavor_name} -> {target.spec.flavor_name}" if it == "flavor" else it for it in words)
    what = ", ".join(shown) or "it has all that the recipe asks for"
    why = f"{what} ({f'version {target.version}' if behind else 'it has drifted'})"
    return Choice(route, why, any(it != ROLES for it in drifted))


def _only_opens(old: LaunchSpec, new: LaunchSpec) -> bool:
    """Security groups and address pairs only allow traffic, so more of them cut nobody off."""
    pairs = (set(was.address_pairs) <= set(now.address_pairs) for was, now in zip(old.nics, new.nics, strict=True))
    return all(pairs) and not may_shut_out(old, new)


def may_shut_out(old: LaunchSpec, new: LaunchSpec) -> bool:
    """Whether the new recipe lacks a security group of the old one, or filters a NIC that the old one left open."""
    had, has = (set((None,) if it.security_group_ids is None else it.security_group_ids) for it in (old, new))
    filtered = (now.port_security and not was.port_security for was, now in zip(old.nics, new.nics, strict=False))
    return not had <= has or any(filtered)
