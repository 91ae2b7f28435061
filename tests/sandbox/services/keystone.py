# SPDX-License-Identifier: GPL-3.0-or-later
"""Keystone."""

import os

from ..layout import Layout
from ..settings import Settings
from . import sqlite
from .server import serve


def run(layout: Layout, settings: Settings) -> None:
    sqlite.prepare()
    os.environ["OS_KEYSTONE_CONFIG_FILES"] = str(layout.config("keystone"))
    from keystone.wsgi.api import application

    serve(layout, settings, "keystone", application)
