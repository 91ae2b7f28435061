# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run with no change costs a group that has a pool and DNS."""

import pytest

from tests.integration.scaling.support import assert_idle, web
from tests.integration.traffic.pools import POOL


@pytest.mark.traffic
@pytest.mark.more
@pytest.mark.exclusive
def test_a_run_with_no_change_makes_at_most_22_requests_at_any_size(project):
    project.balancer(monitor=True)
    traffic, made = {"load_balancers": [POOL], "dns": {"zone": project.zone().name, "ptr": True}}, []
    for size in (1, 3):
        project.run("scaling_group", **web(size, **traffic))
        with project.recording() as log:
            assert_idle(project, "scaling_group", **web(size, **traffic))
        made.append(log.requests)
    assert len(made[0]) == len(made[1]) <= 22, made
