# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking turns on the one sandbox, and clearing up after test runs that were killed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from tests.sandbox import lifecycle, locks
from tests.sandbox.client import Client
from tests.sandbox.layout import Layout
from tests.sandbox.settings import Settings

from . import claims
from .sandbox import Sandbox


@contextmanager
def hold(layout: Layout, *, exclusive: bool) -> Iterator[Sandbox]:
    with locks.use(layout, exclusive=exclusive):
        settings = lifecycle.require_up(layout)
        sandbox = Sandbox(layout, settings, _admin(settings), exclusive=exclusive)
        _restore(sandbox)
        claims.purge_abandoned(sandbox)
        if exclusive:
            (layout.run / "disturbed").touch()
        try:
            yield sandbox
        finally:
            _restore(sandbox)


def _restore(sandbox: Sandbox) -> None:
    """Undo what an exclusive test did. The marker file outlives a killed one, so the next test does it then."""
    marker = sandbox.layout.run / "disturbed"
    if marker.exists():
        with locks.locked(sandbox.layout.locks / "restore"):
            if marker.exists():
                Sandbox(sandbox.layout, sandbox.settings, sandbox.api, exclusive=True).restore()
                marker.unlink()


@cache
def _admin(settings: Settings) -> Client:
    """One token for the whole run, since each service has to validate each new one."""
    return Client(settings)
