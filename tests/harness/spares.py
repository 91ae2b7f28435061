# SPDX-License-Identifier: GPL-3.0-or-later
"""Handing an emptied project on to the next test, since a network, a router and users cost more than most tests."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.sandbox import request_log
from tests.sandbox.client import Json

from .claims import Claim, claim
from .project import Fittings, Project, fit_out
from .purge import empty
from .sandbox import Sandbox

_KEPT = 3


@dataclass(frozen=True)
class _Spare:
    claimed: Claim
    fittings: Fittings
    router: bool
    as_new: list[list[Json]]
    held: ExitStack


class Spares:
    """One process's projects between tests. A project that a test has changed beyond its contents is purged."""

    def __init__(self) -> None:
        self._idle: list[_Spare] = []

    @contextmanager
    def project(self, sandbox: Sandbox, folder: Path, *, router: bool) -> Iterator[Project]:
        spare = self._take(sandbox, router) or _make(sandbox, router)
        start, users = sandbox.layout.requests.stat().st_size, len(spare.fittings.users)
        with ExitStack() as unless_kept:
            unless_kept.push(spare.held)
            with closing(Project(sandbox, spare.claimed, spare.fittings, folder)) as project:
                yield project
            grants = len(spare.fittings.users) - users
            if _writes_to_project(sandbox, spare, start) == grants and len(self._idle) < _KEPT:
                empty(sandbox, project.id, spare.fittings.users.values())
                self._idle.append(spare)
                unless_kept.pop_all()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().held.close()

    def _take(self, sandbox: Sandbox, router: bool) -> _Spare | None:
        for spare in [it for it in self._idle if it.router == router]:
            self._idle.remove(spare)
            if _look_at(sandbox, spare.claimed.id) == spare.as_new:
                return spare
            spare.held.close()
        return None


def _make(sandbox: Sandbox, router: bool) -> _Spare:
    with ExitStack() as held:
        claimed = held.enter_context(claim(sandbox))
        fittings = fit_out(sandbox, claimed, router=router)
        return _Spare(claimed, fittings, router, _look_at(sandbox, claimed.id), held.pop_all())


def _look_at(sandbox: Sandbox, project: str) -> list[list[Json]]:
    """With ports and volumes, which the boot of a server that was deleted while building can still add."""
    paths = ("/networks", "/subnets", "/routers", "/security-groups", "/ports")
    found = [sandbox.api.find("neutron", it, project_id=project, fields=["id", "revision_number"]) for it in paths]
    return [*found, sandbox.api.find("cinder", "/volumes", all_tenants=1, project_id=project)]


def _writes_to_project(sandbox: Sandbox, spare: _Spare, start: int) -> int:
    """Those to the project itself, to its quotas and to its users."""
    ids = [spare.claimed.id, *spare.fittings.users.values()]
    requests = request_log.read(sandbox.layout.requests, start)
    return sum(it.is_write and any(key in it.path for key in ids) for it in requests)
