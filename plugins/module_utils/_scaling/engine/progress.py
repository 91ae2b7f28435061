# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A line for each member that is created, ready, drained or removed, while the run goes on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..model.application import owes_roles
from ..model.context import Context
from ..model.plan import On, Plan, Wait
from ..model.snapshot import Server
from ..model.steps import Stage
from ..policy import steps


class Progress:
    def __init__(self, context: Context, forecast: Plan) -> None:
        world = context.world
        self._ran = {it.id: member.name for member in world.members.values() for it in [member.server] if it}
        self._told: set[tuple[str, str]] = set()
        if context.intent.resumes and (stage := _stage(context)):  # the call that began it has said so
            self._told.add(("step", str(stage)))
        self._counts: Counter[str] = Counter()
        boots = sum(write.boots for write in forecast.writes)
        self._totals = {
            "created": boots,
            "ready": boots + len(context.intent.configured),
            "drained": len(context.intent.released),
            "removed": sum(write.takes_down and write.action == "delete_server" for write in forecast.writes),
        }

    def news(self, context: Context, plan: Plan) -> Iterator[str]:
        world, stage = context.world, _stage(context)
        if stage and ("step", str(stage)) not in self._told:
            self._told.add(("step", str(stage)))
            yield f"{world.group.name}: {stage}: up to {stage.members} of {len(world.staying)} members"
        for event, key, name in self._events(context, plan):
            if (event, key) not in self._told:
                self._told.add((event, key))
                self._counts[event] += 1
                count = f" ({self._counts[event]} of {max(self._totals[event], self._counts[event])})"
                # With roles or hooks the run is one call for each batch, and a call knows only its own.
                in_calls = context.intent.hold_added or context.intent.hold_removals
                yield f"{name}: {event}{'' if in_calls else count}"

    def _events(self, context: Context, plan: Plan) -> Iterator[tuple[str, str, str]]:
        world, intent = context.world, context.intent
        for key, name in self._ran.items():
            if key in intent.released:
                yield "drained", key, name
            if key not in world.snapshot.resources:
                yield "removed", key, name
        unfinished = {
            track.number
            for track in plan.tracks
            if not (isinstance(head := track.items[0], Wait) and head.on is On.OTHERS)
        }
        for server in world.own(Server):
            slot = server.mark.slot if server.mark else 0
            if context.is_new(server):
                yield "created", server.id, world.group.member_name(slot)
            awaited = context.is_new(server) or server.id in intent.configured
            serving = slot in world.members and world.members[slot].server == server and server.status == "ACTIVE"
            serving = serving and not owes_roles(world, world.members[slot], server)
            if awaited and serving and slot not in unfinished and slot not in context.memory.failed:
                yield "ready", server.id, world.group.member_name(slot)


def _stage(context: Context) -> Stage | None:
    under_way = context.rolling and any(it.is_rolling for it in context.group.slots)
    return steps.current(context.world) if under_way else None
