# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Resizing a member. The move engine does it, and so keeps the placement policy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...._cloud import compute
from ...._cloud.connection import Cloud
from ...._core.errors import CloudError, Code, InvalidInput, Refused
from ...._core.frozen import frozen
from ...._core.report import Report
from ...model.plan import Question
from ...model.snapshot import Effect
from ...model.spec import LaunchSpec
from .reading import server_of
from .writes import OnServer

OR_REPLACE = "To replace the members instead, run with `rollout: {method: replace}`."


@frozen
class ResizeObstacles(Question[Mapping[str, str]]):
    """By server: why it cannot be resized, as far as this user can know."""

    server_ids: frozenset[str]
    flavor_id: str

    def answer(self, cloud: Cloud) -> Mapping[str, str]:
        try:
            return _move(cloud, sorted(self.server_ids), self.flavor_id, check_mode=True)[0]
        except InvalidInput as error:  # a server, or the flavor, has just gone
            return dict.fromkeys(self.server_ids, str(error).rstrip("."))


@frozen
class Resizing(OnServer):
    spec: LaunchSpec
    timeout: float

    def _effect(self, status: str) -> Effect:
        flavor = {"flavor_name": self.spec.flavor_name, "vcpus": self.spec.vcpus, "ram": self.spec.ram}
        return Effect(patch={self.server.id: {**flavor, "status": status}})

    def _send(self, cloud: Cloud, *, confirm: bool) -> Effect:
        blocked, code = _move(cloud, [self.server.id], self.spec.flavor_id, timeout=self.timeout, confirm=confirm)
        for reason in blocked.values():
            # Without a status the run looks again before it goes on: the server may be in any state.
            error = CloudError(f"{reason[0].upper()}{reason[1:]}. {OR_REPLACE}")
            error.code = Code.NO_HOST if "no valid host" in reason.lower() else code
            raise error
        found = compute.server(cloud, self.server.id)
        return Effect((server_of(found),)) if found else Effect(drop=(self.server.id,))


class ResizeServer(Resizing):
    action = "resize_server"
    restarts = True

    @property
    def takes_down(self) -> bool:
        return True

    def quota(self) -> Mapping[str, int]:
        more = {"cores": self.spec.vcpus - self.server.vcpus, "ram": self.spec.ram - self.server.ram}
        return {name: amount for name, amount in more.items() if amount}

    def expected(self) -> Effect:
        return replace(self._effect("VERIFY_RESIZE"), interrupts=(self.server.id,))

    def send(self, cloud: Cloud) -> Effect:
        return self._send(cloud, confirm=False)


class ConfirmResize(Resizing):
    action = "confirm_resize"

    def expected(self) -> Effect:
        return self._effect("ACTIVE")

    def send(self, cloud: Cloud) -> Effect:
        return self._send(cloud, confirm=True)


class RevertResize(Resizing):
    """It needs no look at the policy: until now the server has held its former host too."""

    action = "revert_resize"

    def expected(self) -> Effect:
        return replace(self._effect("ACTIVE"), interrupts=(self.server.id,))

    def send(self, cloud: Cloud) -> Effect:
        cloud.compute.post(f"/servers/{self.server.id}/action", {"revertResize": None})
        return Effect(patch={self.server.id: {"status": "REVERT_RESIZE", "task": "resize_reverting"}})


def _move(
    cloud: Cloud,
    server_ids: Sequence[str],
    flavor_id: str,
    *,
    check_mode: bool = False,
    timeout: float = 0,
    confirm: bool = True,
) -> tuple[dict[str, str], Code]:
    """The reason for each server that is blocked, and the code for them all."""
    # Importing the move engine would slow the start of every scaling task, and few resize.
    from ...._placement.converge import MoveRun, Pace
    from ...._placement.guard import Guard
    from ...._placement.jobs.resize import Resize
    from ...._placement.journal import Journal
    from ...._placement.observe import Observer

    pace = Pace(
        check_mode=check_mode, wait=True, timeout=timeout, max_parallel=1, allow_partial=check_mode, minds_login=False
    )
    report = Report()
    journal = Journal(report)
    try:
        job = Resize(Observer(cloud), server_ids, flavor_id, confirm=confirm)
        MoveRun(job, pace, journal, Guard()).converge()  # this run has drained the member itself
    except Refused as refusal:
        if not report.values["blocked"]:
            raise
        return {it["server"]: it["reason"] for it in report.values["blocked"]}, refusal.code
    return {}, Code.BLOCKED
