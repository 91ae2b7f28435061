# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 11 for moves: a scaling group stays up while an operator of another project moves its members."""

import json

import pytest

from tests.integration.moves.scenes import disabled, failure, force_onto, hosts, statuses
from tests.integration.scaling.support import (
    HTTP,
    NEXT,
    RULES,
    SHORT_LEASE,
    SPEC,
    actions,
    assert_idle,
    images,
    plain,
)
from tests.integration.traffic.pools import POOL, assert_serves, served

pytestmark = pytest.mark.traffic

COLD = {**SPEC, "metadata": {"flotilla:migration": "cold"}}
ALL = ["web-1", "web-2", "web-3"]


@pytest.fixture
def operator(new_project):
    return new_project(router=False)


def service(size=3, spec=COLD, grace=0, **options):
    check, pool = {**HTTP, "use_fixed_ip": True, "grace_period": grace}, {**POOL, "drain_seconds": 1}
    return plain(
        size, launch_spec=spec, load_balancers=[pool], health_check=check, security_group_rules=RULES, **options
    )


def away(project, *names, **options):
    ids = [project.server(it)["id"] for it in names]
    return {"role": "admin", "servers": ids, "away_from": list({hosts(project)[it] for it in names}), **options}


def leftovers(project, balancer):
    servers = [it["name"] for it in project.servers() if "flotilla:drained" in it["metadata"]]
    return servers + [it["id"] for it in balancer.members() if "flotilla_move" in it["tags"]]


@pytest.mark.more
@pytest.mark.exclusive
@pytest.mark.parametrize("monitor", [False, pytest.param(True, marks=pytest.mark.soak)], ids=["unwatched", "monitored"])
def test_no_request_is_lost_while_every_host_under_a_group_is_drained_cold(project, operator, monitor):
    """Field report 173. Without a monitor, only the grace period tells the operator when a guest is up."""
    balancer, group = project.balancer(monitor=monitor), service(grace=4)
    project.faults(ready_seconds=2, request_seconds=0.3)
    project.module("scaling_group", **group)
    before, records = hosts(project), project.resources()["records"]
    task = {"role": "admin", "hosts": sorted(set(before.values()))}
    forecast = operator.module("host_drain", check=True, **task)
    with balancer.load(20) as load:
        result = operator.module("host_drain", **task)

    assert load.lost == [] and len(load.answered) == 3
    assert set(hosts(project).values()).isdisjoint(before.values())
    assert [(it["method"], it["scaling_group"]) for it in result["moves"]] == [("cold", "web")] * 3
    turns = [it["action"] for it in result["plan"] if it["action"] != "disable_host"]
    assert turns == ["drain_from_pool", "cold_migrate", "enable_in_pool"] * 3
    assert actions(forecast) == actions(result)
    assert_serves(project, balancer)
    assert (leftovers(project, balancer), project.resources()["records"]) == ([], records)
    assert_idle(project, "scaling_group", **group)


@pytest.mark.more
def test_a_group_with_no_room_blocks_a_cold_move_and_a_resize_but_no_live_move(project, operator):
    balancer = project.balancer()
    project.module("scaling_group", **service(2, SPEC))
    project.act(project.server("web-2")["id"], "os-stop")
    before, task = hosts(project), away(project, "web-1")
    for check in (True, False):
        refused = failure(operator, "server_migrate", method="cold", check=check, **task)
        assert (refused["code"], refused["changed"]) == ("blocked", False)
        assert f"web-1 (project {project.name}): scaling group 'web' has no room in its budget" in refused["msg"]
    assert (
        "web-2 (its status is SHUTOFF)" in failure(project, "server_resize", server="web-1", flavor="m1.small")["msg"]
    )
    assert hosts(project) == before

    entries = balancer.members()
    assert list(actions(operator.module("server_migrate", **task))) == [("live_migrate", "web-1")]
    assert hosts(project)["web-1"] != before["web-1"]
    assert [it["tags"] for it in balancer.members()] == [it["tags"] for it in entries]


@pytest.mark.parametrize(
    "provider", [pytest.param("ovn", marks=pytest.mark.more), pytest.param("loopback", marks=pytest.mark.soak)]
)
def test_the_owner_resizes_members_in_turn(project, provider):
    balancer = project.balancer(provider=provider)
    project.faults(ready_seconds=2)
    project.module("scaling_group", **service(2, grace=20))
    with balancer.load(20) as load:
        project.module("server_resize", servers=["web-1", "web-2"], flavor="m1.small")
    assert load.lost == []
    assert {it["flavor"]["original_name"] for it in project.servers()} == {"m1.small"}
    assert_serves(project, balancer)

    project.module("scaling_group", name="web", state="absent")
    assert balancer.members() == []


