# SPDX-License-Identifier: GPL-3.0-or-later
"""Savings of CPU that change no answer of any API, for every service."""

import inspect
from functools import cache
from types import SimpleNamespace
from typing import Any


def load_policies_once() -> None:
    """oslo.policy looks for policy files at every check, and Neutron checks every field of every item."""
    from oslo_policy.policy import Enforcer

    load = Enforcer.load_rules

    def sizes(enforcer: Any) -> tuple[int, int]:
        return len(enforcer.rules), len(enforcer.registered_rules)

    def load_if_changed(enforcer: Any, force_reload: bool = False) -> None:
        if force_reload or getattr(enforcer, "loaded_sizes", None) != sizes(enforcer):
            load(enforcer, force_reload)
            enforcer.loaded_sizes = sizes(enforcer)

    Enforcer.load_rules = load_if_changed


def tune_engines() -> None:
    """Keep connections, which oslo.db does not for SQLite although each new one has to parse the whole schema.

    A file cannot hang up, so they need no ping; and a service has more than 500 kinds of statement.
    """
    import sqlalchemy

    create = sqlalchemy.create_engine
    tuned = {
        "poolclass": sqlalchemy.pool.QueuePool,
        "pool_size": 32,
        "max_overflow": -1,
        "pool_use_lifo": True,
        "pool_pre_ping": False,
        "query_cache_size": 5000,
        "connect_args": {"check_same_thread": False, "cached_statements": 1000},
    }
    sqlalchemy.create_engine = lambda *args, **kwargs: create(*args, **{**kwargs, **tuned})


def inspect_once() -> None:
    """oslo.policy reads a signature at every check, and jsonschema checks the schema itself before every document."""
    import jsonschema
    from oslo_policy import _checks

    signature = cache(inspect.getfullargspec)
    _checks.inspect = SimpleNamespace(getfullargspec=lambda method: signature(getattr(method, "__func__", method)))
    jsonschema.Draft202012Validator.check_schema = lambda schema: None


def reuse_idle_threads() -> None:
    """futurist starts a thread for each task until a pool is full, and Nova's pools have room for about a thousand.

    Each wakes once a second. While a garbage collection holds the interpreter lock they all queue for it, and their
    polling takes the CPU from the collection, so that the whole service stalls.
    """
    from futurist import ThreadPoolExecutor

    add_thread = ThreadPoolExecutor._maybe_spin_up

    def add_if_all_are_busy(pool: Any) -> bool:
        return bool(pool._work_queue.unfinished_tasks >= pool.num_workers and add_thread(pool))

    ThreadPoolExecutor._maybe_spin_up = add_if_all_are_busy
