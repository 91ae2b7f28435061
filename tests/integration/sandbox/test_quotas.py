# SPDX-License-Identifier: GPL-3.0-or-later
"""Quotas count as they do on MySQL."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import wait_until
from tests.integration.harm.scenes import add_volume


@pytest.mark.more
def test_cinder_counts_each_of_many_requests_at_once(project):
    volume, clients = add_volume(project, "data"), [project.client() for _ in range(12)]

    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(lambda it: it.create("cinder", "/snapshots", volume_id=volume), clients))
    wait_until(lambda: {it["status"] for it in project.snapshots()} == {"available"})

    usage = project.api.call("GET", "cinder", f"/os-quota-sets/{project.id}", usage="true")["quota_set"]
    assert [(usage[it]["in_use"], usage[it]["reserved"]) for it in ("snapshots", "gigabytes")] == [(12, 0), (13, 0)]
