# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A few plain lines for a person: what changes and why, and what is owed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ..model.action import cancellations
from ..model.context import Context
from ..model.group import Group, State
from ..model.observing import Reporter
from ..model.outcome import Outcome
from ..model.world import World
from ..policy import advice, history
from ..policy.holds import Act, held
from ..policy.rollout import Rollout
from . import diff, handovers, steps, warm
from .changes import IN_PLACE, Change

_NAMED = 8
_POWER = {"stop_server": "stop", "start_server": "start"}
_SWITCHES = {
    ("protected", True): "protect {}",
    ("protected", False): "unprotect {}",
    ("standby", True): "put {} on standby",
    ("standby", False): "end the standby of {}",
}
_VERBS = {
    "added": "add",
    "removed": "remove",
    "replaced": "replace",
    "updated": "update",
    "configured": "configure",
    "resized": "resize",
    "rebooted": "reboot",
    "restored": "restore",
}


def listing(names: Iterable[str]) -> str:
    found = list(dict.fromkeys(names))
    return ", ".join(found[:_NAMED]) + f" and {len(found) - _NAMED} more" * (len(found) > _NAMED)


def lines(
    before: World, context: Context, outcome: Outcome, changes: Mapping[int, Change], names: diff.Names
) -> list[str]:
    found = [*(_of_record(before, context.group, names) if outcome.step else ()), *handovers.lines(outcome)]
    grouped: dict[tuple[str, str], list[str]] = {}
    for number, change in changes.items():
        grouped.setdefault((_VERBS[change.what], _why(before, context, number, change, names)), []).append(change.name)
    # The steps for a member that comes, goes or waits for a hook are part of that.
    told = {
        *(number for number, it in changes.items() if it.what not in IN_PLACE),
        *(number for number, hook in outcome.left.hooks),
    }
    handed = {it.name for it in (*handovers.adopted(outcome), *handovers.detached(outcome))}
    whole = {before.group.state, context.group.state} != {State.PRESENT}  # the group itself comes or goes
    writes = (it for it in outcome.writes if (it.label.track > 0 or not whole) and it.label.target not in handed)
    in_place = {(number, it.reason) for number, it in changes.items() if it.what in IN_PLACE}
    writes = (it for it in writes if (it.label.track, it.label.reason) not in in_place)
    deleted = {it.subject for it in outcome.writes if it.action == "delete_server"}
    writes = (it for it in writes if not (it.action in _POWER and it.subject in deleted))
    of_warm_pool: dict[str, list[str]] = {}
    for words, name in warm.lines(before, context.world, outcome):
        of_warm_pool.setdefault(words, []).append(name)
    warm_slots = warm.slots(before, context.world, outcome)
    writes = (it for it in writes if it.label.track not in warm_slots)
    for write in sorted(writes, key=lambda it: it.label.track):
        if write.action in _POWER:
            grouped.setdefault((_POWER[write.action], ""), []).append(write.label.target)
        elif write.label.track not in told or (write.boots and write.label.track not in changes):
            verb = write.action.replace("_", " ").replace("floating ip", "floating IP")
            verb = verb.replace("dns record", "DNS record").replace("ptr record", "PTR record")
            grouped.setdefault((f"{verb} for", write.label.reason), []).append(write.label.target)
    found += [
        f"{verb} {listing(targets)}{' live' * (verb == 'update')}{f': {why}' if why else ''}"
        for (verb, why), targets in grouped.items()
    ]
    found += [words.format(listing(named)) for words, named in of_warm_pool.items()]
    if saved := [it.label.target for it in outcome.writes if it.action == "save_disk"]:
        found.append(f"keep the adopted disk of {listing(saved)} as an image")
    if context.group.state is not State.PRESENT:
        found += _lost_data(before, outcome)
    return [*found, *steps.lines(context, outcome), *_of_rollout(before, context, outcome, changes)]


def _lost_data(before: World, outcome: Outcome) -> list[str]:
    """The volumes and saved disks that go with a group, which may be older than it."""
    gone = {it.subject for it in outcome.writes if it.action in ("delete_volume", "delete_image")}
    named = listing(sorted(it.called for it in before.snapshot.resources.values() if it.id in gone))
    return [f"delete for good the data on {named}"] if named else []


def owed(world: World) -> Iterator[str]:
    """What the record and the cloud show to be left to do. It holds whether or not a run is at it."""
    group = world.group
    yield from _unfinished(world)
    behind: dict[str, list[str]] = {}
    for member in world.staying:
        if member.server and world.outdated(member.server):
            words = f"needs a rollout to version {group.source.version}"
            if world.has_current_recipe(member.server):
                words = f"needs a rollout, since {world.misplaced(member.server) or 'it is outdated'}"
            elif group.holds_canary or (group.rolling_update and group.rolling_update.canary and not group.returning):
                words = "waits behind the canary"
            behind.setdefault(words, []).append(member.name)
    yield from (f"{listing(names)}: {words}" for words, names in behind.items())


