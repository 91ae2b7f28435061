# SPDX-License-Identifier: GPL-3.0-or-later
"""Serving through a load balancer."""

import pytest

from tests.harness.results import failed_cleanly
from tests.integration.scaling.support import (
    BY_STATUS,
    HTTP,
    NEXT,
    SPEC,
    assert_idle,
    counts,
    delete_server,
    ids,
    images,
    plain,
    refused,
    run_as_forecast,
    web,
)
from tests.integration.traffic.pools import POOL, assert_serves, behind, pool_writes, served
from tests.integration.updates.scenes import add_security_group
from tests.sandbox.settings import PROVIDERS

pytestmark = pytest.mark.traffic


@pytest.mark.parametrize("provider", [PROVIDERS[0], pytest.param(PROVIDERS[1], marks=pytest.mark.soak)])
def test_no_request_is_lost_through_growth_rollouts_a_rollback_and_scale_in(project, provider):
    balancer = project.balancer(provider=provider)
    project.module("scaling_group", **plain(1, health_check=HTTP, load_balancers=[{**POOL, "drain_seconds": 4}]))
    project.faults(request_seconds=2)

    with balancer.load(20) as load:
        run_as_forecast(project, "scaling_group", name="web", desired_capacity=2)
        project.module("scaling_group", name="web", launch_spec=NEXT, rollout={"canary": 1})
        project.faults(request_seconds=2, fail_boot_image="cirros-next")
        project.fail("scaling_group", name="web", rollout={"max_surge": 1, "rollback": True})
        assert set(images(project).values()) == {"cirros"}
        run_as_forecast(project, "scaling_group", name="web", desired_capacity=1)

    assert load.lost == []
    assert len(load.answered) == 4, "both first servers, the canary, and what took its place"
    assert_serves(project, balancer)


@pytest.mark.parametrize(
    "provider", [pytest.param(PROVIDERS[0], marks=pytest.mark.more), pytest.param(PROVIDERS[1], marks=pytest.mark.soak)]
)
def test_no_request_is_lost_through_a_surge(project, provider):
    balancer = project.balancer(provider=provider)
    project.module("scaling_group", **plain(1, health_check=HTTP, load_balancers=[{**POOL, "drain_seconds": 4}]))
    old = ids(project)["web-1"]
    project.faults(request_seconds=2)

    with balancer.load(20) as load:
        project.module("scaling_group", name="web", launch_spec=NEXT, rollout={"max_surge": 1})

    assert (load.lost, set(load.answered)) == ([], {old, ids(project)["web-1"]})
    assert images(project) == {"web-1": "cirros-next"}
    assert_serves(project, balancer)


@pytest.mark.soak
def test_a_change_that_shuts_the_monitor_out_reaches_no_second_member(project, wait_until):
    project.balancer(monitor={"delay": 2, "timeout": 1, "max_retries_down": 3})
    closed = add_security_group(project, "closed")
    project.module("scaling_group", **behind(2, health_check={"type": "load_balancer", "grace_period": 8}))

    def shut():
        return [it["name"] for it in project.ports() if closed in it["security_groups"]]

    change = {"launch_spec": {**SPEC, "security_groups": ["closed"]}, "rollout": {"rollback": False}}
    project.faults(http=[{"match": "^PUT /v2.0/ports/", "after": True, "hang": 600}])
    run = project.spawn("scaling_group", name="web", **change)
    wait_until(shut)
    project.faults(sick="^web-1$")  # the sandbox's security groups filter nothing

    assert (run.result()["code"], len(shut())) == ("unhealthy", 1)


@pytest.mark.soak
def test_a_rerun_takes_no_further_member_down_while_the_monitor_fails_the_new_one(project):
    project.balancer(monitor=True)
    project.module("scaling_group", **behind(2, health_check={"grace_period": 5}))
    spared = ids(project)["web-2"]
    project.faults(sick_image="cirros-next")
    for _ in range(2):
        assert (
            project.fail("scaling_group", name="web", launch_spec=NEXT, rollout={"rollback": False})["code"]
            == "unhealthy"
        )
        assert ids(project)["web-2"] == spared

    project.module("scaling_group", name="web", launch_spec=SPEC, rollout={})
    assert (set(images(project).values()), ids(project)["web-2"]) == ({"cirros"}, spared)


