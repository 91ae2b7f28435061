# SPDX-License-Identifier: GPL-3.0-or-later
"""Glance, with a file store."""

from ..layout import Layout
from ..settings import Settings
from . import sqlite
from .server import serve


def run(layout: Layout, settings: Settings) -> None:
    sqlite.prepare()
    from glance.common import wsgi_app

    wsgi_app._get_config_files = lambda env=None: [str(layout.config("glance"))]
    serve(layout, settings, "glance", wsgi_app.init_app())
