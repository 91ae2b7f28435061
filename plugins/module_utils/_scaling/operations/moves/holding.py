# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes members out of service for a move or a stop, under their groups' leases, and puts them back."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from ...._core.errors import Code, FlotillaError, Refused
from ...._core.frozen import frozen
from ...._core.polling import interval
from ...._core.progress import say
from ...._placement.guard import Hold, Return
from ...._placement.member_marks import DrainMark
from ...model.context import Context, Site
from ...model.plan import Wait, Write
from ...model.snapshot import Server
from ...policy.status import Service, lacks_traffic, status_of
from . import room
from .returning import LONGEST_WAIT, Returning, is_kept_out
from .visit import Visit, site_of


@frozen
class _Seen:
    visit: Visit
    context: Context
    sites: Mapping[str, Site]
    """By the id of the server."""


@contextmanager
def holding(groups: Sequence[tuple[Visit, Collection[str]]], budgeted: Collection[str]) -> Iterator[Hold]:
    """`groups` has the ids of each one's servers. Every run takes the leases in the same order."""
    with ExitStack() as leases:
        seen = [_take(leases, visit, server_ids, budgeted) for visit, server_ids in groups]
        yield _Hold([it for it in seen if it], budgeted)


def drain_of(visit: Visit, context: Context, site: Site) -> list[tuple[str, Write | Wait]]:
    steps = list(visit.planned(context, site, lambda it, *where: it.drain_for_move(*where)))
    waits = {"drain_seconds": max((it.seconds for pool, it in steps if isinstance(it, Wait)), default=0)}
    if not (visit.can_probe(context) or visit.proving_pools(context, site)):
        waits["grace_period"] = context.group.check.grace_period
    for option, seconds in waits.items():
        if seconds > max(visit.timeout, LONGEST_WAIT):
            raise Refused(f"Its `{option}` is {seconds:g} s. To wait for so long, give this task as long a `timeout`.")
    return steps


def _take(leases: ExitStack, visit: Visit, server_ids: Collection[str], budgeted: Collection[str]) -> _Seen | None:
    """It lets go of the lease while it waits, since a playbook needs that to report on its roles."""
    began, said = visit.outside.monotonic(), ""
    while True:
        with ExitStack() as lease:
            lease.enter_context(visit.lease())
            if (context := visit.survey()) and set(server_ids) & set(budgeted):
                context = _after_earlier_moves(visit, context, server_ids)
            if context is None:
                return None
            sites = {key: site for key in server_ids if (site := site_of(context, key))}
            counted = [site.member for key, site in sites.items() if key in budgeted]
            playbooks, fits = visit.playbooks(context.group), room.has_room(context, counted)
            if fits and not any(key in it.servers for it in playbooks for key in sites):
                leases.push(lease.pop_all())
                return _Seen(visit, context, sites)
        why = f"a playbook is running roles on a member of scaling group '{visit.name}'" if playbooks else ""
        why = why if fits else room.why_no_more(context, advises=False)
        servers = (it.server for it in context.world.staying if it.server)
        moving = any(it.drained and it.busy and not it.came_back_sick for it in servers)
        if not (playbooks or moving or room.awaits_verdict(context)):
            raise Refused(room.why_no_more(context))
        if (waited := visit.outside.monotonic() - began) > visit.timeout:
            raise Refused(f"after {visit.timeout:g} s of waiting, {why}", code=Code.TIMEOUT)
        if why != said:
            say(f"waiting, since {(said := why)}")
        visit.cloud.sleep(max(interval(waited), 2))


def _after_earlier_moves(visit: Visit, context: Context, server_ids: Collection[str]) -> Context | None:
    """Whoever marked another member has lost the lease, so that member is put back first."""
    servers = (it.server for it in context.world.staying if it.server)
    left = [it.id for it in servers if it.drained and it.runs and it.id not in server_ids]
    for key in left:
        Returning(visit, key).run(restarted=True)
    return visit.survey() if left else context


