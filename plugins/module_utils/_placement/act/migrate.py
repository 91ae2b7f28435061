# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Live migration, cold migration, evacuation and resize of one claimed server, each verified by looking."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NoReturn

from ..._cloud import moves
from ..._cloud.replies import Json
from ..._core.errors import CloudError, Code
from .. import rules
from ..model import AWAITING_CONFIRMATION, Access, Flavor, Method, Move, MoveMark, PlacedServer, PolicyGroup
from ..planners import evacuation
from ..planners.routes import NOUNS
from .endings import Aborted, Declined, Disturbed, Failed, MoveFailed, Raced, RolledBack, refusal_code
from .rollbacks import Rollbacks
from .servers import Diagnosis, ServerActions, verify
from .watch import OnTimeout

_ROLES = {Method.RESIZE: "the member role", Method.EVACUATE: "the admin role"}


@dataclass(frozen=True)
class Migration:
    servers: ServerActions
    rollbacks: Rollbacks
    move: Move
    before: PlacedServer
    group: PolicyGroup | None  # its hard group
    force: bool = False
    flavor: Flavor | None = None
    confirm: bool = True

    def start(self) -> str:
        try:
            return self.servers.send(self.before, *self._request())
        except CloudError as error:
            if error.status not in (400, 403, 404, 409):
                raise
            if self.servers.changed(self.before):
                raise Raced(f"{self.before.name} has changed") from None
            self._unmark(self.servers.read(self.before))
            reason, code = error.detail.rstrip("."), refusal_code(error)
            if code is Code.FORBIDDEN:
                role = _ROLES.get(self.move.method) or self.servers.observer.role_to_migrate
                role = "the admin role" if self.move.destination else role
                raise Failed(f"{NOUNS[self.move.method]} needs {role} ({reason})", code) from None
            if "No valid host" in reason or (self.move.destination and self.move.destination in reason):
                raise Declined(reason) from None
            raise Failed(f"Nova refused {NOUNS[self.move.method]}: {reason}", code) from None

    def follow(self, request_id: str, hurried: OnTimeout | None = None) -> PlacedServer:
        """Wait for the end, and return the server where it was meant to be. `hurried` is what `on_timeout` did."""
        after = self.servers.migrated(self.before)
        stayed = self.move.method is Method.LIVE and after.host == self.before.host
        # Where a rollback ends in ERROR, the status of a cancelled migration is `error` too.
        cancelled = stayed and moves.CANCEL in (moves.since_live_migration(self.servers.cloud, after.id) or ())
        if stayed:
            after = explain_stay(self.servers, self.rollbacks, after, hurried)
        flavor = self.flavor.name if self.flavor else self.before.flavor
        if after.status == AWAITING_CONFIRMATION and after.flavor == flavor:
            revert_if_breach(self.servers, after, self.group, self.move.sources[0], self.before.mark)
            if not self.confirm:
                return after
            after = confirm(self.servers, after)
        arrived = self.flavor.is_on(after) if self.flavor else after.host != self.before.host
        if not arrived or after.status == "ERROR":
            self._fail(after, self.servers.diagnose(after, request_id), cancelled=cancelled)
        if self.move.method is Method.EVACUATE:
            after = self.servers.restore_power(after, self._power)
        self._unmark(after)
        if self.move.destination not in ("", after.host):
            raise Raced(f"something else moved {after.name} to {after.host}")
        # What awaited confirmation from the start goes back to a power state that was never seen.
        power = after.status if self.before.status == AWAITING_CONFIRMATION else self._power
        verify(self.before, after, flavor=flavor, power=power)
        return after

    @property
    def _power(self) -> str:
        if self.before.status != "ERROR":
            return self.before.status
        return self.before.mark.power if self.before.mark else "ACTIVE"

    def _request(self) -> tuple[str, Json | None]:
        host = {"host": self.move.destination} if self.move.destination else {}
        force = {"force": True} if self.force else {}
        if self.flavor:
            return "resize", {"flavorRef": self.flavor.id}
        if self.move.method is Method.LIVE:
            return "os-migrateLive", {"host": None, "block_migration": "auto", **host, **force}
        if self.move.method is Method.EVACUATE:
            return "evacuate", {**host, **force}
        return "migrate", host or None

    def _fail(self, after: PlacedServer, diagnosis: Diagnosis, *, cancelled: bool) -> NoReturn:
        noun, reason = NOUNS[self.move.method], "someone else aborted it" if cancelled else diagnosis.reason
        if hopeless := self.move.forced and "policy was violated" in reason:  # whichever host is tried
            reason = evacuation.REFUSED_BY_LATE_CHECK
        if after.status == "ERROR" and self.before.status != "ERROR":
            # After a failure midway the guest may be anywhere, and ERROR is the truth.
            if not diagnosis.refusal or after.host != self.before.host:
                raise MoveFailed(
                    f"{noun} left it in ERROR on {after.host}: {reason}. Find its guest before you recover it"
                )
            after = self._reset(after, reason)
            if after.status == "ERROR" and hopeless:
                raise MoveFailed(f"it is in ERROR until an evacuation succeeds: {reason}")
            if after.status == "ERROR":
                raise Disturbed(f"{reason}; that leaves it in ERROR until an evacuation succeeds", Code.MOVE_FAILED)
        self._unmark(after)
        if hopeless:
            raise Failed(reason, Code.BLOCKED)
        if diagnosis.refusal:
            raise Declined(reason)
        said = f"{noun}{' to ' + self.move.destination if self.move.destination else ''} failed: {reason}"
        if self.move.method is Method.LIVE and (migration := self.servers.observer.last_migration(after)):
            said += f" (the migration's status is {migration['status']})"
            # One that was cancelled was too slow for Nova, or unwanted: another host would not help.
            if self.move.destination and not cancelled and migration["status"] != "cancelled":
                raise RolledBack(said)
        raise Failed(said)

    def _reset(self, after: PlacedServer, reason: str) -> PlacedServer:
        """Take back the ERROR with which Nova answered this very request."""
        if self.servers.observer.access < Access.ADMIN:
            raise MoveFailed(
                f"Nova refused {NOUNS[self.move.method]} ({reason}) and set it to ERROR, its guest untouched; "
                f"`openstack server set --state active {after.id}` mends that, and needs the admin role"
            )
        if self.move.method is Method.EVACUATE and self._power != "ACTIVE":
            return after  # a dead host cannot stop it again; the mark keeps its power state for the next try
        self.servers.send_unless_underway(after, "os-resetState", {"state": "active"})
        return self.servers.restore_power(self.servers.read(after), self._power)

    def _unmark(self, after: PlacedServer) -> None:
        if self.before.mark:
            self.servers.unmark(after, self.before.mark.run)


