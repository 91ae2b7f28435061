# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Octavia's pools, and the lock that every write takes on the whole load balancer."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._core.errors import CloudError, Code, FlotillaError, InvalidInput, Refused, TimedOut
from .._core.polling import gave_up, interval, wait_for
from .connection import Cloud
from .replies import Json
from .service import Service

_TURNS: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
"""By load balancer. This run's own writes need not race each other."""


def octavia(cloud: Cloud) -> Service:
    if not cloud.offers("load-balancer"):
        raise InvalidInput(
            "This cloud's catalog lists no Octavia (load-balancer) for this region and interface, so a group cannot "
            "have `load_balancers`. Leave the option out, and register the members from a role."
        )
    return cloud.load_balancer


def require_additive_batches(cloud: Cloud) -> None:
    newest = max(cloud.versions("load-balancer"), default=())
    if (2, 0) < newest < (2, 11):  # 2.0 may be no more than what its URL says
        raise Refused("`load_balancers` needs Octavia's API 2.11 (Train), whose batches leave other members alone.")


@contextmanager
def naming_the_role() -> Iterator[None]:
    try:
        yield
    except CloudError as error:
        if error.code is not Code.FORBIDDEN:
            raise
        raise Refused(
            f"{error} Use a pool of this project, and credentials with the role `member`. Up to OpenStack 2024.2, "
            "and wherever the operator has kept that policy, they also need the role `load-balancer_member`.",
            code=Code.FORBIDDEN,
        ) from None


def pools(cloud: Cloud) -> list[Json]:
    with naming_the_role():
        return octavia(cloud).list("/lbaas/pools", "pools", params={"project_id": cloud.project_id})


def find(cloud: Cloud, noun: str, key: str) -> Json | None:
    """A pool, a loadbalancer or a healthmonitor. None if it is gone."""
    with naming_the_role():
        found = octavia(cloud).find(f"/lbaas/{noun}s/{key}")
    return found[noun] if found and found[noun]["provisioning_status"] != "DELETED" else None


def members(cloud: Cloud, pool_id: str) -> list[Json]:
    try:
        return octavia(cloud).list(f"/lbaas/pools/{pool_id}/members", "members")
    except CloudError as error:
        if error.status == 404:
            return []
        raise


def in_error(noun: str, name: str, balancer_id: str) -> str:
    return (
        f"The {noun} {name} is in ERROR, so Octavia accepts no change to its members, and waiting does not help. "
        f"Have an operator run `openstack loadbalancer failover {balancer_id}`, or give the group other "
        "`load_balancers`."
    )


def change(cloud: Cloud, balancer_id: str, pool_id: str, send: Callable[[], object], *, timeout: float) -> None:
    """Send a write once the load balancer is free, and wait until it has taken effect."""
    with _TURNS[balancer_id], naming_the_role():
        started = time.monotonic()
        while not _was_accepted(send):
            pool, waited = find(cloud, "pool", pool_id), time.monotonic() - started
            if pool and pool["provisioning_status"] == "ERROR":
                raise FlotillaError(in_error("pool", pool["name"] or pool_id, balancer_id))
            if waited >= timeout:
                raise TimedOut(gave_up(_unlocking(balancer_id), timeout))
            cloud.sleep(interval(waited))
            _await_free(cloud, balancer_id, timeout)
        cloud.sleep(interval(0))
        _await_free(cloud, balancer_id, timeout)


def _was_accepted(send: Callable[[], object]) -> bool:
    try:
        send()
    except CloudError as error:
        if error.status == 409 and "immutable" in error.detail:  # the other 409 is for a duplicate
            return False
        raise
    return True


def _await_free(cloud: Cloud, balancer_id: str, timeout: float) -> None:
    def look() -> bool | None:
        found = find(cloud, "loadbalancer", balancer_id)
        if found and found["provisioning_status"] == "ERROR":
            raise FlotillaError(in_error("load balancer", found["name"] or balancer_id, balancer_id))
        return found is None or found["provisioning_status"] == "ACTIVE" or None

    wait_for(look, timeout=timeout, what=_unlocking(balancer_id))


def _unlocking(balancer_id: str) -> str:
    return f"the load balancer {balancer_id}, which is locked by a change that Octavia has not finished"
