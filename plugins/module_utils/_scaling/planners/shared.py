# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What all slots share: the security group and the Nova server group."""

from __future__ import annotations

from dataclasses import replace

from ..model.group import State
from ..model.plan import SECURITY_GROUP, SERVER_GROUP, Action, Items, On, Problem, Task, Wait
from ..model.resources import Port, SecurityGroup, ServerGroup
from ..model.settings import OPEN_EGRESS, OWN_GROUP, Rule
from ..model.world import World


def wanted_rules(world: World) -> list[Rule]:
    """All traffic may leave unless the user lists an egress rule."""
    own = world.security_group.id if world.security_group else OWN_GROUP
    rules = [
        replace(it, remote_group_id=own) if it.remote_group_id == OWN_GROUP else it
        for it in world.group.security_group_rules
    ]
    return rules if any(rule.direction == "egress" for rule in rules) else [*rules, *OPEN_EGRESS]


def missing_rules(world: World) -> list[Rule]:
    present = set(world.security_group.rules.values() if world.security_group else OPEN_EGRESS)
    return [rule for rule in wanted_rules(world) if rule not in present]


def plan_security_group(world: World) -> Items:
    def task(action: Action, reason: str, ref: str = "") -> Task:
        return Task(action, world.group.name, reason, SECURITY_GROUP, ref=ref)

    wanted = world.group.state is State.PRESENT and bool(world.group.security_group_rules)
    kept = world.security_group if wanted else None
    if wanted:
        if kept is None:
            yield task(Action.CREATE_SECURITY_GROUP, "the group has `security_group_rules`")
        if missing := missing_rules(world):
            yield task(Action.CREATE_SECURITY_GROUP_RULES, "; ".join(map(str, missing)))
        rules = set(wanted_rules(world))
        for rule_id, rule in kept.rules.items() if kept else ():
            if rule not in rules:
                yield task(Action.DELETE_SECURITY_GROUP_RULE, f"{rule} is not listed", rule_id)
    for surplus in world.own(SecurityGroup):
        if surplus != kept:
            if any(surplus.id in port.security_group_ids for port in world.own(Port)):
                yield Wait(On.OTHERS)
            yield task(Action.DELETE_SECURITY_GROUP, "it is no longer needed", surplus.id)


def plan_server_group(world: World) -> Items:
    placement = world.group.placement if world.group.state is State.PRESENT else None
    kept = world.server_group if placement else None
    servers = {it.id for held in world.holdings.values() for bay in held.bays for it in bay.servers}
    for surplus in world.own(ServerGroup):
        in_use = not servers.isdisjoint(surplus.members)
        if surplus != kept and not (in_use and placement):
            if in_use:
                yield Wait(On.OTHERS)
            yield Task(
                Action.DELETE_SERVER_GROUP, world.group.name, "it is no longer needed", SERVER_GROUP, ref=surplus.id
            )
    if placement and kept is None and not placement.server_group_id:
        yield Task(Action.CREATE_SERVER_GROUP, world.group.name, f"the policy is {placement.policy}", SERVER_GROUP)
    elif placement and kept is None and any(held.server is None for held in world.staying):
        yield Problem(
            f"The server group {placement.server_group_id} no longer exists, so no server can join it. "
            "Scale the group to 0 and give it another `placement`."
        )