@pytest.mark.parametrize(
    "side", [pytest.param("owner", marks=pytest.mark.more), pytest.param("operator", marks=pytest.mark.soak)]
)
def test_after_a_kill_the_next_run_of_either_side_gives_the_traffic_back(project, operator, wait_until, side):
    balancer = project.balancer()
    project.module("scaling_group", **service(2))
    task = away(project, "web-1")
    operator.faults(http=[{"body_match": "confirmResize", "after": True, "hang": 600}])
    with operator.recording() as log:
        process = operator.spawn("server_migrate", env=SHORT_LEASE, **task)
        wait_until(lambda: log.faulted)
    lease = project.module("scaling_group_info", name="web")["scaling_groups"][0]["lease"]
    assert (lease["user"], lease["host"]) == ("the cloud's operator", None)
    process.kill()
    operator.faults()
    wait_until(lambda: statuses(project)["web-1"] == "ACTIVE")
    assert served(balancer) == ["web-2"]

    if side == "owner":
        project.module("scaling_group", name="web")
    else:
        operator.module("server_migrate", **task)
    assert_serves(project, balancer)
    assert leftovers(project, balancer) == []


@pytest.mark.soak
def test_a_move_and_a_rollout_at_once_lose_no_request(project, operator, wait_until):
    balancer = project.balancer(monitor=True)
    project.faults(ready_seconds=2, request_seconds=0.3)
    project.module("scaling_group", **service(grace=20))
    with balancer.load(20) as load:
        moving = operator.spawn("server_migrate", **away(project, "web-2", "web-3"))
        wait_until(lambda: served(balancer) != ALL)
        rolling = project.spawn("scaling_group", name="web", launch_spec={**COLD, **NEXT}, rollout={})
        while moving.running or rolling.running:
            assert len(served(balancer)) >= 2
    assert not rolling.result()["failed"] and not moving.result()["failed"], (moving.output, rolling.output)
    assert (load.lost, set(images(project).values())) == ([], {"cirros-next"})
    assert_serves(project, balancer)


@pytest.mark.soak
@pytest.mark.exclusive
def test_a_member_that_cannot_move_is_drained_before_its_stop_and_serves_once_its_host_is_back(project, operator):
    balancer = project.balancer()
    group = service(2, {**SPEC, "metadata": {"flotilla:migration": "never"}}, 4, placement={"policy": "anti-affinity"})
    group["health_check"]["stopped_is_unhealthy"] = True
    project.faults(ready_seconds=2, request_seconds=0.3)
    project.module("scaling_group", **group)
    first, second = hosts(project)["web-1"], hosts(project)["web-2"]
    task = {"role": "admin", "stop_blocked": True}
    assert "It is not stopped" in failure(operator, "host_drain", hosts=[first, second], **task)["msg"]
    with balancer.load(20) as load:
        operator.module("host_drain", host=first, **task)
        assert (statuses(project)["web-1"], served(balancer)) == ("SHUTOFF", ["web-2"])
        assert failure(operator, "host_drain", host=second, **task)["code"] == "blocked"
        project.module("scaling_group", name="web")
        (status,) = project.module("scaling_group_info", name="web")["scaling_groups"]
        assert "Wait for web-1, which is stopped for its host's maintenance" in status["next_reason"]
        assert not project.module("scaling_group_heal", group="web")["changed"]
        operator.module("host_drain", role="admin", host=first, state="enabled")
    assert load.lost == []
    assert_serves(project, balancer)
    assert leftovers(project, balancer) == []


@pytest.mark.soak
def test_an_affinity_group_goes_down_as_one_only_by_consent(project, operator):
    balancer = project.balancer()
    project.module("scaling_group", **service(2, SPEC, placement={"policy": "affinity"}))
    before, task = hosts(project), away(project, "web-1")
    assert "allow_downtime" in failure(operator, "server_migrate", **task)["msg"]
    result = operator.module("server_migrate", allow_downtime=True, **task)
    steps = [it["action"] for it in result["plan"]]
    assert steps == ["drain_from_pool"] * 2 + ["shelve_and_unshelve"] * 2 + ["enable_in_pool"] * 2
    assert hosts(project)["web-1"] == hosts(project)["web-2"] != before["web-1"]
    assert_serves(project, balancer)