class _Hold(Hold):
    def __init__(self, groups: Sequence[_Seen], budgeted: Collection[str]) -> None:
        self._groups, self._budgeted = groups, budgeted
        self._marked = {key for it in groups for key, site in it.sites.items() if _is_marked(site)}

    def take_out(self, job: str) -> Iterator[tuple[str, tuple[str, ...]]]:
        drains = [(it, key, drain_of(it.visit, it.context, at)) for it in self._groups for key, at in it.sites.items()]
        seconds = 0.0
        for group, key, steps in drains:
            self._mark(group, key, job, has_steps=bool(steps))
            pools = []
            try:
                for pool, step in steps:
                    if isinstance(step, Wait):
                        seconds = max(seconds, step.seconds)
                    else:
                        group.visit.outside.send([step])
                        pools.append(pool)
            except FlotillaError as error:
                yield key, tuple(dict.fromkeys(pools))
                raise _cannot(group, key, "drained", error) from None
            yield key, tuple(dict.fromkeys(pools))
        for group in self._groups[:1]:
            group.visit.cloud.sleep(seconds)
        for group in self._groups if seconds else ():
            self._require_room(group)
        for check in filter(None, (it.visit.cloud.write_guard for it in self._groups)):
            check()  # that the lease has outlasted the wait

    def give_back(self, *, restarted: bool) -> dict[str, Return]:
        ends = {
            key: Returning(group.visit, key, stays_off=site.turn.server.halted).run(restarted=restarted)
            for group in self._groups
            for key, site in group.sites.items()
            if key in self._marked and site.turn.server
        }
        return {key: ended for key, ended in ends.items() if ended}

    def _require_room(self, group: _Seen) -> None:
        """Another member may have failed while these were drained, and they can still be put back."""
        keys = [key for key, it in group.sites.items() if key in self._budgeted and _serves(group.context, it)]
        others = (it for it in group.context.world.staying if it.handle not in group.sites)
        before = {it.number: status_of(group.context, it).service for it in others}
        if keys and (context := group.visit.survey()):
            failed = any(status_of(context, it).service < before.get(it.number, 0) for it in context.world.staying)
            sites = filter(None, (site_of(context, key) for key in keys))
            if failed and not room.has_room(context, [it.member for it in sites]):
                raise Refused(room.why_no_more(context))

    def _mark(self, group: _Seen, key: str, job: str, *, has_steps: bool) -> None:
        site = group.sites[key]
        if site.turn.server is None or not (has_steps or _serves(group.context, site)):
            return
        mark = _mark_for(group, site, site.turn.server, job)
        self._marked.add(key)
        try:
            group.visit.mark(key, mark)
        except FlotillaError as error:
            raise _cannot(group, key, "marked as drained", error) from None


def _mark_for(group: _Seen, site: Site, server: Server, job: str) -> DrainMark:
    """It keeps what the mark of an earlier move knows, unless the member has passed its check since."""
    visit, context, status = group.visit, group.context, status_of(group.context, site.member)
    earlier = server.drained or DrainMark(job, server.host_id, pooled=False, served=False)
    pooled = earlier.pooled or (server is site.member.server and not lacks_traffic(context.world, site.member))
    served = status.service is Service.SERVING and not status.health.doubt
    if is_kept_out(visit, context, site):
        return DrainMark(job, server.host_id, pooled, served=True, sick=True)
    if earlier.sick and not served:
        return DrainMark(job, server.host_id, pooled, served=False, sick=True)  # traffic given by hand proves nothing
    return DrainMark(job, server.host_id, pooled, served or earlier.served)


def _serves(context: Context, site: Site) -> bool:
    return bool(status_of(context, site.member).paths)


def _is_marked(site: Site) -> bool:
    return bool(site.turn.server and site.turn.server.drained)


def _cannot(group: _Seen, key: str, what: str, error: FlotillaError) -> Refused:
    name = group.sites[key].member.name
    return Refused(f"{name} of scaling group '{group.visit.name}' could not be {what}: {error.cause}", code=error.code)
