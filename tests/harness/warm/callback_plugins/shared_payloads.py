# SPDX-License-Identifier: GPL-3.0-or-later
"""Lets the playbooks of one test process share what AnsiballZ has packed, which Ansible keeps for one run only."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "shared_payloads"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_start(self, playbook: Any) -> None:
        sources = repr((sys.prefix, constants.COLLECTIONS_PATHS, constants.DEFAULT_MODULE_PATH))
        shared = Path(os.environ["HARNESS_WARM_SOCKET"]).with_name(hashlib.sha256(sources.encode()).hexdigest())
        shared.mkdir(exist_ok=True)
        own = Path(constants.DEFAULT_LOCAL_TMP, "ansiballz_cache")
        if not own.exists():
            own.symlink_to(shared)
