# SPDX-License-Identifier: GPL-3.0-or-later
"""Making SQLite do for services that were written for MySQL."""

from typing import Any

import sqlalchemy

from . import tuning


def prepare() -> None:
    """Call it before the service makes its engines."""
    sqlalchemy.event.listen(sqlalchemy.engine.Engine, "before_cursor_execute", _begin_lazily, retval=True)
    sqlalchemy.event.listen(sqlalchemy.engine.Engine, "begin", _skip_begin)
    tuning.tune_engines()


def honour_for_update() -> None:
    """SQLite has no SELECT FOR UPDATE, on which Octavia's 409 and Cinder's count of its quotas rest."""
    sqlalchemy.event.listen(sqlalchemy.engine.Engine, "before_cursor_execute", _lock_for_update)


def raw_rows(session: Any, query: str, *values: Any) -> list[Any]:
    """Read in the session's transaction, at a hundredth of the ORM's cost."""
    return list(session.connection().connection.dbapi_connection.execute(query, values))


def _lock_for_update(_connection: Any, cursor: Any, _sql: str, _values: Any, context: Any, _many: bool) -> None:
    query = getattr(getattr(context, "compiled", None), "statement", None)
    if getattr(query, "_for_update_arg", None) is not None and not cursor.connection.in_transaction:
        cursor.connection.execute("BEGIN IMMEDIATE")


def _skip_begin(connection: Any) -> None:
    """oslo.db sends no BEGIN if it finds this mark."""
    connection.info["in_transaction"] = True


def _begin_lazily(connection: Any, cursor: Any, statement: str, parameters: Any, *_rest: Any) -> tuple[str, Any]:
    """Take SQLite's write lock at the first write, not by upgrading a read snapshot.

    oslo.db would open each transaction with a deferred BEGIN, which fails at once with
    "database is locked" under concurrency. This gives READ COMMITTED with waiting writers.
    """
    raw = cursor.connection
    if not raw.in_transaction:
        if not connection.info.get("tuned"):
            raw.executescript("PRAGMA busy_timeout=60000; PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF")
            connection.info["tuned"] = True
        if statement.lstrip()[:6].upper() in ("INSERT", "UPDATE", "DELETE", "SAVEPO"):
            raw.execute("BEGIN IMMEDIATE")
    return statement, parameters