@pytest.mark.soak
def test_a_group_that_starts_with_a_new_version_serves_before_it_rolls_and_may_change_pools_with_one(project):
    first, second = project.balancer(), project.balancer("next")
    project.module("scaling_group", **behind(2, health_check=BY_STATUS))
    project.module("scaling_group", name="web", power="stopped")
    with project.recording() as log:
        run_as_forecast(project, "scaling_group", name="web", power="running", launch_spec=NEXT, rollout={})
    writes = [(it.service, it.method) for it in log.writes]
    assert writes.index(("octavia", "PUT")) < writes.index(("nova", "DELETE"))
    assert_serves(project, first)

    moved = {"launch_spec": SPEC, "load_balancers": [{**POOL, "pool": "next"}], "rollout": {"max_surge": 1}}
    with project.recording() as log:
        run_as_forecast(project, "scaling_group", name="web", **moved)
    assert second.pool_id in next(it.path for it in log.writes if it.service == "octavia")
    assert first.members() == []
    assert_serves(project, second)


@pytest.mark.soak
@pytest.mark.parametrize("rollback", [False, True])
def test_a_wrong_port_that_comes_with_a_version_leaves_the_old_server_its_entry(project, rollback):
    balancer = project.balancer(monitor=True)
    project.module("scaling_group", **behind(1, health_check={**HTTP, "grace_period": 5}))
    old, (entry,) = ids(project), balancer.members()
    wrong = {"launch_spec": NEXT, "load_balancers": [{**POOL, "port": 8081}]}

    failed = project.fail("scaling_group", name="web", **wrong, rollout={"max_surge": 1, "rollback": rollback})

    assert (failed["code"], ids(project)) == ("unhealthy", old)
    assert [it["id"] for it in balancer.members() if it["operating_status"] == "ONLINE"] == [entry["id"]]


@pytest.mark.soak
def test_a_role_that_may_only_read_pools_is_named_and_costs_no_server(project):
    balancer = project.balancer()
    project.module("scaling_group", **behind(1, health_check=BY_STATUS))
    before = ids(project)
    project.faults(http=[{"service": "octavia", "match": "^(PUT|POST|DELETE) ", "status": 403, "times": -1}])
    for change in ({"launch_spec": NEXT, "rollout": {"max_unavailable": 1}}, {"desired_capacity": 0}):
        failed = project.fail("scaling_group", name="web", **change)
        assert (failed["code"], "`load-balancer_member`" in failed["msg"]) == ("forbidden", True)
        assert (ids(project), served(balancer)) == (before, ["web-1"])


def test_a_wave_is_one_write_for_each_pool_and_only_the_groups_own_members_change(project):
    first, second = project.balancer(), project.balancer("admin")
    theirs = first.add_member("127.0.0.9", name="web-1", weight=7, tags=["flotilla"])
    pools = [POOL, {**POOL, "pool": second.pool_id, "weight": 3}]

    with project.recording() as log:
        result = run_as_forecast(project, "scaling_group", **plain(3, load_balancers=pools))

    assert pool_writes(log) == ["PUT", "PUT"]
    assert_serves(project, first, besides=[theirs["id"]])
    assert [it["weight"] for it in second.members()] == [3, 3, 3]
    assert [it["pool"] for it in result["scaling_group"]["members"][0]["pools"]] == ["web", "admin"]
    assert_idle(project, "scaling_group", **plain(3, load_balancers=pools))

    ours = {it["name"]: it["id"] for it in first.members() if it["id"] != theirs["id"]}
    first.remove_member(ours["web-1"])
    first.write("PUT", f"/members/{ours['web-2']}", {"member": {"admin_state_up": False, "monitor_port": 81}})
    first.write("PUT", f"/members/{ours['web-3']}", {"member": {"tags": ["mine"]}})
    run_as_forecast(project, "scaling_group", name="web", load_balancers=[POOL])

    assert_serves(project, first, besides=[theirs["id"]])
    now = {it["id"]: it for it in first.members()}
    assert (now[ours["web-2"]]["monitor_port"], "mine" in now[ours["web-3"]]["tags"]) == (81, True)
    assert second.members() == []

    run_as_forecast(project, "scaling_group", name="web", state="absent")
    assert [(it["id"], it["weight"], it["tags"]) for it in first.members()] == [(theirs["id"], 7, ["flotilla"])]
    assert counts(project) == {}


@pytest.mark.more
def test_a_sick_server_never_joins_and_a_healed_one_leaves_first(project, wait_until):
    balancer = project.balancer()
    project.faults(sick="^web-2$")
    failed = project.fail("scaling_group", **behind(2, health_check=HTTP))
    assert (failed["code"], served(balancer)) == ("unhealthy", ["web-1"])
    assert "web-2 is not given traffic" in str(assert_idle(project, "scaling_group", name="web")["warnings"])

    project.faults(sick=ids(project)["web-1"])
    with project.recording() as log:
        run_as_forecast(project, "scaling_group_heal", group="web")
    writes = [(it.service, it.method) for it in log.writes if it.service in ("octavia", "nova")]
    assert writes.index(("octavia", "DELETE")) < writes.index(("nova", "DELETE"))
    assert_serves(project, balancer)

    entry = balancer.members()[0]["id"]
    delete_server(project, wait_until, "web-1")
    run_as_forecast(project, "scaling_group", name="web")
    assert_serves(project, balancer)
    assert balancer.members()[0]["id"] != entry, "the new server was in the pool before its check"


