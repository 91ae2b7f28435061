# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `scaling_group` asks for: the stored record with the task's options laid over it."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..._cloud.connection import Cloud
from ..._cloud.keyring import Locked
from ..._core.errors import InvalidInput, Refused
from ..._core.progress import say
from ..._core.report import Report
from ..model.group import Group, Power, Slot, Source, State
from ..model.kinds import Kinds
from ..model.plan import Question
from ..model.settings import RollingUpdate, rolling_for
from ..model.snapshot import Server
from ..model.spec import LaunchSpec, Recipe, application_in
from ..model.world import World
from ..options import action, settings, userdata
from ..options.application import numbered, with_lost_applications, without_applications
from ..options.declaring import Declared, Declarer
from ..options.names import config_name
from ..options.recipe import NOT_JSON, is_same_but_for_json, parse_recipe, without_effect
from ..options.resolving import Resolver
from ..options.steps import following, laid_over
from ..policy import advice, releases, retention, steps
from ..policy.capacity import check_bounds
from ..policy.holds import WAYS_OUT, Act, Hold, held
from ..resources.registry import KINDS
from . import existence, given_back, launch_configs, recovery, undo
from .application import AskedApplication, names_application

Upcoming = Callable[[], Mapping[str, tuple[int, LaunchSpec]]]
"""Asked before each decision: by name, the launch configurations' versions that a forecast takes as published."""

NO_MAXIMUM = -1
_OWN_SETTINGS = (
    *("desired_capacity", "initial_capacity", "min_size", "max_size", "power"),
    *("availability_zones", "termination_policy", "rolling_update", "health_check", "heal"),
)


