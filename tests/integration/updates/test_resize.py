# SPDX-License-Identifier: GPL-3.0-or-later
"""`method: auto`: another flavor, on the same server."""

import pytest

from tests.integration.harm.scenes import assert_refused, assert_says, failure, kill_after, members, with_data
from tests.integration.scaling.support import BY_STATUS, HTTP, SPEC, assert_idle, ids, plain, run_as_forecast
from tests.integration.scaling.test_member_roles import Site
from tests.integration.updates.scenes import APART, AUTO, SMALL, flavors, metadata, nova_actions, servers_acted_on

TINY, RESIZED = ("m1.tiny", "ACTIVE"), ("m1.small", "ACTIVE")


def test_members_are_resized_in_turn_and_one_that_fails_its_check_is_reverted(project):
    """Promises 3, 6, 7 and 9."""
    project.module("scaling_group", **plain(2, health_check=HTTP, placement=APART, rolling_update=AUTO))
    before = ids(project)
    resize = {"name": "web", "launch_spec": {**SMALL, "metadata": {"tier": "b"}}, "rollout": {"max_unavailable": 2}}
    project.faults(sick_flavor="m1.small")

    failed = failure(project, "scaling_group", **resize)

    assert (failed["code"], failed["resized"]) == ("unhealthy", [])
    assert_says(failed["msg"], "web-1 failed its health check", "m1.tiny -> m1.small", "reverted")
    assert (nova_actions(project, "web-1"), nova_actions(project, "web-2")) == (["resize", "revertResize"], [])
    assert (flavors(project), metadata(project.server("web-1"))) == ({"web-1": TINY, "web-2": TINY}, {})

    project.faults()
    with project.recording() as log:
        result = run_as_forecast(project, "scaling_group", **resize)

    assert servers_acted_on(log, project) == ["web-1", "web-1", "web-2", "web-2"]
    assert (ids(project), flavors(project)) == (before, {"web-1": RESIZED, "web-2": RESIZED})
    assert [metadata(it) for it in project.servers()] == [{"tier": "b"}] * 2
    assert len({it["hostId"] for it in project.servers()}) == 2
    assert (result["resized"], result["replaced"]) == (["web-1", "web-2"], [])
    assert_says(result["summary"][-1], "resize web-1, web-2: flavor m1.tiny -> m1.small")
    assert members(assert_idle(project, "scaling_group", **resize), "drift") == {"web-1": [], "web-2": []}


@pytest.mark.more
@pytest.mark.traffic
def test_a_resize_leaves_its_pool_first_and_loses_no_request(project):
    balancer = project.balancer("web", monitor=True)
    pools = [{"pool": "web", "port": 8080, "drain_seconds": 1}]
    project.module("scaling_group", **plain(2, load_balancers=pools, health_check=HTTP, rolling_update=AUTO))

    with balancer.load(20) as load:
        run_as_forecast(project, "scaling_group", name="web", launch_spec=SMALL)

    assert (load.lost, flavors(project)) == ([], {"web-1": RESIZED, "web-2": RESIZED})
    assert [it["admin_state_up"] and it["weight"] > 0 for it in balancer.members()] == [True, True]
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.soak
@pytest.mark.traffic
def test_the_pools_monitor_judges_a_resize_and_a_reverted_member_returns_to_the_pool(project):
    balancer = project.balancer("web", monitor=True)
    pools, check = [{"pool": "web", "port": 8080, "drain_seconds": 1}], {"type": "load_balancer", "grace_period": 8}
    project.module("scaling_group", **plain(2, load_balancers=pools, health_check=check, rolling_update=AUTO))
    project.faults(sick_flavor="m1.small")

    assert failure(project, "scaling_group", name="web", launch_spec=SMALL)["code"] == "unhealthy"

    assert (nova_actions(project, "web-1"), nova_actions(project, "web-2")) == (["resize", "revertResize"], [])
    assert [it["admin_state_up"] and it["weight"] > 0 for it in balancer.members()] == [True, True]
    project.faults()
    project.module("scaling_group", name="web")
    assert flavors(project) == {"web-1": RESIZED, "web-2": RESIZED}


@pytest.mark.soak
def test_a_rollback_resizes_the_canary_back(project):
    project.module("scaling_group", **plain(2, health_check=HTTP, rolling_update={**AUTO, "rollback": True}))
    before = ids(project)
    project.module("scaling_group", name="web", launch_spec=SMALL, rollout={"canary": 1})
    assert flavors(project) == {"web-1": RESIZED, "web-2": TINY}
    project.faults(sick_flavor="m1.small")

    result = failure(project, "scaling_group", name="web", launch_spec=SMALL)

    assert_says(result["msg"], "went back to version 1", "web-1")
    assert nova_actions(project, "web-2") == []
    assert (ids(project), flavors(project)) == (before, {"web-1": TINY, "web-2": TINY})


@pytest.mark.soak
def test_a_rollback_follows_a_reverted_resize(project):
    project.module("scaling_group", **plain(2, health_check=HTTP, rolling_update={**AUTO, "rollback": True}))
    project.faults(sick_flavor="m1.small")

    result = failure(project, "scaling_group", name="web", launch_spec=SMALL)

    assert (result["code"], flavors(project)) == ("unhealthy", {"web-1": TINY, "web-2": TINY})
    assert_refused(project, "scaling_group", code="rolled_back", name="web", launch_spec=SMALL)
    assert (nova_actions(project, "web-1"), nova_actions(project, "web-2")) == (["resize", "revertResize"], [])


