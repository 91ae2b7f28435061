# SPDX-License-Identifier: GPL-3.0-or-later
"""The Octavia providers `loopback` and `loopback-flat`, inside the API's process.

The driver only wakes the controller. That thread finds the load balancers that are PENDING, gives the proxy their
whole configuration, and reports back through DriverUpdater, the code behind the driver agent's sockets.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Coroutine
from functools import partial
from typing import Any, TypeVar

from octavia.api.drivers.driver_agent.driver_updater import DriverUpdater
from octavia.db import api as database
from octavia.db import models
from octavia_lib.api.drivers import provider_base

from ..faults import Faults, hits
from ..layout import Layout
from . import live_faults
from .balancer_ovn import Ovn
from .balancer_proxy import Balancer, Row, Statuses
from .databases import Databases

T = TypeVar("T")

_CHANGED = threading.Event()
_MADE_SINGLY: set[str] = set()
"""The members that came by a request of their own, and in no batch."""


class Driver(provider_base.ProviderDriver):
    """What it leaves out, such as L7 rules, gives 501. Octavia makes the VIP's port itself."""

    def _wake(self, *_args: Any, **_kwargs: Any) -> None:
        _CHANGED.set()

    loadbalancer_create = loadbalancer_update = loadbalancer_delete = loadbalancer_failover = _wake
    listener_create = listener_update = listener_delete = pool_create = pool_update = pool_delete = _wake
    member_update = member_delete = member_batch_update = _wake
    health_monitor_create = health_monitor_update = health_monitor_delete = _wake

    def member_create(self, member: Any) -> None:
        _MADE_SINGLY.add(member.member_id)
        self._wake()


def start(layout: Layout) -> None:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    threading.Thread(target=_Controller(layout, loop).run, daemon=True).start()


class _Change:
    """One load balancer as its pending change leaves it, and the provisioning statuses to report."""

    def __init__(self, balancer: Any, faults: Faults) -> None:
        self._faults = faults
        self.outcome: Statuses = {}
        self.gone = not self._keeps("loadbalancers", balancer, orphaned=False)
        self.provider, self.vip, self.enabled = balancer.provider, balancer.vip.ip_address, balancer.enabled
        self.listeners = [_plain(row) for row in balancer.listeners if self._keeps("listeners", row, self.gone)]
        self.pools = [kept for row in balancer.pools if (kept := self._pool(row))]
        if not self.gone and hits(faults.fail_balancer, balancer.name or "", balancer.id):
            self.outcome["loadbalancers", balancer.id] = "ERROR"

    def _pool(self, pool: Any) -> Row | None:
        kept, monitor = self._keeps("pools", pool, self.gone), pool.health_monitor
        members = [
            _plain(row, mapped=True, replies_astray=False)
            for row in pool.members
            if self._keeps("members", row, not kept)
        ]
        monitored = monitor and self._keeps("healthmonitors", monitor, not kept) and monitor.enabled
        return _plain(pool, members=members, monitor=_plain(monitor) if monitored else None) if kept else None

    def _keeps(self, kind: str, row: Any, orphaned: bool) -> bool:
        if orphaned or row.provisioning_status == "PENDING_DELETE":
            self.outcome[kind, row.id] = "DELETED"
        elif row.provisioning_status.startswith("PENDING"):
            fails = kind == "members" and hits(self._faults.fail_member, row.name or "")
            self.outcome[kind, row.id] = "ERROR" if fails else "ACTIVE"
        return bool(self.outcome.get((kind, row.id), row.provisioning_status) == "ACTIVE")


class _Controller:
    """One thread, so that a heartbeat never overtakes a change."""

    def __init__(self, layout: Layout, loop: asyncio.AbstractEventLoop) -> None:
        self._layout, self._loop = layout, loop
        self._balancers: dict[str, Balancer] = {}
        self._ovn: dict[str, Ovn] = {}
        self._pending: dict[str, tuple[str, float]] = {}  # the project, and since when
        self._last_beat: dict[str, float] = {}
        self._reported: dict[Any, Any] = {}

    def run(self) -> None:
        while True:
            try:
                self._turn()
            except Exception:
                logging.getLogger(__name__).exception("The provider's controller failed, and will try again")
                _CHANGED.set()
                time.sleep(1)

    def _turn(self) -> None:
        if _CHANGED.wait(0.1):
            _CHANGED.clear()
            self._find_pending()
        for key, (project, since) in list(self._pending.items()):
            if time.monotonic() - since >= live_faults.current(self._layout, project).apply_seconds:
                self._apply(key, project)
                del self._pending[key]
        for key, balancer in self._balancers.items():
            if time.monotonic() - self._last_beat.get(key, 0) >= balancer.faults().heartbeat_seconds:
                self._last_beat[key] = time.monotonic()
                self._heartbeat(key)

    def _find_pending(self) -> None:
        table = models.LoadBalancer
        with database.session().begin() as session:  # the lock waits for the commit of the request that woke us
            pending = session.query(table.id, table.project_id).filter(table.provisioning_status.startswith("PENDING"))
            for key, project in pending.with_for_update():
                self._pending.setdefault(key, (project, time.monotonic()))

    def _apply(self, key: str, project: str) -> None:
        faults = partial(live_faults.current, self._layout, project)
        with database.session().begin() as session:
            change = _Change(session.get(models.LoadBalancer, key), faults())
        balancer = self._balancers.setdefault(key, Balancer(change.provider, faults))
        if balancer.flat:
            floating = Databases(self._layout).addresses_with_floating_ips()
            self._ovn.setdefault(key, Ovn()).apply(change.vip, change.pools, _MADE_SINGLY, floating)
        failed = self._call(balancer.configure(change.vip, change.enabled, change.listeners, change.pools))
        outcome = change.outcome | {("listeners", listener): "ERROR" for listener in failed}
        _report("provisioning_status", outcome)
        monitors = [item for item, status in outcome.items() if (item[0], status) == ("healthmonitors", "ACTIVE")]
        _report("operating_status", dict.fromkeys(monitors, "ONLINE"))
        for item in outcome:
            self._reported.pop(item, None)
        if change.gone:
            del self._balancers[key]
            self._ovn.pop(key, None)

    def _heartbeat(self, key: str) -> None:
        statuses, counters = self._call(self._balancers[key].observe(key))
        _report("operating_status", {item: it for item, it in statuses.items() if self._reported.get(item) != it})
        if news := [{"id": each, **values} for each, values in counters.items() if self._reported.get(each) != values]:
            _check(DriverUpdater().update_listener_statistics({"listeners": news}))
        self._reported |= statuses
        self._reported |= counters

    def _call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()


def _plain(row: Any, **more: Any) -> Row:
    return Row(**{column.name: getattr(row, column.name) for column in row.__table__.columns}, **more)


def _report(attribute: str, statuses: Statuses) -> None:
    update: dict[str, list[dict[str, str]]] = {}
    for (kind, key), status in statuses.items():
        update.setdefault(kind, []).append({"id": key, attribute: status})
    if update:
        updater = DriverUpdater()
        updater.member_repo.get = updater.member_repo.get_orm  # `get` loads the whole pool for each deletion
        _check(updater.update_loadbalancer_status(update))


def _check(result: dict[str, Any]) -> None:
    if result["status_code"] != 200:
        raise RuntimeError(result)
