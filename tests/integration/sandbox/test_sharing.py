# SPDX-License-Identifier: GPL-3.0-or-later
"""Several test processes on one sandbox."""

import fcntl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.harness import claims
from tests.sandbox import locks
from tests.sandbox.layout import REPOSITORY, Layout

CLAIM_AND_DIE = """
import os
from tests.harness import claims, sharing
from tests.sandbox.client import Client
from tests.sandbox.layout import Layout

settings = Layout().read_settings()
with claims.claim(sharing.Sandbox(Layout(), settings, Client(settings), exclusive=False)) as claim:
    print(claim.name, flush=True)
    os._exit(1)
"""


def is_locked(path):
    try:
        with locks.locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True


def test_a_waiting_exclusive_test_is_not_overtaken(tmp_path, wait_until):
    layout, order = Layout(tmp_path), []

    def take_turn(exclusive):
        with locks.use(layout, exclusive=exclusive):
            order.append("exclusive" if exclusive else "shared")

    with ThreadPoolExecutor() as pool, locks.use(layout, exclusive=False):
        take_turn(False)
        pool.submit(take_turn, True)
        wait_until(lambda: is_locked(layout.locks / "turnstile"))
        pool.submit(take_turn, False)
    assert order == ["shared", "exclusive", "shared"]


def test_the_project_of_a_killed_test_is_purged(sandbox, wait_until):
    killed = subprocess.run([sys.executable, "-c", CLAIM_AND_DIE], cwd=REPOSITORY, capture_output=True, check=False)
    name = killed.stdout.decode().strip()
    assert name.startswith("test-")

    claims.purge_abandoned(sandbox)
    assert wait_until(lambda: not sandbox.api.find("keystone", "/projects", name=name))  # another worker may be at it