@pytest.mark.soak
def test_a_repair_drains_the_member_and_keeps_the_budget(project, operator):
    balancer = project.balancer()
    project.module("scaling_group", **service(grace=4, placement={"policy": "anti-affinity"}))
    force_onto(project, project.server("web-2"), hosts(project)["web-1"])
    project.faults(ready_seconds=2, request_seconds=0.3)
    task = {"role": "admin", "all_projects": True, "server_groups": [it["id"] for it in project.server_groups()]}
    project.module("scaling_group_member", group="web", members=["web-3"], standby=True)
    assert (
        "scaling group 'web' has no room in its budget" in failure(operator, "server_group_compliance", **task)["msg"]
    )
    assert hosts(project)["web-1"] == hosts(project)["web-2"]

    project.module("scaling_group_member", group="web", members=["web-3"], standby=False)
    with balancer.load(20) as load:
        result = operator.module("server_group_compliance", **task)
    assert [it["action"] for it in result["plan"]] == ["drain_from_pool", "cold_migrate", "enable_in_pool"]
    assert (load.lost, len(set(hosts(project).values()))) == ([], 3)
    assert_serves(project, balancer)


@pytest.mark.soak
def test_a_member_is_put_back_unmoved_if_another_fails_while_it_drains(project, operator, wait_until):
    balancer = project.balancer()
    project.module("scaling_group", **service(2) | {"load_balancers": [{**POOL, "drain_seconds": 20}]})
    before = hosts(project)
    moving = operator.spawn("server_migrate", **away(project, "web-1"))
    wait_until(lambda: served(balancer) == ["web-2"])
    project.act(project.server("web-2")["id"], "os-stop")
    result = moving.result()
    assert (result["code"], hosts(project)) == ("blocked", before), result
    assert ("web-1" in served(balancer), leftovers(project, balancer)) == (True, [])


def came_back_sick(project, wait_until):
    balancer = project.balancer()
    project.module("scaling_group", **service(2))
    resizing = project.spawn("server_resize", server="web-1", flavor="m1.small")
    wait_until(lambda: served(balancer) == ["web-2"])
    project.faults(sick="web-1")
    assert resizing.result()["code"] == "move_failed"
    return balancer


@pytest.mark.soak
def test_a_detached_server_loses_the_mark_of_its_move(project, wait_until):
    balancer = came_back_sick(project, wait_until)
    project.module("scaling_group_member", group="web", members=["web-1"], state="detached")
    assert (project.server("web-1")["status"], leftovers(project, balancer)) == ("ACTIVE", [])


@pytest.mark.soak
def test_no_later_move_gives_traffic_to_a_member_that_came_back_sick(project, operator, wait_until):
    balancer = came_back_sick(project, wait_until)
    project.module("scaling_group", name="web")
    mark = json.loads(project.server("web-1")["metadata"]["flotilla:drained"])
    assert (mark["sick"], mark["pooled"]) == (True, False)
    assert failure(operator, "server_migrate", **away(project, "web-2"))["code"] == "blocked"
    assert served(balancer) == ["web-2"]

    project.faults()
    project.module("scaling_group", name="web")
    assert_serves(project, balancer)
    assert leftovers(project, balancer) == []


@pytest.mark.soak
@pytest.mark.exclusive
def test_the_roles_check_mode_shows_the_drain_of_a_member(sandbox, project, operator):
    balancer = project.balancer()
    project.module("scaling_group", **service(2, placement={"policy": "anti-affinity"}))
    before = hosts(project)
    answers = {"host_maintenance_hosts": before["web-1"], "host_maintenance_state": "drained"}
    run = operator.playbook("maintenance", answers, role="admin", check=True)
    assert not run.rc, run
    assert [(it["name"], it["scaling_group"]) for it in run.stats["host_maintenance"]["moves"]] == [("web-1", "web")]
    assert "drain web-1: " in run.output and "give traffic to web-1: " in run.output, run.output
    assert (hosts(project), disabled(sandbox), served(balancer)) == (before, {}, ["web-1", "web-2"])


@pytest.mark.soak
def test_a_member_that_runs_again_loses_the_mark_of_its_hosts_maintenance(project):
    project.module("scaling_group", **plain(1))
    path = f"/servers/{project.server('web-1')['id']}/metadata"
    project.admin.compute.post(path, json={"metadata": {"flotilla:stopped": "its host"}}).raise_for_status()
    assert list(actions(project.module("scaling_group", name="web"))) == [("clear_mark", "web-1")]
    assert list(project.server("web-1")["metadata"]) == ["flotilla"]
