# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeping requests from a new entry that the group's health check and roles do not vouch for."""

from __future__ import annotations

from ...._cloud import probes
from ...._cloud.connection import Cloud
from ...._core.frozen import frozen
from ...model.context import Context, Site
from ...model.plan import Items, On, Question, Wait
from ...model.settings import HealthCheck
from ...policy.blindness import is_checked
from ...policy.health import is_in_grace, probe_address
from .model import FORMER, LOAD_BALANCERS, Joining, Pool


@frozen
class Listens(Question[bool]):
    address: str
    port: int
    attempt: int

    def answer(self, cloud: Cloud) -> bool:
        return probes.tcp(self.address, self.port, timeout=HealthCheck.timeout) is None


def joins_disabled(context: Context, joining: Joining, pool: Pool) -> bool:
    """HAProxy takes a new member for healthy until its first check, and one that is enabled later for sick."""
    unproved = context.group.check.by_pool or _is_another_port(context, joining) or _is_unchecked(context, pool)
    return unproved and pool.monitor is not None


def await_service(context: Context, site: Site, joining: Joining, pool: Pool, *, moved: bool) -> Items:
    """ACTIVE comes before a guest has booted. This machine may not reach it, so the wait ends with the grace period."""
    server = None if site.planned else site.turn.server
    unproved = moved and not context.group.check.probes and (pool.monitor is None or pool.checked_by_ovn)
    if server is None or not ((unproved or _would_lose_requests(context, pool)) and is_in_grace(context, server)):
        return
    address = probe_address(context.world, site.member, site.turn)
    attempt = sum(it.ref == f"{server.id} {joining.port}" for it in context.memory.elapsed)
    if address and not (yield from context.ask(Listens(address, joining.port, attempt))):
        what = f"{site.member.name} to answer on port {joining.port}"
        yield Wait(On.TIME, f"{server.id} {joining.port}", what, HealthCheck.interval, until=f"attempt {attempt}")


def _would_lose_requests(context: Context, pool: Pool) -> bool:
    """OVN's monitor holds no new entry back, not even where it is the health check."""
    if pool.checked_by_ovn and context.group.check.by_pool and not context.intent.hold_added:
        return _is_in_use(context, pool)
    return (pool.monitor is None or pool.checked_by_ovn) and _is_unchecked(context, pool)


def _is_unchecked(context: Context, pool: Pool) -> bool:
    return not is_checked(context) and _is_in_use(context, pool)


def _is_in_use(context: Context, pool: Pool) -> bool:
    """Whether a new server takes requests that others would have answered."""
    others = (it.enabled and it.id not in context.world.owned for it in pool.entries.values())
    return any(slot.served for slot in context.group.slots) or any(others)


def _is_another_port(context: Context, joining: Joining) -> bool:
    """Whether the group moves to that port, or adds it in the same pool, and the health check does not probe it."""
    group = context.group
    others = (*FORMER.of(group), *(it for it in LOAD_BALANCERS.of(group) if it.pool_id == joining.pool_id))
    return joining.port != group.check.port and any(it.port != joining.port for it in others)
