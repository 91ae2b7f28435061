# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The security group that a scaling group makes for its `security_group_rules`."""

from __future__ import annotations

from collections.abc import Iterator

from ...._cloud import extensions, lookup
from ...._cloud.connection import Cloud
from ...._core.errors import InvalidInput
from ...._core.frozen import frozen
from ...model import by_hand
from ...model.by_hand import Comparer, Comparison, Found
from ...model.context import Asking, Context, Site
from ...model.group import Group, State
from ...model.marks import SHARED
from ...model.observing import Observer, Records, Reporter
from ...model.phases import Builder, Keeper, Shared, Updater
from ...model.plan import Items, Label, Notice, On, Problem, Question, Wait, Write
from ...model.settings import HealthCheck
from ...model.snapshot import Resource
from ...model.update import Change
from ...model.world import Owner, View, World
from ...options.declaring import Declared, Declarer
from ...options.names import security_group_name
from ...policy.holds import is_out
from . import writes
from .model import (
    OPEN_EGRESS,
    OWN_GROUP,
    RULES,
    Rule,
    SecurityGroup,
    for_rules,
    in_use,
    naming,
    own_group,
    wanted_rules,
)
from .options import parse_rules


@frozen
class Exists(Question[bool]):
    """For a security group that another project shares."""

    group_id: str

    def answer(self, cloud: Cloud) -> bool:
        return cloud.network.find(f"/security-groups/{self.group_id}") is not None


class SecurityGroups(Declarer, Comparer, Observer, Owner, Shared, Builder, Updater, Keeper, Reporter):
    settings = (RULES,)

    def declare(self, task: Declared, group: Group) -> Group:
        if (given := task.options[RULES.name]) is not None:
            if given and not task.before.snapshot.all(SecurityGroup):
                extensions.require(task.resolver.cloud, extensions.SECURITY_GROUP, "security_group_rules")
            rules = parse_rules(given, lambda wanted: _remote_id(task, group, wanted))
            if rules != tuple(dict.fromkeys(rule.respelled for rule in RULES.of(group))):
                group = RULES.set(group, rules)
        if RULES.of(group) and not any(nic.port_security for nic in group.spec.nics):
            raise InvalidInput(
                "`security_group_rules` would have no effect: the members' networks have port security off."
            )
        if task.gives_recipe(group) and group.spec.security_group_ids == () and not RULES.of(group):
            task.warn(
                f"Group '{group.name}' has `security_groups: []` and no `security_group_rules`, so its members get "
                "the project's `default` security group. That goes once the group has rules."
            )
        if (
            task.gives_recipe(group)
            and group.spec.security_group_ids
            and not any(n.port_security for n in group.spec.nics)
        ):
            task.warn(f"`security_groups` has no effect in group '{group.name}': its networks have port security off.")
        return group

    def reserve(self, world: World) -> list[Write]:
        label = Label(0, world.group.name, "another tier's rule names it")
        return (
            [] if own_group(world) else [writes.CreateSecurityGroup(label, world.mark(SHARED), frozenset(OPEN_EGRESS))]
        )

    def read(self, cloud: Cloud, records: Records) -> list[SecurityGroup]:
        return [SecurityGroup.of(item) for item in lookup.security_groups(cloud)]

    def compare_shared(self, world: World) -> Iterator[tuple[str, Comparison]]:
        if (group := own_group(world)) and RULES.of(world.group) and world.group.state is State.PRESENT:
            added = sorted(map(str, set(group.rules.values()) - set(wanted_rules(world))))
            missing = sorted(map(str, _missing_rules(world)))
            said = "; ".join([*(f"added {it}" for it in added), *(f"deleted {it}" for it in missing)])
            found, wanted = Found.CHANGED if said else Found.AS_SET, sorted(map(str, wanted_rules(world)))
            yield group.id, Comparison(RULES.name, wanted, found, f"had its security group changed by hand ({said})")

    def shared(self, context: Context, track: int) -> Items:
        world = context.world

        def label(reason: str) -> Label:
            return Label(track, world.group.name, reason)

        wanted = world.group.state is State.PRESENT and bool(RULES.of(world.group))
        kept = own_group(world) if wanted else None
        if wanted:
            rules = yield from _possible_rules(context)
            if kept is None:
                yield writes.CreateSecurityGroup(
                    label("the group has `security_group_rules`"), world.mark(SHARED), frozenset(rules)
                )
            elif kept.mark and world.marked_as(kept) != kept.mark:
                yield writes.MarkSecurityGroup(label("its mark was edited"), kept, kept.mark)
            if kept and RULES.name in by_hand.shared_changes(world):
                rules = list(kept.rules.values())
            present = set(kept.rules.values() if kept else OPEN_EGRESS)
            if missing := tuple(rule for rule in rules if rule not in present):
                subject = kept or SecurityGroup(OWN_GROUP, None)
                yield writes.CreateRules(label("; ".join(map(str, missing))), subject, missing)
            for rule_id, rule in kept.rules.items() if kept else ():
                if kept and rule not in rules:
                    yield writes.DeleteRule(label(f"{rule} is not listed"), kept, rule_id)
        for surplus in world.own(SecurityGroup):
            if surplus != kept and surplus.id in _held_by_members_that_are_out(world):
                yield Notice(
                    f"The security group {surplus.name} stays while a member that has it is stopped or on standby."
                )
            elif surplus != kept and naming(world, surplus):
                yield from _retain(context, label("its security group is no longer needed"), surplus)
            elif surplus != kept:
                if surplus.id in in_use(world):
                    yield Wait(On.OTHERS)
                yield writes.DeleteSecurityGroup(label("it is no longer needed"), surplus)

    def retained_by_group(self, world: World) -> Iterator[tuple[Resource, View]]:
        unwanted = world.group.state is not State.PRESENT or not RULES.of(world.group)
        for group in (it for it in world.own(SecurityGroup) if unwanted and naming(world, it)):
            yield group, {"type": "security_group", "id": group.id, "name": group.name, "slot": None}

    def check(self, context: Context, site: Site) -> Items:
        spec = site.recipe.spec
        for key in spec.security_group_ids or () if any(nic.port_security for nic in spec.nics) else ():
            if not (yield from _exists(context, key)):
                yield Problem(
                    f"Group '{context.group.name}' cannot boot a server: its security group {key} is gone. "
                    "Give it a configuration whose `security_groups` exist.",
                    refuses=True,
                )

    def check_update(self, context: Context, site: Site, change: Change) -> Items:
        changes = change.drifted or change.former.security_group_ids != site.recipe.spec.security_group_ids
        yield from self.check(context, site) if changes else ()

    def blinds_probes(self, world: World) -> bool:
        found = own_group(world)
        if not RULES.of(world.group):
            return found is not None and found.id in in_use(world) - _held_by_members_that_are_out(world)
        missing = _missing_rules(world)
        if RULES.name in by_hand.shared_changes(world):  # that may last, so it must not stop all healing
            return any(_may_admit(rule, world.group.check) for rule in missing)
        return found is None or bool(missing)

    def group_view(self, world: World) -> View:
        found = own_group(world)
        return {"security_group_id": found.id if found else None}


