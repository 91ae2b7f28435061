# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 5 for pools: kills and lost replies at each kind of write leave no orphan, and no server outside."""

import pytest

from tests.integration.faults.sampling import sample
from tests.integration.faults.test_kills import kill_after
from tests.integration.scaling.support import HTTP, NEXT, SHORT_LEASE, SPEC, counts
from tests.integration.traffic.pools import assert_serves, behind

pytestmark = pytest.mark.traffic

STAGES = [
    behind(2, health_check=HTTP),
    {"desired_capacity": 1},
    {"launch_spec": NEXT, "rollout": {"max_unavailable": 1}},
    {"launch_spec": SPEC, "rollout": {"max_surge": 1}},
    {"state": "absent"},
]
WRITE = {"service": "octavia", "match": "^(PUT|DELETE) "}


def live(project, run):
    balancer = project.balancer()
    for options in STAGES:
        run({"name": "web", **options})
        project.faults()
        balancer.settled()
        assert_serves(project, balancer)
    assert counts(project) == {}


@pytest.mark.more
@pytest.mark.parametrize("number", sample([1, 2, 3], 1))
def test_a_kill(project, wait_until, record_property, number):
    killed = []

    def run(options):
        killed.append(kill_after(project, wait_until, WRITE, number, "scaling_group", env=SHORT_LEASE, **options))
        project.module("scaling_group", **options)

    live(project, run)
    record_property("kills", sum(killed))
    assert any(killed)


@pytest.mark.soak
@pytest.mark.parametrize(
    "fault", [{"status": 504, "after": True}, {"drop": True, "after": True}, {"status": 503}], ids=str
)
def test_a_lost_reply(project, record_property, fault):
    bodies = ['"admin_state_up": ?true', '"admin_state_up": ?false']
    kinds = [{"match": "^DELETE "}, *({"match": "^PUT ", "body_match": it} for it in bodies)]

    def run(options):
        project.faults(http=[{"service": "octavia", **kind, **fault} for kind in kinds])
        project.module("scaling_group", **options)

    with project.recording() as log:
        live(project, run)
    record_property("faults", len(log.faulted))
    assert len(log.faulted) == 11
