# SPDX-License-Identifier: GPL-3.0-or-later
"""A member on standby, and a group that is stopped."""

import pytest

from tests.integration.harm.scenes import (
    assert_refused,
    assert_says,
    assert_serving,
    assert_warns,
    in_record,
    kill_after,
    members,
    update,
)
from tests.integration.identity.scenes import statuses
from tests.integration.scaling.support import (
    BY_STATUS,
    HTTP,
    NEXT,
    RULES,
    addresses,
    assert_idle,
    counts,
    delete_server,
    ids,
    images,
    plain,
    run_as_forecast,
    web,
)

STOP, START = {"name": "web", "power": "stopped"}, {"name": "web", "power": "running"}
HARSH = {"health_check": {**HTTP, "stopped_is_unhealthy": True}, "heal": {"max_unhealthy": "100%"}}


def standby(name, value=True):
    return {"group": "web", "members": [name], "standby": value}


def test_a_stopped_group_is_left_alone_and_starts_with_the_same_servers(project):
    project.run("scaling_group", **plain(2, **HARSH))
    servers = ids(project)

    result = run_as_forecast(project, "scaling_group", **STOP)
    assert set(statuses(project).values()) == {"SHUTOFF"}
    assert result["summary"] == ["change group web: power running -> stopped", "stop web-1, web-2"]
    assert_idle(project, "scaling_group", name="web")
    assert_idle(project, "scaling_group_heal", group="web")
    assert_says(assert_idle(project, "scaling_adjustment", group="web", adjustment=-1)["reason"], "stopped")

    run_as_forecast(project, "scaling_group", **START)
    assert (ids(project), set(statuses(project).values())) == (servers, {"ACTIVE"})
    assert not in_record(project) & {"power", "asleep"}
    assert_idle(project, "scaling_group", **START)


@pytest.mark.soak
def test_nothing_touches_a_member_on_standby(project):
    project.run("scaling_group", **plain(3, **HARSH))
    debugged = project.server("web-3")["id"]
    result = run_as_forecast(project, "scaling_group_member", **standby("web-3"))
    assert members(result, "standby") == {"web-1": False, "web-2": False, "web-3": True}
    project.faults(sick=debugged)

    with project.recording() as log:
        assert_idle(project, "scaling_group_heal", group="web")
        project.run("scaling_adjustment", group="web", adjustment=-1)
        roll = {"name": "web", "launch_spec": NEXT}
        stuck = project.fail("scaling_group", **roll, rollout={"max_unavailable": 1})
        assert_says(stuck["msg"], "web-3 (it is on standby)")
        assert set(images(project).values()) == {"cirros"}
        assert_warns(project.run("scaling_group", **roll, rollout={"max_unavailable": 2}), "web-3", "standby")
        assert_warns(project.run("scaling_group", **STOP), "web-3 is not stopped")
    assert [it for it in log.writes if debugged in it.path] == []
    assert statuses(project) == {"web-1": "SHUTOFF", "web-3": "ACTIVE"}
    assert images(project) == {"web-1": "cirros-next", "web-3": "cirros"}
    assert_refused(project, "scaling_group", "standby: false", name="web", state="absent")
    assert_refused(project, "scaling_group_member", "standby: false", group="web", members=["web-3"], state="absent")

    project.run("scaling_group", **START)
    project.run("scaling_group_member", **standby("web-3", False))
    assert project.run("scaling_group_heal", group="web")["replaced"] == ["web-3"]


