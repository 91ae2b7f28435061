# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The setting `max_age`. An older server is outdated, and a rollout does the rest."""

from __future__ import annotations

from ..._core.times import check_seconds
from ..model.group import Group
from ..model.world import MAX_AGE
from ..options.declaring import Declared, Declarer

_HOUR = 3600


class Ageing(Declarer):
    settings = (MAX_AGE,)

    def declare(self, task: Declared, group: Group) -> Group:
        seconds = task.options[MAX_AGE.name]
        if seconds is None:
            return group
        check_seconds(MAX_AGE.name, seconds)
        if 0 < seconds < _HOUR:
            task.warn(f"`max_age` is {seconds} s, so nearly every rollout replaces every member. For days, write 30d.")
        return MAX_AGE.set(group, seconds or None)