@pytest.mark.more
def test_a_server_joins_only_once_it_is_configured_and_is_out_before_its_removal_hook(project):
    balancer, hooks = project.balancer(), {"hold_added": True, "hold_removals": True}
    waiting = project.module("scaling_group", **behind(1), lifecycle=hooks)["pending"]["added"][0]["handle"]
    assert "only once a run with its roles" in str(project.module("scaling_group", name="web")["warnings"])
    assert served(balancer) == []

    project.module("scaling_group", name="web", lifecycle={**hooks, "configured": [waiting]})
    assert served(balancer) == ["web-1"]
    for terms in ({"max_unavailable": 1}, {"max_surge": 1}):
        assert "`skip_hooks: true`" in refused(project, "scaling_group", name="web", launch_spec=NEXT, rollout=terms)

    leaving = project.module("scaling_group", name="web", desired_capacity=0, lifecycle=hooks)["pending"]["removing"]
    assert ([it["handle"] for it in leaving], balancer.members(), list(ids(project))) == ([waiting], [], ["web-1"])


@pytest.mark.more
def test_the_pools_monitor_as_the_health_check(project):
    balancer = project.balancer(monitor=True)
    check = {"type": "load_balancer", "grace_period": 8, "interval": 1}
    run_as_forecast(project, "scaling_group", **behind(1, health_check=check))
    old = ids(project)
    assert [it["operating_status"] for it in balancer.members()] == ["ONLINE"]
    project.faults(sick_image="cirros-next")

    with balancer.load(20) as load:
        failed = project.fail("scaling_group", name="web", launch_spec=NEXT, rollout={"max_surge": 1})

    assert "the monitor of pool web reports ERROR" in failed["msg"]
    assert (load.lost, set(load.answered), ids(project)) == ([], set(old.values()), old)
    assert_serves(project, balancer)


@pytest.mark.soak
def test_healing_by_the_pools_monitor(project, wait_until):
    balancer = project.balancer(monitor=True)
    project.module("scaling_group", **behind(2, health_check={"type": "load_balancer", "grace_period": 8}))
    old = ids(project)
    project.faults(sick=old["web-2"])

    def health():
        found = project.module("scaling_group_info", name="web", health=True)["scaling_groups"][0]
        return [it["health"] for it in found["members"]]

    wait_until(lambda: health() == ["healthy", "unhealthy"])
    assert project.module("scaling_group_heal", group="web")["replaced"] == ["web-2"]
    assert [it["operating_status"] for it in balancer.members()] == ["ONLINE", "ONLINE"]
    assert ids(project)["web-1"] == old["web-1"] and ids(project)["web-2"] != old["web-2"]


@pytest.mark.soak
def test_a_server_that_only_the_load_balancer_finds_sick_stops_the_rollout(project):
    balancer = project.balancer(monitor=True)
    project.module("scaling_group", **behind(1, health_check={"grace_period": 5}))
    old = ids(project)
    project.faults(sick_image="cirros-next")

    failed = project.fail("scaling_group", name="web", launch_spec=NEXT, rollout={"max_surge": 1})

    assert "whose monitor finds it unhealthy" in failed["msg"]
    assert ids(project) == old
    assert_serves(project, balancer)


@pytest.mark.more
def test_a_locked_load_balancer_is_waited_for_and_one_in_error_is_explained(project, wait_until):
    balancer = project.balancer()
    project.module("scaling_group", **plain(1))
    project.faults(apply_seconds=600)
    balancer.lock()
    failed = project.fail("scaling_group", **behind(1), timeout=3)
    assert (failed["code"], "is locked" in failed["msg"]) == ("timeout", True)

    with project.recording() as log:
        waiting = project.spawn("scaling_group", name="web")
        wait_until(lambda: pool_writes(log))
        project.faults()
    assert not waiting.result()["failed"]
    assert_serves(project, balancer)

    balancer.set_status("ERROR")
    for change in ({"desired_capacity": 0}, {"desired_capacity": 2}, {"launch_spec": NEXT, "rollout": {}}):
        assert f"failover {balancer.id}" in refused(project, "scaling_group", name="web", **change)
    project.module("scaling_group", name="web", load_balancers=[])
    balancer.set_status("ACTIVE")
    project.module("scaling_group", name="web")
    assert balancer.members() == []


