# SPDX-License-Identifier: GPL-3.0-or-later
"""What a rollout does for a user who leaves its options out. The simulator has the variations."""

import pytest

from tests.harness.results import failed_cleanly
from tests.integration.scaling.support import HTTP, NEXT, SPEC, ids, images, plain, refused
from tests.integration.serving.scenes import assert_answered_by, more, soak
from tests.integration.traffic.pools import POOL, behind, served

GROUP = "scaling_group"


@pytest.fixture
def project(new_project):
    return new_project(router=False)


@pytest.mark.more
def test_with_nothing_to_judge_by_a_rollout_keeps_every_server(project):
    """Field reports 113 and 120."""
    project.module(GROUP, **plain(2, rolling_update={}))
    old = ids(project)

    assert "`health_check: {type: status}`" in refused(project, GROUP, name="web", launch_spec=NEXT)
    project.module(GROUP, name="web", launch_spec={**SPEC, "metadata": {"tier": "gold"}})

    assert ids(project) == old
    assert [it["metadata"]["tier"] for it in project.servers()] == ["gold", "gold"]


@pytest.mark.more
def test_a_task_that_sets_a_bound_takes_no_version(project):
    """Field report 115."""
    project.module("launch_config", name="web", **SPEC)
    project.module(GROUP, name="web", launch_config="web", initial_capacity=1, rolling_update={}, health_check=HTTP)
    old = ids(project)
    project.module("launch_config", name="web", **NEXT)

    project.module(GROUP, name="web", max_size=5, desired_capacity=2)

    assert old.items() < ids(project).items()
    assert images(project) == {"web-1": "cirros", "web-2": "cirros"}


@pytest.mark.more
@pytest.mark.traffic
def test_the_only_member_serves_through_a_bad_version_whose_rerun_fails_too(project):
    """Field reports 121 and 122."""
    balancer = project.balancer()
    project.module(GROUP, **behind(1, rolling_update={}, health_check=HTTP))
    old = ids(project)
    project.faults(sick_image="cirros-next")

    with balancer.load() as load:
        first = project.fail(GROUP, name="web", launch_spec=NEXT)
    with project.recording() as log:
        again = project.fail(GROUP, name="web", launch_spec=NEXT)

    assert (first["code"], again["code"], log.writes) == ("unhealthy", "rolled_back", [])
    assert (ids(project), load.lost) == (old, [])


@pytest.mark.traffic
@pytest.mark.parametrize("judge", [more("nothing"), soak("the check"), soak("a monitor")])
def test_a_wrong_port_takes_no_request_from_the_one_that_works(project, judge):
    """Field report 117."""
    balancer = project.balancer(monitor=judge == "a monitor")
    project.module(GROUP, **behind(2, health_check=HTTP))
    wrong = {"name": "web", "load_balancers": [{**POOL, "port": 8099}]}
    wrong |= {"health_check": {**HTTP, "port": 8099}} if judge == "the check" else {}

    with balancer.load() as load:
        result = project.spawn(GROUP, **wrong).result()

    assert "8099" in failed_cleanly(GROUP, result)["msg"]
    assert load.lost == []
    assert_answered_by(balancer, *ids(project).values())


@pytest.mark.more
@pytest.mark.traffic
def test_with_no_check_a_new_server_joins_only_once_it_answers(project, wait_until):
    balancer = project.balancer()
    project.module(GROUP, **behind(1))
    project.faults(dead="^web-2$")

    with balancer.load() as load:
        run = project.spawn("scaling_adjustment", group="web", adjustment=1)
        wait_until(lambda: [it["status"] for it in project.servers()] == ["ACTIVE", "ACTIVE"])
        sent = load.sent
        wait_until(lambda: load.sent > sent + 100)
        assert served(balancer) == ["web-1"]
        project.faults()
        assert not run.result()["failed"]

    assert (served(balancer), load.lost) == (["web-1", "web-2"], [])
