# SPDX-License-Identifier: GPL-3.0-or-later
"""Heat's API and engine in one process. The benchmarks and the tests marked `heat` need it."""

import sys
import threading

from ..layout import Layout
from ..settings import Settings
from . import rpc, sqlite
from .server import serve


def run(layout: Layout, settings: Settings) -> None:
    from oslo_service import backend

    backend.init_backend(backend.BackendType.THREADING)
    sqlite.prepare()
    sys.argv += ["--config-file", str(layout.config("heat"))]
    from heat.wsgi.api import application

    rpc.deliver_at_once()
    _start_engine()
    serve(layout, settings, "heat", application)


def _start_engine() -> None:
    from heat.engine import service, template

    template._get_template_extension_manager()
    threading.Thread(target=service.EngineService("heat", "engine").start, daemon=True).start()
