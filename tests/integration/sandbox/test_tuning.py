# SPDX-License-Identifier: GPL-3.0-or-later
"""What the sandbox changes in the services' libraries, tried in the services' own environment."""

import subprocess

import pytest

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


@pytest.mark.more
def test_a_thread_pool_grows_only_when_all_its_threads_are_busy():
    output = subprocess.check_output([Layout().venv / "bin/python", "-c", POOL], cwd=REPOSITORY, text=True)
    assert output.split() == ["1", "20"]


def test_a_repeated_reply_never_outlives_a_write(new_project):
    project = new_project(router=False)
    member = project.client()
    port = member.create("neutron", "/ports", network_id=project.network_id)["id"]
    for kind, key in (("port", port), ("network", project.network_id)):
        for name in ("one", "two"):
            project.api.call("PUT", "neutron", f"/{kind}s/{key}", {kind: {"name": name}})
            assert [member.call("GET", "neutron", f"/{kind}s/{key}")[kind]["name"] for _ in range(2)] == [name] * 2

    [user] = project.api.find("keystone", "/users", name=project.auth()["username"])
    project.api.call("PATCH", "keystone", f"/users/{user['id']}", {"user": {"enabled": False}})
    assert "rejected the credentials" in project.fail("launch_config_info")["msg"]
