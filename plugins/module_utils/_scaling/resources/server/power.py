# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Stopping a member's server with its group, and starting it again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...._cloud.connection import Cloud
from ...model.context import Context, Site
from ...model.group import Slot
from ...model.kind import Declared
from ...model.plan import Items, On, Problem, Wait
from ...model.snapshot import STOPPED, Effect, Server
from ...model.world import World
from .writes import OnServer


@dataclass(frozen=True)
class StopServer(OnServer):
    action = "stop_server"

    @property
    def takes_down(self) -> bool:
        return True

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"status": "SHUTOFF"}})

    def send(self, cloud: Cloud) -> Effect:
        cloud.compute.post(f"/servers/{self.server.id}/action", {"os-stop": None})
        return Effect(patch={self.server.id: {"task": "powering-off"}})


@dataclass(frozen=True)
class StartServer(OnServer):
    action = "start_server"

    def expected(self) -> Effect:
        return Effect(patch={self.server.id: {"status": "ACTIVE"}})

    def send(self, cloud: Cloud) -> Effect:
        cloud.compute.post(f"/servers/{self.server.id}/action", {"os-start": None})
        return Effect(patch={self.server.id: {"task": "powering-on"}})


def warn_of_others(task: Declared) -> None:
    for member in task.before.staying if task.options["power"] == "running" else ():
        if (
            member.server
            and member.server.status in STOPPED
            and member.slot
            and not (member.slot.asleep or member.standby)
        ):
            task.warn(f"{member.name} stays stopped, because it was not the group that stopped it. Start it by hand.")


def assign(world: World, slots: list[Slot]) -> list[Slot]:
    """The record says who is stopped before anyone is. A server that somebody else had stopped is not started later."""
    running = (it for it in world.staying if it.server and not it.standby and _is_to_stop(it.server))
    numbers = {member.number for member in running} if world.group.stopped else ()
    return [replace(slot, asleep=True) if slot.number in numbers else slot for slot in slots]


def stop(site: Site, server: Server) -> Items:
    name = site.member.name
    if not _is_to_stop(server):
        return
    if server.task != "powering-off":
        if server.locked:  # Nova would let an admin through
            yield Problem(f"{name} is locked, so it cannot be stopped. Unlock it, or put it on standby.", refuses=True)
        if server.moving or (server.busy and not server.task and server.status != "BUILD"):
            yield Problem(
                f"{name} is busy ({server.task or server.status}), so it cannot be stopped. Run again once its move or "
                "resize has been finished, or put it on standby.",
                refuses=True,
            )
        if server.busy:
            yield Wait(On.CLOUD, server.id, f"{name} to end its task ({server.task})", until="idle", always=True)
        yield StopServer(site.label(), server)
    yield Wait(On.CLOUD, server.id, f"{name} ({server.id}) to stop", until="stopped")


def start(site: Site, server: Server) -> Items:
    name = site.member.name
    if server.status != "SHUTOFF" and server.task != "powering-off":
        return
    if server.task != "powering-on":
        if server.locked:
            yield Problem(f"{name} is locked, so it was not started. Unlock it and run again.")
        if server.task:
            yield Wait(On.CLOUD, server.id, f"{name} to end its task ({server.task})", until="idle", always=True)
        yield StartServer(site.label(), server)
    yield Wait(On.CLOUD, server.id, f"{name} ({server.id}) to start", until="started")


def owed(world: World) -> dict[str, list[str]]:
    members = [it for it in world.staying if it.server and it.slot and not it.standby]
    if world.group.stopped:
        return {"is to be stopped": [it.name for it in members if it.server and _is_to_stop(it.server)]}
    asleep = (it for it in members if it.slot and it.slot.asleep)
    return {"is to be started": [it.name for it in asleep if it.server and it.server.status == "SHUTOFF"]}


def without_effect(context: Context) -> Iterator[str]:
    for member in context.world.staying if context.group.stopped else ():
        server = member.server
        if server and server.status != "SHUTOFF" and (member.standby or not _is_to_stop(server)):
            why = "on standby" if member.standby else server.status
            yield f"{member.name} is not stopped with group '{context.group.name}', because it is {why}."


def _is_to_stop(server: Server) -> bool:
    return server.serves or server.task == "powering-on"
