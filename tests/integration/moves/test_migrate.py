# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""server_migrate, judged by where the servers are afterwards."""

import pytest

from tests.integration.moves.scenes import (
    ACTION,
    HOST,
    boot_group,
    failure,
    hosts,
    kill_after,
    late_check_on_and_off,
    marked,
    migrations,
    statuses,
)


@late_check_on_and_off
def test_a_peers_host_is_refused_before_any_write_and_force_tells_what_it_did(project, late_check):
    """Field report 10, then the override."""
    boot_group(project, "web", "anti-affinity", ["compute1", "compute3"])
    project.faults(late_policy_check=late_check)
    task = {"role": "admin", "server": "web-1", "host": "compute3"}
    with project.recording() as recording:
        refused = failure(project, "server_migrate", **task)
    assert "web-2 on compute3" in refused["blocked"][0]["reason"]
    assert not refused["changed"]
    assert not recording.writes

    forced = project.spawn("server_migrate", force=True, **task).result()
    assert "force bypasses the scheduler" in str(forced["warnings"])
    assert statuses(project) == {"web-1": "ACTIVE", "web-2": "ACTIVE"}
    assert not marked(project)
    if late_check:
        assert forced["failed"]
        assert "Anti-affinity instance group policy was violated" in forced["msg"]
        assert "move its peers away first" in forced["msg"]
        assert hosts(project)["web-1"] == "compute1"
    else:
        assert not forced["failed"]
        assert [(v["name"], v["hosts"]) for v in forced["violations"]] == [("web", ["compute3"])]
        assert "force breaks the policy of group 'web'" in str(forced["warnings"])
        assert hosts(project)["web-1"] == "compute3"


@pytest.mark.more
@late_check_on_and_off
def test_two_runs_never_move_peers_together(project, late_check):
    """Field report 12."""
    boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])
    # The latency widens the window between each run's last look and its move.
    project.faults(late_policy_check=late_check, migrate_seconds=2, latency=0.1)
    project.env("admin")
    runs = [project.spawn("server_migrate", role="admin", server=name, host="compute3") for name in ("web-1", "web-2")]
    won, lost = sorted((run.result() for run in runs), key=lambda result: result["failed"])
    assert (won["failed"], lost["failed"]) == (False, True), (won, lost)
    assert f"{won['moves'][0]['name']} on compute3" in lost["msg"]
    assert list(hosts(project).values()).count("compute3") == 1
    assert len(migrations(project)) == 1
    assert set(statuses(project).values()) == {"ACTIVE"}
    assert not marked(project)


@pytest.mark.soak
@late_check_on_and_off
def test_a_late_failure_carries_novas_reason_and_downtime_is_the_way_out(project, late_check):
    """Field report 14."""
    boot_group(project, "web", "anti-affinity", ["compute1"])
    project.faults(late_policy_check=late_check, fail_migrate="web-1")
    task = {"role": "admin", "server": "web-1", "away_from": "compute1"}
    result = failure(project, "server_migrate", **task)
    assert "injected migration failure" in result["msg"]
    assert "allow_downtime" in result["msg"]
    assert (hosts(project), statuses(project), marked(project)) == ({"web-1": "compute1"}, {"web-1": "ACTIVE"}, [])

    result = project.module("server_migrate", allow_downtime=True, **task)
    assert [(move["method"], move["status"]) for move in result["moves"]] == [("live", "failed"), ("cold", "done")]
    assert hosts(project)["web-1"] != "compute1"
    assert (statuses(project), marked(project)) == ({"web-1": "ACTIVE"}, [])


