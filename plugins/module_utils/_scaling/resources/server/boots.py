# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a boot ended, and whether one that found no host deserves another try."""

from __future__ import annotations

from ...._cloud.connection import Cloud
from ...._core.errors import Code
from ...._core.frozen import frozen
from ...._core.times import format_time, parse_time
from ...model.context import Asking, Context, Site
from ...model.plan import Items, On, Problem, Question, Room, Wait
from ...model.snapshot import Server
from ...policy import advice
from .. import fallback
from ..server_group.model import PLACEMENT, hosts
from . import namesakes

_RACES = 2
_NO_ROOM = ("no valid host", "affinity instance group policy", "insufficient compute resources")
_UNEXPLAINED = "exhausted all hosts"
"""Each host that Nova chose gave the boot back. Nova keeps the reason only if there were as many as it tries."""
_STALE_AFTER_DELETION = 10
"""Nova answers 404 for a server a moment before the scheduler learns that its place is free."""
_STALE_AFTER_MIGRATION = 150
"""For two minutes after a live migration the scheduler believes that the server is still on its old host."""
_FAULT_FOLLOWS_WITHIN = 10
"""Nova sets ERROR first, and only then records the reason, on which a retry or a fallback depends."""


@frozen
class LastMigration(Question[float]):
    server_ids: frozenset[str]

    def answer(self, cloud: Cloud) -> float:
        params = {"changes-since": format_time(cloud.compute.now() - _STALE_AFTER_MIGRATION)}
        pages = (cloud.compute.find(f"/servers/{key}/os-instance-actions", params=params) for key in self.server_ids)
        actions = (action for page in pages if page for action in page["instanceActions"])
        times = (it.get("updated_at") or it["start_time"] for it in actions if it["action"] == "live-migration")
        return max(map(parse_time, times), default=0.0)


def confirm(context: Context, site: Site, server: Server) -> Items:
    name, placement = site.member.name, PLACEMENT.of(context.group)
    if server.status == "BUILD":
        yield from namesakes.check_stalled(context, site, server)
        unplaced = bool(placement and placement.hard and not server.host_id)  # the next run's boots could not see it
        yield Wait(On.CLOUD, server.id, f"{name} ({server.id}) to boot", until="booted", always=unplaced)
    elif server.stillborn and not server.fault and context.memory.now < server.updated + _FAULT_FOLLOWS_WITHIN:
        yield Wait(On.CLOUD, server.id, f"Nova to say why {name} ({server.id}) failed to boot", until="booted")
    elif server.stillborn:
        failed = f"{name} failed to boot: {server.fault.rstrip('. ') or 'Nova gives no reason'}."
        no_room, unexplained = any(it in server.fault.lower() for it in _NO_ROOM), _UNEXPLAINED in server.fault.lower()
        retry = (yield from retry_delay(context, site, server)) if no_room or unexplained else None
        # After a lost race the scheduler finds a host, or says that there is none. What recurs is the hosts' error.
        if no_room or retry is not None:
            room = Room(site.zone, server.flavor_name or site.flavor.name)
            if retry is None and (yield from fallback.next_site(context, site, besides=room)):
                yield Problem(failed, Code.NO_HOST, reject=server.id, retry=0, full=room)
            yield Problem(f"{failed} {_no_host(context, site)}", Code.NO_HOST, reject=server.id, retry=retry)
        else:
            if unexplained:
                failed += f" Its host could not start it, and nova-compute's log says why under {server.id}."
            way_out = advice.mend_or_roll_back(context, site.member)
            yield Problem(f"{failed} {way_out}".strip(), Code.BOOT_FAILED, reject=server.id)


def retry_delay(context: Context, site: Site, server: Server) -> Asking[float | None]:
    """Seconds until the next try, or None to give up."""
    memory, placement = context.memory, PLACEMENT.of(context.group)
    lost_a_race = "no valid host" not in server.fault.lower()
    too_soon = server.created < memory.vacated + _STALE_AFTER_DELETION
    if (lost_a_race or too_soon) and memory.retries[site.member.number] < _RACES:
        return 1
    if not (placement and placement.hard):
        return None
    migrated = yield from context.ask(LastMigration(frozenset(hosts(context.world).keys() & memory.before)))
    return 10 if server.created < migrated + _STALE_AFTER_MIGRATION else None


def _no_host(context: Context, site: Site) -> str:
    placement = None if site.rehearsal else PLACEMENT.of(context.group)
    where = f" in zone {site.zone}" if site.zone else ""
    if placement and placement.policy == "anti-affinity":
        cause = (
            f"The anti-affinity policy allows {placement.max_server_per_host} of the group's servers on a host, "
            f"and no host with room is left{where}."
        )
    elif placement and placement.policy == "affinity":
        cause = "The affinity policy keeps the group on one host, which has no room."
    else:
        cause = f"No host{where} has room for this flavor and image."
    if tried := context.memory.no_room.get(site.member.number):
        rooms = ", ".join(f"{it.flavor_name} in {it.zone}" if it.zone else it.flavor_name for it in tried)
        cause = f"{cause} Nor was there room for {rooms}, which were tried first."
    if site.rehearsal:
        return f"{cause} It was a trial beside the member. Make room, or {advice.WITHOUT_REHEARSAL}."
    if site.trial:
        return f"{cause} A surge needs room for one more server: set `max_surge: 0` and `max_unavailable: 1`."
    softer = ", or use a softer policy" if placement and placement.hard else ""
    return f"{cause} Use a smaller flavor or fewer members{softer}, or run again once there is room."
