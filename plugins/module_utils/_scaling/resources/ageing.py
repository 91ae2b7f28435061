# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The setting `max_age`. An older server is outdated, and a rollout does the rest."""

from __future__ import annotations

from ..._core.times import check_seconds
from ..model.group import Group, Setting
from ..model.snapshot import Server
from ..model.world import Owner, World
from ..options.declaring import Declared, Declarer

MAX_AGE: Setting[int | None] = Setting("max_age", int | None, None)
_HOUR = 3600


class Ageing(Declarer, Owner):
    settings = (MAX_AGE,)

    def declare(self, task: Declared, group: Group) -> Group:
        seconds = task.options[MAX_AGE.name]
        if seconds is None:
            return group
        check_seconds(MAX_AGE.name, seconds)
        if 0 < seconds < _HOUR:
            task.warn(f"`max_age` is {seconds} s, so nearly every rollout replaces every member. For days, write 30d.")
        return MAX_AGE.set(group, seconds or None)

    def misplaced(self, world: World, server: Server) -> str | None:
        most = MAX_AGE.of(world.group)
        return "it is older than `max_age`" if most and 0 < server.created < world.snapshot.notes.as_of - most else None