def test_an_affinity_group_moves_as_one_with_its_power_states_and_address(project):
    project.add_router()
    group = project.server_group("db", "affinity")
    first = project.boot("db-1", "compute1", group)
    project.act(project.boot("db-2", "compute1", group, network=False)["id"], "os-stop")
    public = project.api.find("neutron", "/networks", name="public")[0]["id"]
    port = project.ports()[0]["id"]
    address = project.client().create("neutron", "/floatingips", floating_network_id=public, port_id=port)
    task = {"role": "admin", "server": "db-1", "host": "compute3"}
    assert "allow_downtime" in failure(project, "server_migrate", **task)["msg"]

    with project.recording() as recording:
        rehearsal = project.module("server_migrate", check=True, diff=True, allow_downtime=True, **task)
    assert not recording.writes
    result = project.module("server_migrate", diff=True, allow_downtime=True, **task)
    assert sorted(rehearsal["plan"], key=str) == sorted(result["plan"], key=str)
    assert rehearsal["diff"] == result["diff"]
    assert all("db-2 is stopped, but unshelving boots it" in str(run["warnings"]) for run in (rehearsal, result))
    assert hosts(project) == {"db-1": "compute3", "db-2": "compute3"}
    assert statuses(project) == {"db-1": "ACTIVE", "db-2": "SHUTOFF"}
    assert project.guest(address["floating_ip_address"])["id"] == first["id"]
    assert not marked(project)
    assert not project.images()

    with project.recording() as recording:
        assert not project.module("server_migrate", allow_downtime=True, **task)["changed"]
    assert not recording.writes


@pytest.mark.more
def test_a_group_that_its_destination_refuses_comes_back_up(project):
    boot_group(project, "db", "affinity", ["compute1", "compute1"])
    refusal = {"conflictingRequest": {"message": "not today"}}
    project.faults(http=[{"match": ACTION, "body_match": "compute3", "skip": 1, "status": 409, "body": refusal}])
    result = failure(project, "server_migrate", role="admin", server="db-1", host="compute3", method="shelve")
    assert "not today" in result["msg"]
    assert result["changed"]
    assert hosts(project) == {"db-1": "compute1", "db-2": "compute1"}
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])


@pytest.mark.more
def test_each_role_does_what_it_may_and_is_told_what_it_lacks(project, sandbox):
    mover = sandbox.settings.role_to_migrate
    server = boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])[0]
    assert f"needs the {mover} role" in failure(project, "server_migrate", server="web-1", away_from="compute1")["msg"]
    assert "admin role" in failure(project, "server_migrate", role="manager", server="web-1", host="compute3")["msg"]
    assert "admin role" in failure(project, "host_drain", role="manager", host="compute1")["msg"]
    if mover == "admin":  # field report 76
        refused = failure(project, "server_migrate", role="manager", server="web-1", away_from=server["hostId"])
        assert "needs the admin role on this cloud" in refused["msg"]
    assert not migrations(project)

    result = project.module("server_migrate", role=mover, server="web-1", away_from=server["hostId"])
    moved = project.server("web-1")
    assert moved[HOST] not in ("compute1", "compute2")
    shown = HOST if mover == "admin" else "hostId"
    assert (result["moves"][0]["source"], result["moves"][0]["destination"]) == (server[shown], moved[shown])


@pytest.mark.more
def test_a_peer_follows_onto_a_host_that_the_scheduler_still_thinks_taken(project):
    boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])
    project.faults(http=[{"match": ACTION, "after": True, "status": 504}])  # and the first reply is lost
    result = project.module("server_migrate", role="admin", server="web-1", host="compute2", make_room=True)
    assert [move["name"] for move in result["moves"]] == ["web-2", "web-1"]
    assert hosts(project)["web-1"] == "compute2" != hosts(project)["web-2"]
    assert [entry["status"] for entry in migrations(project)].count("completed") == 2


@pytest.fixture
def picky_flavor(project):
    """A flavor that needs a trait which only compute1 and compute2 have. The planner knows nothing of traits."""
    api, placement, trait = project.api, project.admin.placement, "CUSTOM_PICKY"
    placement.put(f"/traits/{trait}", microversion="1.6").raise_for_status()

    def set_trait(present):
        for provider in api.find("placement", "/resource_providers"):
            if provider["name"] in ("compute1", "compute2"):
                path = f"/resource_providers/{provider['uuid']}/traits"
                body = placement.get(path, microversion="1.6").json()
                body["traits"] = [name for name in body["traits"] if name != trait] + [trait] * present
                placement.put(path, json=body, microversion="1.6").raise_for_status()

    set_trait(True)
    flavor = api.create("nova", "/flavors", name="picky", vcpus=1, ram=512, disk=1)
    api.call("POST", "nova", f"/flavors/{flavor['id']}/os-extra_specs", {"extra_specs": {f"trait:{trait}": "required"}})
    yield flavor["name"]
    api.delete("nova", f"/flavors/{flavor['id']}")
    set_trait(False)


