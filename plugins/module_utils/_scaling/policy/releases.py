# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Safe releases: holding a canary, and returning to the stable version.

A rollout's target is always the group's recipe. A rollback makes the stable recipe the group's again, and from there on
it is a rollout like any other. Only what a held canary does to new servers is special, and `Context.site` has that.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ..._core.errors import Code
from ..model.context import Context
from ..model.group import Group, Release, RolledBack, Slot, Source
from ..model.handover import adopted_server
from ..model.phases import Recorder
from ..model.plan import ROLLOUT, Problem
from ..model.settings import HealthCheck, RollingUpdate
from ..model.spec import LaunchSpec
from ..model.update import ROLES, ROUTES, differences
from ..model.world import Member, Turn, World
from . import steps
from .health import Health, Verdict, judge, probe_key, prober_may_be_blind
from .holds import Act, Hold, held, is_out, is_waking
from .routes import EPHEMERAL_DISKS, ROOT_DISKS
from .status import Service, lacks_setup, lacks_traffic, status_of, was_sick

_VERSION_AT_FAULT = (Code.UNHEALTHY, Code.BOOT_FAILED, Code.MOVE_FAILED)
"""A quota, a lock or a service that is down says nothing about a version, and would stop the way back too."""


def declared(world: World, rolling: RollingUpdate | None, earlier: Group) -> Group:
    """The record with the release that a task's terms begin, go on with or end. `earlier` is from before the task."""
    group = world.group
    if rolling is None or group.returning:
        return group
    if rolling.canary is None and not rolling.is_stepped and not rolling.rolls_back(group.spec):
        return replace(group, release=None)
    check = replaced_check(earlier, group)
    if release := group.release:
        still = release.shrunk and rolling.canary == release.terms.canary
        return replace(group, release=replace(release, terms=rolling, shrunk=still, check=release.check or check))
    stable = _most_run(world)
    return replace(group, release=Release(stable, earlier.source.name, rolling, check=check) if stable else None)


def replaced_check(earlier: Group, group: Group) -> HealthCheck | None:
    """The earlier version's health check, if a task has given the group another version with another check."""
    moved = (
        group.spec.digest != earlier.spec.digest
        and earlier.check.probes
        and probe_key(group.check) != probe_key(earlier.check)
    )
    return earlier.health_check if moved else None


def without_effect(world: World, rolling: RollingUpdate | None) -> str | None:
    if not rolling or world.group.release or not (rolling.rollback or rolling.canary is not None or rolling.is_stepped):
        return None
    if not any(
        it.server and not it.server.stillborn and not world.has_current_recipe(it.server) for it in world.staying
    ):
        return None
    return (
        f"Group '{world.group.name}' has no stable version: most members run the new one already, or one whose recipe "
        f"it no longer has. So nothing is {'verified or ' * rolling.is_stepped}rolled back, and new members get "
        "the new version."
    )


def _most_run(world: World) -> str | None:
    """The digest of the recipe that most members run. None if that is the group's own, or is lost."""
    counts: Counter[str | None] = Counter()
    for server in (it.server for it in world.staying if it.server and it.server.launched):
        recipe = world.recipe_of(server)
        counts[recipe.spec.digest if recipe and not world.has_current_recipe(server) else None] += 1
    return max(counts, key=lambda digest: (counts[digest], digest is not None), default=None)


def runs_new_version(world: World, member: Member) -> bool:
    return member.server is not None and not member.server.stillborn and world.has_current_recipe(member.server)


def is_withheld(context: Context, member: Member) -> bool:
    """Whether giving it traffic would bring back a version that the group has left, and clients no longer get.

    That version is still better than nobody, and than a member that the way back can never take.
    """
    world, server = context.world, member.server
    if not (world.group.returning and server and world.outdated(server) and lacks_traffic(world, member)):
        return False
    if held(world, member, Act.REPLACE) not in (None, Hold.BUSY):
        return False
    statuses = [status_of(context, it) for it in world.staying if it.server and not is_out(world, it)]
    own = world.recipe_of(server)
    if own and not own.version and server.id == adopted_server(world.group, member.number):  # it has come like that
        return False
    if any(it.is_reached for it in statuses if it.member.server and world.recipe_of(it.member.server) == own):
        return False
    back = (it for it in statuses if runs_new_version(world, it.member))
    return any(it.service >= Service.UNSURE or is_waking(it.member) for it in back)


