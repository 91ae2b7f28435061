# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The loop's waits: when to look again, at what, and when to give up."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ..._core.errors import CloudError
from ..._core.polling import gave_up, interval
from ..model.context import Context
from ..model.observing import Observer
from ..model.plan import On, Wait
from ..policy.health import judge
from .loop import Loop
from .outside import Outside
from .probing import probe, servers_of

Waits = Sequence[tuple[int, Wait]]

_REPEAT_SECONDS = 15
_FEW = 8
"""More boots than this queue up, so that one tells little of how long the next will take."""


class Watch:
    def __init__(self, outside: Outside, timeout: float) -> None:
        self._outside = outside
        self._timeout = timeout
        self._since: dict[Wait, float] = {}
        self._repeated: dict[Wait, float] = {}
        self._awaited = 0.0
        self._progressed = 0.0
        """When a wait last ended."""
        self._lasted: dict[str, float] = {}
        """By `until`: for how long the last such wait on the cloud was seen to go on."""
        self._polled = self._polled_before = 0.0
        self._poll_took = 0.0
        self._probed = 0.0

    def until_due(self, context: Context, waits: Waits) -> float | None:
        """Seconds until `look` has something to do. None if nothing is awaited."""
        now = self._outside.monotonic()
        if waits:
            before, self._since = self._since, {item: self._since.get(item, now) for track, item in waits}
            # A look at who is left after deletions is the cheaper kind of listing, so those count for less.
            self._awaited = sum(1 / 3 if it.until == "gone" else 1 for it in self._since if it.on is On.CLOUD)
            if ended := [it for it in before if it not in self._since]:
                self._progressed = now
                self._lasted |= {it.until: self._polled_before - before[it] for it in ended if it.on is On.CLOUD}
        return min((max(self._due(context, item, now) - now, 0) for track, item in waits), default=None)

    def look(self, loop: Loop, waits: Waits) -> None:
        """Do what is due, and tell the loop."""
        now, memory = self._outside.monotonic(), loop.context.memory
        due = [item for track, item in waits if self._due(loop.context, item, now) <= now]
        for track, item in waits:
            if item.on is not On.TIME and now - self._since[item] + item.spent > self._timeout:
                loop.gave_up(track, item, gave_up(item.what, self._timeout))
        if pauses := [item for item in due if item.on is On.TIME]:
            memory.elapsed.update(pauses)
            memory.forget_probes()  # a pause is there to see whether the members stay healthy

        awaited: set[str] = set()
        if probed := {item.ref for item in due if item.on is On.HEALTH}:
            probe(self._outside, loop.context, probed)
            self._probed = self._outside.monotonic()
            # A server that does not pass may have changed its status, or gone, or be waiting for a monitor.
            awaited = {
                server.id
                for member, turn, server in servers_of(loop.context, probed)
                if not judge(loop.context, member, turn).proved
            }
        awaited |= {item.ref for item in pauses if item.until}  # a pause with an aim ends with a look at its subject
        asked = self._outside.monotonic()
        polling = any(item.on is On.CLOUD for item in due)
        if polling:
            awaited |= {item.ref for track, item in waits if item.on is On.CLOUD}
        for kind in reversed(loop.context.world.kinds.of(Observer)) if awaited else ():  # the server comes first
            loop.changed(kind.refresh(self._outside.cloud, loop.context.world, awaited))
        if polling:
            self._polled_before, self._polled = self._polled, asked
            self._poll_took = self._outside.monotonic() - asked
            self._repeat(loop, waits)

    def _repeat(self, loop: Loop, waits: Waits) -> None:
        for item in (item for track, item in waits if item.ref in loop.context.world.snapshot.resources):
            now = self._outside.monotonic()
            if item.repeat and now - self._repeated.get(item, self._since[item]) > min(
                _REPEAT_SECONDS, self._timeout / 2
            ):
                self._repeated[item] = now
                with suppress(CloudError):  # the first was accepted, and the wait has its own end
                    self._outside.send([item.repeat])

    def _due(self, context: Context, item: Wait, now: float) -> float:
        since = self._since[item]
        if item.on is On.TIME:
            return since + item.seconds
        if item.on is On.HEALTH:
            first = item.ref not in context.memory.probes and self._probed < since
            return since if first else self._probed + context.group.check.interval
        # While others keep arriving, the last is not far behind. While many are missing, it is.
        quiet = interval(now - max(since, self._progressed))
        crowded = min(self._awaited / 4, (now - since) / 2, 5)
        # A batch takes about as long as the one before it, so the looks come closer again from then on.
        if (lasted := self._lasted.get(item.until, 0)) > 0 and self._awaited <= _FEW:
            soon = max(since + lasted - self._polled, 0) + interval(now - since - lasted)
            quiet, crowded = min(quiet, soon), min(crowded, soon)
        # A cloud that answers slowly is busy, most likely with the very work that is awaited: leave it to that.
        busy = min(3 * self._poll_took, 15)
        return max(self._polled + max(quiet, crowded, busy), since + 0.4)