class Declaration:
    def __init__(self, cloud: Cloud, options: Mapping[str, Any], report: Report, upcoming: Upcoming = dict) -> None:
        self.resolver = Resolver(cloud)
        self.action = action.asked(options)
        self.terms = None if options["rollout"] is None else settings.rollout_terms(options["rollout"])
        self.one_off_rollout = None if self.action else self.terms
        self.undoes = undo.is_asked(options)
        self._application = AskedApplication(cloud, options)
        self.releases = not self.action and _names_version_or_rollout(options)
        """Only such a task takes a version, or promotes one."""
        self.rolls = self.releases or (not self.action and _asks_for_the_stored_version(options))
        self._cloud = cloud
        self._options = options
        self._report = report
        self._name: str = options["name"]
        self._uid = uuid.uuid4().hex
        self._upcoming = upcoming
        self._unpublished: Mapping[str, tuple[int, LaunchSpec]] = {}

    def decide(self, stored: Group | None, before: World) -> Group:
        self._unpublished = self._upcoming()
        if stored is None and (lost := existence.orphans(before)):
            if not (self._options["launch_spec"] or self._options["launch_config"]):
                existence.refuse_orphans(before)
            stored = recovery.rebuilt(lost, self.resolver, self._options, self._report.warn)
            before = before.with_group(stored)
        if self.terms is not None:
            existence.require(stored, before)
        new = stored is None or stored.state is not State.PRESENT
        group = stored if stored and not new else self.blank(stored, before)
        group = self._application.noted(self._with_size(group, new=new))
        releasing = self.releases and not self._only_changes_terms(group)
        options = self._options
        if self.undoes:
            group = self._undone(before.with_group(group))
        elif new or releasing:
            group = self._with_recipe(group, before, new=new)
        if releasing and group.rejection and not self.undoes:  # what came with that version was rolled back with it
            options = {**options, "health_check": None, "load_balancers": None}
        group = self._with_settings(group, options)
        task = Declared(options, self.one_off_rollout, before, self.resolver, self._report.warn)
        for kind in before.kinds.of(Declarer):
            group = kind.declare(task, group)
        group = following(group, before.group, options["rolling_update"])
        if rolling := rolling_for(group.rolling_update, self.one_off_rollout):
            rolling = laid_over(steps.kept(group, rolling), options["rollout"] or {})
            settings.checked(rolling)
            group = self._with_former_recipes(before.with_group(group))
        elif before.group.returning and not group.returning:  # the terms of an aborted release bind no later version
            group = replace(group, release=None)
        if releasing or (self.rolls and not group.holds_canary):
            group = steps.noting_start(releases.declared(before.with_group(group), rolling, before.group), before.group)
            if warning := releases.without_effect(before.with_group(group), rolling):
                self._report.warn(warning)
        if group.spec.nics != before.group.spec.nics:
            self.resolver.learn_names([nic.network_id for nic in (*group.spec.nics, *before.group.spec.nics)])
        if group.availability_zones and group.spec.availability_zone and task.gives_recipe(group):
            self._report.warn(
                f"The configuration's `availability_zone` has no effect in group '{self._name}', which has "
                "`availability_zones`."
            )
        return group if group.availability_zones == before.group.availability_zones else replace(group, refusal=None)

    def _undone(self, world: World) -> Group:
        terms = rolling_for(world.group.rolling_update, self.one_off_rollout) or RollingUpdate()
        continues = bool((self._options["lifecycle"] or {}).get("continues"))
        group = undo.decide(self._cloud, world, terms, continues=continues)
        line = f"{self._name} is back on version {group.recipe.version} already, and an undo goes no further"
        if not (group.returning or continues or line in self._report.summary):
            self._report.summary.append(line)
        return group

    def objection(self) -> str | None:
        """Why the task cannot go on, although what it reports has to be noted."""
        return self._application.objection

    def _only_changes_terms(self, group: Group) -> bool:
        """Beside a canary that one `rollout` holds, a task with `rolling_update` alone says nothing of that canary."""
        stored, given = group.rolling_update, self._options["rolling_update"] or {}
        own = group.holds_canary and not (stored and stored.canary is not None) and given.get("canary") is None
        return own and not _names_version_or_rollout({**self._options, "rolling_update": None})

    def blank(self, stored: Group | None, before: World) -> Group:
        """A new group. What a deleted namesake retained is found again by its id."""
        group = stored or Group(self._name, self._uid)
        kept = {it.name: it.of(group) for it in before.kinds.settings if not it.option and it.name in group.settings}
        return Group(self._name, group.uid, slots=group.slots, history=group.history, settings=kept)

    def _with_size(self, group: Group, *, new: bool) -> Group:
        options = self._options
        low = group.min_size if options["min_size"] is None else options["min_size"]
        high = group.max_size if options["max_size"] is None else options["max_size"]
        high = None if high == NO_MAXIMUM else high
        desired, initial = options["desired_capacity"], options["initial_capacity"] if new else None
        check_bounds(low, high, desired_capacity=desired, initial_capacity=initial)
        group = replace(group, min_size=low, max_size=high)
        size = next(it for it in (desired, initial, group.desired_capacity) if it is not None)
        return replace(group, desired_capacity=group.clamp(size))

    def _with_recipe(self, group: Group, before: World, *, new: bool) -> Group:
        known = before.group if new else group  # a deleted namesake's resources may be made from its recipes
        rejection, names_recipe = group.rejection, _names_recipe(self._options)
        # What a task leaves out beside a new application is as it serves, and not as it was rolled back.
        repeats = rejection and (names_recipe or not self._application.is_given)
        asked = replace(group, spec=rejection.spec, source=rejection.source) if rejection and repeats else group
        source, spec = self._wanted_recipe(without_applications(asked), without_applications(known), new=new)
        spec = self._application.added_to(spec, self._version_meant(group, spec), group)
        if self._application.objection:
            return group
        marks = [it.mark for it in before.own(Server) if it.mark]
        group, recipe = numbered(userdata.shared_with(group, spec), Recipe(spec, source.version), marks)
        group = self._taking(group, replace(source, version=recipe.version), recipe.spec)
        return with_lost_applications(group, marks)

    def _version_meant(self, group: Group, spec: LaunchSpec) -> LaunchSpec:
        """The one whose application goes with the recipe, as far as the task leaves that out.

        To name the stable recipe is to abort a release whole. The recipe that was rolled back stands for that version,
        and not for a mixture that nobody has asked for.
        """
        options, own = self._options, spec.digest == group.spec.bare.digest
        pins = bool(_parse_version(options["launch_config_version"]))
        if self._application.is_given:
            return group.spec
        if group.stable and spec.digest == group.stable.spec.bare.digest and (pins or not own):
            return group.stable.spec
        if group.rejection and spec.digest == group.rejection.spec.bare.digest and not (pins and own):
            return group.rejection.spec
        return group.spec

    def _taking(self, group: Group, source: Source, spec: LaunchSpec) -> Group:
        rejection = group.rejection
        named = any(self._options.get(it) not in (None, "") for it in undo.NAME_A_VERSION)
        again = rejection and rejection.reported and self.one_off_rollout is not None and (named or not group.undone)
        if rejection and spec.digest == rejection.spec.digest and not again:
            source, spec = (
                replace(source, since=rejection.source.since),
                replace(rejection.spec, config_version=spec.config_version),
            )
            return replace(group, rejection=replace(rejection, source=source, spec=spec))
        if spec.digest == group.spec.digest:
            spec = replace(group.spec, config_version=spec.config_version)
            return replace(group, spec=spec, source=replace(source, since=group.source.since), rejection=None)
        source = replace(source, since=int(self._cloud.compute.now()))
        former = tuple(it for it in group.recipes.values() if it.spec.digest != spec.digest and it.spec.flavor_id)
        return replace(group, spec=spec, source=source, former_recipes=former, refusal=None, rejection=None)

    def _wanted_recipe(self, group: Group, known: Group, *, new: bool) -> tuple[Source, LaunchSpec]:
        options, source = self._options, group.source
        if options["launch_spec"] is not None:
            spec = self._given_recipe(group if new else known)  # after a rollback, `group` lacks the stable recipe
            own = userdata.in_clear(self._cloud.keys, group.spec) if spec.userdata else group.spec
            if not isinstance(own, Locked) and is_same_but_for_json(own, spec):
                spec = group.spec
                self._report.warn(f"Group '{self._name}' {NOT_JSON}")
            else:
                spec = self._sealed(spec, known, self._name)
            same = spec.digest == group.spec.digest
            if not same:
                self.resolver.check_new_recipe(spec)
            source = Source(None, source.version + (not same))
        elif name := options["launch_config"] or source.name:
            source, spec = self._named_recipe(group, config_name(name))
            spec = spec if spec is group.spec else self._sealed(spec, known, config_name(name))
        elif new:
            raise InvalidInput(
                f"Group '{self._name}' does not exist, so it needs a `launch_config` or a `launch_spec`."
            )
        elif _parse_version(options["launch_config_version"]):
            raise InvalidInput(
                f"Group '{self._name}' has an inline `launch_spec`, whose versions have no names. "
                f"Go back with {advice.UNDO}."
            )
        else:
            spec = group.spec
        return source, spec

    def _sealed(self, spec: LaunchSpec, known: Group, scope: str) -> LaunchSpec:
        return userdata.for_group(self._cloud, spec, known, scope, self._report.warn)

    def _named_recipe(self, group: Group, name: str) -> tuple[Source, LaunchSpec]:
        asked, own = self._options["launch_config_version"], (group.source, group.spec)
        version, same_name = _parse_version(asked), group.source.name == name
        if same_name and version == group.source.version:  # the group's own copy will do, should that version be gone
            with suppress(InvalidInput):
                if found := self._fetch(name, version):
                    return Source(name, found[0], pinned=True), found[1]
            return replace(group.source, pinned=True), group.spec
        found = self._fetch(name, version)
        if found is None and self._options["launch_config"] is None and version is None:
            self._report.warn(f"Launch configuration '{name}' is gone. Group '{self._name}' goes on with its own copy.")
            return own
        if found is None:
            raise InvalidInput(
                f"There is no launch configuration '{name}' in this project and region. Publish it with launch_config, "
                "in a run that is not in check mode."
            )
        if same_name and asked in (None, "") and group.source.pinned:
            line = f"{self._name} stays pinned to version {group.source.version} of {name}; the latest is {found[0]}"
            if found[0] > group.source.version and line not in self._report.summary:
                self._report.summary.append(line)
                say(line)
            return own
        if same_name and version is None and found[0] < group.source.version:
            self._report.warn(
                f"Launch configuration '{name}' has lost version {group.source.version}. Group '{self._name}' goes on "
                f"with its own copy of it. Publish it again, or go back with `launch_config_version: {found[0]}`."
            )
            return replace(group.source, pinned=False), group.spec
        return Source(name, found[0], pinned=version is not None), found[1]

    def _fetch(self, name: str, version: int | None) -> tuple[int, LaunchSpec] | None:
        if (unpublished := self._unpublished.get(name)) and version in (None, unpublished[0]):
            return unpublished
        return launch_configs.fetch(self._cloud, name, version)

    def look_ahead(self) -> None:
        """Begin to resolve an inline recipe, so that this does not wait for the group to be read."""
        if (options := self._options["launch_spec"]) is not None and not given_back.is_given_back(options):
            self._inline_recipe.done()

    def answers(self, kinds: Kinds) -> dict[Question[Any], Any]:
        """What the planners would otherwise ask the cloud again."""
        return {key: it for kind in kinds.of(Declarer) for key, it in kind.answers(self.resolver).items()}

    @cached_property
    def _inline_recipe(self) -> Future[LaunchSpec]:
        return self._cloud.executor(1).submit(self._resolved, self._options["launch_spec"])

    def _given_recipe(self, group: Group) -> LaunchSpec:
        if given_back.is_given_back(options := self._options["launch_spec"]):
            return self._resolved(given_back.as_written(self._cloud, options, group))
        return self._inline_recipe.result()

    def _resolved(self, options: Mapping[str, Any]) -> LaunchSpec:
        for warning in without_effect(options):
            self._report.warn(warning)
        return self.resolver.recipe(parse_recipe(options), options)

    def _with_former_recipes(self, world: World) -> Group:
        """A record of format 1 does not hold what its outdated members run, but their launch configuration may."""
        group = world.group
        marks = (it.server.mark for it in world.staying if it.server and not world.recipe_of(it.server))
        wanted = {(mark.version, mark.key) for mark in marks if mark and mark.version and not application_in(mark.key)}
        for version, digest in sorted(wanted) if group.source.name else ():
            with suppress(InvalidInput):
                found = launch_configs.fetch(self._cloud, group.source.name or "", version)
                spec = found and userdata.sealed(self._cloud.keys, found[1], group.source.name or "")
                if spec and spec.digest == digest:
                    group = replace(group, former_recipes=(Recipe(spec, version), *group.former_recipes))
        return group

    def _with_settings(self, group: Group, options: Mapping[str, Any]) -> Group:
        parsers: dict[str, Any] = {
            "availability_zones": lambda given: self._zones(given, group),
            "termination_policy": str,
            "power": Power,
            "rolling_update": settings.rolling_update,
            "health_check": settings.health_check,
            "heal": settings.heal,
        }
        given = {name: options[name] for name in parsers if options[name] is not None}
        return replace(group, **{name: parsers[name](value) for name, value in given.items()})

    def _zones(self, given: list[str], group: Group) -> tuple[str, ...]:
        zones = tuple(dict.fromkeys(zone.strip() for zone in given if zone.strip()))
        self.resolver.check_zones([zone for zone in zones if zone not in group.availability_zones])
        return zones


