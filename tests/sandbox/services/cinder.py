# SPDX-License-Identifier: GPL-3.0-or-later
"""Cinder's API, scheduler and one volume backend that stores nothing, in one process."""

import os
import sys
from importlib import import_module

from ..layout import Layout
from ..settings import Settings
from . import rpc, sqlite
from .server import serve

_CAPACITY = {
    "volume_backend_name": "fake",
    "vendor_name": "none",
    "driver_version": "1",
    "storage_protocol": "iSCSI",
    "total_capacity_gb": 10**6,
    "free_capacity_gb": 10**6,
    "reserved_percentage": 0,
}


def run(layout: Layout, settings: Settings) -> None:
    sqlite.prepare()
    sqlite.honour_for_update()
    os.environ["OS_CINDER_DISABLE_EVENTLET_PATCHING"] = "1"
    sys.argv += ["--config-file", str(layout.config("cinder"))]
    if settings.is_old:
        from cinder.wsgi.wsgi import initialize_application

        application = initialize_application()
    else:
        from cinder import monkey_patch

        monkey_patch.patch()
        monkey_patch.patch = lambda: None  # the fake driver's package would call it again
        application = import_module("cinder.wsgi.api").application

    rpc.deliver_at_once()
    _start_services()
    serve(layout, settings, "cinder", application)


def _start_services() -> None:
    from cinder import service
    from cinder.tests.fake_driver import FakeLoggingVolumeDriver as Driver

    Driver.get_volume_stats = lambda driver, refresh=False: dict(_CAPACITY)
    Driver.create_volume = lambda driver, volume: None
    Driver.clone_image = lambda driver, *args, **kwargs: (None, True)
    service.Service.create(binary="cinder-volume", host="cinder@fake", service_name="fake").start()
    service.Service.create(binary="cinder-scheduler", host="cinder").start()
