# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan a drain that may leave servers behind: those that are excluded or stopped, or all of a host that is skipped."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ..._core.errors import Code
from ..model import Blocked, Layout, MovePlan, PlacedServer, Terms
from .cap import capped
from .consent import is_stopped_by_drain, over_budget
from .drain import plan_drain

EXCLUDED, STOPPED = "it is excluded", "a drain has stopped it"
_SAFE_TO_LEAVE = ("ACTIVE", "SHUTOFF", "SUSPENDED")  # Nova can stop the first, and the others outlast a reboot
_LASTING = (Code.BLOCKED, Code.MOVE_FAILED, Code.TIMEOUT, Code.QUOTA)  # the server is the trouble, and not the cloud


@dataclass(frozen=True, slots=True)
class WhenBlocked:
    stop: bool = False  # the server
    skip: bool = False  # its host
    max_moves: int | None = None  # a server that it would take more to move is blocked too
    moves_made: int = 0


@dataclass(frozen=True, slots=True)
class Vacating:
    hosts: tuple[str, ...]  # those that are drained
    plan: MovePlan
    left: tuple[Blocked, ...] = ()  # stay on these hosts as they are
    to_stop: tuple[Blocked, ...] = ()
    skipped_for: tuple[Blocked, ...] = ()  # why the other hosts are not drained


def plan_vacating(layout: Layout, hosts: Sequence[str], terms: Terms, when_blocked: WhenBlocked) -> Vacating:
    whole = _vacate(layout, hosts, terms, when_blocked)
    if not when_blocked.skip or not _for_good(layout, whole.plan.blocked, terms):
        return whole
    # Each host is taken if it can be emptied beside those before it, so that one lacking room does not cost them all.
    taken, causes = Vacating((), MovePlan()), list[Blocked]()
    for host in hosts:
        trial = _vacate(layout, (*taken.hosts, host), terms, when_blocked)
        if found := _for_good(layout, trial.plan.blocked, terms):
            causes += found
        else:
            taken = trial
    return replace(taken, skipped_for=tuple(causes))


def _vacate(layout: Layout, hosts: Sequence[str], terms: Terms, when_blocked: WhenBlocked) -> Vacating:
    residents = [server for server in layout.servers.values() if server.host in hosts]
    left = [
        Blocked(server, EXCLUDED if server.id in terms.excluded else STOPPED)
        for server in residents
        if server.id in terms.excluded or _awaits_start(layout, server)
    ]
    staying = {entry.server.id for entry in left}
    spared: list[Blocked] = []
    first_said: dict[str, Blocked] = {}  # a later round would blame a spared peer for being excluded
    while True:
        whole = plan_drain(layout, hosts, replace(terms, excluded=terms.excluded | staying))
        plan = capped(whole, when_blocked.max_moves, when_blocked.moves_made, "the drain")
        blocked = [first_said.get(entry.server.id, entry) for entry in plan.blocked if entry.server.id not in staying]
        first_said.update((entry.server.id, entry) for entry in blocked)
        lasting = _for_good(layout, blocked, terms) if when_blocked.stop else []
        resting: list[Blocked] = []
        for entry in (it for it in lasting if _can_rest(layout, it.server, hosts)):
            if why := _must_run(layout, entry.server, [it.server for it in (*spared, *resting)]):
                said = entry.reason if why in entry.reason else f"{entry.reason}. It is not stopped, because {why}"
                blocked[blocked.index(entry)] = replace(entry, reason=said)
            else:
                resting.append(entry)
        spared += resting
        staying.update(entry.server.id for entry in resting)
        # Nobody need make room for a server that the cap has cut off, so the rest is planned again without it.
        if not resting or plan.length == whole.length:
            break
    return Vacating(
        tuple(hosts),
        replace(plan, blocked=tuple(entry for entry in blocked if entry.server.id not in staying)),
        (*left, *(entry for entry in spared if entry.server.status != "ACTIVE")),
        tuple(entry for entry in spared if entry.server.status == "ACTIVE"),
    )


def _awaits_start(layout: Layout, server: PlacedServer) -> bool:
    """Being stopped would let it move, but then it would not be where `state: enabled` starts it."""
    return is_stopped_by_drain(server) and not server.busy and not layout.hosts[server.host].forced_down


def _for_good(layout: Layout, blocked: Collection[Blocked], terms: Terms) -> list[Blocked]:
    """Without those that the run will yet wait for, or for whose peers, or that it will try by another method."""
    keys = {entry.server.id for entry in blocked}

    def is_awaited(server: PlacedServer) -> bool:
        in_the_way = server.busy if server.id in keys else server.moving and bool(server.host or server.also_on)
        return in_the_way and server.id not in terms.outwaited

    return [
        entry
        for entry in blocked
        if entry.code in _LASTING and entry.server.id not in terms.refused
        if not any(map(is_awaited, (entry.server, *layout.peers(entry.server))))
    ]


def _must_run(layout: Layout, server: PlacedServer, stopped: Sequence[PlacedServer]) -> str:
    return over_budget(server, stopped, as_one=layout.is_tied(server)) if server.status == "ACTIVE" else ""


def _can_rest(layout: Layout, server: PlacedServer, hosts: Collection[str]) -> bool:
    if server.host not in hosts or server.busy or server.status not in _SAFE_TO_LEAVE:
        return False
    return layout.hosts[server.host].up and not layout.hosts[server.host].forced_down
