# SPDX-License-Identifier: GPL-3.0-or-later
"""What the sandbox changes in the services' libraries, tried in the services' own environment."""

import subprocess

from tests.sandbox.layout import REPOSITORY, Layout

POOL = """
import threading
import futurist
from tests.sandbox.services import tuning

tuning.reuse_idle_threads()
pool = futurist.ThreadPoolExecutor(64)
for _ in range(100):
    pool.submit(int)
    pool._work_queue.join()
print(pool.num_workers)

together = threading.Barrier(20, timeout=60)
for task in [pool.submit(together.wait) for _ in range(20)]:
    task.result()
print(pool.num_workers)
"""


def test_a_thread_pool_grows_only_when_all_its_threads_are_busy():
    output = subprocess.check_output([Layout().venv / "bin/python", "-c", POOL], cwd=REPOSITORY, text=True)
    assert output.split() == ["1", "20"]
