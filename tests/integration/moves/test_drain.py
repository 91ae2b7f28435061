# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""host_drain, judged by the hosts and servers afterwards."""

import pytest

from tests.integration.moves.scenes import (
    boot_group,
    failure,
    hosts,
    kill_after,
    late_check_on_and_off,
    marked,
    migrations,
    statuses,
)

pytestmark = pytest.mark.exclusive

HOST = "compute6"


def test_a_drain_empties_a_host_of_two_projects_or_leaves_it_as_it_was(sandbox, project, new_project):
    other = new_project(router=False)
    boot_group(project, "web", "anti-affinity", [HOST, HOST, "compute2"], rules={"max_server_per_host": 2})
    other.act(other.boot("stopped", HOST, network=False)["id"], "os-stop")
    boot_group(other, "db", "affinity", [HOST, HOST])
    task = {"role": "admin", "host": HOST, "reason": "new kernel"}
    with project.recording() as recording:
        refused = failure(project, "host_drain", **task)
        rehearsal = project.module("host_drain", check=True, allow_downtime=True, **task)
    assert [entry["name"] for entry in refused["blocked"]] == ["db-1", "db-2"]
    assert not recording.writes
    assert f"db-1, db-2 (project {other.name}): " in refused["msg"]
    listings = [request.query for request in recording.requests if request.path.endswith("/servers/detail")]
    assert listings and all(f"host={HOST}" in query or "status=" in query for query in listings)
    assert not [request for request in recording.requests if request.path.endswith("/os-server-groups")]

    project.faults(page_size=2, migrate_seconds=1)
    results = project.play(
        {"flotilla.openstack.host_drain": {"host": HOST, "reason": "new kernel", "allow_downtime": True}}, role="admin"
    )
    assert not results[0]["failed"], results.output
    assert sorted(results[0]["plan"], key=str) == sorted(rehearsal["plan"], key=str)
    assert "[5/5]" in results.output, results.output
    assert HOST not in {**hosts(project), **hosts(other)}.values()
    assert hosts(other)["db-1"] == hosts(other)["db-2"]
    assert statuses(other) == {"db-1": "ACTIVE", "db-2": "ACTIVE", "stopped": "SHUTOFF"}
    assert marked(project) + marked(other) + project.images() + other.images() == []
    first, second = migrations(project)
    assert first["updated_at"] <= second["created_at"]
    service = sandbox.services()[HOST]
    assert (service["status"], service["disabled_reason"]) == ("disabled", "new kernel")

    with project.recording() as recording:
        assert not project.module("host_drain", **task)["changed"]
    assert not recording.writes
    assert project.module("host_drain", role="admin", host=HOST, state="enabled")["changed"]
    assert sandbox.services()[HOST]["status"] == "enabled"


@pytest.mark.soak
def test_a_drain_killed_while_its_servers_are_shelved_is_finished_by_the_next(project, wait_until):
    servers = boot_group(project, "db", "affinity", [HOST, HOST])
    project.act(servers[1]["id"], "os-stop")
    task = {"role": "admin", "host": HOST, "allow_downtime": True}
    kill_after(project, wait_until, "shelve", "host_drain", skip=1, **task)
    wait_until(lambda: hosts(project) == {"db-1": None, "db-2": None})
    assert [move["method"] for move in project.module("host_drain", check=True, **task)["moves"]] == ["shelve"] * 2

    kill_after(project, wait_until, "unshelve", "host_drain", **task)
    assert project.module("host_drain", **task)["changed"]
    assert hosts(project)["db-1"] == hosts(project)["db-2"] != HOST
    assert (statuses(project), marked(project)) == ({"db-1": "ACTIVE", "db-2": "SHUTOFF"}, [])


@pytest.mark.more
@late_check_on_and_off
def test_of_two_peers_on_dead_hosts_one_takes_the_spare_and_the_other_is_never_sent(sandbox, project, late_check):
    """Field report 13."""
    boot_group(project, "web", "anti-affinity", ["compute5", HOST])
    project.faults(late_policy_check=late_check)
    sandbox.force_down("compute5", HOST)
    sandbox.disable("compute2", "compute3", "compute4")
    task = {"role": "admin", "hosts": ["compute5", HOST], "allow_data_loss": True, "allow_partial": True}
    result = failure(project, "host_drain", **task)
    assert [entry["name"] for entry in result["blocked"]] == ["web-2"]
    assert "web-1 on compute1" in result["msg"]
    assert hosts(project) == {"web-1": "compute1", "web-2": HOST}
    assert (set(statuses(project).values()), len(migrations(project))) == ({"ACTIVE"}, 1)