@pytest.mark.more
@pytest.mark.traffic
def test_members_leave_their_pool_and_dns_first_and_return_once_healthy(project):
    balancer, zone = project.balancer("web"), project.zone()
    traffic = {
        "load_balancers": [{"pool": "web", "port": 8080, "drain_seconds": 1}],
        "dns": {"zone": zone.name, "ttl": 1},
    }
    project.run("scaling_group", **web(2, health_check=HTTP, **traffic))
    own = addresses(project)

    def published():
        return len(balancer.members()), sorted(name.partition(".")[0] for name in zone.records())

    with balancer.load(20) as load:
        run_as_forecast(project, "scaling_group_member", **standby("web-2"))
    assert (load.lost, published()) == ([], (1, ["web-1"]))
    assert_serving(project, own)
    assert_idle(project, "scaling_group", name="web")

    project.faults(sick="web-2")
    assert_warns(project.run("scaling_group_member", **standby("web-2", False)), "web-2", "traffic")
    assert published() == (1, ["web-1"])
    project.faults()
    run_as_forecast(project, "scaling_group_member", **standby("web-2", False))
    assert published() == (2, ["web-1", "web-2"])

    with project.recording() as log:
        run_as_forecast(project, "scaling_group", **STOP)
    assert published() == (0, [])
    order = [it.service for it in log.writes if it.service != "glance"]
    assert order[-1] == "nova" and order.index("nova") > order.index("octavia")
    assert not assert_idle(project, "scaling_group", **STOP).get("warnings")
    run_as_forecast(project, "scaling_group", **START)
    assert published() == (2, ["web-1", "web-2"])
    assert_serving(project, own)


@pytest.mark.soak
def test_the_playbooks_run_no_hook_and_status_shows_what_is_out(project):
    hook, calls = project.folder / "leave.yml", project.folder / "calls"
    hook.write_text(f"- ansible.builtin.copy: {{content: called, dest: {calls}}}\n")
    project.run("scaling_group", **plain(2, lifecycle={"hold_removals": True, "required": True}))

    def play(name, **variables):
        outcome = project.playbook(name, {"scaled_service_before_removal": str(hook), "status_report": "", **variables})
        assert outcome.rc == 0, outcome
        return outcome

    out = play("standby", standby_group="web", standby_members="web-2,\n", standby_enabled="")
    assert members(out.stats["standby"], "standby") == {"web-1": False, "web-2": True}
    assert_says(" ".join(out.output.split()), "removal roles and hook do not run")
    play("power", power_group="web", power_state="stopped")
    assert (statuses(project), calls.exists()) == ({"web-1": "SHUTOFF", "web-2": "ACTIVE"}, False)
    assert_says(play("status").output, "web: 0 of 2 serve; 1 stopped, 1 on standby")
    play("heal", heal_group="web")

    play("standby", standby_group="web", standby_members=["web-2"], standby_enabled="false")
    assert set(statuses(project).values()) == {"SHUTOFF"}
    play("deploy", scaled_service_name="web", scaled_service_power="running")
    assert (set(statuses(project).values()), calls.exists()) == ({"ACTIVE"}, False)


@pytest.mark.soak
def test_what_is_asked_of_a_stopped_group_waits_for_its_start(project, wait_until):
    project.run("scaling_group", **web(3, security_group_rules=RULES, health_check=BY_STATUS))
    project.act(project.server("web-3")["id"], "os-stop")
    project.act(project.server("web-2")["id"], "lock")
    assert_refused(project, "scaling_group", "web-2 is locked", **STOP)
    project.act(project.server("web-2")["id"], "unlock")
    project.run("scaling_group", **STOP)
    own = addresses(project)
    delete_server(project, wait_until, "web-2")
    servers = ids(project)
    update(project, "floatingip", project.floating_ips()[0]["id"], port_id=None)

    changes = {"desired_capacity": 4, "launch_spec": NEXT, "rolling_update": {"max_unavailable": 2}}
    result = run_as_forecast(project, "scaling_group", name="web", security_group_rules=[], **changes)
    assert_warns(result, "is stopped", "not 4")
    assert_warns(result, "web-2 has no server")
    assert_warns(result, "No change is made", "power: running")
    assert ids(project) == servers
    assert_idle(project, "scaling_group", name="web")
    assert_refused(
        project, "scaling_group_member", "stopped", group="web", members=[servers["web-1"]], state="replaced"
    )
    project.act(servers["web-1"], "os-start")
    assert_warns(assert_idle(project, "scaling_group_heal", group="web"), "web-1 was started by hand")
    project.run("scaling_group", **STOP)
    assert set(statuses(project).values()) == {"SHUTOFF"}

    assert_warns(run_as_forecast(project, "scaling_group", **START, rollout={}), "web-3 stays stopped")
    assert statuses(project) == {"web-1": "ACTIVE", "web-2": "ACTIVE", "web-3": "SHUTOFF", "web-4": "ACTIVE"}
    assert [name for name, image in images(project).items() if image == "cirros"] == ["web-3"]
    assert (own.items() <= addresses(project).items(), project.security_groups()) == (True, [])
    project.run("scaling_group", **STOP)
    project.run("scaling_group", name="web", state="absent")
    assert counts(project) == {}


