# SPDX-License-Identifier: GPL-3.0-or-later
"""What the server of forking.py loads once for all its children. Nothing else imports this."""

import gc
import importlib
from contextlib import suppress

from tests.sandbox.layout import REPOSITORY

from .runner import MODULES
from .warm.server import load_sdk

load_sdk()
for _path in (REPOSITORY / "plugins/modules").glob("*.py"):
    with suppress(Exception):  # the test that runs a broken module gets to show why
        importlib.import_module(f"{MODULES}.{_path.stem}")
gc.freeze()