@pytest.mark.more
def test_a_dead_host_is_evacuated_with_power_states_kept_and_no_disk_lost_unasked(sandbox, project):
    project.boot("on-volume", HOST, volume_size=1, network=False)
    project.act(project.boot("on-image", HOST, network=False)["id"], "os-stop")
    sandbox.force_down(HOST)
    result = failure(project, "host_drain", role="admin", host=HOST, allow_partial=True)
    assert (
        "on-image: evacuation would rebuild its root disk from the image, unless its disk is on shared storage"
        in result["msg"]
    )
    assert hosts(project)["on-image"] == HOST != hosts(project)["on-volume"]

    project.module("host_drain", role="admin", host=HOST, allow_data_loss=True)
    assert HOST not in hosts(project).values()
    assert (statuses(project), marked(project)) == ({"on-image": "SHUTOFF", "on-volume": "ACTIVE"}, [])


@pytest.mark.soak
def test_two_drains_of_one_host_both_end_well(project):
    boot_group(project, "db", "affinity", [HOST, HOST])
    boot_group(project, "web", "anti-affinity", [HOST])
    project.env("admin")
    runs = [project.spawn("host_drain", role="admin", host=HOST, allow_downtime=True, timeout=60) for _run in range(2)]
    assert [run.result().get("msg") for run in runs] == [None, None]
    assert HOST not in hosts(project).values()
    assert hosts(project)["db-1"] == hosts(project)["db-2"]
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])
    assert [(it["migration_type"], it["status"], it["source_compute"]) for it in migrations(project)] == [
        ("live-migration", "completed", HOST)
    ]
    assert sent(project, "db-1") == sent(project, "db-2") == ["shelve", "unshelve"]


@pytest.mark.soak
def test_a_stopped_affinity_pair_is_booted_only_by_consent(project):
    """Field report 175."""
    for server in boot_group(project, "db", "affinity", [HOST, HOST]):
        project.act(server["id"], "os-stop")
    stopped = {"db-1": "SHUTOFF", "db-2": "SHUTOFF"}
    refused = failure(project, "host_drain", role="admin", host=HOST)
    assert "would boot it for a moment, although it is stopped; set allow_downtime" in refused["msg"]
    assert (set(hosts(project).values()), statuses(project)) == ({HOST}, stopped)
    project.module("host_drain", role="admin", host=HOST, allow_downtime=True)
    assert hosts(project)["db-1"] == hosts(project)["db-2"] != HOST
    assert (statuses(project), marked(project)) == (stopped, [])


@pytest.mark.soak
@pytest.mark.parametrize("first", ["lives", "dies"])
def test_runs_that_find_a_group_shelved_unshelve_each_server_once(project, wait_until, first):
    """Field report 177. Each unshelve is slow, so two runs that both took the group over would both send one."""
    boot_group(project, "db", "affinity", [HOST, HOST])
    task = {"role": "admin", "host": HOST, "allow_downtime": True}
    project.faults(http=[{"body_match": '"unshelve"', "hang": 8}])
    with project.recording() as recording:
        runs = [project.spawn("host_drain", **task)]
        wait_until(lambda: recording.faulted)
    if first == "dies":
        runs.pop().kill()
        project.faults(http=[{"body_match": '"unshelve"', "hang": 8, "times": -1}])
    with project.recording() as recording:
        runs += [project.spawn("host_drain", **task) for _run in range(2)]
        results = [run.result() for run in runs]
    assert first == "lives" or len(recording.faulted) == 2
    assert not any(result["failed"] for result in results), results
    assert sum(bool(result["moves"]) for result in results) == 1
    assert hosts(project)["db-1"] == hosts(project)["db-2"] != HOST
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])
    assert sent(project, "db-1") == sent(project, "db-2") == ["shelve", "unshelve"]


def sent(project, name):
    """The actions on a server since its boot."""
    found = project.api.call("GET", "nova", f"/servers/{project.server(name)['id']}/os-instance-actions")
    return [entry["action"] for entry in reversed(found["instanceActions"])][1:]


@pytest.mark.soak
def test_a_group_that_no_host_takes_goes_back_to_the_host_being_drained(sandbox, project):
    boot_group(project, "db", "affinity", [HOST, HOST])
    sandbox.disable("compute1", "compute3", "compute5")
    elsewhere = 'compute[24]|"unshelve": ?null'
    project.faults(
        http=[{"match": "/action", "body_match": elsewhere, "times": -1, "status": 409, "body": "not today"}]
    )
    result = failure(project, "host_drain", role="admin", host=HOST, allow_downtime=True)
    assert all(text in result["msg"] for text in ("compute2", "compute4", "not today", "Still disabled"))
    assert hosts(project) == {"db-1": HOST, "db-2": HOST}
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])
    assert sandbox.services()[HOST]["status"] == "disabled"


@pytest.mark.soak
def test_a_cloud_at_2_64_is_drained_and_told_what_needs_more(sandbox, project):
    """Nova's version document is made to offer no more, and Nova itself answers each call at the version asked for."""
    boot_group(project, "db", "affinity", [HOST, HOST])
    document = sandbox.api.call("GET", "nova", "")
    document["version"]["version"] = "2.64"
    sandbox.faults(http=[{"match": "^GET /v2.1/?$", "times": -1, "status": 200, "body": document}])
    result = failure(project, "server_migrate", role="admin", server="db-1", host="compute1", allow_downtime=True)
    assert "microversion 2.91" in result["msg"]
    project.module("host_drain", role="admin", host=HOST, allow_downtime=True)
    assert hosts(project)["db-1"] == hosts(project)["db-2"] != HOST
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])


