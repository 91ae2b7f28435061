# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps the version before in the record."""

from __future__ import annotations

from ..model.context import Context
from ..model.group import Group
from ..model.phases import Recorder
from ..options.declaring import Declared, Declarer
from ..policy import previous


class PreviousVersion(Declarer, Recorder):
    settings = (previous.PREVIOUS, previous.SERVED)

    def declare(self, task: Declared, group: Group) -> Group:
        return previous.noting_change(task.before, group)

    def note_saved(self, context: Context) -> Group:
        return previous.noting_service(context.world)