@pytest.mark.soak
def test_a_member_that_is_sick_after_its_start_fails_the_task_once(project):
    project.run("scaling_group", **plain(1, health_check=HTTP))
    project.run("scaling_group", **STOP)
    project.faults(sick=project.server("web-1")["id"])

    result = project.fail("scaling_group", **START)

    assert result["code"] == "unhealthy"
    assert_says(result["msg"], "web-1", "was started")
    assert project.run("scaling_group_heal", group="web")["replaced"] == ["web-1"]


@pytest.mark.soak
def test_a_surge_that_is_held_is_dropped_for_a_stop(project):
    project.run("scaling_group", **web(1, health_check=BY_STATUS))
    own, servers = addresses(project), ids(project)
    hooks = {"hold_added": True, "configured": list(servers.values())}
    project.run("scaling_group", name="web", launch_spec=NEXT, rollout={"max_surge": 1}, lifecycle=hooks)
    assert len(project.servers()) == 2

    run_as_forecast(project, "scaling_group", **STOP)

    assert (ids(project), statuses(project), addresses(project)) == (servers, {"web-1": "SHUTOFF"}, own)
    assert counts(project) == {"servers": 1, "ports": 1, "floating_ips": 1, "records": 1}


RECORD = {"match": "POST /v2/images", "body_match": '"flotilla_kind": ?"scaling_group"'}
ACTION = {"match": "^POST .*/action"}


@pytest.mark.soak
@pytest.mark.parametrize("rule", [RECORD, ACTION], ids=["record", "action"])
@pytest.mark.parametrize("fault", ["kill", "lost reply"])
def test_a_fault_at_each_write_of_a_stop_and_a_start(project, rule, fault):
    """Promise 5. A stop that was killed may be followed by a start, too."""
    project.run("scaling_group", **plain(2, **HARSH))
    servers = ids(project)

    for broken, then, status in ((STOP, STOP, "SHUTOFF"), (START, START, "ACTIVE"), (STOP, START, "ACTIVE")):
        if fault == "kill":
            kill_after(project, rule, "scaling_group", **broken)
        else:
            project.faults(http=[{**rule, "status": 504, "after": True}])
            with project.recording() as log:
                project.run("scaling_group", **broken)
            assert len(log.faulted) == 1
        project.run("scaling_group", **then)
        assert (ids(project), set(statuses(project).values())) == (servers, {status})
        assert_idle(project, "scaling_group", **then)


@pytest.mark.soak
@pytest.mark.traffic
def test_a_group_that_its_pool_checks_is_stopped_and_started(project):
    balancer = project.balancer("web", monitor=True)
    pool = {"load_balancers": [{"pool": "web", "port": 8080, "drain_seconds": 1}]}
    scaling = {"autoscale": {"targets": [{"name": "cpu", "target": 50}]}, "max_size": 4, "initial_capacity": 2}
    project.run("scaling_group", **plain(None, health_check={"type": "load_balancer"}, **pool, **scaling))
    servers = ids(project)

    run_as_forecast(project, "scaling_group_member", **standby("web-1"))
    assert [it["name"] for it in balancer.members()] == ["web-2"]
    run_as_forecast(project, "scaling_group_member", **standby("web-1", False))
    run_as_forecast(project, "scaling_group", **STOP)
    assert balancer.members() == []
    assert_idle(project, "scaling_group_autoscale", group="web", values={"cpu": 100})
    run_as_forecast(project, "scaling_group", **START)

    assert (ids(project), [it["operating_status"] for it in balancer.members()]) == (servers, ["ONLINE"] * 2)