@pytest.mark.soak
def test_a_drain_waits_for_its_last_move_and_believes_no_short_listing(project):
    project.boot("app", HOST, network=False)
    project.faults(http=[{"match": "GET /v2.1/servers/detail", "times": -1, "status": 200, "body": {"servers": []}}])
    result = failure(project, "host_drain", role="admin", host=HOST)
    assert f"{HOST} still has app" in result["msg"] and "not safe to take down" in result["msg"]

    project.faults(migrate_seconds=2)
    result = project.module("host_drain", role="admin", host=HOST, wait=False)
    assert hosts(project)["app"] == result["moves"][0]["destination"] != HOST


@pytest.mark.more
def test_a_host_is_enabled_only_after_a_new_heartbeat(sandbox, project):
    sandbox.disable(HOST)
    frozen = {"services": list(sandbox.services().values())}
    project.faults(http=[{"match": "GET /v2.1/os-services", "times": -1, "status": 200, "body": frozen}])
    result = failure(project, "host_drain", role="admin", host=HOST, state="enabled", timeout=1)
    assert f"the compute service of {HOST} to report" in result["msg"]
    assert sandbox.services()[HOST]["status"] == "disabled"


@pytest.mark.soak
def test_a_group_returns_to_a_host_that_the_operator_disabled(sandbox, project):
    boot_group(project, "db", "affinity", [HOST, HOST])
    sandbox.disable(HOST, reason="bad fan")
    project.faults(fail_snapshot="db-2")
    result = failure(project, "server_migrate", role="admin", server="db-1", away_from=HOST, allow_downtime=True)
    assert "shelving db-2 failed" in result["msg"]
    assert hosts(project) == {"db-1": HOST, "db-2": HOST}
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])
    # Nova powered this guest off for the snapshot, and left it so.
    actions = project.api.call("GET", "nova", f"/servers/{project.server('db-2')['id']}/os-instance-actions")
    assert [entry["action"] for entry in actions["instanceActions"]][:2] == ["reboot", "shelve"]
    service = sandbox.services()[HOST]
    assert (service["status"], service["disabled_reason"]) == ("disabled", "bad fan")


@pytest.mark.soak
def test_a_refused_evacuation_that_leaves_an_error_says_so(sandbox, project):
    project.act(project.boot("app", HOST, flavor="m1.tiny", network=False)["id"], "os-stop")
    sandbox.force_down(HOST)
    sandbox.disable("compute1")
    services = [{**service, "status": "enabled"} for service in sandbox.services().values()]
    project.faults(
        http=[{"match": "GET /v2.1/os-services", "times": -1, "status": 200, "body": {"services": services}}]
    )
    task = {"role": "admin", "server": "app", "allow_data_loss": True}
    result = failure(project, "server_migrate", host="compute1", **task)
    assert result["changed"] and "leaves it in ERROR" in result["msg"]
    assert statuses(project) == {"app": "ERROR"}

    project.faults()
    project.module("server_migrate", host="compute2", **task)
    assert (hosts(project), statuses(project), marked(project)) == ({"app": "compute2"}, {"app": "SHUTOFF"}, [])


@pytest.mark.soak
def test_a_drain_looks_at_the_other_hosts_when_it_has_to_make_room(sandbox, project, hardware):
    third = sandbox.settings.vcpus // 3
    project.boot("large", HOST, network=False, flavorRef=hardware.flavor({"resources:VCPU": str(third * 3)}))
    small = hardware.flavor({"resources:VCPU": str(third)})
    for host in ("compute2", "compute4"):
        project.boot(f"on-{host}", host, network=False, flavorRef=small)
    sandbox.disable("compute1", "compute3", "compute5")
    project.module("host_drain", role="admin", host=HOST, stop_blocked=True)
    where = hosts(project)
    assert where["on-compute2"] == where["on-compute4"] != where["large"] != HOST
    assert set(statuses(project).values()) == {"ACTIVE"}


@pytest.mark.soak
def test_enabling_a_host_warns_of_a_migration_that_goes_on(sandbox, project):
    project.boot("busy", HOST, network=False)
    project.faults(never_converge="busy")
    result = failure(project, "host_drain", role="admin", host=HOST, timeout=2)
    assert (result["moves"][0]["status"], "not safe to take down" in result["msg"]) == ("in_progress", True)
    result = project.module("host_drain", role="admin", host=HOST, state="enabled", timeout=30)
    assert f"busy is still migrating from {HOST} to compute" in str(result["warnings"])
    assert (sandbox.services()[HOST]["status"], statuses(project)) == ("enabled", {"busy": "MIGRATING"})
    project.faults()
    project.settled(project.server("busy")["id"])
    project.module("host_drain", role="admin", host=HOST, state="enabled")
    assert not marked(project)
