# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded databases, kept so that only the first start has to migrate and seed them."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from .environment import requirement_files
from .layout import Layout
from .real import images
from .settings import TRAFFIC, Settings

_SHAPING_SOURCES = (
    "config.py",
    "schemas.py",
    "seed.py",
    "settings.py",
    *(f"services/{name}.py" for name in ("neutron", *TRAFFIC)),
)
_ENTRIES_KEPT = 4


def entry(layout: Layout, settings: Settings) -> Path:
    """The folder for this sandbox, named after all that shapes its data, which includes its own path."""
    digest = hashlib.sha256(repr((layout.root, replace(settings, host_sync_seconds=0, profiles=()))).encode())
    sources = [Path(__file__).parent / name for name in _SHAPING_SOURCES]
    for file in [*requirement_files(settings), *sources, *(images.RECIPE if settings.real else ())]:
        digest.update(file.read_bytes())
    return layout.cache / digest.hexdigest()[:16]


def restore(layout: Layout, settings: Settings) -> bool:
    """Copy the cached data into place, if there is any."""
    source = entry(layout, settings)
    if not source.exists():
        return False
    source.touch()
    shutil.copytree(source, layout.data, dirs_exist_ok=True)
    return True


def store(layout: Layout, settings: Settings) -> None:
    """Copy the data of the running services. The rename makes an entry whole or absent."""
    partial = layout.cache / "partial"
    shutil.rmtree(partial, ignore_errors=True)
    shutil.copytree(layout.data, partial, ignore=shutil.ignore_patterns("*.db", "*.db-*"))
    for path in layout.data.glob("*.db"):
        with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(partial / path.name)) as copy:
            live.backup(copy)
    partial.rename(entry(layout, settings))
    for old in sorted(layout.cache.iterdir(), key=lambda path: path.stat().st_mtime)[:-_ENTRIES_KEPT]:
        shutil.rmtree(old)
