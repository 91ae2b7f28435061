# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What Nova checks only once a move has stopped the guest, and so has to be checked before."""

from __future__ import annotations

from collections.abc import Iterable

from ..._cloud import moves, quotas
from ..._cloud.connection import Cloud
from ..._core.errors import Code, FlotillaError
from ..model import AWAITING_CONFIRMATION, Method, Move
from ..planners.routes import NOUNS
from ..setbacks import SetbackLog
from .endings import Failed


class Foresight:
    """Checks each planned move once, so that a plan is refused before any of it is made."""

    def __init__(self, cloud: Cloud, setbacks: SetbackLog) -> None:
        self._cloud, self._setbacks = cloud, setbacks
        self._checked: set[tuple[str, Method]] = set()

    def rules_out(self, planned: Iterable[Move]) -> bool:
        """True if it has ruled out one of these moves."""
        found = False
        for move in (it for it in planned if (it.servers[0].id, it.method) not in self._checked):
            self._checked.add((move.servers[0].id, move.method))
            try:
                require_way_back(self._cloud, move)
            except Failed as failure:
                self._setbacks.failed(move.servers, move.method, str(failure), failure.code)
                found = True
        return found


def require_way_back(cloud: Cloud, move: Move) -> None:
    if move.method in (Method.COLD, Method.RESIZE, Method.SHELVE) and move.servers[0].status != AWAITING_CONFIRMATION:
        _check_volumes(cloud, move)
    if move.method is Method.SHELVE:
        _check_quota(cloud, move)


def _check_volumes(cloud: Cloud, move: Move) -> None:
    """Cinder gives a volume in an error state no new attachment."""
    for server in move.servers:
        for volume_id in server.volumes:
            try:
                status = moves.volume(cloud, volume_id).get("status", "")
            except FlotillaError:  # Nova may reach a Cinder that this login does not
                return
            if status.startswith("error"):
                raise Failed(
                    f"Cinder reports the volume {volume_id} of {server.name} as {status}, so {NOUNS[move.method]} "
                    "would leave it down. If the volume is sound, have an admin run "
                    f"`openstack volume set --state in-use {volume_id}`",
                    Code.BLOCKED,
                )


def _check_quota(cloud: Cloud, move: Move) -> None:
    """Some clouds count a server anew as it is unshelved. With unified limits, they count it against the caller."""
    owner = cloud.in_project(move.servers[0].project)
    largest = {"cores": max(it.shape[0] for it in move.servers), "ram": max(it.shape[1] for it in move.servers)}
    payers = [("its project", owner, dict.fromkeys(("instances", *largest), 0))]
    if owner.visits and quotas.registered(cloud):
        payers.append((f"this login's project {cloud.project_name}", cloud, {"instances": 0, **largest}))
    for who, payer, needed in payers:
        for name, (limit, used) in quotas.read(payer, "Nova").items():
            if name in needed and used + needed[name] > limit:
                more = f", and this cloud counts {needed[name]} more for an unshelve" * bool(needed[name])
                said = f"{who} uses {used} of a quota of {limit} for {name}{more}"
                raise Failed(f"{said}, so Nova may refuse to unshelve it. Raise that quota", Code.QUOTA)