@pytest.mark.more
def test_what_cannot_work_is_refused_before_any_write(new_project):
    project, without = new_project(router=False), new_project(router=False)
    project.balancer()
    without.hide("octavia")
    assert "lists no Octavia" in refused(without, "scaling_group", **behind(1))

    project.quota(pool_members=1)
    assert "pool_members (limit 1, 0 used, 2 more needed)" in refused(project, "scaling_group", **behind(2))
    for change, words in (
        ({"load_balancers": [{**POOL, "pool": "wbe"}]}, "No pool with the name or id 'wbe'"),
        ({"load_balancers": [{**POOL, "port": 80800}]}, "`port` must be from 1 to 65535"),
        ({"load_balancers": [POOL, POOL]}, "twice"),
        ({"load_balancers": [{**POOL, "subnet": "elsewhere"}]}, "no subnet 'elsewhere'"),
        ({"health_check": {"type": "load_balancer"}}, "a health monitor"),
    ):
        assert words in project.fail("scaling_group", **{**behind(1), **change})["msg"]
    project.faults(http=[{"service": "octavia", "match": "/lbaas/", "status": 403, "times": -1}])
    assert "`load-balancer_member`" in refused(project, "scaling_group", **behind(1))
    assert counts(project) == {}


@pytest.mark.more
def test_a_member_that_somebody_else_made_for_the_address_is_left_until_it_is_handed_over(project):
    balancer = project.balancer()
    member = project.module("scaling_group", **plain(1))["scaling_group"]["members"][0]
    theirs = balancer.add_member(member["fixed_ip"], name="by hand", weight=5)

    assert "is not the group's" in project.fail("scaling_group", name="web", load_balancers=[POOL])["msg"]
    assert [(it["name"], it["weight"]) for it in balancer.members()] == [("by hand", 5)]

    balancer.write("PUT", f"/members/{theirs['id']}", {"member": {"tags": ["flotilla:web"]}})
    project.module("scaling_group", name="web", load_balancers=[POOL])
    assert [(it["id"], it["name"]) for it in balancer.members()] == [(theirs["id"], "web-1")]
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.soak
def test_another_port_a_failed_member_and_a_pool_that_is_gone(project, wait_until):
    balancer = project.balancer()
    project.faults(fail_member="web-1")
    assert "in ERROR" in project.fail("scaling_group", **behind(1, health_check=BY_STATUS))["msg"]
    project.faults()
    project.module("scaling_group", name="web")
    assert_serves(project, balancer)

    run_as_forecast(project, "scaling_group", name="web", load_balancers=[{**POOL, "port": 8081}])
    assert [it["protocol_port"] for it in balancer.members()] == [8081]

    project.api.delete("octavia", f"/loadbalancers/{balancer.id}", cascade=True)
    wait_until(lambda: not project.api.find("octavia", "/pools", project_id=project.id))
    assert "is gone" in str(project.module("scaling_group", name="web")["warnings"])
    assert "is gone" in refused(project, "scaling_group", name="web", launch_spec=NEXT, rollout={})
    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {}


@pytest.mark.soak
def test_another_port_that_the_monitor_finds_dead_does_not_take_the_place_of_the_one_that_works(project, wait_until):
    balancer = project.balancer(monitor={"delay": 3})
    project.module("scaling_group", **behind(1, health_check={"grace_period": 3}))

    run = project.spawn("scaling_group", name="web", load_balancers=[{**POOL, "port": 8099}])
    wait_until(lambda: [it["operating_status"] != "OFFLINE" for it in balancer.members()] == [True, True])
    project.faults(heartbeat_seconds=8)  # the ONLINE from before the first check stands for that long

    assert failed_cleanly("scaling_group", run.result())["code"] == "unhealthy"
    project.faults()
    assert 8080 in [it["protocol_port"] for it in balancer.members() if it["admin_state_up"]]
    run_as_forecast(project, "scaling_group", name="web", load_balancers=[POOL])
    assert [it["protocol_port"] for it in balancer.members()] == [8080]


@pytest.mark.soak
def test_a_group_whose_record_was_lost_leaves_nothing_in_its_pool_or_in_dns(project):
    balancer, zone = project.balancer(), project.zone()
    project.run("scaling_group", **web(1, load_balancers=[POOL], dns={"zone": zone.name, "ttl": 1, "ptr": True}))
    theirs = balancer.add_member("127.0.0.9", name="web-1")
    project.api.delete("glance", f"/images/{project.records()[0]['id']}")
    project.run("scaling_group", **web(1, load_balancers=[POOL]))
    project.run("scaling_group_member", group="web", members=["web-1"], protected=False)

    run_as_forecast(project, "scaling_group", name="web", state="absent")

    assert [it["id"] for it in balancer.members()] == [theirs["id"]]
    assert (zone.records(), project.ptrs(), counts(project)) == ({}, {}, {})