@pytest.mark.more
@pytest.mark.exclusive
def test_no_host_is_tried_that_lacks_a_trait_of_the_flavor(project, picky_flavor):
    project.boot("app", "compute1", flavor=picky_flavor, network=False)
    result = project.module("server_migrate", role="admin", server="app", away_from="compute1")
    assert result["refusals"] == []
    assert (hosts(project), statuses(project)) == ({"app": "compute2"}, {"app": "ACTIVE"})


@pytest.mark.more
def test_the_scheduler_chooses_once_nova_has_refused_three_hosts(project):
    project.boot("app", "compute1", network=False)
    refusal = {"badRequest": {"message": "No valid host was found."}}
    project.faults(http=[{"match": ACTION, "body_match": "compute", "times": -1, "status": 400, "body": refusal}])
    result = project.module("server_migrate", role="admin", server="app", away_from="compute1")
    # More if a neighbouring test has just left a host, whose refusal is then taken for one that may pass.
    assert len({entry["destination"] for entry in result["refusals"]}) >= 3
    assert hosts(project)["app"] == result["moves"][0]["destination"] != "compute1"


@pytest.mark.more
def test_shelving_is_not_begun_without_quota_and_is_seen_through_past_the_timeout(project, new_project):
    """Field report 176."""
    servers = [it["id"] for it in boot_group(project, "db", "affinity", ["compute1", "compute1"])]
    task = {"role": "admin", "server": servers[0], "host": "compute3", "allow_downtime": True, "timeout": 2}
    operator = new_project(router=False)
    project.quota(cores=1)
    refused = failure(operator, "server_migrate", **task)
    assert (refused["code"], refused["changed"]) == ("quota", False)
    assert "uses 2 of a quota of 1 for cores" in refused["msg"]
    assert (set(hosts(project).values()), marked(project)) == ({"compute1"}, [])

    project.quota(cores=2)
    project.faults(snapshot_seconds=5)
    operator.module("server_migrate", **task)
    assert (set(hosts(project).values()), set(statuses(project).values())) == ({"compute3"}, {"ACTIVE"})


@pytest.mark.soak
def test_a_run_that_gives_up_on_shelved_servers_names_them(project):
    boot_group(project, "db", "affinity", ["compute1", "compute1"])
    project.faults(http=[{"match": ACTION, "body_match": "unshelve", "times": -1, "status": 429, "retry_after": 0}])
    task = {"role": "admin", "server": "db-1", "host": "compute3", "allow_downtime": True}
    assert "db-1, db-2 may be down" in failure(project, "server_migrate", **task)["msg"].replace("2, db-1", "1, db-2")
    project.faults()
    project.module("server_migrate", **task)
    assert (set(hosts(project).values()), set(statuses(project).values())) == ({"compute3"}, {"ACTIVE"})


@pytest.mark.more
def test_a_move_that_is_taken_up_and_ends_in_error_fails(project, wait_until):
    server = project.boot("app", "compute1", network=False)
    task = {"role": "admin", "server": "app", "away_from": "compute1", "method": "cold"}
    project.faults(boot_seconds=600)
    first = project.spawn("server_migrate", **task)
    wait_until(lambda: hosts(project)["app"] != "compute1")
    first.kill()
    with project.recording() as recording:
        second = project.spawn("server_migrate", **task)
        wait_until(lambda: any(it.path.endswith(f"/servers/{server['id']}") for it in recording.requests))
    project.faults(fail_boot="app")
    assert "cold migration left it in ERROR" in second.result()["msg"]
    assert statuses(project) == {"app": "ERROR"}
    # It has left compute1, which is all that the task asks, but that is no success.
    again = failure(project, "server_migrate", **task)
    assert "cold migration left it in ERROR" in again["msg"] and not again["changed"]
    assert (again["code"], again["summary"]) == ("move_failed", [])
    rehearsal = project.module("host_drain", role="admin", host="compute1", state="enabled", check=True)
    assert "app: cold migration left it in ERROR" in str(rehearsal["warnings"])


