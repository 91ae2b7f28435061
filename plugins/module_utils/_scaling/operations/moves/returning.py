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
from ...._placement.marks import DRAINED_KEY
from ...model.context import Context, Site
from ...model.plan import Write
from ...model.snapshot import Server
from ...policy.health import Verdict, is_in_grace, judge
from ...policy.holds import is_out
from .visit import Visit, site_of


class _Stays(Exception):
    """The server does not run, or is no longer a member. There is nothing to give it."""


class Returning:
    def __init__(self, visit: Visit, server_id: str) -> None:
        self._visit, self._server_id = visit, server_id
        self._pools: list[str] = []

    def run(self, *, restarted: bool, served: bool) -> Return | None:
        """None for a server that does not run. It keeps its mark, for whoever starts it."""
        try:
            trouble = self._serve(restarted=restarted)
        except _Stays:
            return None
        except FlotillaError as error:
            trouble = error.cause
        return Return(tuple(dict.fromkeys(self._pools)), trouble.rstrip("."), served)

    def _serve(self, *, restarted: bool) -> str:
        """Returns why it does not serve, or nothing."""
        visit = self._visit
        context, site, server = self._look()
        if not site.member.stays or is_out(context.world, site.member):
            self._unmark(server)  # the group has other plans for it by now
            return ""
        verdict = None
        if restarted and visit.reaches_members and context.group.check.probes:
            visit.forget_probes(server.id)
            verdict = self._await_verdict(monitors=False)
        elif restarted and visit.is_proved_by_pool(context, site):
            self._join(unproved=True)
            verdict = self._await_verdict(monitors=True)
        elif restarted and is_in_grace(context, server):
            say(f"{site.member.name}: nothing here can check it, so its `grace_period` has to pass")
            self._until("the end of its `grace_period`", lambda context, site, server: not is_in_grace(context, server))
        if verdict and verdict.failed:
            return verdict.detail
        self._join(unproved=False)
        verdict = self._await_verdict(monitors=True)
        self._unmark(self._look()[2])
        return verdict.detail if verdict.failed and not verdict.doubt else ""

    def _look(self) -> tuple[Context, Site, Server]:
        context = self._visit.look()
        site = context and site_of(context, self._server_id)
        if not (context and site and (server := site.turn.server) and server.runs):
            raise _Stays
        return context, site, server

    def _join(self, *, unproved: bool) -> None:
        context, site = self._look()[:2]
        steps = self._visit.planned(context, site, lambda it, *where: it.serve_after_move(*where, unproved=unproved))
        for pool, write in list(steps):
            if isinstance(write, Write):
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
            if (waited := outside.monotonic() - began) > timeout:
                raise TimedOut(gave_up(what, timeout))
            outside.cloud.sleep(max(interval(waited), 1))
        return seen[:2]

    def _unmark(self, server: Server) -> None:
        """Nova takes no metadata until a resize is confirmed. A later run clears the mark then."""
        if server.drained and not server.unconfirmed:
            moves.delete_metadata(self._visit.cloud, server.id, DRAINED_KEY)
