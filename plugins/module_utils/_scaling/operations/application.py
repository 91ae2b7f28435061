# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a `scaling_group` task asks of the application: its variables, and the files of its roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..._cloud.connection import Cloud
from ..._core.errors import InvalidInput
from ..model.application import HAD
from ..model.group import Group
from ..model.spec import LaunchSpec, application_in
from ..options import application


def names_application(options: Mapping[str, Any]) -> bool:
    return bool(_files(options)) or application.parse_variables(options.get("vars")) is not None


def _files(options: Mapping[str, Any]) -> str:
    lifecycle = options["lifecycle"] or {}
    return str(lifecycle.get("fingerprint") or "") if lifecycle.get("release_roles") else ""


class AskedApplication:
    def __init__(self, cloud: Cloud, options: Mapping[str, Any]) -> None:
        self._cloud = cloud
        self._lifecycle = options["lifecycle"] or {}
        self._variables = application.parse_variables(options.get("vars"))
        self._files = _files(options)
        self.is_given = bool(self._files) or self._variables is not None
        self.objection: str | None = None
        """Set if the run may not take its version again."""

    def noted(self, group: Group) -> Group:
        return application.noting_files(group, self._files)

    def added_to(self, spec: LaunchSpec, stored: LaunchSpec, group: Group) -> LaunchSpec:
        """The recipe with the application. What the task leaves out of that is as in `stored`."""
        if self._variables and not (
            HAD.of(group) or self._lifecycle.get("hold_added") or self._lifecycle.get("hold_removals")
        ):
            raise InvalidInput(
                f"`vars` are for a group's roles, and group '{group.name}' has none. Deploy it with "
                "`scaled_service_roles`. For values that a server reads at boot, use `userdata` or `metadata`."
            )
        wanted = application.wanted(self._cloud.keys, group, stored, self._variables, self._files)
        taken = [group.spec, *([group.rejection.spec] if group.rejection else [])]
        overtaken = (wanted.id if wanted else "") not in [application_in(it.digest) for it in taken]
        self.objection = None
        if overtaken and group.spec.flavor_id and self._lifecycle.get("continues"):
            # Or two runs would take the group back and forth, batch by batch.
            self.objection = (
                f"Group '{group.name}' now has version {group.source.version}, with other variables or roles than this "
                "run's. Another run may have deployed that. Deploy again if you want yours."
            )
        return replace(spec, application=wanted) if wanted else spec
