# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the loop needs to know about one module's task."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from ..._cloud.lookup import is_uuid, pick
from ..._core.errors import Refused
from ..journal import Journal
from ..model import Blocked, Flavor, Move, Plan, Server, Snapshot, Terms
from ..observe import Observer
from ..planners.audit import Verdict
from ..planners.routes import left_in_error
from ..results import violation
from ..rules import Breach


class Job(ABC):
    closed: frozenset[str] = frozenset()  # hosts that no server may be sent to
    drained: frozenset[str] = frozenset()  # hosts that this job disables
    destination = ""  # the one host that will do
    flavor: Flavor | None = None
    confirm = True

    def __init__(self, observer: Observer, terms: Terms, request: Iterable[str]) -> None:
        self.observer = observer
        self.terms = terms
        words = [type(self).__name__, observer.cloud.project_id, *sorted(request)]
        self.fingerprint = hashlib.sha256("\0".join(words).encode()).hexdigest()[:8]

    @abstractmethod
    def observe(self) -> Snapshot: ...

    @abstractmethod
    def plan(self, cloud: Snapshot, terms: Terms, moves_made: int) -> Plan: ...

    def owns(self, server: Server) -> bool:
        """Whether the move that this server is marked with is this job's to finish, wherever the server is now."""
        return server.intent is not None and server.intent.job == self.fingerprint

    def prepare(self, cloud: Snapshot, journal: Journal, *, check_mode: bool) -> bool:
        """Called before moves start, unless the plan is refused. True if it changed the cloud."""
        return False

    def advice(self, cloud: Snapshot, move: Move) -> str:
        """What to add to Nova's reason for refusing the move."""
        return ""

    def casualties(self, cloud: Snapshot, reported: set[str]) -> list[Blocked]:
        """Servers that an earlier run's move left in ERROR. A planner is content with them once they have arrived."""
        return [
            Blocked(server, left_in_error(server, server.intent.method))
            for server in cloud.servers.values()
            if server.status == "ERROR" and server.intent and self.owns(server) and server.id not in reported
        ]

    def review(self, cloud: Snapshot, made: Sequence[tuple[Verdict, Breach]], journal: Journal) -> None:
        """Look at the end state. `made` are the breaches that this run's moves have a part in."""
        journal.report.values["violations"] = [violation(verdict, breach) for verdict, breach in made]
        said = "; ".join(f"group '{verdict.group.name}': {verdict.describe(breach)}" for verdict, breach in made)
        if made and not self.terms.force:
            raise Refused(
                f"Another client moved or booted a server at the same time, and a policy is broken: {said}. "
                "Mend it with server_group_compliance."
            )
        if made:
            journal.report.warn(f"force breaks the policy of {said}. Mend it with server_group_compliance.")

    def verify(self, journal: Journal) -> None:
        """A last look, after a real run that has nothing left to do."""
        return

    def aftermath(self, journal: Journal) -> str:
        """What a failure has to add about the state that it leaves."""
        return "" if journal.report.steps else "Nothing was changed."


class NamedServers:
    """Names mean servers of the caller's own project. An admin reaches those of others by id."""

    def __init__(self, observer: Observer, wanted: Sequence[str]) -> None:
        self._observer, self._wanted = observer, wanted
        self._ids: list[str] | None = None

    def any_elsewhere(self) -> bool:
        found = (self._observer.server(name, "") for name in self._wanted if is_uuid(name))
        return any(server and server.project != self._observer.cloud.project_id for server in found)

    def of(self, cloud: Snapshot) -> list[Server]:
        """Names are resolved once: a server that is deleted during the run simply drops out."""
        if self._ids is None:
            project = self._observer.cloud.project_id
            known = [{"id": s.id, "name": s.name if s.project == project else None} for s in cloud.servers.values()]
            self._ids = list(dict.fromkeys(pick("server", name, known)["id"] for name in self._wanted))
        return [cloud.servers[key] for key in self._ids if key in cloud.servers]

    def include(self, server: Server) -> bool:
        return server.id in (self._ids or ())
