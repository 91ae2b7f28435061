# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""No member is given up for a server that nothing could judge. Nova's ACTIVE comes before a guest has even booted."""

from __future__ import annotations

from collections.abc import Collection

from ..model.context import Context
from ..model.group import Group
from ..model.plan import Problem
from ..model.traffic import Witness
from ..model.update import ROUTES, differences
from . import budget, previous, routes
from .actions import rollout_of
from .status import Service, has_pool, status_of


def is_checked(context: Context) -> bool:
    """Whether roles judge a new server, or a health check that somebody has chosen. One without a `type` is none."""
    check = context.group.health_check
    return bool(check and check.type) or context.intent.hold_added


def problem(context: Context, stored: Group | None, requested: Collection[int]) -> Problem | None:
    """`requested` are the slots that this task replaces by name. Within the budget, none waits for a successor."""
    world, group = context.world, context.group
    unseen = _shuts_out_unseen(context)
    if not unseen and (is_checked(context) or any(it.watches(context) for it in world.kinds.of(Witness))):
        return None
    rollout = None if previous.is_escaping(group) and context.intent.roll else rollout_of(context)
    named = _up(context, requested)
    rolls = rollout and _up(context, rollout.at_risk)
    if not (rolls or len(named) > budget.budgets(context)[0] or _spreads_by_scaling(context, stored)):
        return None
    if unseen:
        return Problem(
            f"The new security groups of group '{group.name}' may shut its clients out. Only OVN's monitor would judge "
            "that, and its checks pass security groups by. Give the group `health_check: {type: tcp, port: PORT}`, or "
            "`health_check: {type: status}` to go without.",
            refuses=True,
        )
    return Problem(
        f"Group '{group.name}' has no health check, pool monitor or roles, so nothing could tell a good server from a "
        "bad one before it takes the place of a member. Give the group `health_check: {type: http, port: PORT}`, or "
        "`health_check: {type: status}` to go by Nova's status alone.",
        refuses=True,
    )


def _shuts_out_unseen(context: Context) -> bool:
    """Whether the version may close a port that a member has open, and no probe would notice. Roles would not."""
    world, group = context.world, context.group
    if group.health_check and group.health_check.type and not group.check.by_pool:
        return False
    recipes = filter(None, (world.recipe_of(it.server) for it in world.staying if it.server))
    skipped = any(it.skips_security_groups(context) for it in world.kinds.of(Witness))
    return skipped and any(routes.may_shut_out(it.spec, group.spec) for it in recipes)


def _spreads_by_scaling(context: Context, stored: Group | None) -> bool:
    """Growth would give a new version its share of the requests, and a scale-in would then take the old one first."""
    world = context.world
    if stored is None or context.group.returning or set(differences(stored.spec, world.group.spec)) <= ROUTES.keys():
        return False
    behind = [it.number for it in world.staying if it.server and world.outdated(it.server)]
    return has_pool(world) and bool(_up(context, behind))


def _up(context: Context, slots: Collection[int]) -> list[int]:
    statuses = (status_of(context, context.world.members[it]) for it in slots)
    return [it.member.number for it in statuses if it.service > Service.DOWN or it.health.pending]
