# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A run's hold on its group's lease. It lets go while it only waits for warm servers, which no member may wait for."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from typing import Any

from ..._core.errors import TimedOut
from ..policy import releases
from ..store import GroupStore
from . import warming
from .loop import Ask, Look, Loop, Order, Work
from .outside import Outside

_PATIENCE = 5
"""Seconds. Shorter waits are not worth the requests that it takes to let go."""
_LOOK_EVERY = 10


class Superseded(Exception):
    """Another run has come since this one let go, so what this one knows is out of date."""


class Tenure:
    def __init__(self, outside: Outside, store: GroupStore, timeout: float) -> None:
        self._outside = outside
        self._store = store
        self._timeout = timeout
        self._lease = ExitStack()
        self._worked = self._next_look = 0.0
        self.held = False
        self.lent = False
        """It has let go, and means to go on."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: Any) -> None:
        self._lease.__exit__(*exception)

    def take(self, *, looks_free: bool) -> None:
        self._lease.enter_context(self._outside.lease(self._store, timeout=self._timeout, looks_free=looks_free))
        self.held = True

    def idles(self, loop: Loop, order: Order) -> bool:
        """Notes each order, and says whether it is time to let go."""
        now = self._outside.monotonic()
        if not (isinstance(order, Work) and _only_awaits_warm_servers(loop, order)):
            self._worked = now
            return False
        return self.held and now + min(it.seconds for track, it in order.waits) - self._worked > _PATIENCE

    def give_back(self) -> None:
        self._lease.close()
        self.held = False

    def lend(self) -> None:
        self.give_back()
        self.lent = True

    def is_needed(self, loop: Loop, order: Order) -> bool:
        """Whether the order calls for the lease that it has let go of."""
        waits = isinstance(order, Work) and _only_awaits_warm_servers(loop, order)
        return self.lent and not (waits or isinstance(order, Look | Ask))

    def pause(self, wanted: float | None) -> float | None:
        """For how long the run may sleep. Without the lease, it looks now and then whether its wait is still of use."""
        if not self.lent:
            return wanted
        if self._outside.monotonic() >= self._next_look:
            self.require_no_other_run()
            self._next_look = self._outside.monotonic() + _LOOK_EVERY
        return min(wanted or 0, _LOOK_EVERY)

    def require_no_other_run(self) -> None:
        if self.lent and self._store.has_moved():
            raise Superseded

    def take_back(self) -> None:
        self.lent = False
        with suppress(TimedOut):
            if not self._store.has_moved():
                self.take(looks_free=True)
        if not (self.held and self._store.is_latest()):
            raise Superseded


def _only_awaits_warm_servers(loop: Loop, order: Work) -> bool:
    """Not in an action, nor with a failure to report: the run's last write says that the task has told of those."""
    context = loop.context
    if order.writes or context.memory.in_flight or loop.plan.hooks or context.intent.action:
        return False
    waits = order.waits and all(warming.is_warm(context, track) and not it.repeat for track, it in order.waits)
    return bool(waits) and not (context.memory.problems or releases.failure(context))
