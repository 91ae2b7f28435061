# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Putting a member back into service after a move, once something shows that its guest is up.

That is the health check, if this machine can run it, or else a pool's monitor. Without either, the group's
`grace_period` has to pass: Nova's ACTIVE comes before a guest has booted.
"""

from __future__ import annotations

from collections.abc import Callable

from ...._cloud import moves
from ...._core.errors import FlotillaError, TimedOut
from ...._core.polling import gave_up, interval
from ...._core.progress import say
from ...._placement.guard import Return
from ...._placement.member_marks import DRAINED_KEY
from ...model.context import Context, Site
from ...model.plan import Write
from ...model.snapshot import STOPPED, Server
from ...policy.health import Verdict, is_in_grace, judge
from ...policy.holds import is_out
from ...policy.status import lacks_traffic
from .visit import NOT_PASSED_SINCE, Visit, site_of

LONGEST_WAIT = 3600
"""Seconds of a drain or a grace period. A longer one needs as long a `timeout`, or a tenant could hold an operator."""


class _Stays(Exception):
    """The server does not run, or is no longer a member. There is nothing to give it."""


def return_of(visit: Visit, context: Context, site: Site, *, unproved: bool) -> list[tuple[str, Write]]:
    steps = visit.planned(context, site, lambda it, *where: it.serve_after_move(*where, unproved=unproved))
    return [(pool, it) for pool, it in steps if isinstance(it, Write)]


def is_kept_out(visit: Visit, context: Context, site: Site) -> bool:
    """For failing its check after an earlier move. After a killed one, only its disabled entries may show that."""
    server = site.turn.server
    if not (server and lacks_traffic(context.world, site.member)):
        return False
    if server.drained:
        return server.drained.keeps_out
    proving = () if visit.can_probe(context) else visit.proving_pools(context, site)  # or their monitors decide
    return any(pool and pool not in proving for pool, write in return_of(visit, context, site, unproved=False))


class Returning:
    """`stays_off` is for a server that did not run before its move either."""

    def __init__(self, visit: Visit, server_id: str, *, stays_off: bool = False) -> None:
        self._visit, self._server_id, self._stays_off = visit, server_id, stays_off
        self._pools: list[str] = []
        self._served = False

    def run(self, *, restarted: bool) -> Return | None:
        """None for a server that has stopped. It keeps its mark, for whoever starts it."""
        try:
            trouble = self._serve(restarted=restarted)
        except _Stays:
            return None
        except FlotillaError as error:
            trouble = error.cause
        return Return(tuple(dict.fromkeys(filter(None, self._pools))), trouble.rstrip("."), self._served)

    def _serve(self, *, restarted: bool) -> str:
        """Returns why it does not serve, or nothing."""
        context, site, server = self._look()
        mark = server.drained
        sick, kept_out = server.came_back_sick, bool(mark and mark.keeps_out)
        self._served = bool(mark and mark.served) and not sick
        if not site.member.stays or is_out(context.world, site.member):
            self._unmark(server)  # the group has other plans for it by now
            return ""
        if not server.runs:
            return NOT_PASSED_SINCE if kept_out else self._rest()
        if known := context.memory.condemned.get(server.id):
            if known == NOT_PASSED_SINCE and not kept_out:
                self._as_found(context, site, server)
            return known
        verdict = self._await_guest(context, site, server) if restarted or sick else None
        if verdict and verdict.failed and kept_out:
            return verdict.detail
        # A check that it failed before too says nothing of the move. Then the pools get it back as they had it.
        if verdict and verdict.surely_failed and self._served:
            if mark and self._visit.can_probe(context) and not server.unconfirmed:
                self._visit.mark(server.id, mark._replace(sick=True))
            return verdict.detail
        self._join(unproved=False)
        verdict = self._await_verdict(monitors=True)
        self._unmark(self._look()[2], passed=verdict.proved)
        return verdict.detail if verdict.surely_failed else ""

    def _await_guest(self, context: Context, site: Site, server: Server) -> Verdict | None:
        if self._visit.can_probe(context):
            self._visit.forget_probes(server.id)
            return self._await_verdict(monitors=False)
        if self._visit.proving_pools(context, site):
            self._join(unproved=True)
            return self._await_verdict(monitors=True)
        self._await_grace(context, site, server)
        return None

    def _await_grace(self, context: Context, site: Site, server: Server) -> None:
        if is_in_grace(context, server):
            say(f"{site.member.name}: nothing here can check it, so its `grace_period` has to pass")
            self._until("the end of its `grace_period`", lambda context, site, server: not is_in_grace(context, server))

    def _as_found(self, context: Context, site: Site, server: Server) -> None:
        """It was sick before this move, and gets the traffic that it had."""
        if return_of(self._visit, context, site, unproved=False):
            self._await_grace(context, site, server)
            self._join(unproved=False)
        self._unmark(self._look()[2])

    def _rest(self) -> str:
        """A monitor lets it in once somebody starts it. A pool without one would only send it requests in vain."""
        self._join(unproved=True)
        context, site, server = self._look()
        if left := [pool for pool, write in return_of(self._visit, context, site, unproved=False) if pool]:
            return f"it is {server.status}, and stays disabled in pool {left[0]}"
        self._unmark(server)
        return ""

    def _look(self) -> tuple[Context, Site, Server]:
        context = self._visit.look()
        site = context and site_of(context, self._server_id)
        server = site.turn.server if site else None
        if not (context and site and server and (server.runs or (self._stays_off and server.status in STOPPED))):
            raise _Stays
        return context, site, server

    def _join(self, *, unproved: bool) -> None:
        for pool, write in return_of(self._visit, *self._look()[:2], unproved=unproved):
            self._visit.outside.send([write])
            self._pools.append(pool)

    def _await_verdict(self, *, monitors: bool) -> Verdict:
        def is_settled(context: Context, site: Site, server: Server) -> bool:
            self._visit.probe(context, server)
            return not judge(context, site.member, site.turn, monitors=monitors).pending

        context, site = self._until("a verdict on its health", is_settled)
        return judge(context, site.member, site.turn, monitors=monitors)

    def _until(self, what: str, is_over: Callable[[Context, Site, Server], bool]) -> tuple[Context, Site]:
        outside, timeout = self._visit.outside, self._visit.timeout
        began = outside.monotonic()
        while not is_over(*(seen := self._look())):
            grace = min(seen[0].group.check.grace_period, LONGEST_WAIT)
            if (waited := outside.monotonic() - began) > timeout + grace:
                raise TimedOut(gave_up(what, timeout))
            outside.cloud.sleep(max(interval(waited), 1))
        return seen[:2]

    def _unmark(self, server: Server, *, passed: bool = False) -> None:
        """It is owed no more traffic. Nova takes no metadata until a resize is confirmed: a later run does it then."""
        if not server.drained or server.unconfirmed:
            return
        if passed or not server.came_back_sick:
            moves.delete_metadata(self._visit.cloud, server.id, DRAINED_KEY)
        elif server.was_pooled:
            self._visit.mark(server.id, server.drained._replace(pooled=False))