def _names_recipe(options: Mapping[str, Any]) -> bool:
    return any(options[it] not in (None, "") for it in ("launch_config", "launch_config_version", "launch_spec"))


def _names_version_or_rollout(options: Mapping[str, Any]) -> bool:
    named = _names_recipe(options) or names_application(options) or options["rollout"] is not None
    return named or bool((options["rolling_update"] or {}).get("enabled"))


def _asks_for_the_stored_version(options: Mapping[str, Any]) -> bool:
    """Whether a task says where members belong, or names the group alone, which is to finish all that is left."""
    names = (*_OWN_SETTINGS, *(it.name for it in KINDS.settings if it.option))
    given = {name for name in names if options.get(name) is not None}
    return not given or not given.isdisjoint(("availability_zones", "fixed_ips"))


def decide_absence(stored: Group | None, before: World, *, purge: bool) -> Group | None:
    world = before if stored else existence.to_delete(before)
    if world is None:
        return None
    if stored is None:
        stored = replace(world.group, slots=tuple(Slot(number) for number in world.members))
    elif stored.state is State.DELETED and retention.needs_record(world) and not (purge and world.owned):
        return stored
    holds = {it.name: hold for it in world.members.values() if (hold := held(world, it, Act.REMOVE))}
    for hold in holds.values():
        named = ", ".join(name for name, it in holds.items() if it is hold)
        which = f"members {hold}" if hold is Hold.STANDBY else f"{hold} members"
        raise Refused(f"Group '{stored.name}' was not deleted, because it has {which}: {named}. {WAYS_OUT[hold]}")
    slots = tuple(
        replace(slot, leaving=True, surplus=False, hook_owed=False, replacement=None) for slot in stored.slots
    )
    return replace(stored, state=State.DELETING, desired_capacity=0, slots=slots)


def _parse_version(value: Any) -> int | None:
    """None for the latest."""
    text = "" if value is None else str(value).strip()
    if text.lower() in ("", "latest"):
        return None
    if not text.isdecimal() or int(text) < 1:
        raise InvalidInput(f"`launch_config_version` must be a version number or `latest`, not '{text}'.")
    return int(text)