@pytest.mark.soak
def test_after_a_second_revert_reruns_restart_nobody(project):
    project.module("scaling_group", **plain(1, health_check=HTTP, rolling_update=AUTO))
    project.faults(sick_flavor="m1.small")

    codes = [failure(project, "scaling_group", name="web", launch_spec=SMALL)["code"] for _ in range(3)]

    assert (codes, nova_actions(project, "web-1")) == (["unhealthy"] * 2 + ["blocked"], ["resize", "revertResize"] * 2)
    project.faults()
    project.module("scaling_group", name="web", rollout={})
    assert flavors(project) == {"web-1": RESIZED}


@pytest.mark.soak
def test_a_resize_that_cannot_work_takes_nobody_down(project):
    project.module(
        "scaling_group", **plain(2, placement={"policy": "affinity"}, rolling_update=AUTO, health_check=BY_STATUS)
    )
    resize = {"name": "web", "launch_spec": SMALL}
    project.quota(cores=3)
    assert_refused(project, "scaling_group", "cores", code="quota", **resize)
    project.quota(cores=-1)

    result = failure(project, "scaling_group", **resize)

    assert (result["code"], flavors(project)) == ("no_host", {"web-1": TINY, "web-2": TINY})
    assert_says(result["msg"], "web-1", "affinity group", "`rollout: {method: replace}`")
    project.faults(resize_to_same_host=True)
    project.module("scaling_group", **resize)
    assert flavors(project) == {"web-1": RESIZED, "web-2": RESIZED}
    assert len({it["hostId"] for it in project.servers()}) == 1


@pytest.mark.soak
def test_where_no_resize_is_possible_the_member_is_replaced_and_the_summary_says_why(project):
    roomy = project.api.create("nova", "/flavors", name=f"roomy-{project.id}", vcpus=1, ram=512, disk=2)
    try:
        project.module(
            "scaling_group",
            **plain(1, launch_spec={**SPEC, "flavor": roomy["id"]}, rolling_update=AUTO, health_check=BY_STATUS),
        )
        shrunk = run_as_forecast(project, "scaling_group", name="web", launch_spec=SPEC)
    finally:
        project.api.delete("nova", f"/flavors/{roomy['id']}")
    assert_says(shrunk["summary"][-1], "replace web-1", "cannot shrink its disk")
    assert (flavors(project), nova_actions(project, "web-1")) == ({"web-1": TINY}, [])

    surged = run_as_forecast(project, "scaling_group", name="web", launch_spec=SMALL, rollout={"max_surge": 1})

    assert_says(surged["summary"][-1], "replace web-1", "`max_unavailable` allows no resize")
    assert (flavors(project), nova_actions(project, "web-1")) == ({"web-1": RESIZED}, [])


@pytest.mark.soak
def test_a_cloud_that_confirms_by_itself_leaves_the_rest_to_do(project):
    project.module("scaling_group", **plain(1, health_check=HTTP, rolling_update=AUTO))
    resize = {"name": "web", "launch_spec": {**SMALL, "metadata": {"tier": "b"}}}
    kill_after(project, {"match": "POST .*/action"}, "scaling_group", **resize)
    project.act(project.settled(ids(project)["web-1"])["id"], "confirmResize")

    result = project.module("scaling_group", **resize)

    assert (flavors(project), metadata(project.server("web-1"))) == ({"web-1": RESIZED}, {"tier": "b"})
    assert (nova_actions(project, "web-1"), result["resized"]) == (["resize", "confirmResize"], ["web-1"])


@pytest.mark.soak
def test_two_are_resized_at_once_while_their_volumes_grow(project):
    project.module("scaling_group", **plain(3, launch_spec=with_data(SPEC), health_check=BY_STATUS))
    before, terms = ids(project), {**AUTO, "max_unavailable": 2}

    with project.recording() as log:
        run_as_forecast(project, "scaling_group", name="web", launch_spec=with_data(SMALL, size=2), rollout=terms)

    acted = servers_acted_on(log, project)
    assert (sorted(acted[:2]), acted[4:]) == (["web-1", "web-2"], ["web-3"] * 2)
    assert (ids(project), set(flavors(project).values())) == (before, {RESIZED})
    assert [(it["size"], it["status"]) for it in project.volumes()] == [(2, "in-use")] * 3


@pytest.mark.soak
def test_roles_leave_before_a_resize_and_return_before_it_is_confirmed(project):
    site = Site(project)
    service = {"scaled_service_name": "web", "scaled_service_initial_capacity": 2, "scaled_service_health_check": HTTP}
    assert site.run("deploy", **service, scaled_service_launch_config=SPEC).rc == 0
    one, two = ids(project).values()
    site.take_log()
    project.module("launch_config", name="web", **SMALL)
    roll = {"rollout_group": "web", "rollout_rollback": False}
    project.faults(sick_flavor="m1.small")

    assert site.run("rollout", **roll).rc

    assert flavors(project) == {"web-1": TINY, "web-2": TINY}
    assert {key: [it for it in steps if it != "base"] for key, steps in site.take_log().items()} == {
        one: ["leave", "restart"]
    }
    project.faults()
    outcome = site.run("rollout", **roll)
    assert (outcome.rc, flavors(project)) == (0, {"web-1": RESIZED, "web-2": RESIZED}), outcome
    log = site.take_log()
    assert (log[one][:3], log[two][:3]) == (["base", "leave", "base"],) * 2
    assert outcome.stats["rollout"]["resized"] == ["web-1", "web-2"]
