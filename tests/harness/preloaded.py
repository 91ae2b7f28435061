# SPDX-License-Identifier: GPL-3.0-or-later
"""What the server of forking.py loads once for all its children. Nothing else imports this."""

import gc
import importlib
from contextlib import suppress

import openstack
from keystoneauth1 import loading

from tests.sandbox.layout import REPOSITORY

from .runner import MODULES

for _service in ("compute.v2", "network.v2", "image.v2", "block_storage.v3", "placement.v1"):
    importlib.import_module(f"{openstack.__name__}.{_service}._proxy")
loading.get_plugin_loader("password")  # reads the entry points of every installed package
for _path in (REPOSITORY / "plugins/modules").glob("*.py"):
    with suppress(Exception):  # the test that runs a broken module gets to show why
        importlib.import_module(f"{MODULES}.{_path.stem}")
gc.freeze()
