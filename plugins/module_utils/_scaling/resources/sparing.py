# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a task lets go is kept if either the stored settings or the task's own retain it."""

from __future__ import annotations

from ..model.context import Context
from ..model.group import Group
from ..model.phases import Recorder
from ..model.spared import SPARED
from ..options.declaring import Declared, Declarer
from ..policy import retention
from .floating_ip.model import FLOATING_IP, FloatingIps


class Sparing(Declarer, Recorder):
    settings = (SPARED,)

    def declare(self, task: Declared, group: Group) -> Group:
        stored, given = task.before.group, task.options[FLOATING_IP.name]
        if given and given["retain"] and not given["enabled"]:
            stored = FLOATING_IP.set(stored, FloatingIps(retain=True))
        if (stored.spec, FLOATING_IP.of(stored)) == (group.spec, FLOATING_IP.of(group)):
            return group
        return retention.sparing(task.before.with_group(group), stored)

    def note_saved(self, context: Context) -> Group:
        """What a member still uses follows the new settings from now on."""
        world = context.world
        if not SPARED.of(world.group):
            return world.group
        owed = {it.id for it, view in retention.retained(world)}
        return SPARED.set(world.group, SPARED.of(world.group) & owed)
