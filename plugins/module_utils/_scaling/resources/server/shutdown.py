# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Shutting a server down before it is deleted, for the sake of a disk that outlives it.

Nova's delete cuts the power. If the host's compute service is down, it frees the volumes and leaves the guest running.
A stop asks the guest first, cuts the power after `shutdown_timeout`, and ends only when the host has seen it off.
"""

from __future__ import annotations

from dataclasses import replace

from ...._cloud.connection import Cloud
from ...._core.errors import Code
from ...._core.frozen import frozen
from ...model.context import Context, Site
from ...model.plan import Amend, Items, On, Problem, Wait
from ...model.snapshot import Effect, Server
from ...model.update import has_flavor
from ...policy.holds import was_told_to_stop
from .power import StopServer, await_stop, not_stopped
from .resizing import ConfirmResize
from .writes import OnServer, has_served, require_unlocked

_OFF = ("SHUTOFF", "SHELVED", "SHELVED_OFFLOADED")
_LAST_CHANCE = 90
"""Seconds that a fenced server gets to stop, since its id may be a mistake. Nova cuts the power after 60 by default."""


@frozen
class ShutDown(StopServer):
    serving: bool

    @property
    def takes_down(self) -> bool:
        return self.serving

    def ineffective(self) -> Problem:
        return not_stopped(self.label.target, self.server, "Nova accepted the stop several times, and it failed")


@frozen
class ResumeServer(OnServer):
    """What a frozen guest has written may be in its memory alone, and Nova stops only one that runs."""

    action = "resume_server"

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"status": "ACTIVE"}})

    def send(self, cloud: Cloud) -> Effect:
        action, task = ("unpause", "unpausing") if self.server.status == "PAUSED" else ("resume", "resuming")
        cloud.compute.post(f"/servers/{self.server.id}/action", {action: None})
        return Effect(patch={self.server.id: {"task": task}})

    def ineffective(self) -> Problem:
        return not_stopped(self.label.target, self.server, f"it stays {self.server.status}")


def shut_down(context: Context, site: Site, server: Server) -> Items:
    member, label = site.member, site.label(f"{site.reason}; a disk outlives it")
    fenced = server.id in context.intent.fenced
    last_chance = Wait(On.TIME, server.id, f"{member.name} to stop, in case it runs", _LAST_CHANCE, "stopped", True)
    if not _may_have_a_guest(server) or (
        fenced and (last_chance in context.memory.elapsed or _is_stuck(context, server))
    ):
        return
    yield from require_unlocked(site, server)
    if server.task != "powering-off":
        slot, memory = member.slot, context.memory
        if slot and not site.trial and not (was_told_to_stop(member, server) and slot.ran_until >= int(memory.started)):
            yield Amend(context.group, slot=replace(slot, shut_down=server.id, ran_until=int(memory.now)))
        yield from _make_stoppable(context, site, server)
        yield ShutDown(label, server, has_served(context, site, server))
    yield last_chance if fenced else await_stop(context, site, server)


def _is_stuck(context: Context, server: Server) -> bool:
    """Nova would take no stop, or has had one since before this run."""
    if server.task == "powering-off":
        return server.updated < int(context.memory.started)
    return bool(server.task) or server.locked or server.status not in ("ACTIVE", "ERROR")


def _may_have_a_guest(server: Server) -> bool:
    if server.going or not server.launched or (server.status == "ERROR" and not server.host_id):
        return False
    off = server.status in _OFF or (server.unconfirmed and server.powered_off)
    return not off or bool(server.task and not server.snapshotting)


def _make_stoppable(context: Context, site: Site, server: Server) -> Items:
    """Nova stops only an idle server that is ACTIVE or in ERROR."""
    name = site.member.name
    resized = (it.spec for it in context.group.recipes.values() if has_flavor(server, it.spec))
    if server.status in ("PAUSED", "SUSPENDED") and not server.task:
        yield ResumeServer(site.label(f"it is {server.status}, and has to run to shut down"), server)
        yield Wait(On.CLOUD)
    elif server.unconfirmed and (spec := next(resized, None)):
        yield ConfirmResize(site.label("it cannot shut down before that"), server, spec, context.intent.timeout)
        yield Wait(On.CLOUD)
    elif server.unconfirmed or (server.status == "RESCUE" and not server.task):
        way_out = "resize confirm" if server.unconfirmed else "unrescue"
        yield Problem(
            f"{name} was not deleted: it has a disk that outlives it, and Nova cannot shut it down while it is "
            f"{server.status}. Run `openstack server {way_out} {server.id}`, and then this task again.",
            Code.NOT_STOPPED,
        )
    elif server.task or server.status not in ("ACTIVE", "ERROR"):
        busy = server.task or server.status
        overdue = not_stopped(name, server, f"it is still busy ({busy}) after {context.intent.timeout:g} s")
        yield Wait(On.CLOUD, server.id, f"{name} to end its task ({busy})", until="stoppable", overdue=overdue)