def _missing_rules(world: World) -> set[Rule]:
    """A rule for a group that is gone will never be there."""
    found, remotes = own_group(world), (None, *for_rules(world))
    needed = (it for it in wanted_rules(world) if it.remote_group_id in (*remotes, *world.snapshot.resources))
    return set(needed) - set(found.rules.values() if found else ())


def _may_admit(rule: Rule, check: HealthCheck) -> bool:
    if rule.direction != "ingress" or not (check.probes or check.by_pool):
        return False
    ports = range(rule.port_range_min or 1, (rule.port_range_max or 65535) + 1)
    return check.by_pool or (rule.protocol in (None, "tcp") and (check.port is None or check.port in ports))


def _retain(context: Context, label: Label, group: SecurityGroup) -> Items:
    """Neutron would delete the rules that name it. Its own rules go, or two that name each other would both stay."""
    world = context.world
    if not set(naming(world, group)) <= set(map(security_group_name, context.intent.described)):
        yield Notice(
            f"The security group {group.name} is retained, because a rule of {', '.join(naming(world, group))} names "
            "it. Run this task again once that rule is gone."
        )
    for rule_id, rule in group.rules.items():
        if rule.remote_group_id not in (None, group.id):
            yield from [Wait(On.OTHERS)] * (group.id in in_use(world))
            yield writes.DeleteRule(label, group, rule_id)


def _held_by_members_that_are_out(world: World) -> set[str]:
    resources = (it for member in world.staying if is_out(world, member) for it in member.serving.resources)
    return {key for it in resources for key in getattr(it, "security_group_ids", ())}


def _exists(context: Context, key: str) -> Asking[bool]:
    return key in context.world.snapshot.resources or (yield from context.ask(Exists(key)))


def _possible_rules(context: Context) -> Asking[list[Rule]]:
    """Neutron deletes a rule with its remote group, and would refuse to make it again."""
    found, rules = own_group(context.world), []
    present = set(found.rules.values() if found else ())
    for rule in wanted_rules(context.world):
        remote = rule.remote_group_id
        if remote in (None, OWN_GROUP) or rule in present or (yield from _exists(context, remote or "")):
            rules.append(rule)
        else:
            yield Notice(
                f"Group '{context.group.name}' goes without its rule for the security group {remote}, which is gone. "
                "Give `security_group_rules` again."
            )
    return rules


def _remote_id(task: Declared, group: Group, wanted: str) -> str:
    """A security group's name wins over a scaling group's."""
    seen = task.before.snapshot.all(SecurityGroup)
    if wanted == OWN_GROUP:
        return OWN_GROUP
    if all(wanted not in (it.id, it.name) for it in seen):
        if wanted == group.name:
            return OWN_GROUP
        if theirs := [it for it in seen if it.mark and it.mark.group == wanted]:
            return min(theirs, key=lambda it: it.created).id
    try:
        return task.resolver.security_group(wanted)
    except InvalidInput as error:
        raise InvalidInput(
            f"{error} `remote_group` takes a security group, or a scaling group that has `security_group_rules`."
        ) from None