def explain_stay(
    servers: ServerActions, rollbacks: Rollbacks, server: PlacedServer, hurried: OnTimeout | None
) -> PlacedServer:
    """The server that a live migration has left on its source. Raises if the reason is other than a failure."""
    if reason := servers.misplacement(server):
        raise MoveFailed(reason)
    server = rollbacks.settle(server)
    if hurried in (OnTimeout.ABORT, OnTimeout.COLD) and server.status != "ERROR":
        servers.unmark(server, server.mark.run if server.mark else "")
        raise Aborted(f"its live migration did not end within {servers.timeout:g} s, and was aborted")
    return server


def revert_if_breach(
    servers: ServerActions, server: PlacedServer, group: PolicyGroup | None, source: str, mark: MoveMark | None
) -> None:
    """Until it is confirmed, a move that lost a race can still be taken back."""
    if not group or server.host == source:
        return
    peers = [peer for peer in servers.observer.peers(server) if peer.host]
    there = [peer.name for peer in peers if peer.host == server.host]
    if group.policy == rules.AFFINITY:
        breach = "away from its peers" if peers and not there else ""
    else:
        breach = f"beside {', '.join(there)}" if len(there) >= group.max_per_host else ""
    if breach:
        servers.send_unless_underway(server, "revertResize")
        back = servers.idle(server, leaving=AWAITING_CONFIRMATION)
        if mark:
            servers.unmark(back, mark.run)
        raise Disturbed(
            f"it landed {breach}, against the policy of group '{group.name}', and was taken back", Code.CONFLICT
        )


def confirm(servers: ServerActions, server: PlacedServer) -> PlacedServer:
    try:
        servers.send_unless_underway(server, "confirmResize")
    except CloudError as error:
        if error.status != 400:  # which is Nova's answer while another confirmation is under way
            raise
    return servers.idle(server, leaving=AWAITING_CONFIRMATION)
