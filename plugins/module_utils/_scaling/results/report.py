# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run on a group reports, whether it ended well or not."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from ..._core.report import Report, Step
from ..model.application import VERSIONS, giver, wanted_on
from ..model.context import Context
from ..model.group import State
from ..model.observing import Reporter
from ..model.outcome import Outcome
from ..model.plan import On
from ..model.spec import application_in
from ..model.update import ROLES
from ..model.world import World
from ..policy import budget, retention, routes, status, updates
from ..policy.holds import Act, Hold, held, with_way_out
from . import actions, diff, drift, handovers, standby, summary, variables, views
from .changes import IN_PLACE, WAYS, Change, changes
from .summary import listing
from .views import View


def fill(report: Report, outcome: Outcome, names: diff.Names) -> None:
    before, context = outcome.before, outcome.context
    world = context.world if context else before
    report.steps += [*filter(None, [_record_step(outcome, names)]), *(write.step for write in outcome.writes)]
    gone = world and world.group.state is not State.PRESENT and not any(it.server for it in world.members.values())
    changed = changes(before, context.world, outcome) if before and context else {}
    report.steps += [Step("configure_server", it.name, it.reason) for it in changed.values() if it.what == "configured"]
    purged = outcome.forecast and context and context.intent.purge
    report.values |= {
        "scaling_group": views.scaling_group(world) if world and not gone else None,
        **{what: [it.name for it in changed.values() if it.what == what] for what in WAYS},
        "restored": [
            changed[n].name for n, it in actions.reached(outcome).items() if it[0] == "restored" and n in changed
        ],
        "retained": _retained(world, context.memory.failed if context else ()) if world and not purged else [],
        "pending": _pending(context, outcome)
        if context and not outcome.forecast
        else {"added": [], "acting": [], "removing": [], "batches": 0, "schedule": []},
    }
    for key, members in (("adopted", handovers.adopted), ("detached", handovers.detached)):
        if key in report.values:  # only the tasks that can do it return it
            report.values[key] = [it.name for it in members(outcome)]
    if before and context:
        seen = (it for side in (before, context.world) for it in side.snapshot.resources.values() if it.always_seen)
        names = {**{it.id: it.name for it in seen}, **names}
        after = _picture(context.world, changed if outcome.forecast else {})
        report.before, report.after = diff.differences(_picture(before, {}), after, names)
        lines = summary.lines(before, context, outcome, changed, names)
        report.summary = [*lines, *report.summary]
        for warning in (
            *context.memory.warnings,
            *standby.warnings(before, context.world),
            *_warnings(context, changed if outcome.forecast else {}, outcome),
        ):
            report.warn(warning)


def _record_step(outcome: Outcome, names: diff.Names) -> Step | None:
    step, before, context = outcome.step, outcome.before, outcome.context
    keys = before and context and names.get(diff.change_of_variables(before.group.spec, context.group.spec))
    return replace(step, reason=f"{step.reason}; variables {keys}") if step and keys else step


def _retained(world: World, failed: Collection[int]) -> list[View]:
    """A member that could not go still uses what it would have left behind."""
    stuck = {it.number for it in world.members.values() if it.server and not it.stays and it.number in failed}
    return [shown for resource, shown in retention.retained(world) if shown["slot"] not in stuck]


def _pending(context: Context, outcome: Outcome) -> View:
    world = context.world
    added, acting, removing, recipes = [], [], [], []
    for number, wait in outcome.left.hooks:
        member = world.members[number]
        turn = next((it for it in member.turns if it.server and it.server.id == wait.ref), member.serving)
        shown = {**views.member(world, member, turn), "handle": wait.ref}
        recipe = giver(world.group, wanted_on(world, member, turn.server) if turn.server else "")
        if wait.on is On.ADDED_HOOK:
            served = bool(member.slot and member.slot.has_set_up(wait.ref))
            has_them = turn.server and (
                status.outlasted_its_trial(context, member, turn.server)
                or status.was_configured_warm(world, member, turn.server)
            )
            shown |= {"has_served": served, "needs_roles": not has_them, "warm": member.is_warm}
            added.append({**shown, "version": recipe.version})
        elif wait.on is On.ACTION_HOOK:
            acting.append(shown)
        elif context.intent.hold_removals:
            removing.append({**shown, "replaced": member.stays})
        else:
            continue
        recipes.append((wait.ref, recipe))
    schedule = [[world.group.member_name(number) for number in batch] for batch in outcome.left.batches]
    handed = {"vars": variables.handed_out(context, recipes)} if context.intent.key else {}
    hooks = {"added": added, "acting": acting, "removing": removing}
    return {**hooks, "batches": len(schedule), "schedule": schedule, **handed}


