# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""All that a run does outside itself, as one object. The simulator hands a run another."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Any, Self

from ..._cloud import probes
from ..._cloud.connection import Cloud
from ..._cloud.lease import Lease
from ..._cloud.prometheus import NoSample, Prometheus, Sample
from ..model.plan import Question, Write
from ..model.settings import HealthCheck
from ..model.snapshot import Effect
from ..store import GroupStore
from .dispatcher import WORKERS, Dispatcher

_PROBES_AT_ONCE = 64


class Outside:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        """For looks, and for the record."""

    def in_project(self, project_id: str) -> Self:
        return type(self)(self.cloud.in_project(project_id))

    def monotonic(self) -> float:
        return time.monotonic()

    def lease(self, store: GroupStore, *, timeout: float, looks_free: bool) -> AbstractContextManager[object]:
        self.cloud.write_guard = None  # that of a lease which was given back
        return Lease(store.ledger, timeout=timeout, looks_free=looks_free)

    def dispatcher(self) -> Dispatcher:
        return Dispatcher(self.send)

    def send(self, writes: Sequence[Write]) -> Effect:
        """Writes of one type, in one request."""
        return type(writes[0]).send_together(self.cloud, writes)

    def answer(self, questions: Sequence[Question[Any]]) -> dict[Question[Any], Any]:
        with self.cloud.executor(WORKERS) as pool:
            return dict(zip(questions, pool.map(lambda it: it.answer(self.cloud), questions), strict=True))

    def query(self, prometheus: Prometheus, queries: Collection[str]) -> dict[str, Sample | NoSample]:
        return prometheus.ask(queries)

    def probe(self, check: HealthCheck, addresses: Collection[str]) -> list[probes.Failure | None]:
        with self.cloud.executor(_PROBES_AT_ONCE) as pool:
            return list(pool.map(lambda address: _probe(check, address), addresses))


def _probe(check: HealthCheck, address: str) -> probes.Failure | None:
    if check.type == "tcp":
        return probes.tcp(address, check.port or 0, timeout=check.timeout)
    if check.tls:
        name, verify = check.tls.server_name, check.tls.validate_certs
        return probes.https_get(address, check.port or 443, check.path, timeout=check.timeout, name=name, verify=verify)
    return probes.http_get(address, check.port or 80, check.path, timeout=check.timeout)
