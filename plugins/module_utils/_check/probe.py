# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Proves on this very cloud what the records and the lease rest on, and leaves nothing behind."""

from __future__ import annotations

from contextlib import suppress

from .._cloud.connection import Cloud
from .._cloud.lease import Lease
from .._cloud.records import Conflict, Ledger
from .._core.errors import AccessRuleMissing, Code, FlotillaError
from . import secrecy
from .findings import Obstacle, Secrecy

_DOCUMENT = {"filler": "x" * 70_000}
"""More than one property holds."""
_TOLERANCE = 3
"""Seconds. Both clocks are read to the second."""
_OPERATOR = "Show this to the cloud's operator."


def probe(cloud: Cloud, timeout: float) -> tuple[Obstacle | None, Secrecy | None]:
    """Probes take turns, so each may remove what a killed one has left."""
    ledger, keys = (Ledger(cloud, "probe", name) for name in ("cloud_check", "cloud_check_key"))

    def clear() -> None:
        ledger.delete([*ledger.read(), *keys.read()])

    try:
        with Lease(ledger, timeout=timeout):
            try:
                clear()
                if obstacle := _try(ledger):
                    return obstacle, None
                clear()
                return None, secrecy.probe(keys)
            finally:
                clear()
    except AccessRuleMissing as error:
        return Obstacle(error.reason, error.remedy), None
    except FlotillaError as error:
        return Obstacle(str(error), "" if error.code in (Code.QUOTA, Code.FORBIDDEN) else _OPERATOR), None


def _try(ledger: Ledger) -> Obstacle | None:
    clock = ledger.cloud.image.now
    before, first, after = clock(), ledger.append(_DOCUMENT, after=None), clock()
    if not before - _TOLERANCE <= first.created <= after + _TOLERANCE:
        return Obstacle(
            f"Glance dates a new image {first.created - after:+.0f} s from the time that the cloud tells, so a run "
            "could take over a lease that is still held, or wait too long for one that has lapsed.",
            "Ask the cloud's operator to synchronise the clocks of its API servers and proxies.",
        )
    if [record.data() for record in ledger.read()] != [_DOCUMENT]:
        return Obstacle("Glance does not list a hidden image that was just made.", _OPERATOR)
    ledger.append({"writer": 1}, after=first)
    ledger.delete([first])  # Glance checks the quota before the id, and a run needs room for only 3 images
    with suppress(Conflict):
        ledger.append({"writer": 2}, after=first)
        return Obstacle(
            "Glance let two writers append to the same record, so concurrent runs would not take turns.",
            "Ask the cloud's operator whether something replaces the id that a client gives a new image.",
        )
    return None
