# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The things that every kind of move does to one server: send, wait, mark, restore, find out what went wrong."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass

from ..._cloud import moves
from ..._cloud.replies import Json
from ..._cloud.service import ATTEMPTS
from ..._core.errors import CloudError, OutcomeUnknown, TimedOut
from ..._core.polling import wait_for
from ..._core.progress import say
from .. import marks, member_marks
from ..model import MoveMark, PlacedServer
from ..observe import ENDED, Observer
from .endings import MoveFailed, Raced

MARKABLE = ("ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED")
_POWER_ACTIONS = {"SHUTOFF": "os-stop", "PAUSED": "pause", "SUSPENDED": "suspend"}
_EVENT_SECONDS = 5  # Nova files an error a moment after it has cleared the task
LONGEST_TASK = 6 * 3600  # after so long, a snapshot or a download counts as stuck
# What runs before Nova lays a hand on the guest.
_CHECKS = (
    "conductor_",
    "cold_migrate",
    "rebuild_server",
    "compute_check_can_live_migrate_",
    "compute_prep_resize",
)


@dataclass(frozen=True, slots=True)
class Diagnosis:
    reason: str
    refusal: bool  # the guest was never touched


class ServerActions:
    def __init__(self, observer: Observer, timeout: float) -> None:
        self.observer = observer
        self.cloud = observer.cloud
        self.timeout = timeout

    def read(self, server: PlacedServer) -> PlacedServer:
        if found := self.observer.server(server.id, server.group):
            return found
        raise Raced(f"{server.name} was deleted")

    def send(self, server: PlacedServer, action: str, arguments: Json | None = None) -> str:
        """Returns the request's id, or nothing if the reply was lost but the work shows."""
        attempt = 0
        while True:
            attempt += 1
            try:
                return moves.act(self.cloud, server.id, action, arguments)
            except OutcomeUnknown:
                if self.changed(server):
                    return ""
                if attempt == ATTEMPTS:
                    raise

    def send_unless_underway(self, server: PlacedServer, action: str, arguments: Json | None = None) -> str:
        """As `send`, for a step that another run, or the cloud itself, may be taking at this moment."""
        try:
            return self.send(server, action, arguments)
        except CloudError as error:
            if error.status in (400, 409) and self.changed(server):
                return ""
            raise

    def changed(self, server: PlacedServer) -> bool:
        now = self.read(server)
        return (now.task, now.status, now.host, now.flavor) != (server.task, server.status, server.host, server.flavor)

    def idle(self, server: PlacedServer, *, leaving: str = "") -> PlacedServer:
        """The server once it has no task and its status is not `leaving`."""

        def look() -> PlacedServer | None:
            now = self.read(server)
            return None if now.busy or now.status == leaving else now

        return wait_for(look, timeout=self.timeout, what=f"Nova to finish with {server.name}")

    def outlasted(self, server: PlacedServer) -> PlacedServer:
        """As `idle`, but past `timeout` while Nova is at work. For a server that only this run would bring back up."""
        began, said = time.monotonic(), False
        while True:
            try:
                return self.idle(server)
            except TimedOut:
                now = self.read(server)
                host = self.observer.hosts().get(now.host)
                if (host and not host.up) or time.monotonic() - began > LONGEST_TASK:
                    raise
                if not said:
                    say(f"{server.name}: waiting past `timeout`, since it is down and Nova is at work ({now.task})")
                said = True

    def migrated(self, server: PlacedServer) -> PlacedServer:
        """The server once its migration has ended too: until then Nova counts it on both hosts."""
        self.idle(server)

        def look() -> bool | None:
            migration = self.observer.last_migration(server)
            return not migration or migration["status"] in (*ENDED, "finished") or None

        wait_for(look, timeout=self.timeout, what=f"the migration of {server.name} to be closed")
        return self.idle(server)

    def mark(self, server: PlacedServer, mark: MoveMark) -> None:
        moves.set_metadata(self.cloud, server.id, member_marks.MOVE_KEY, marks.encode(mark))

    def unmark(self, server: PlacedServer, run: str) -> None:
        """Clear the mark of that run, if the server has it and is in a state to be written to."""
        if server.mark and server.mark.run == run and server.status in (*MARKABLE, "MIGRATING"):
            try:
                moves.delete_metadata(self.cloud, server.id, member_marks.MOVE_KEY)
            except CloudError as error:
                if error.status != 409:
                    raise

    def last_action(self, server: PlacedServer) -> str:
        return str(moves.last_action(self.cloud, server.id)["action"])

    def last_action_failed(self, server: PlacedServer, action: str) -> bool:
        last = moves.last_action(self.cloud, server.id)
        events = moves.events(self.cloud, server.id, last["request_id"]) if last["action"] == action else ()
        return any(event["result"] == "Error" for event in events)

    def misplacement(self, server: PlacedServer) -> str:
        """What is wrong if Nova has completed the live migration of a server that still shows its source."""
        migration = self.observer.last_migration(server)
        if not migration or (migration["migration_type"], migration["status"]) != ("live-migration", "completed"):
            return ""
        last = moves.last_action(self.cloud, server.id)
        if migration["dest_compute"] == server.host or not last["action"].startswith(("live-m", "live_m")):
            return ""
        if last["start_time"] > migration["updated_at"]:  # a later attempt, which left no record
            return ""
        there = migration["dest_compute"] or "another host"
        return (
            f"Nova says that its live migration to {there} is completed, but still shows it on {server.host}. Its "
            f"guest may run on {there}, so do not move or reboot it: have an admin find the guest, and correct Nova"
        )

    def restore_power(self, server: PlacedServer, power: str) -> PlacedServer:
        """Unshelving and a reset leave a server ACTIVE whatever it was before."""
        if server.status != "ACTIVE" or power not in _POWER_ACTIONS:
            return server
        self.send_unless_underway(server, _POWER_ACTIONS[power])
        return self.idle(server)

    def diagnose(self, server: PlacedServer, request_id: str) -> Diagnosis:
        """Nova's own reason for an action that did not have its effect."""
        request_id = request_id or moves.last_action(self.cloud, server.id)["request_id"]

        def look() -> list[Json] | None:
            return [
                event for event in moves.events(self.cloud, server.id, request_id) if event["result"] == "Error"
            ] or None

        errors: list[Json] = []
        with suppress(TimedOut):
            errors = sorted(
                wait_for(look, timeout=_EVENT_SECONDS, what="an event"), key=lambda e: e["finish_time"] or ""
            )
        said = [event.get("details") for event in errors]
        if server.status == "ERROR":
            said.append((moves.server(self.cloud, server.id) or {}).get("fault", {}).get("message"))
        reason = next((_first_sentence(text) for text in said if text), "")
        refusal = bool(errors) and all(event["event"].startswith(_CHECKS) for event in errors)
        if not reason and not errors:
            reason = "Nova took it back and filed no reason, which only the compute service's log on its host has"
        elif not reason:
            cause = (
                "no valid host was found, or a check of it failed" if refusal else f"step {errors[0]['event']} failed"
            )
            command = f"openstack server event show {server.id} {request_id}"
            reason = f"{cause}; from microversion 2.84, `{command}` tells an admin more"
        return Diagnosis(reason, refusal or "affinity instance group policy was violated" in reason.lower())


def verify(before: PlacedServer, after: PlacedServer, *, flavor: str, power: str) -> None:
    if (after.flavor, after.status) != (flavor, power):
        raise MoveFailed(
            f"it went from {before.host} to {after.host}, but is {after.status} as {after.flavor} where {power} as "
            f"{flavor} was expected; see `openstack server event list {after.id}`"
        )


def _first_sentence(text: str) -> str:
    """An error that crossed Nova's message bus has its traceback appended."""
    return " ".join(text.partition("Traceback (most recent")[0].split()).rstrip(".")
