# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Moving by shelving: one server, or an affinity group as one. Every step can be taken up from any state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

from ..._cloud.moves import UNSHELVE_TO_HOST
from ..._core.errors import CloudError, Code, TimedOut
from ..model import OFFLOADED, Access, PlacedServer
from ..planners.explain import names
from .endings import Declined, Failed, MoveFailed, Raced, Setback, refusal_code
from .servers import ServerActions, verify

_NOT_OFFLOADED = "this cloud keeps shelved servers on their host, and offloading needs the admin role"


@dataclass(frozen=True)
class Shelving:
    """`members` carry their marks. `reopen` lets the source take servers again for a while, should no other host."""

    servers: ServerActions
    members: Sequence[PlacedServer]
    source: str
    reopen: Callable[[], AbstractContextManager[None]]
    resumed: bool = False  # so a third run may be taking it up as well

    def run(self, destinations: Sequence[str]) -> list[PlacedServer]:
        """Bring all members up on the first destination that takes them, or else back where they were."""
        try:
            return self._run(destinations)
        except (CloudError, TimedOut) as error:
            raise MoveFailed(
                f"{str(error).rstrip('.')}. {names(self.members)} may be down, shelved or on the way to it, until this "
                "task runs again",
                code=Code.TIMEOUT if isinstance(error, TimedOut) else None,
            ) from None

    def _run(self, destinations: Sequence[str]) -> list[PlacedServer]:
        refusals, code = [], Code.BLOCKED
        for destination in destinations:
            try:
                unshelved = self._gather(destination)
            except Declined as declined:
                refusals.append(f"Nova refused to unshelve onto {destination or 'any host'} ({declined})")
                code = Code.QUOTA if declined.code is Code.QUOTA else Code.MOVE_FAILED
                continue
            except Failed as failed:
                refusals.append(str(failed))
                code = failed.code
                break
            if self.resumed and not unshelved and any(it.status.startswith("SHELVED") for it in self.members):
                raise Raced(f"another run has unshelved {names(self.members)}")
            landed = self.finish()
            if any(server.host == self.source for server in landed):
                raise self._back_on_source()
            return landed
        reason = "; ".join(refusals) or "no other host can take it any more"
        self._retreat(reason)
        self.finish()
        raise Failed(f"{reason}; it was brought back up", code)

    def _back_on_source(self) -> Failed:
        said = "the scheduler unshelved it onto the host that it came from"
        if not self.servers.cloud.compute.supports(UNSHELVE_TO_HOST):
            return Failed(f"{said}; naming a host needs the admin role and compute microversion 2.91")
        if self.servers.observer.access < Access.ADMIN:
            return Failed(f"{said}; naming a host needs the admin role", Code.FORBIDDEN)
        return Failed(f"{said}; run again")

    def finish(self) -> list[PlacedServer]:
        """Put each member back in its power state, and clear the marks last."""
        pairs = []
        for before in self.members:
            if now := self._settled(before):
                power = before.mark.power if before.mark else now.status
                pairs.append((before, self._powered(now, power)))
        for before, now in pairs:
            # A run that lost the claim may have replaced the mark with its own.
            same_move = before.mark and now.mark and now.mark.source == before.mark.source
            self.servers.unmark(now, now.mark.run if now.mark and same_move else "")
        for before, now in pairs:
            if now.status == "ERROR":
                raise MoveFailed(f"unshelving left {now.name} in ERROR: {self.servers.diagnose(now, '').reason}")
            if before.mark and before.host == self.source != now.host:
                verify(before, now, flavor=before.flavor, power=before.mark.power)
        return [now for _before, now in pairs]

    def _powered(self, server: PlacedServer, power: str) -> PlacedServer:
        # Nova powers a guest off before the snapshot, and if that fails, goes on showing it as it was.
        if server.status in ("ACTIVE", "PAUSED", "SUSPENDED") and self.servers.last_action_failed(server, "shelve"):
            self.servers.send_unless_underway(server, "reboot", {"type": "HARD"})
            return self.servers.restore_power(self.servers.idle(server), power)
        # If its owner has started it since, it stays so.
        if server.status != power and self.servers.last_action(server) == "unshelve":
            return self.servers.restore_power(server, power)
        return self.servers.idle(server)

    def _gather(self, destination: str) -> bool:
        """True if any member had to be unshelved."""
        strays = [
            s for s in self._present() if s.host and (s.host != destination if destination else s.host == self.source)
        ]
        self._park(strays)
        return self._land(destination)

    def _retreat(self, reason: str) -> None:
        """Any host is better than none."""
        if not any(server.status.startswith("SHELVED") for server in self._present()):
            return
        named = self.source if self.servers.observer.names_hosts_to_unshelve else ""
        with self.reopen():
            if named:
                with suppress(Declined, Failed):
                    self._gather(named)
            try:
                self._land("")
            except Declined as declined:
                raise MoveFailed(
                    f"it is still shelved: {reason}, and its old host did not take it back ({declined}). "
                    "See to room, an enabled host and quota, then run this task again to bring it up"
                ) from None

    def _park(self, strays: list[PlacedServer]) -> None:
        requests = [self._send(server, "shelve", None, Failed) for server in strays]
        failures = []
        for server, request_id in zip(strays, requests, strict=True):
            now = self._settled(server)
            if now and now.status == "SHELVED":  # this cloud does not offload at once
                if self.servers.observer.access < Access.ADMIN:
                    failures.append(_NOT_OFFLOADED)
                    continue
                request_id = self._send(now, "shelveOffload", None, Failed)
                now = self._settled(now)
            if now and now.host == server.host:
                failures.append(f"shelving {now.name} failed: {self.servers.diagnose(now, request_id).reason}")
        if failures:
            raise Failed(
                "; ".join(dict.fromkeys(failures)), Code.FORBIDDEN if set(failures) == {_NOT_OFFLOADED} else None
            )

    def _land(self, destination: str) -> bool:
        """One first, since the scheduler sends the rest only where a member is. Then all of those at once."""
        parked = [server for server in self._present() if server.status.startswith("SHELVED")]
        # Unshelving boots a stopped server, so those come last, just before they are stopped again.
        parked.sort(key=lambda server: server.mark is not None and server.mark.power == "SHUTOFF")
        for batch in (parked[:1], parked[1:]):
            requests = [
                self._send(
                    s, "unshelve", {"host": destination} if destination and s.status == OFFLOADED else None, Declined
                )
                for s in batch
            ]
            for server, request_id in zip(batch, requests, strict=True):
                now = self._settled(server)
                if now and now.status == OFFLOADED:
                    raise Declined(self.servers.diagnose(now, request_id).reason)
                if now and now.host and destination:
                    destination = now.host  # which differs if another run was quicker
        return bool(parked)

    def _send(self, server: PlacedServer, action: str, arguments: dict[str, str] | None, setback: type[Setback]) -> str:
        if server.status == "SHELVED" and action == "shelve":
            return ""
        try:
            request_id = self.servers.send_unless_underway(server, action, arguments)
        except Raced:  # deleted
            return ""
        except CloudError as error:
            if error.status not in (400, 403, 404, 409):
                raise
            raise setback(
                f"Nova refused to {action} {server.name}: {error.detail.rstrip('.')}", refusal_code(error)
            ) from None
        if self.resumed and not request_id:
            raise Raced(f"another run may have been quicker to {action} {server.name}")
        return request_id

    def _settled(self, server: PlacedServer) -> PlacedServer | None:
        """None for a member that was deleted meanwhile, which must not strand the others."""
        try:
            return self.servers.outlasted(server)
        except Raced:
            return None

    def _present(self) -> list[PlacedServer]:
        return sorted(filter(None, map(self._settled, self.members)), key=lambda server: server.id)