def is_begun(world: World) -> bool:
    release = world.group.release
    return bool(release and release.proof.begun) and any(runs_new_version(world, it) for it in world.staying)


def is_armed(context: Context) -> bool:
    """Whether a failure of the new version makes this run go back."""
    rolling, group = context.rolling, context.group
    return rolling is not None and would_roll_back(group, rolling)


def would_roll_back(group: Group, rolling: RollingUpdate) -> bool:
    if group.stable is None or group.returning or not rolling.rolls_back(group.spec):
        return False
    if differs_only_in_files(group):  # the way back would run the very roles that have failed
        return False
    return bool(rolling.rollback) or rolling.method != "auto" or not _costs_disks(group, group.stable.spec)


def differs_only_in_files(group: Group) -> bool:
    """Whether nothing but the files of its roles tells the group's version from the one that it is to replace."""
    earlier = group.stable or (group.former_recipes[-1] if group.former_recipes else None)
    return earlier is not None and differences(earlier.spec, group.spec) == [ROLES]


def _costs_disks(group: Group, stable: LaunchSpec) -> bool:
    """Whether members keep their servers on the way out, and would lose them on the way back."""
    if not set(differences(stable, group.spec)) <= ROUTES.keys():
        return False
    local = (EPHEMERAL_DISKS.of(group), {} if stable.boot_volume else ROOT_DISKS.of(group))
    return any(disks.get(stable.flavor_id, 0) < disks.get(group.spec.flavor_id, 0) for disks in local)


def speaks_against_it(context: Context, member: Member, turn: Turn) -> Verdict | None:
    """The verdict on a server that the group's version has made unhealthy, as far as can be told."""
    server = turn.server
    if not (server and server.launched and context.world.has_current_recipe(server)):
        return None
    if lacks_setup(context, member, server) or (turn is member.serving and was_sick(member)):
        return None
    verdict = judge(context, member, turn)
    return verdict if verdict.health is Health.UNHEALTHY else None


def known_fault(context: Context) -> Problem | None:
    """Why the new version has failed already, by the caller's word or by the members' health."""
    if not is_armed(context):
        return None
    if (judged := context.intent.judgement) and judged.code is Code.UNHEALTHY:
        return Problem(judged.message, judged.code)
    world, intent, blind = context.world, context.intent, _reaches_neither_version(context)
    for member in world.staying:
        for turn in member.turns:
            server = turn.server
            if server and server.unconfirmed and server.id in intent.failed:
                return Problem(f"The roles or the hook for {member.name} failed after its resize.", Code.HOOK_FAILED)
            if not server or not server.launched or not world.has_current_recipe(server) or is_out(world, member):
                continue
            if server.id in intent.failed:
                return Problem(f"The roles or the hook for {member.name} failed.", Code.HOOK_FAILED)
            if (verdict := speaks_against_it(context, member, turn)) and not (blind and server.runs):
                return Problem(f"{member.name} is unhealthy on it ({verdict.detail}).", Code.UNHEALTHY)
    return None


def sick_member(context: Context, members: Iterable[Member]) -> Problem | None:
    """The first of these that the group's version has made unhealthy."""
    for member in members if not _reaches_neither_version(context) else ():
        if verdict := speaks_against_it(context, member, member.serving):
            return Problem(f"{member.name} is unhealthy ({verdict.detail}).", Code.UNHEALTHY)
    return None


def met_fault(context: Context) -> Problem | None:
    """The first of this run's failures that is the new version's."""
    memory, slots = context.memory, {slot.number: slot for slot in context.group.staying}
    for track, problem in memory.causes.items() if is_armed(context) else ():
        slot = slots.get(track)
        if problem.code is Code.UNHEALTHY and _reaches_neither_version(context):
            continue
        if slot and slot.is_rolling and (problem.code is Code.NO_HOST or track in memory.put_back):
            return problem
        tried = not problem.refuses if track == ROLLOUT else slot and _has_tried_it(context, slot)
        if problem.code in _VERSION_AT_FAULT and tried:
            return problem
    return None