def is_unfinished(world: World) -> bool:
    """Whether something was begun and is not over. Members that no rollout has set out for are only outdated."""
    group = world.group
    behind = (it for it in world.staying if it.server and not world.has_current_recipe(it.server))
    begun = group.mid_rollout or group.release
    return any(_unfinished(world)) or bool(begun and any(not held(world, it, Act.REPLACE) for it in behind))


def _unfinished(world: World) -> Iterator[str]:
    group, members = world.group, world.members.values()
    reasons = {
        "needs a server": [it.name for it in world.staying if not it.server or it.server.stillborn],
        "waits for its removal hook": [it.name for it in members if it.slot and it.slot.hook_owed],
        "is to be removed": [
            it.name for it in members if not it.stays and it.server and not (it.slot and it.slot.hook_owed)
        ],
        "has an unfinished update": [it.name for it in world.staying if it.slot and it.slot.update],
        "is yet to be replaced": [it.name for it in world.staying if it.replacement],
        "has a new server that is yet to prove itself": [
            it.name for it in world.staying if it.succession and it.server and not it.server.stillborn
        ],
    }
    yield from (f"{listing(names)}: {words}" for words, names in reasons.items() if names)
    for kind in world.kinds.of(Reporter):
        yield from (f"{listing(names)}: {words}" for words, names in kind.owed(world).items() if names)
    yield from steps.owed(world)
    if group.refusal:
        yield f"the rollout has stopped: {group.refusal.reason}"
    if group.state is State.DELETING:
        yield "the deletion is unfinished"


def _of_record(before: World, group: Group, names: diff.Names) -> Iterator[str]:
    stored = before.group
    if group.state is not State.PRESENT:
        yield f"delete group {group.name}"
        return
    if stored.state is not State.PRESENT:
        yield f"create group {group.name}: size {group.desired_capacity}, {diff.in_brief(group.spec)}"
        return
    parts = [f"size {stored.desired_capacity} -> {group.desired_capacity}"] * (
        stored.desired_capacity != group.desired_capacity
    )
    if group.rejection and not (stored.rejection and stored.rejection.spec.digest == group.rejection.spec.digest):
        fate = "is undone" if group.undone else "has failed"
        parts.append(f"version {group.rejection.source.version} {fate}, back to version {group.source.version}")
    elif stored.spec.digest != group.spec.digest:
        parts.append(f"version {group.source.version} ({diff.between_recipes(stored.spec, group.spec, names)})")
    elif (stored.source, stored.recipe.config_version) != (group.source, group.recipe.config_version):
        parts.append(f"{'pinned to' if group.source.pinned else 'takes'} version {group.recipe.config_version}")
    power = f"power {stored.power} -> {group.power}"
    parts += [power if it == "power" else it for it in history.changed_settings(stored, group, before.kinds)]
    parts += cancellations(stored, group)
    for (switch, value), words in _SWITCHES.items():
        was = {slot.number: getattr(slot, switch) for slot in stored.slots}
        slots = (it for it in group.slots if getattr(it, switch) == value != was.get(it.number, False))
        parts += [words.format(named)] if (named := listing(group.member_name(it.number) for it in slots)) else []
    if parts:
        yield f"change group {group.name}: {'; '.join(parts)}"


def _why(before: World, context: Context, number: int, change: Change, names: diff.Names) -> str:
    if change.what == "added":
        return ""
    former = context.group.recipes.get(change.old.mark.key) if change.old and change.old.mark else None
    former = former or (before.recipe_of(change.old) if change.old else None)
    if change.what == "replaced" and change.reason.startswith(("rolling out", "its successor")) and former:
        misplaced = before.with_group(context.group).misplaced(change.old) if change.old else None
        changed, route = diff.between_recipes(former.spec, context.group.spec, names), change.reason.partition("; ")[2]
        return "; ".join(filter(None, (changed, route))) or misplaced or change.reason
    return change.reason


def _of_rollout(before: World, context: Context, outcome: Outcome, changes: Mapping[int, Change]) -> Iterator[str]:
    world, rolling = context.world, context.rolling
    renewed = changes.keys() if outcome.forecast else ()
    behind = [it.name for it in world.staying if it.server and world.outdated(it.server) and it.number not in renewed]
    if not behind or outcome.left.hooks or context.memory.problems:
        return
    if rolling and rolling.canary is not None and (outcome.forecast or not Rollout.of(context)):
        way_back = advice.roll_back(context)
        yield (
            f"hold the canary at {len(world.staying) - len(behind)} of {len(world.staying)} members, before "
            f"{listing(behind)}. Run without `canary` to go on{f', or {way_back}' if way_back else ''}"
        )
    elif not rolling and before.group.spec.digest != world.group.spec.digest:
        kept = "as it is" if len(behind) == 1 else "as they are"
        yield f"leave {listing(behind)} {kept}: only `rolling_update` or `rollout` changes running members"
