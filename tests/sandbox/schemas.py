# SPDX-License-Identifier: GPL-3.0-or-later
"""Empty databases, made by the services' own management commands."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from . import processes
from .layout import Layout
from .settings import PASSWORD, REGION, Settings


def create(layout: Layout, settings: Settings) -> None:
    """Neutron and Placement are not here: they make their tables when they start."""
    identity = settings.endpoint("keystone")
    commands = {
        "nova": [
            ["api_db", "sync"],
            ["cell_v2", "map_cell0", "--database_connection", f"sqlite:///{layout.database('nova_cell0')}"],
            ["cell_v2", "create_cell", "--name", "cell1"],
            ["db", "sync"],
        ],
        "keystone": [
            ["db_sync"],
            ["fernet_setup", f"--keystone-user={os.getuid()}", f"--keystone-group={os.getgid()}"],
            [
                "bootstrap",
                f"--bootstrap-password={PASSWORD}",
                f"--bootstrap-public-url={identity}",
                f"--bootstrap-internal-url={identity}",
                f"--bootstrap-region-id={REGION}",
            ],
        ],
        "cinder": [["db", "sync"]],
        "glance": [["db_sync"]],
        "heat": [["db_sync"]] if settings.heat else [],
    }

    def manage(service: str) -> None:
        for arguments in commands[service]:
            processes.manage(layout, service, arguments)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(manage, commands))


def index_foreign_keys(layout: Layout) -> None:
    """MySQL, which the services are written for, does this unasked. Without it each join scans a table."""
    for path in layout.data.glob("*.db"):
        with closing(sqlite3.connect(path, timeout=60)) as database:
            # One change of schema: SQLite fails a running service's query that meets many in a row.
            database.execute("BEGIN IMMEDIATE")
            keys = database.execute(
                'SELECT DISTINCT t.name, k."from" FROM sqlite_master t, pragma_foreign_key_list(t.name) k '
                "WHERE t.type = 'table'"
            )
            for table, column in keys.fetchall():
                database.execute(f'CREATE INDEX IF NOT EXISTS "sandbox_{table}_{column}" ON "{table}" ("{column}")')
            database.commit()
