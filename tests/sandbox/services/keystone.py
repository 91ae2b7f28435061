# SPDX-License-Identifier: GPL-3.0-or-later
"""Keystone."""

import os
import sqlite3
import threading
from collections.abc import Iterable
from contextlib import closing
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from ..layout import Layout
from ..settings import Settings
from . import live_faults, sqlite, tokens
from .repeats import Repeats
from .replies import Reply
from .server import serve


def run(layout: Layout, settings: Settings) -> None:
    sqlite.prepare()
    _cascade(layout)
    os.environ["OS_KEYSTONE_CONFIG_FILES"] = str(layout.config("keystone"))
    from keystone.server.wsgi import initialize_public_application

    application = _one_at_a_time(initialize_public_application())
    if "no-date" not in settings.profiles:  # there, a client tells the time by its token
        application = _with_tokens_repeated(layout, application)
    serve(layout, settings, "keystone", application)


def _with_tokens_repeated(layout: Layout, application: WSGIApplication) -> WSGIApplication:
    """A login gets the token of the last one like it, which the other services have validated already."""

    def is_safe_from_faults(reply: Reply) -> bool:
        project = tokens.project_of(dict(reply.headers).get("X-Subject-Token", ""), layout.data / "fernet")
        return all(rule.status != 401 for rule in live_faults.current(layout, project).http)

    reads, writes = "(GET|POST) /v3/auth/tokens$|GET /v3/roles$", "(?!GET|POST /v3/(users|projects)$)"
    return Repeats(application, reads=reads, writes=writes, may_repeat=is_safe_from_faults)


def _one_at_a_time(application: WSGIApplication) -> WSGIApplication:
    """Keystone's middleware keeps the caller's token on itself, so concurrent requests get each other's roles."""
    turn = threading.Lock()

    def in_turn(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with turn:
            return application(environ, start_response)

    return in_turn


def _cascade(layout: Layout) -> None:
    """SQLite ignores ON DELETE CASCADE here and reuses row ids, so a credential would inherit from a deleted one."""
    with closing(sqlite3.connect(layout.database("keystone"))) as database:
        for table in ("application_credential_role", "application_credential_access_rule"):
            database.execute(
                f"CREATE TRIGGER IF NOT EXISTS {table}_cascade AFTER DELETE ON application_credential BEGIN "
                f"DELETE FROM {table} WHERE application_credential_id = OLD.internal_id; END"
            )
