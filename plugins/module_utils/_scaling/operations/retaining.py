# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the options beside `state: absent` retain."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..._cloud.connection import Cloud
from ..._core.errors import InvalidInput
from ..model.group import Group
from ..model.spec import Disk
from ..model.world import World
from ..options.declaring import Declarer
from ..options.names import config_name
from ..policy import retention
from . import launch_configs


def as_asked(cloud: Cloud, options: Mapping[str, Any], world: World) -> Group:
    """The record of a group that is being deleted, which also keeps all that the task retains."""
    group = world.group
    if options["purge"] or not world.owned:
        return group
    boot, data = _disks(cloud, options)
    asked = replace(group, spec=replace(group.spec, boot_volume=boot, data_volumes=data))
    for kind in world.kinds.of(Declarer):
        asked = kind.retaining(options, asked)
    return retention.sparing(world, asked)


def _disks(cloud: Cloud, options: Mapping[str, Any]) -> tuple[Disk | None, tuple[Disk, ...]]:
    """The rest of the recipe is not looked at: its image may be gone, and that must not stop a deletion."""
    if spec := options["launch_spec"]:
        data = tuple(Disk(it["name"].strip(), it["size"], it["retain"]) for it in spec["data_volumes"] or ())
        return Disk("boot", 0, retain=not spec["terminate_volume"]), data
    version = str(options["launch_config_version"]).strip()
    with suppress(InvalidInput):
        if name := options["launch_config"]:
            found = launch_configs.fetch(cloud, config_name(name), int(version) if version.isdecimal() else None)
            if found:
                return found[1].boot_volume, found[1].data_volumes
    return None, ()