def _has_tried_it(context: Context, slot: Slot) -> bool:
    """A member that still runs an earlier version may fail too, as when it is started with its group."""
    server = context.world.members[slot.number].server
    earlier = server and server.launched and not context.is_new(server) and not context.world.has_current_recipe(server)
    kept = context.group.gets_stable(slot) or (slot.replacement and slot.replacement.keeps)
    return not kept and (slot.is_rolling or not earlier)


def _reaches_neither_version(context: Context) -> bool:
    """Then the fault may be in the way to the members, and the way back would fail its checks too."""
    world, probes = context.world, context.memory.probes
    probed = (it for it in world.staying if it.server and it.server.id in probes)
    return prober_may_be_blind(context) and not all(runs_new_version(world, it) for it in probed)


def rolled_back(context: Context, fault: Problem) -> Group:
    rejection = RolledBack(context.group.spec, context.group.source, fault.message[:500], fault.code.value)
    return returned(context.world, rejection, context.memory.now)


def returned(world: World, rejection: RolledBack, now: float) -> Group:
    """The record with the stable recipe as the group's, and the one that it leaves set aside."""
    group, stable, release = world.group, world.group.stable, world.group.release
    if stable is None or release is None:
        return group
    for kind in world.kinds.of(Recorder):
        group = kind.roll_back(world.with_group(group))
    return replace(
        group,
        health_check=release.check or group.health_check,
        spec=stable.spec,
        source=Source(release.launch_config, stable.version, since=int(now)),
        former_recipes=tuple(it for it in group.recipes.values() if it != stable),
        rejection=rejection,
        refusal=None,
        slots=tuple(replace(it, replacement=None) if it.is_rolling else it for it in group.slots),
    )


def failure(context: Context) -> Problem | None:
    """What a task fails with that asks for a version that is rolled back, by this run or by an earlier one."""
    group, rejection = context.group, context.group.rejection
    if rejection is None or not context.intent.roll or (rejection.reported and not context.intent.names_version):
        return None
    if rejection.reported:
        fate = "was undone." if rejection.undone else f"was rolled back. {rejection.reason}"
        return Problem(
            f"Group '{group.name}' stays on version {group.source.version}, because version {rejection.source.version} "
            f"{fate} Give it another version, or try that one again with {_asking_again(rejection)}.",
            Code.ROLLED_BACK,
            refuses=not (group.returning or context.intent.resumes),
        )
    went = "could not go all the way back" if context.memory.problems else "went back"
    files = rejection.spec.roles
    left = (
        " The way back had the failed version's role files, since the group keeps none. If the fault is in those, it "
        "is still there: deploy the earlier files."
    ) * bool(files and files == context.intent.fingerprint and group.spec.roles not in ("", files))
    return Problem(
        f"Version {rejection.source.version} has failed, and group '{group.name}' {went} to version "
        f"{group.source.version}. {rejection.reason}{left} Give it another version, or try that one again with "
        "`rollout`.",
        Code(rejection.code),
    )


def _asking_again(rejection: RolledBack) -> str:
    if not rejection.undone:
        return "`rollout: {}` or the playbook `rollout`"
    if rejection.source.name is None:
        return "`rollout: {}` beside its `launch_spec`"
    named = f"launch_config={rejection.source.name}"
    return f"`rollout: {{}}` beside `launch_config`, or the playbook `rollout` with `-e rollout_{named}`"


def reported(group: Group) -> Group:
    return replace(group, rejection=group.rejection and replace(group.rejection, reported=True))


def all_are_canaries(world: World) -> bool:
    """Then there is nothing left to hold back, unless the others have gone by a scale-in."""
    whole = world.staying and world.group.release and not world.group.release.shrunk
    return bool(whole) and all(runs_new_version(world, it) for it in world.staying)


def settle(context: Context) -> Group:
    """The record without a release that is over. Members that a rollout passes over keep only a way back open."""
    group, world = context.group, context.world
    if group.release is None or context.rolling is None or any(it.is_rolling for it in group.slots):
        return group
    if steps.verify(group) and is_begun(world):  # the last step is judged while there is a way back
        return group
    if group.holds_canary:
        over = all_are_canaries(world)
    else:
        left = (it for it in world.staying if not runs_new_version(world, it))
        over = all(held(world, it, Act.REPLACE) and not (group.returning and it.server) for it in left)
    return replace(group, release=None) if over else group
