# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The tiers of one task, with their logins and what they know of each other."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from .._cloud.connection import Cloud
from .._core.errors import Code, FlotillaError, InvalidInput
from .._core.report import Report
from .._scaling.operations import launch_configs, neighbours
from .._scaling.options.names import config_name
from . import connection, launch_config_tasks
from .runner import Call, attempt
from .scaling_tasks import Seam
from .tier_options import Tier

T = TypeVar("T")
LogIn = Callable[[Call], Cloud]


class Tiers:
    def __init__(self, task: Call, seam: Seam, log_in: LogIn) -> None:
        self.all: list[Tier] = task.params["tiers"]
        names = [it.name for it in self.all]
        if twice := next((it for it in names if it and names.count(it) > 1), None):
            raise InvalidInput(f"There are two tiers named '{twice}'.")
        self.described = list(dict.fromkeys([*filter(None, names), *task.params["described"]]))
        self.seam = seam
        self._log_in = log_in
        self._check_mode = task.check_mode
        self._logins: dict[str, Call | FlotillaError] = {}

    def login(self, params: Mapping[str, Any]) -> Call:
        """One for each cloud, however many tiers are in it. A failed one is not tried again."""
        key = json.dumps([connection.sdk_settings(params), params["sdk_log_path"]], sort_keys=True, default=str)
        if key not in self._logins:
            call = Call(dict(params), self._check_mode, Report())
            self._logins[key] = attempt(lambda it: setattr(it, "cloud", self._log_in(it)), call) or call
        if isinstance(found := self._logins[key], FlotillaError):
            raise found
        return found

    def call(self, params: dict[str, Any], view: Callable[[Cloud], Cloud], *, check_mode: bool) -> Call:
        """As if a module were called with these options."""
        login = self.login(params)
        call = Call(params, check_mode, Report(), login.place)
        call.cloud = view(login.cloud)
        return call

    def beside(self, tier: Tier) -> list[Tier]:
        """Those in its project and region, in order, with itself."""
        return [it for it in self.all if not it.mistake and self._place(it) == self._place(tier)]

    def _place(self, tier: Tier) -> tuple[str, str] | None:
        try:
            cloud = self.login(tier.group).cloud
        except FlotillaError:  # that is the failure of its own turn
            return None
        return cloud.project_id, cloud.region

    def named_by(self, cloud: Cloud, tier: Tier) -> list[str]:
        """The other tiers that its rules name."""
        return [] if tier.absent or tier.mistake else neighbours.named(cloud, tier.group, self.described)

    def check_names(self, cloud: Cloud, tier: Tier) -> None:
        """Refuses a rule between tiers that could admit nobody."""
        named = self.named_by(cloud, tier)
        for other in self.all:
            if other.name in named and not other.mistake and self._place(other) not in (None, self._place(tier)):
                raise InvalidInput(
                    f"`remote_group` names the tier '{other.name}', which is in another project or region."
                )
        if len(self.described) > 1 and not tier.group["security_group_rules"]:
            known = [it for it in self.beside(tier) if it.absent or it.group["security_group_rules"] is not None]
            naming = [it.name for it in known if tier.name in self.named_by(cloud, it)]
            unknown = set(self.described) - {it.name for it in known}
            neighbours.require_rules(cloud, tier.group, naming, unknown)

    def failure(self, tier: Tier, error: FlotillaError) -> FlotillaError:
        """A message about an option does not say whose it is."""
        if error.code is Code.INVALID_INPUT and (tier.mistake or len(self.described) > 1):
            return FlotillaError(f"Tier '{tier.name}': {error.cause}", code=error.code, unchanged=error.unchanged)
        return error


def carried_out(operation: Callable[[Call], T], call: Call) -> T:
    """With the checks that every module makes of `timeout`."""
    results: list[T] = []
    if failure := attempt(lambda it: results.append(operation(it)), call):
        raise failure
    return results[0]


def publish(call: Call) -> launch_configs.Publication:
    return carried_out(launch_config_tasks.publish, call)


def withdraw(call: Call, after: Collection[str]) -> bool:
    """Delete the launch configuration, unless a group other than those uses it. Returns whether that writes."""
    name = config_name(call.params["name"])
    return launch_configs.delete(
        call.cloud, name, call.report, check_mode=call.check_mode, timeout=call.timeout, after=after
    )


def joined(before: Report, group: Report, after: Report) -> Report:
    """The group's report, with what was done around it."""
    parts = (before, group, after)
    whole = replace(
        group,
        steps=[it for part in parts for it in part.steps],
        summary=[it for part in parts for it in part.summary],
        warnings=list(dict.fromkeys(it for part in parts for it in part.warnings)),
    )
    for part in (it for it in (before, after) if it.steps and (it.before or it.after)):
        whole.before, whole.after = {**whole.before, "published": part.before}, {**whole.after, "published": part.after}
    return whole
