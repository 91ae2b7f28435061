# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 11: a pool's monitor is believed, whatever the group's own check says."""

import signal

import pytest

from tests.integration.scaling.support import NEXT, SHORT_LEASE, ids, images, refused
from tests.integration.serving.scenes import (
    IN_PLACE,
    NEW,
    OLD,
    SURGE,
    TCP,
    assert_answered_by,
    attempt,
    await_monitor,
    more,
    soak,
)
from tests.integration.traffic.pools import assert_serves, behind

pytestmark = pytest.mark.traffic


def test_scale_in_takes_the_member_that_the_monitor_fails(project):
    """Field report 86."""
    balancer = project.balancer(monitor=True)
    project.module("scaling_group", **behind(2, health_check=TCP))
    good = ids(project)["web-2"]
    project.faults(sick_image=NEW)
    assert project.fail("scaling_group", **IN_PLACE)["code"] == "unhealthy"
    assert images(project) == {"web-1": NEW, "web-2": OLD}

    project.module("scaling_adjustment", group="web", adjustment=-1)

    assert ids(project) == {"web-2": good}
    assert_answered_by(balancer, good)


@pytest.mark.soak
@pytest.mark.parametrize("then", [more("rerun"), soak("promotion")])
def test_a_held_canary_that_the_monitor_fails_is_rolled_back(project, then):
    """Field report 87."""
    balancer = project.balancer(monitor=True)
    project.module("scaling_group", **behind(2, health_check=TCP, rolling_update={"rollback": True}))
    good = ids(project)["web-2"]
    canary = {"name": "web", "launch_spec": NEXT, "rollout": {"canary": 1}}
    project.module("scaling_group", **canary)
    project.faults(sick_image=NEW)
    await_monitor(balancer, "web-1", "ERROR")

    result = attempt(project, "scaling_group", **(canary if then == "rerun" else {**canary, "rollout": {}}))

    assert (images(project), ids(project)["web-2"]) == ({"web-1": OLD, "web-2": OLD}, good)
    assert result["code"] == "unhealthy"
    assert_answered_by(balancer, *ids(project).values())


@pytest.mark.soak
@pytest.mark.parametrize("delay", [more(8), soak(25)])
def test_a_rerun_does_not_trust_an_entry_that_the_monitor_has_yet_to_check(project, wait_until, delay):
    """Field report 88. A new entry reads ONLINE until its first check."""
    balancer = project.balancer(monitor={"delay": delay})
    project.module("scaling_group", **behind(1, health_check=TCP))
    old = ids(project)
    project.faults(sick_image=NEW)
    run = project.spawn("scaling_group", env=SHORT_LEASE, **SURGE)
    wait_until(lambda: [it["operating_status"] != "OFFLINE" for it in balancer.members()] == [True, True])
    run.signal(signal.SIGINT)
    run.wait()

    result = attempt(project, "scaling_group", **SURGE)

    assert ids(project) == old
    assert result["code"] == "unhealthy"
    assert_serves(project, balancer)
    assert_answered_by(balancer, old["web-1"])


@pytest.mark.soak
@pytest.mark.parametrize("hasty", [more("rollout"), soak("heal")])
def test_a_task_that_does_not_wait_lets_a_bad_version_reach_no_second_member(project, hasty):
    """Field report 89."""
    balancer = project.balancer(monitor=True)
    project.module("scaling_group", **behind(2, health_check=TCP))
    good = ids(project)["web-2"]
    project.faults(sick_image=NEW)
    rollout = {**IN_PLACE, "wait": hasty != "rollout"}
    attempt(project, "scaling_group", **rollout)
    assert images(project) == {"web-1": NEW, "web-2": OLD}
    if hasty == "heal":
        attempt(project, "scaling_group_heal", group="web", wait=False)

    attempt(project, "scaling_group", **rollout)

    assert ids(project)["web-2"] == good
    await_monitor(balancer, "web-1", "ERROR")
    assert_answered_by(balancer, good)


def delete_monitor(project, balancer):
    monitor = project.api.call("GET", "octavia", f"/pools/{balancer.pool_id}")["pool"]["healthmonitor_id"]
    project.api.delete("octavia", f"/healthmonitors/{monitor}")


def move_listener(project, balancer):
    (listener,) = project.api.find("octavia", "/listeners", project_id=project.id)
    fields = {"name": "other", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN", "loadbalancer_id": balancer.id}
    other = project.client().create("octavia", "/pools", **fields)
    balancer.settled()
    project.api.call("PUT", "octavia", f"/listeners/{listener['id']}", {"listener": {"default_pool_id": other["id"]}})


@pytest.mark.more
@pytest.mark.parametrize("blind", [delete_monitor, move_listener])
def test_a_rollout_that_no_monitor_could_judge_is_refused(project, blind):
    """Field report 90."""
    balancer = project.balancer(monitor=True)
    project.module("scaling_group", **behind(2, health_check={"type": "load_balancer", "grace_period": 8}))
    old = ids(project)
    balancer.settled()
    blind(project, balancer)
    balancer.settled()

    for terms in ({"max_unavailable": 1}, {"max_surge": 1}):
        refused(project, "scaling_group", name="web", launch_spec=NEXT, rollout={**terms, "rollback": True}, timeout=20)

    assert ids(project) == old
