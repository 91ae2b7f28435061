# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the loop needs to know about one module's task."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from ..._cloud.lookup import is_uuid, pick
from ..._core.errors import Code, InvalidInput, Refused
from ..journal import Journal
from ..model import Access, Blocked, Flavor, Layout, Move, MovePlan, PlacedServer, Terms
from ..observe import Observer
from ..planners.audit import Compliance
from ..planners.routes import left_in_error
from ..remarks import remark_on_moves
from ..results import violation
from ..rules import Breach


def fingerprint(kind: str, project: str, request: Iterable[str]) -> str:
    """A mark's `job`. It is stored on servers: a release that changed it would disown the moves of the one before."""
    return hashlib.sha256("\0".join([kind, project, *sorted(request)]).encode()).hexdigest()[:8]


class Job(ABC):
    KIND: ClassVar[str]  # part of the fingerprint, so it never changes
    closed: frozenset[str] = frozenset()  # hosts that no server may be sent to
    drained: frozenset[str] = frozenset()  # hosts that this job disables
    destination = ""  # the one host that will do
    names_every_host = False  # no other host will do than the one that a move is planned for
    flavor: Flavor | None = None
    confirm = True

    def __init__(self, observer: Observer, terms: Terms, request: Iterable[str]) -> None:
        self.observer = observer
        self.terms = terms
        self.fingerprint = fingerprint(self.KIND, observer.cloud.project_id, request)

    @abstractmethod
    def observe(self) -> Layout: ...

    @abstractmethod
    def plan(self, layout: Layout, terms: Terms, moves_made: int) -> MovePlan: ...

    def considered(self, plan: MovePlan) -> MovePlan:
        """The latest plan, with the moves and the blocked servers that the job has kept to itself."""
        return plan

    def owns(self, server: PlacedServer) -> bool:
        """Whether the move that this server is marked with is this job's to finish, wherever the server is now."""
        return any(mark.job == self.fingerprint for mark in (server.mark, server.drained) if mark)

    @property
    def to_stop(self) -> Sequence[PlacedServer]:
        """Those that the latest plan stops once its moves are made."""
        return ()

    def may_have_moved(self, server: PlacedServer) -> bool:
        """Whether an earlier run of this job may have sent a move for a server that the plan does not name."""
        return server.mark is not None and self.owns(server)

    def begin(self, *, check_mode: bool) -> None:
        """Called after the first look, even if the plan will be refused."""
        return

    def prepare(self, layout: Layout, journal: Journal, *, check_mode: bool) -> bool:
        """Called before moves start, unless the plan is refused. True if it changed the cloud."""
        return False

    def advice(self, layout: Layout, move: Move) -> str:
        """What to add to Nova's reason for refusing the move."""
        return ""

    def failed_earlier(self, layout: Layout, reported: set[str]) -> list[Blocked]:
        """Servers that an earlier run's move left in ERROR. A planner is content with them once they have arrived."""
        return [
            Blocked(server, left_in_error(server, server.mark.method), Code.MOVE_FAILED)
            for server in layout.servers.values()
            if server.status == "ERROR" and server.mark and self.owns(server) and server.id not in reported
        ]

    def review(self, layout: Layout, made: Sequence[tuple[Compliance, Breach]], journal: Journal) -> None:
        """Look at the end state. `made` are the breaches that this run's moves have a part in."""
        remark_on_moves(layout, journal)
        journal.report.values["violations"] = [violation(compliance, breach) for compliance, breach in made]
        said = "; ".join(
            f"group '{compliance.group.name}': {compliance.describe(breach)}" for compliance, breach in made
        )
        if made and not self.terms.force:
            raise Refused(
                f"Another client moved or booted a server at the same time, and a policy is broken: {said}. "
                "Mend it with server_group_compliance.",
                code=Code.CONFLICT,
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
        self.ids: dict[str, str] = {}  # by the name that was given

    def any_elsewhere(self) -> bool:
        found = (self._observer.server(name, "") for name in self._wanted if is_uuid(name))
        return any(server and server.project != self._observer.cloud.project_id for server in found)

    def of(self, layout: Layout) -> list[PlacedServer]:
        """Names are resolved once: a server that is deleted during the run simply drops out."""
        if not self.ids:
            project = self._observer.cloud.project_id
            known = [{"id": s.id, "name": s.name if s.project == project else None} for s in layout.servers.values()]
            try:
                self.ids = {name: pick("server", name, known)["id"] for name in self._wanted}
            except InvalidInput as error:
                hint = " Name a server of another project by its id." * (layout.access is Access.ADMIN)
                raise InvalidInput(f"{error}{hint}") from None
        return [layout.servers[key] for key in dict.fromkeys(self.ids.values()) if key in layout.servers]

    def include(self, server: PlacedServer) -> bool:
        return server.id in self.ids.values()
