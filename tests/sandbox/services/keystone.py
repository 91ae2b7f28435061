# SPDX-License-Identifier: GPL-3.0-or-later
"""Keystone."""

import os
import sqlite3
from contextlib import closing

from ..layout import Layout
from ..settings import Settings
from . import sqlite
from .server import serve


def run(layout: Layout, settings: Settings) -> None:
    sqlite.prepare()
    _cascade(layout)
    os.environ["OS_KEYSTONE_CONFIG_FILES"] = str(layout.config("keystone"))
    from keystone.wsgi.api import application

    serve(layout, settings, "keystone", application)


def _cascade(layout: Layout) -> None:
    """SQLite ignores ON DELETE CASCADE here and reuses row ids, so a deleted credential's roles block the next."""
    with closing(sqlite3.connect(layout.database("keystone"))) as database:
        database.execute(
            "CREATE TRIGGER IF NOT EXISTS credential_deleted AFTER DELETE ON application_credential BEGIN "
            "DELETE FROM application_credential_role WHERE application_credential_id = OLD.internal_id; END"
        )
