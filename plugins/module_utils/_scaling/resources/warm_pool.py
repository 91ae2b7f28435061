# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The option `warm_pool`, and what results show of it."""

from __future__ import annotations

from ..._core.errors import InvalidInput
from ..model.application import version_run
from ..model.context import Context
from ..model.group import MOST_MEMBERS, Group
from ..model.observing import Reporter
from ..model.phases import Recorder
from ..model.plan import Plan
from ..model.warm import WARM_FAILURE, WARM_POOL, WarmPool
from ..model.world import View, World
from ..options.declaring import Declared, Declarer
from ..policy import warm


class WarmServers(Declarer, Recorder, Reporter):
    settings = (WARM_POOL, WARM_FAILURE)

    def declare(self, task: Declared, group: Group) -> Group:
        given = task.options[WARM_POOL.name]
        if given is None:
            return group
        if given["enabled"] and (given["size"] is None or not 0 <= given["size"] <= MOST_MEMBERS):
            raise InvalidInput(f"`warm_pool` needs a `size` from 0 to {MOST_MEMBERS}.")
        settings = WarmPool(given["size"]) if given["enabled"] and given["size"] else None
        return group if settings == WARM_POOL.of(group) else WARM_FAILURE.set(WARM_POOL.set(group, settings), None)

    def note_left(self, context: Context, left: Plan) -> Group:
        group, memory = context.group, context.memory
        cause = next((it for number, it in memory.causes.items() if number in memory.of_warm_servers), None)
        return warm.pausing(context, group, cause.message) if cause else group

    def group_view(self, world: World) -> View:
        shown = (
            {
                "name": it.name,
                "id": it.server.id,
                "state": "ready" if warm.is_ready(it) and it.server.status == "SHUTOFF" else "building",
                "version": version_run(world, it, it.server),
            }
            for it in warm.pool(world)
            if it.server
        )
        return {"warm": list(shown)}