def _picture(world: World, expected: Mapping[int, Change]) -> View:
    """The state for a diff. `expected` are changes that have not happened yet."""
    members, group = {}, world.group
    own = {"version": group.source.version} if VERSIONS.of(group) else {}
    wanted = {**own, "launch_config_version": group.recipe.config_version}
    for number, member in world.members.items():
        change = expected[number].what if number in expected else None
        if change == "removed" or member.is_warm or not (member.server or change):
            continue
        seen = views.member(world, member, member.serving)
        members[member.name] = {key: seen[key] for key in (*wanted, "address", "protected", "standby")}
        members[member.name]["server"] = f"created {seen['created']}"
        if change in IN_PLACE:
            members[member.name] |= wanted
        elif change:
            members[member.name] |= {"server": "(new)", **wanted, "address": seen["address"] or "(new)"}
    settings = {**views.settings(group, world.kinds), **own} if group.state is State.PRESENT else {}
    return {**settings, "members": members}


def _warnings(context: Context, expected: Mapping[int, Change], outcome: Outcome) -> Iterator[str]:
    group, world = context.group, context.world
    if len(group.counted) > group.desired_capacity and not group.stopped:
        yield (
            f"Group '{group.name}' has {len(group.counted)} members, not {group.desired_capacity}, because protected "
            "and locked members are not removed, nor those on standby, nor those that are needed to keep it serving. "
            "The first run that can will remove them, unless you raise the size."
        )
    for member in world.members.values() if not context.intent.hold_removals else ():
        if member.slot and member.slot.hook_owed:
            yield (
                f"{member.name} is not removed until its removal hook has run. Run the role with its hooks again, "
                f"or go without by adding `lifecycle: {{released: [{member.name}]}}` to this task."
            )
    rolling = context.rolling
    only_stores = context.intent.names_version and not (rolling or context.intent.only_restores)
    if only_stores and (without := _without_application(world)):
        yield (
            f"The variables and roles of version {group.source.version} are stored, but have not reached "
            f"{listing(without)}, because group '{group.name}' has no `rolling_update`. To release them, deploy with "
            f"`rolling_update: {{}}`, or run the playbook `rollout` with `-e rollout_group={group.name}`."
        )
    for member in world.staying:
        if (
            rolling
            and member.server
            and routes.is_behind(context, member)
            and not updates.is_under_way(context, member)
        ):
            state = "is outdated" if world.outdated(member.server) else "has drifted"
            act = routes.act_of(routes.choose(context, rolling, member, member.server).route)
            if obstacle := held(world, member, act, surge=bool(budget.budgets(context)[1])):
                why = with_way_out(world, member, obstacle)
                yield f"{member.name} {state}, but the rollout passes over it because it is {why}"
    mended = {*expected, *(write.label.track for write in outcome.writes if outcome.forecast)}
    drifted: dict[str, list[str]] = {}
    for member in world.staying:
        as_it_is = (
            member.number not in mended
            and held(world, member, Act.SERVE) is not Hold.STANDBY
            and not updates.is_under_way(context, member)
        )
        if as_it_is and (found := drift.from_recipe(world, member)):
            drifted.setdefault(ROLES if list(found) == [ROLES] else drift.in_words(found), []).append(member.name)
    if from_other_files := drifted.pop(ROLES, None):
        yield (
            f"The roles on {listing(from_other_files)} came from other files than their version's, which is the drift "
            "`roles`. To mend it, deploy the files that you want."
        )
    for words_shown, members in drifted.items():
        yield (
            f"{'Each of ' * (len(members) > 1)}{listing(members)} differs from its recipe in: {words_shown}. "
            "It is left as it is. Undo the change, "
            "replace it with scaling_group_member, or run with `rollout: {drifted: true}`."
        )
    for copy in world.copies:
        yield (
            f"The {copy.noun} {copy.name} ({copy.id}) carries the mark of group '{group.name}' but is not the group's, "
            "so it is left alone. To end this warning, remove the `flotilla` mark from its metadata or description."
        )
    for kind in world.kinds.of(Reporter):
        yield from kind.warnings(context)


def _without_application(world: World) -> list[str]:
    """The members whose version has other variables or roles than the group's."""
    wanted = application_in(world.group.spec.digest)
    behind = ((it, it.server) for it in world.staying if it.server and world.outdated(it.server))
    return [it.name for it, server in behind if application_in(wanted_on(world, it, server)) != wanted]


def stored_size(report: Report) -> int | None:
    """The size that a run has left in the record or, in check mode, would."""
    shown = report.values.get("scaling_group")
    return shown["desired_capacity"] if shown and report.steps else None