@pytest.mark.more
def test_a_killed_cold_migration_is_confirmed_by_the_next_run(project, wait_until):
    server = project.act(project.boot("app", "compute1", network=False)["id"], "os-stop")
    task = {"role": "admin", "server": "app", "away_from": "compute1"}
    kill_after(project, wait_until, "migrate", "server_migrate", **task)
    wait_until(lambda: project.settled(server["id"])["status"] == "VERIFY_RESIZE")
    assert project.module("server_migrate", check=True, **task)["changed"]
    assert project.module("server_migrate", **task)["changed"]
    assert hosts(project)["app"] != "compute1"
    assert (statuses(project), marked(project), len(migrations(project))) == ({"app": "SHUTOFF"}, [], 1)


@pytest.mark.soak
def test_a_mark_whose_move_never_began_holds_nothing_up(project, wait_until):
    boot_group(project, "web", "anti-affinity", ["compute1", "compute2"])
    kill_after(project, wait_until, "flotilla:move", "server_migrate", role="admin", server="web-1", host="compute3")
    assert marked(project) == ["web-1"]
    result = project.module("server_migrate", role="admin", server="web-2", host="compute3")
    assert [step["action"] for step in result["plan"]] == ["clear_mark", "live_migrate"]
    assert (hosts(project), marked(project)) == ({"web-1": "compute1", "web-2": "compute3"}, [])


@pytest.mark.more
def test_without_wait_a_move_is_started_and_the_next_run_sees_it_through(project):
    project.boot("app", "compute1", network=False)
    project.faults(migrate_seconds=600)
    task = {"role": "admin", "server": "app", "away_from": "compute1"}
    assert project.module("server_migrate", wait=False, **task)["moves"][0]["status"] == "started"
    assert "it is busy (migrating)" in failure(project, "server_migrate", timeout=1, **task)["msg"]
    project.faults()
    assert not project.module("server_migrate", **task)["changed"]
    assert hosts(project)["app"] != "compute1"
    assert len(migrations(project)) == 1


@pytest.mark.more
def test_groups_move_side_by_side_and_their_members_in_turn(project, wait_until):
    boot_group(project, "web", "soft-anti-affinity", ["compute1", "compute1"])
    project.boot("app", "compute1", network=False)
    project.faults(migrate_seconds=600)
    run = project.spawn("server_migrate", role="admin", servers=["web-1", "web-2", "app"], away_from="compute1")
    wait_until(lambda: len(migrations(project)) >= 2)
    assert statuses(project) == {"app": "MIGRATING", "web-1": "MIGRATING", "web-2": "ACTIVE"}
    project.faults()
    assert not run.result()["failed"]
    assert len({hosts(project)["web-1"], hosts(project)["web-2"]} - {"compute1"}) == 2


@pytest.mark.more
def test_bad_input_is_explained_and_changes_nothing(project, sandbox):
    project.act(project.boot("locked", "compute1", network=False)["id"], "lock", {"locked_reason": "backup"})
    project.boot("pinned", network=False, availability_zone="az1")
    project.env("admin")
    cases = {
        "either `host` or `away_from`": {"server": "pinned", "host": ""},
        "exactly one server": {"servers": ["pinned", "locked"], "host": "compute2", "force": True},
        "Did you mean compute2?": {"server": "pinned", "host": "compute2.example.org"},
        "No server with the name or id 'nobody'": {"server": "nobody", "host": "compute2"},
        f"locked (project {project.name}): it is locked (backup)": {"server": "locked", "host": "compute2"},
        "the pin to zone az1": {"server": "pinned", "host": "compute2"},
        "forced down": {"server": "pinned", "host": "compute2", "method": "evacuate"},
    }
    if sandbox.settings.is_old:  # its Nova does not show a pin
        del cases["the pin to zone az1"]
    with project.recording() as recording:
        for expected, task in cases.items():
            assert expected in failure(project, "server_migrate", role="admin", **task)["msg"]
    assert not recording.writes
