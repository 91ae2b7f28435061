# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Stopping a member's server with its group, and starting it again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...._cloud.connection import Cloud
from ...._core.errors import Code
from ...._core.frozen import frozen
from ...model import by_hand
from ...model.by_hand import Comparison, Found
from ...model.context import Context, Site
from ...model.group import Slot
from ...model.plan import Items, Notice, On, Problem, Wait
from ...model.snapshot import STOPPED, Effect, Server
from ...model.world import Member, World
from ...options.declaring import Declared
from ...policy.holds import (
    WAYS_OUT,
    Act,
    Hold,
    held,
    in_words,
    is_asleep,
    is_on_standby,
    is_out,
    is_shut_down,
    is_waking,
)
from .writes import OnServer

_POWER = "power"


@frozen
class StopServer(OnServer):
    action = "stop_server"

    @property
    def takes_down(self) -> bool:
        return True

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"status": "SHUTOFF"}})

    def send(self, cloud: Cloud) -> Effect:
        cloud.compute.post(f"/servers/{self.server.id}/action", {"os-stop": None})
        return Effect(patch={self.server.id: {"task": "powering-off", "updated": cloud.compute.now()}})


@frozen
class StartServer(OnServer):
    action = "start_server"
    restarts = True

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"status": "ACTIVE"}})

    def send(self, cloud: Cloud) -> Effect:
        cloud.compute.post(f"/servers/{self.server.id}/action", {"os-start": None})
        return Effect(patch={self.server.id: {"task": "powering-on"}})


def warn_of_others(task: Declared) -> None:
    for member in task.before.staying if task.options["power"] == "running" else ():
        stopped = member.server and member.server.status in STOPPED and not member.server.in_maintenance
        if stopped and not (is_asleep(member) or _is_aside(task.before, member)):
            task.warn(f"{member.name} stays stopped, because it was not the group that stopped it. Start it by hand.")


def assign(world: World, slots: list[Slot]) -> list[Slot]:
    """The record says who is stopped before anyone is. A server that somebody else had stopped is not started later."""
    numbers = {member.number for member in _to_stop(world)}
    return [replace(slot, asleep=True) if slot.number in numbers else slot for slot in slots]


def stop(world: World, site: Site, server: Server) -> Items:
    name = site.member.name
    if not _is_to_stop(server) or _POWER in by_hand.changes(world, site.member):
        return
    if server.task != "powering-off":
        hold = held(world, site.member, Act.STOP)
        if hold is Hold.LOCKED or (hold and not server.task and server.status != "BUILD"):
            why = in_words(site.member, hold)
            yield Problem(
                f"{name} is {why}, so it cannot be stopped. {WAYS_OUT[hold]} Or put it on standby.", refuses=True
            )
        if server.busy:
            yield Wait(On.CLOUD, server.id, f"{name} to end its task ({server.task})", until="idle", always=True)
        yield StopServer(site.label(), server)
    yield Wait(On.CLOUD, server.id, f"{name} ({server.id}) to stop", until="stopped")


def start(context: Context, site: Site, server: Server) -> Items:
    name = site.member.name
    if server.status != "SHUTOFF" and server.task != "powering-off":
        if server.halted or server.resizing:
            yield Notice(f"{name} was not started, because it is {server.status}. Run again once that has ended.")
        return
    if server.task != "powering-on":
        if server.locked:
            yield Problem(f"{name} is locked, so it was not started. Unlock it and run again.")
        if server.task == "powering-off" and is_shut_down(site.member):
            yield replace(await_stop(context, site, server), always=True)
        elif server.task:
            yield Wait(On.CLOUD, server.id, f"{name} to end its task ({server.task})", until="idle", always=True)
        yield StartServer(site.label(), server)
    yield Wait(On.CLOUD, server.id, f"{name} ({server.id}) to start", until="started")


def await_stop(context: Context, site: Site, server: Server) -> Wait:
    """For a shutdown. A host that is down never ends it, and a later run does not wait all over again."""
    name, timeout = site.member.name, context.intent.timeout
    spent = max(context.memory.started - server.updated, 0) if server.task == "powering-off" else 0
    overdue = not_stopped(name, server, f"it has not stopped within {timeout:g} s (`timeout`)")
    return Wait(On.CLOUD, server.id, f"{name} ({server.id}) to stop", until="stopped", overdue=overdue, spent=spent)


def not_stopped(name: str, server: Server, why: str) -> Problem:
    return Problem(
        f"{name} was not deleted, because {why}. Its host may be down while the guest still writes to a disk that "
        "outlives it. Run again once it is SHUTOFF. Or have the cloud's operator power the host off, and then run "
        f"with `fenced: [{server.id}]` (for the roles, `scaled_service_fenced`).",
        Code.NOT_STOPPED,
    )


def compare(world: World, member: Member) -> Iterator[Comparison]:
    server = member.server
    if not (world.group.stopped and server) or _is_aside(world, member):
        return
    if _is_to_stop(server) or server.status == "SHUTOFF":
        found = Found.CHANGED if _is_to_stop(server) else Found.AS_SET
        yield Comparison(_POWER, "stopped", found, "was started by hand. It is left so", while_out=True)


def owed(world: World) -> dict[str, list[str]]:
    waking = [it.name for it in world.staying if is_waking(it) and not is_out(world, it)]
    return {"is to be stopped": [it.name for it in _to_stop(world)], "is to be started": waking}


def without_effect(world: World) -> Iterator[str]:
    for member in world.staying if world.group.stopped else ():
        server, aside = member.server, _is_aside(world, member)
        if server and server.status != "SHUTOFF" and (aside or not _is_to_stop(server)):
            why = Hold.STANDBY if aside else server.status
            yield f"{member.name} is not stopped with group '{world.group.name}', because it is {why}."


def _to_stop(world: World) -> list[Member]:
    members = world.staying if world.group.stopped else ()
    running = (it for it in members if it.server and _is_to_stop(it.server) and not _is_aside(world, it))
    return [it for it in running if _POWER not in by_hand.changes(world, it)]


def _is_aside(world: World, member: Member) -> bool:
    return is_on_standby(member)


def _is_to_stop(server: Server) -> bool:
    failed = server.status == "ERROR" and not server.runs and server.task != "powering-off"
    return not (server.halted or failed) or server.task == "powering-on"
