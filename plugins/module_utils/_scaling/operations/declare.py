# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `scaling_group` asks for: the stored record with the task's options laid over it."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..._cloud.connection import Cloud
from ..._core.errors import InvalidInput, Refused
from ..._core.report import Report
from ..model.group import Group, Slot, Source, State
from ..model.marks import Role
from ..model.resources import Snapshot
from ..model.settings import rolling_for
from ..model.spec import LaunchSpec
from ..model.world import World
from ..options import settings
from ..options.names import config_name
from ..options.recipe import parse_recipe
from ..options.resolving import Resolver
from ..planners.capacity import check_bounds
from . import existence, launch_configs

NO_MAXIMUM = -1


class Declaration:
    def __init__(self, cloud: Cloud, options: Mapping[str, Any], report: Report) -> None:
        self._cloud = cloud
        self._options = options
        self._report = report
        self._name: str = options["name"]
        self._resolver = Resolver(cloud)
        self._uid = uuid.uuid4().hex
        self.one_off_rollout = None if options["rollout"] is None else settings.rollout_terms(options["rollout"])

    def decide(self, stored: Group | None, snapshot: Snapshot) -> Group:
        if self.one_off_rollout is not None:
            existence.require(self._name, stored, snapshot)
        new = stored is None or stored.state is not State.PRESENT
        if stored is None:
            existence.refuse_orphans(self._name, snapshot)
            stored = Group(self._name, self._uid)
        base = stored
        if new:  # what a deleted namesake retained is found again by its id
            base = Group(
                self._name, stored.uid, slots=stored.slots, had_volumes=stored.had_volumes, history=stored.history
            )
        group = self._with_settings(self._with_recipe(self._with_size(base, new=new), new=new), snapshot)
        settings.check_together(replace(group, rolling_update=rolling_for(group.rolling_update, self.one_off_rollout)))
        if group.placement != stored.placement and any(
            held.server for held in World(stored, snapshot).holdings.values()
        ):
            raise Refused(
                f"The `placement` of group '{self._name}' cannot change while it has members, because a server can "
                "join a server group only when it boots. Scale it to 0 first, or create another group."
            )
        return group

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

    def _with_recipe(self, group: Group, *, new: bool) -> Group:
        options, source = self._options, group.source
        if options["launch_spec"] is not None:
            spec = self._inline_recipe
            same = spec.digest == group.spec.digest
            if not same:
                self._resolver.check_new_recipe(spec)
            source = Source(None, source.version + (not same))
        elif name := options["launch_config"] or source.name:
            source, spec = self._named_recipe(group, config_name(name))
        elif new:
            raise InvalidInput(
                f"Group '{self._name}' does not exist, so it needs a `launch_config` or a `launch_spec`."
            )
        elif _parse_version(options["launch_config_version"]):
            raise InvalidInput(
                f"Group '{self._name}' has an inline `launch_spec`, whose earlier versions are not kept. "
                "To roll back, give the earlier `launch_spec`."
            )
        else:
            return group
        if spec.digest == group.spec.digest:
            return replace(group, source=replace(source, since=group.source.since))
        source = replace(source, since=int(self._cloud.compute.now()))
        return replace(group, spec=spec, source=source, had_volumes=group.had_volumes or spec.has_volumes)

    def _named_recipe(self, group: Group, name: str) -> tuple[Source, LaunchSpec]:
        asked = self._options["launch_config_version"]
        version = _parse_version(asked)
        stays_pinned = asked in (None, "") and group.source.pinned and group.source.name == name
        found = launch_configs.fetch(self._cloud, name, version)
        if found is None and self._options["launch_config"] is None and version is None:
            self._report.warn(f"Launch configuration '{name}' is gone. Group '{self._name}' goes on with its own copy.")
            return group.source, group.spec
        if found is None:
            raise InvalidInput(
                f"There is no launch configuration '{name}' in this project and region. Publish it with launch_config, "
                "in a run that is not in check mode."
            )
        if stays_pinned:
            if found[0] > group.source.version:
                self._report.warn(
                    f"Group '{self._name}' stays pinned to version {group.source.version} of '{name}'. "
                    f"`launch_config_version: latest` takes version {found[0]}."
                )
            return group.source, group.spec
        return Source(name, found[0], pinned=version is not None), found[1]

    @cached_property
    def _inline_recipe(self) -> LaunchSpec:
        return self._resolver.recipe(parse_recipe(self._options["launch_spec"]), self._options["launch_spec"])

    def _with_settings(self, group: Group, snapshot: Snapshot) -> Group:
        parsers: dict[str, Any] = {
            "floating_ip": lambda given: settings.floating_ip(given, group, snapshot, self._resolver),
            "security_group_rules": lambda given: settings.rules(given, self._resolver),
            "placement": lambda given: settings.placement(given, self._resolver),
            "availability_zones": lambda given: self._zones(given, group),
            "termination_policy": str,
            "rolling_update": settings.rolling_update,
            "health_check": settings.health_check,
            "heal": settings.heal,
        }
        given = {name: self._options[name] for name in parsers if self._options[name] is not None}
        return replace(group, **{name: parsers[name](value) for name, value in given.items()})

    def _zones(self, given: list[str], group: Group) -> tuple[str, ...]:
        zones = tuple(dict.fromkeys(zone.strip() for zone in given if zone.strip()))
        self._resolver.check_zones([zone for zone in zones if zone not in group.availability_zones])
        return zones


def decide_absence(name: str, stored: Group | None, snapshot: Snapshot, *, purge: bool) -> Group | None:
    if stored is None:
        marks = existence.orphans(name, snapshot)
        if not marks:
            return None
        had_volumes = any(mark.role in (Role.BOOT, Role.RETIRED_BOOT, Role.DATA) for mark in marks)
        stored = Group(name, min(mark.uid for mark in marks), had_volumes=had_volumes)
        stored = replace(stored, slots=tuple(Slot(number) for number in World(stored, snapshot).holdings))
    if stored.state is State.DELETED and not purge:
        return stored
    members = World(stored, snapshot).holdings.values()
    if protected := [held.name for held in members if held.slot and held.slot.protected]:
        raise Refused(
            f"Group '{name}' was not deleted, because it has protected members: {', '.join(protected)}. "
            "Lift that with scaling_group_member and `protected: false`."
        )
    if locked := [held.name for held in members if held.server and held.server.locked]:
        raise Refused(
            f"Group '{name}' was not deleted, because it has locked members: {', '.join(locked)}. Unlock them."
        )
    slots = tuple(replace(slot, leaving=True, hook_owed=False, replacement=None) for slot in stored.slots)
    return replace(stored, state=State.DELETING, desired_capacity=0, slots=slots)


def _parse_version(value: Any) -> int | None:
    """None for the latest."""
    text = "" if value is None else str(value).strip()
    if text in ("", "latest"):
        return None
    if not text.isdecimal() or int(text) < 1:
        raise InvalidInput(f"`launch_config_version` must be a version number or `latest`, not '{text}'.")
    return int(text)
