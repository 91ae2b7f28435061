# SPDX-License-Identifier: GPL-3.0-or-later
"""Fills the sandbox with servers by copying one server's rows in Nova's databases. A boot would cost a second each."""

import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from tests.harness.sandbox import Sandbox

GROUP_SIZE = 5
_OF_A_SERVER = ("instance_extra", "instance_info_caches", "instance_system_metadata", "block_device_mapping")


@contextmanager
def filled(sandbox: Sandbox, model: str, count: int, hosts: Sequence[str]) -> Iterator[None]:
    """`count` copies of a server, in anti-affinity groups of another project. Nova lists them, but nothing runs."""
    with ExitStack() as stack:
        cell, api = (
            stack.enter_context(closing(sqlite3.connect(sandbox.layout.database(name), timeout=60)))
            for name in ("nova", "nova_api")
        )
        made: list[tuple[sqlite3.Connection, str, int]] = []

        def add(database: sqlite3.Connection, table: str, **row: object) -> int:
            marks = ", ".join("?" * len(row))
            key = database.execute(
                f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
            ).lastrowid
            made.append((database, table, key or 0))
            return key or 0

        def copy(database: sqlite3.Connection, table: str, column: str, **changes: object) -> None:
            found = database.execute(f"SELECT * FROM {table} WHERE {column} = ?", [model])
            for values in found.fetchall():
                row = dict(zip((entry[0] for entry in found.description), values, strict=True))
                del row["id"]
                add(database, table, **row | ({"uuid": str(uuid.uuid4())} if "uuid" in row else {}) | changes)

        owner, group = uuid.uuid4().hex, 0
        with cell, api:
            for number in range(count):
                key, host = str(uuid.uuid4()), hosts[number % len(hosts)]
                place = {"host": host, "node": host, "project_id": owner, "display_name": f"copy-{number}"}
                copy(cell, "instances", "uuid", uuid=key, **place)
                for table in _OF_A_SERVER:
                    copy(cell, table, "instance_uuid", instance_uuid=key)
                copy(api, "instance_mappings", "instance_uuid", instance_uuid=key, project_id=owner)
                if not number % GROUP_SIZE:
                    group = add(
                        api, "instance_groups", uuid=key, name=f"copies-{number}", project_id=owner, user_id=owner
                    )
                    add(api, "instance_group_policy", policy="anti-affinity", group_id=group)
                add(api, "instance_group_member", instance_uuid=key, group_id=group)
        try:
            yield
        finally:
            with cell, api:
                for database, table, row_id in reversed(made):
                    database.execute(f"DELETE FROM {table} WHERE id = ?", [row_id])
