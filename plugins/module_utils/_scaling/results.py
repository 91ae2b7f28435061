# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run on a group reports, whether it ended well or not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .._core.report import Report, Step
from .._placement import rules
from . import views
from .model.group import State
from .model.plan import Action, On, Plan, Task, Wait
from .model.resources import Address, Volume
from .model.world import Holdings, World
from .planners.context import Context
from .planners.health import held_back
from .views import View


@dataclass(frozen=True)
class Outcome:
    before: World | None = None
    """The stored group, as it was first seen."""
    context: Context | None = None
    """As last seen. None if the request was refused."""
    step: Step | None = None
    """The change of the record."""
    tasks: Sequence[Task] = ()
    left: Plan = field(default_factory=Plan)
    forecast: bool = False
    """The tasks were planned, not done."""


def fill(report: Report, outcome: Outcome) -> None:
    before, context = outcome.before, outcome.context
    world = context.world if context else before
    report.steps += [*filter(None, [outcome.step]), *(task.step for task in outcome.tasks)]
    gone = world and world.group.state is not State.PRESENT and not any(it.server for it in world.holdings.values())
    changes = _changes(before, context.world, outcome) if before and context else {}
    report.values |= {
        "scaling_group": views.scaling_group(world) if world and not gone else None,
        **{
            kind: [held.name for held, what in changes.values() if what == kind]
            for kind in ("added", "removed", "replaced")
        },
        "retained": retained(world, purge=bool(outcome.forecast and context and context.intent.purge)) if world else [],
        "pending": _pending(context, outcome)
        if context and not outcome.forecast
        else {"added": [], "removing": [], "batches": 0},
    }
    if before and context:
        report.before = _picture(before, {})
        report.after = _picture(context.world, changes if outcome.forecast else {})
        for warning in (*context.memory.warnings, *_warnings(context)):
            report.warn(warning)


def retained(world: World, *, purge: bool = False) -> list[View]:
    """What the group keeps although no member uses it."""
    staying = {held.number for held in world.staying}
    found = []
    for held in world.holdings.values() if not purge else ():
        spare: list[Address | Volume] = [*held.spare_addresses, *held.volumes]
        if held.number in staying:
            spare = [it for it in held.volumes if held.server and it.status == "available"]
        if held.address and held.address.mark and (held.number not in staying or not world.group.floating_ip):
            spare.append(held.address)
        for it in filter(world.retains, spare):
            kind, name = ("floating_ip", it.ip) if isinstance(it, Address) else ("volume", it.name)
            found.append({"type": kind, "id": it.id, "name": name, "slot": held.number})
    return found


def pending_hooks(plan: Plan) -> list[tuple[int, Wait]]:
    return [(slot, it) for slot, it in plan.heads if isinstance(it, Wait) and it.on in (On.ADDED_HOOK, On.REMOVAL_HOOK)]


def _pending(context: Context, outcome: Outcome) -> View:
    world = context.world
    added, removing = [], []
    for slot, wait in pending_hooks(outcome.left):
        held = world.holdings[slot]
        bay = next((bay for bay in held.bays if bay.server and bay.server.id == wait.ref), held.serving)
        member = {**views.member(world, held, bay), "handle": wait.ref}
        if wait.on is On.ADDED_HOOK:
            added.append(member)
        elif context.intent.hold_removals:
            removing.append({**member, "replaced": bool(held.slot and not held.slot.leaving)})
    return {"added": added, "removing": removing, "batches": max((it.batch for it in outcome.left.tracks), default=0)}


def _changes(before: World, after: World, outcome: Outcome) -> dict[int, tuple[Holdings, str]]:
    """By slot: whether its member was, or would be, added, removed or replaced."""
    staying = {held.number for held in after.staying}
    booted = {task.slot for task in outcome.tasks if task.action is Action.CREATE_SERVER}
    deleted = {task.ref for task in outcome.tasks if task.action is Action.DELETE_SERVER}
    start = World(after.group, before.snapshot)
    changes = {}
    for number, held in start.holdings.items():
        old, now = held.server, after.holdings.get(number)
        if number not in staying:
            if old and old.id in deleted:
                changes[number] = (held, "removed")
            continue
        new = now.server if now else None
        renewed = number in booted or bool(old and old.id in deleted)
        if renewed if outcome.forecast else new and not new.stillborn and (not old or old.id != new.id):
            was = before.holdings.get(number)
            served = (was and was.slot and was.slot.served) or (old and old.launched)
            changes[number] = (held, "replaced" if served else "added")
    return changes


def _picture(world: World, expected: dict[int, tuple[Holdings, str]]) -> View:
    """The state for a diff. `expected` are changes that have not happened yet."""
    members = {}
    for number, held in world.holdings.items():
        change = expected[number][1] if number in expected else None
        if change == "removed" or not (held.server or change):
            continue
        seen = views.member(world, held, held.serving)
        members[held.name] = {key: seen[key] for key in ("id", "launch_config_version", "floating_ip", "protected")}
        members[held.name]["attached"] = bool(change or held.serving.holds(held.address)) and bool(
            world.group.floating_ip
        )
        if change:
            members[held.name] |= {"id": "(new)", "launch_config_version": world.group.source.version}
            if world.group.floating_ip and not held.address:
                members[held.name]["floating_ip"] = "(new)"
    present = world.group.state is State.PRESENT
    return {**(views.settings(world.group) if present else {}), **({"members": members} if members or present else {})}


def _warnings(context: Context) -> Iterator[str]:
    group, world = context.group, context.world
    if len(world.staying) > group.desired_capacity:
        yield (
            f"Group '{group.name}' has {len(world.staying)} members, not {group.desired_capacity}, because protected "
            "and locked members are not removed."
        )
    for held in world.holdings.values() if not context.intent.hold_removals else ():
        if held.slot and held.slot.hook_owed:
            yield (
                f"{held.name} is not removed until its removal hook has run. Run the role with its hooks again, "
                f"or go without by adding `lifecycle: {{released: [{held.name}]}}` to this task."
            )
    for held in world.staying if context.rolling else ():
        obstacle = held_back(context, held)
        if held.server and obstacle and world.outdated(held.server):
            yield f"{held.name} is outdated, but the rollout passes over it because it is {obstacle}."
    if group.placement and group.placement.hard and group.state is State.PRESENT:
        names = {it.id: held.name for held in world.holdings.values() for bay in held.bays for it in bay.servers}
        for breach in rules.breaches(group.placement.policy, group.placement.max_server_per_host, context.hosts):
            yield (
                f"{', '.join(names.get(key, key) for key in breach.servers)} break the {group.placement.policy} "
                "policy. The server_group_compliance module can move them."
            )
