# SPDX-License-Identifier: GPL-3.0-or-later
"""Placement."""

import os

from ..layout import Layout
from ..settings import Settings
from . import sqlite
from .server import serve


def run(layout: Layout, settings: Settings) -> None:
    sqlite.prepare()
    os.environ["OS_PLACEMENT_CONFIG_DIR"] = str(layout.config("placement").parent)
    from placement.wsgi import init_application

    serve(layout, settings, "placement", init_application())
