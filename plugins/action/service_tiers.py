# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the module service_tiers, and shows its progress."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _whereabouts
from ..plugin_utils._progress import ProgressAction


class ActionModule(ProgressAction):
    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        task: Any = self._task
        result = super().run(tmp, task_vars)
        if result.get("changed") and not task.no_log:
            for tier in result.get("tiers", {}).values():
                _whereabouts.announce(tier)
        return result
