# SPDX-License-Identifier: GPL-3.0-or-later
"""Live migrations as libvirt runs them: a queue on each host, and a copy of memory that can be watched and ended."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

from ..faults import hits
from ..layout import Layout
from . import live_faults

COMPLETED, CANCELLED, FAILED = "completed", "cancelled", "failed"
POST_COPY = "running (post-copy)"
_STATS_SECONDS = 1
_DIRTY = 0.4  # the share of its memory that a busy guest changes during each round
_ROUND_SECONDS = 4


def queue_on_each_host(layout: Layout, *, old: bool) -> None:
    """Nova has one pool for a process, and here that is every host. Each project has its own, so no test waits for
    another's migrations."""
    pools: dict[tuple[str, str, int], ThreadPoolExecutor] = {}

    def submit(work: Any, *args: Any, **kwargs: Any) -> Any:
        instance = args[2]
        size = live_faults.current(layout, instance.project_id).concurrent_migrations
        pool = pools.setdefault((instance.host, instance.project_id, size), ThreadPoolExecutor(size))
        return pool.submit(work, *args, **kwargs)

    if old:
        from nova.compute.manager import ComputeManager

        ComputeManager._live_migration_executor = property(lambda _: SimpleNamespace(submit=submit), lambda *_: None)
        return
    from nova import thread_pool_factory

    spawn_on, live = thread_pool_factory.spawn_on, thread_pool_factory.ExecutorType.LIVE_MIGRATION

    def spawn(kind: Any, *args: Any, **kwargs: Any) -> Any:
        return submit(*args, **kwargs) if kind is live else spawn_on(kind, *args, **kwargs)

    thread_pool_factory.spawn_on = spawn


class Transfer:
    """One guest's memory on its way."""

    def __init__(self, layout: Layout, instance: Any, migration: Any) -> None:
        self._layout, self._instance, self._migration = layout, instance, migration
        self._aborted = threading.Event()
        self._forced_at: float | None = None

    def abort(self) -> None:
        self._aborted.set()

    def force(self) -> None:
        self._forced_at = self._forced_at or time.monotonic()

    def run(self) -> str:
        """Returns how it ended. The faults are read throughout, so lifting one ends the wait."""
        start, saved = time.monotonic(), 0.0
        while True:
            faults = live_faults.current(self._layout, self._instance.project_id)
            elapsed = time.monotonic() - start
            left = max(0, 1 - elapsed / faults.migrate_seconds) if faults.migrate_seconds else 0
            sent = 1 - left
            if self._forced_at:
                forced_for = time.monotonic() - self._forced_at
                left = _DIRTY * max(0, 1 - forced_for / faults.forced_seconds) if faults.forced_seconds else 0
                if faults.post_copy:
                    self._migration.status = POST_COPY
            elif not left and hits(faults.never_converge, self._instance.display_name):
                rounds = elapsed / _ROUND_SECONDS
                left, sent = _DIRTY * (1 - rounds % 1), 1 + _DIRTY * rounds
            if not left:
                return FAILED if hits(faults.roll_back_to, self._migration.dest_compute) else COMPLETED
            if time.monotonic() - saved >= _STATS_SECONDS:
                self._save_stats(left, sent)
                saved = time.monotonic()
            if self._aborted.wait(0.1):
                return CANCELLED

    def _save_stats(self, left: float, sent: float) -> None:
        total = self._instance.flavor.memory_mb << 20
        self._migration.memory_total = total
        self._migration.memory_remaining = int(total * left)
        self._migration.memory_processed = int(total * sent)
        self._migration.save()
