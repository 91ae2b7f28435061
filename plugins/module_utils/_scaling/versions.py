# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Launch configurations in their records. Each version is one generation."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from .._cloud.connection import Cloud
from .._cloud.lease import Lease
from .._cloud.records import Ledger, Record
from .._core.errors import Refused
from . import store
from .model.codec import encode, unknown_fields
from .model.spec import LaunchSpec
from .options import userdata

KIND = "launch_config"
WAS_IN_CLEAR = (
    "has userdata that an earlier release stored in clear, and this task encrypts it. Every reader of the project "
    "could read it, so rotate the secrets in it."
)


def readable(records: Iterable[Record]) -> dict[Record, LaunchSpec]:
    """One bad version must not stop the others."""
    found = {}
    for record in records:
        with suppress(Refused):
            found[record] = store.unpack(LaunchSpec, record)
    return found


def in_clear(records: Iterable[Record]) -> list[Record]:
    """Those whose userdata an earlier release stored as it is."""
    return [record for record, spec in readable(records).items() if spec.userdata]


def distinct(records: Iterable[Record]) -> list[Record]:
    """One for each version. A run that was killed while it sealed one has left both forms."""
    by_version = {it.generation: it for it in sorted(records, key=lambda it: (it.generation, not it.of_old_format))}
    return list(by_version.values())


def seal(ledger: Ledger, record: Record, present: Iterable[Record]) -> None:
    """Only for the holder of the lease, and once the key is settled."""
    if any(it.generation == record.generation and spec.sealed_userdata for it, spec in readable(present).items()):
        ledger.delete([record])
        return
    store.refuse_unknown(record, unknown_fields(LaunchSpec, record.data()))
    ledger.rewrite(record, encode(userdata.sealed(ledger.cloud.keys, store.unpack(LaunchSpec, record), ledger.name)))


def seal_all(cloud: Cloud, name: str, timeout: float) -> bool:
    """For a run on a group. True if a version was in clear. The lease of a run that was killed here is cleared away."""
    ledger = Ledger(cloud, KIND, name)
    records, leases = ledger.read_with_lease()
    if not (leases or in_clear(records)):
        return False
    with Lease(ledger, timeout=timeout, nested=True):
        for record in in_clear(present := ledger.read()):
            cloud.keys.establish(timeout)
            seal(ledger, record, present)
    return bool(in_clear(records))
