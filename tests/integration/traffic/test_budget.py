# SPDX-License-Identifier: GPL-3.0-or-later
"""How many requests pools and DNS cost."""

import pytest

from tests.integration.scaling.support import assert_idle, plain, web
from tests.integration.traffic.pools import POOL, assert_serves, pool_writes


@pytest.mark.traffic
@pytest.mark.more
@pytest.mark.exclusive
def test_a_run_with_no_change_makes_at_most_22_requests_at_any_size(project):
    project.balancer(monitor=True)
    traffic, made = {"load_balancers": [POOL], "dns": {"zone": project.zone().name, "ttl": 1, "ptr": True}}, []
    for size in (1, 3):
        project.run("scaling_group", **web(size, **traffic))
        with project.recording() as log:
            assert_idle(project, "scaling_group", **web(size, **traffic))
        made.append(log.requests)
    assert len(made[0]) == len(made[1]) <= 22, made


@pytest.mark.traffic
@pytest.mark.soak
@pytest.mark.exclusive
def test_twenty_members_join_in_one_write(project):
    balancer = project.balancer()
    project.module("scaling_group", **plain(20))
    with project.recording() as log:
        project.module("scaling_group", name="web", load_balancers=[POOL])
    assert pool_writes(log) == ["PUT"]
    assert_serves(project, balancer)
