# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the ansible-playbook that started this module still runs. An action plugin holds a lock for that long."""

from __future__ import annotations

import fcntl
import os
from functools import cache

LOCK_VARIABLE = "FLOTILLA_CONTROLLER_LOCK"


def has_died() -> bool:
    """False where that cannot be known, as on another machine or as another user."""
    try:
        fcntl.flock(_lock_file(), fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


@cache
def _lock_file() -> int:
    """Kept open, since the action plugin deletes it when Ansible gives up on the task."""
    return os.open(os.environ.get(LOCK_VARIABLE, ""), os.O_RDONLY)
