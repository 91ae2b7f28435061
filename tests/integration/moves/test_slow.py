# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Live migrations that queue, do not converge or fail on their way."""

import json
import os
import signal
from pathlib import Path

import pytest

from tests.integration.moves.scenes import boot_group, failure, hosts, marked, migrations, statuses

SOURCE = "compute1"
ABORT = "^DELETE /v2.1/servers/[^/]+/migrations/"
FORCE = "^POST /v2.1/servers/[^/]+/migrations/"


def boot(project, *names, host=SOURCE):
    for name in names:
        project.boot(name, host, network=False)
    return {"role": "admin", "servers": list(names), "away_from": SOURCE}


def history(project):
    return [(it["migration_type"], it["status"]) for it in migrations(project)]


def rolled_back(sandbox, status):
    """The status that a migration ends in. A newer Nova overwrites it as it sets the server to ERROR."""
    return status if sandbox.settings.is_old else "error"


def outcomes(result):
    return [(move["name"], move["method"], move["status"]) for move in result["moves"]]


def test_a_slow_migration_keeps_its_slot_and_the_next_run_takes_it_up(project):
    """Field report 65."""
    task = boot(project, "a", "b") | {"max_parallel": 1, "timeout": 2, "allow_partial": True}
    project.faults(migrate_seconds=3000, concurrent_migrations=10)
    for changed in (True, False):
        result = failure(project, "server_migrate", **task)
        assert (result["code"], result["changed"]) == ("timeout", changed)
        assert outcomes(result) == [("a", "live", "in_progress")]
        assert result["moves"][0]["project_id"] == result["blocked"][0]["project_id"] == project.id
        assert "every slot of max_parallel" in result["msg"]
        assert statuses(project) == {"a": "MIGRATING", "b": "ACTIVE"}
    assert "MiB of memory left to copy" in result["msg"]

    result = project.module("server_migrate", **task | {"on_timeout": "force_complete", "timeout": 12})
    assert outcomes(result) == [("a", "live", "done"), ("b", "live", "done")]
    assert all("forced to complete" in move["reason"] for move in result["moves"])
    assert SOURCE not in hosts(project).values()
    assert (history(project), marked(project)) == ([("live-migration", "completed")] * 2, [])


@pytest.mark.soak
def test_time_in_the_queue_does_not_count_and_progress_shows_the_memory(project):
    """Field report 66."""
    task = boot(project, "a", "b", "c", "d") | {"timeout": 20, "on_timeout": "abort"}
    project.faults(migrate_seconds=7)
    results = project.play({"flotilla.openstack.server_migrate": task}, role=task.pop("role"))
    assert not results[0]["failed"], results.output
    assert history(project) == [("live-migration", "completed")] * 4
    assert "queued behind other migrations" in results.output
    assert "MiB of memory left to copy" in results.output


@pytest.mark.more
def test_a_migration_that_never_converges_is_aborted_or_made_cold(sandbox, project):
    """Field report 148."""
    task = boot(project, "busy") | {"timeout": 12}
    project.faults(never_converge="busy")
    assert "method: live" in failure(project, "server_migrate", on_timeout="cold", method="live", **task)["msg"]
    result = failure(project, "server_migrate", on_timeout="abort", allow_downtime=True, **task)
    assert (result["code"], result["changed"], outcomes(result)) == ("timeout", True, [("busy", "live", "failed")])
    assert (hosts(project), statuses(project), marked(project)) == ({"busy": SOURCE}, {"busy": "ACTIVE"}, [])
    aborted = ("live-migration", rolled_back(sandbox, "cancelled"))
    assert history(project) == [aborted]
    assert ("reset_state" in [step["action"] for step in result["plan"]]) == (aborted[1] == "error")

    result = project.module(
        "server_migrate", on_timeout="cold", **task | {"timeout": 30}
    )  # also the cold move has that
    assert outcomes(result) == [("busy", "live", "failed"), ("busy", "cold", "done")]
    assert history(project)[1:] == [aborted, ("migration", "confirmed")]
    assert (hosts(project)["busy"] != SOURCE, statuses(project), marked(project)) == (True, {"busy": "ACTIVE"}, [])


@pytest.mark.soak
@pytest.mark.parametrize("on_timeout", ["leave", "abort"])
def test_the_queue_behind_a_migration_that_never_converges(project, on_timeout):
    task = boot(project, "a", "b") | {"timeout": 5, "on_timeout": on_timeout, "allow_partial": True}
    project.faults(
        never_converge="a", http=[{"body_match": "os-migrateLive", "match": project.server("b")["id"], "hang": 2}]
    )
    result = failure(project, "server_migrate", **task)
    if on_timeout == "abort":
        assert sorted(outcomes(result)) == [("a", "live", "failed"), ("b", "live", "done")]
        return
    assert sorted(outcomes(result)) == [("a", "live", "in_progress"), ("b", "live", "in_progress")]
    assert "queued behind one that does not end" in result["msg"]
    assert history(project) == [("live-migration", "running"), ("live-migration", "queued")]
    project.faults()
    project.module("server_migrate", **task | {"timeout": 60})
    assert (history(project), marked(project)) == ([("live-migration", "completed")] * 2, [])


@pytest.mark.soak
def test_an_abort_that_nova_accepts_and_drops_is_sent_again(sandbox, project):
    task = boot(project, "busy") | {"timeout": 12, "on_timeout": "abort"}
    project.faults(never_converge="busy", http=[{"match": "^DELETE .*/migrations/", "status": 202}])
    assert outcomes(failure(project, "server_migrate", **task)) == [("busy", "live", "failed")]
    assert (history(project), hosts(project)) == (
        [("live-migration", rolled_back(sandbox, "cancelled"))],
        {"busy": SOURCE},
    )


@pytest.mark.soak
def test_a_manager_forces_a_migration_that_someone_else_began(project):
    boot(project, "busy")
    task = {"role": "manager", "server": "busy", "away_from": SOURCE}
    project.faults(never_converge="busy")
    project.module("server_migrate", wait=False, **task | {"role": "admin"})
    assert outcomes(project.module("server_migrate", check=True, **task))[0] == ("busy", "live", "in_progress")
    result = project.module("server_migrate", timeout=5, on_timeout="force_complete", **task)
    assert (result["changed"], outcomes(result)) == (True, [("busy", "live", "done")])
    assert history(project) == [("live-migration", "completed")]


@pytest.mark.soak
def test_max_parallel_is_spread_over_the_hosts(project, wait_until):
    servers = boot(project, "a", "b")["servers"] + boot(project, "c", "d", host="compute2")["servers"]
    project.faults(migrate_seconds=3000)
    run = project.spawn("server_migrate", role="admin", servers=servers, away_from=[SOURCE, "compute2"], max_parallel=2)
    wait_until(lambda: len(migrations(project)) == 2)
    assert statuses(project) == {"a": "MIGRATING", "b": "ACTIVE", "c": "MIGRATING", "d": "ACTIVE"}
    project.faults()
    assert not run.result()["failed"]


@pytest.mark.soak
@pytest.mark.parametrize("killed", [True, False], ids=["killed", "reply-lost"])
@pytest.mark.parametrize("grouped", [True, False], ids=["grouped", "alone"])
@pytest.mark.parametrize(("on_timeout", "write"), [("cold", ABORT), ("force_complete", FORCE)], ids=["abort", "force"])
def test_a_kill_or_a_lost_reply_at_what_on_timeout_sends(project, wait_until, on_timeout, write, grouped, killed):
    project.boot("busy", SOURCE, project.server_group("web", "anti-affinity") if grouped else None, network=False)
    task = {"role": "admin", "server": "busy", "away_from": SOURCE, "timeout": 8, "on_timeout": on_timeout}
    fault = {"hang": 600} if killed else {"drop": True}
    project.faults(never_converge="busy", http=[{"match": write, "after": True, **fault}])
    with project.recording() as recording:
        if killed:
            run = project.spawn("server_migrate", **task)
            wait_until(lambda: recording.faulted)
            run.kill()
        project.module("server_migrate", **task)
    assert recording.faulted
    assert (hosts(project)["busy"] != SOURCE, statuses(project), marked(project)) == (True, {"busy": "ACTIVE"}, [])
    assert sum(status in ("completed", "confirmed") for _kind, status in history(project)) == 1


@pytest.mark.soak
def test_the_error_that_follows_an_abort_does_not_hit_the_next_move(project, wait_until):
    task = boot(project, "busy")
    project.faults(never_converge="busy", error_seconds=4, http=[{"match": ABORT, "after": True, "hang": 600}])
    with project.recording() as recording:
        run = project.spawn("server_migrate", timeout=8, on_timeout="abort", **task)
        wait_until(lambda: recording.faulted)
    run.kill()
    wait_until(lambda: statuses(project)["busy"] != "MIGRATING")
    project.faults(migrate_seconds=6)
    result = project.module("server_migrate", **task)
    assert (outcomes(result), result["refusals"]) == ([("busy", "live", "done")], [])
    assert (hosts(project)["busy"] != SOURCE, statuses(project), marked(project)) == (True, {"busy": "ACTIVE"}, [])


@pytest.mark.soak
def test_a_kill_as_a_slow_migration_is_marked(project, wait_until):
    task = boot(project, "busy")
    project.faults(never_converge="busy", http=[{"body_match": "flotilla:move", "after": True, "hang": 600}])
    run = project.spawn("server_migrate", timeout=2, **task)
    wait_until(lambda: marked(project))
    run.kill()
    project.faults()
    assert outcomes(project.module("server_migrate", **task)) == [("busy", "live", "done")]
    assert (history(project), marked(project)) == ([("live-migration", "completed")], [])


@pytest.mark.more
def test_another_host_is_tried_after_a_rollback(sandbox, project):
    """Field reports 69 and 148."""
    task = boot(project, "app") | {"to_hosts": ["compute2", "compute3", "compute5"], "prefer_hosts": ["compute3"]}
    project.faults(fail_migrate_to="compute3", roll_back_to="compute5")
    result = project.module("server_migrate", **task)
    first, second = (refusal["reason"] for refusal in result["refusals"])
    assert "to compute3 failed" in first and "injected migration failure" in first
    assert "to compute5 failed" in second and f"the migration's status is {rolled_back(sandbox, 'failed')}" in second
    assert (hosts(project), statuses(project)) == ({"app": "compute2"}, {"app": "ACTIVE"})


@pytest.mark.soak
def test_a_completed_migration_whose_server_shows_its_old_host_stops_every_run(project):
    """Field report 70."""
    task = boot(project, "app") | {"allow_downtime": True}
    project.faults(keep_old_host="app")
    for check in (False, True, False):
        result = failure(project, "server_migrate", check=check, **task)
        (migration,) = migrations(project)
        assert f"to {migration['dest_compute']} is completed, but still shows it on {SOURCE}" in result["msg"]
        assert (result["code"], "cold" in result["msg"]) == ("move_failed", False)


@pytest.mark.more
def test_a_joined_migration_whose_server_shows_its_old_host_stops_every_run(project, wait_until):
    """Field report 70."""
    task = boot(project, "app") | {"allow_downtime": True}
    project.faults(keep_old_host="app", migrate_seconds=3000)
    project.module("server_migrate", wait=False, **task)
    wait_until(lambda: history(project) == [("live-migration", "running")])
    assert not marked(project)
    result = failure(project, "server_migrate", timeout=1, **task)
    assert (result["code"], result["intact"], marked(project)) == ("timeout", False, [])
    watched = f"/servers/{project.server('app')['id']}/migrations"
    with project.recording() as recording:
        run = project.spawn("server_migrate", **task)
        wait_until(lambda: any(request.path.endswith(watched) for request in recording.requests))
    project.faults(keep_old_host="app")
    assert run.result()["code"] == "move_failed"
    assert marked(project) == ["app"]
    wait_until(lambda: statuses(project) == {"app": "ACTIVE"})
    result = failure(project, "server_migrate", **task)
    assert f"is completed, but still shows it on {SOURCE}" in result["msg"]
    assert (result["intact"], history(project)) == (False, [("live-migration", "completed")])


@pytest.mark.soak
@pytest.mark.exclusive
def test_a_drain_stops_the_server_whose_migration_it_aborted(sandbox, project):
    boot(project, "busy", host="compute6")
    project.faults(never_converge="busy")
    result = project.module(
        "host_drain", role="admin", host="compute6", timeout=12, on_timeout="abort", stop_blocked=True
    )
    assert (outcomes(result), [it["name"] for it in result["left"]]) == ([("busy", "live", "failed")], ["busy"])
    assert (hosts(project), statuses(project), marked(project)) == ({"busy": "compute6"}, {"busy": "SHUTOFF"}, [])
    assert history(project) == [("live-migration", rolled_back(sandbox, "cancelled"))]


@pytest.mark.soak
def test_a_module_whose_playbook_was_killed_lands_what_is_shelved_and_starts_nothing(project, wait_until, tmp_path):
    """Field report 75."""
    boot_group(project, "db", "affinity", [SOURCE, SOURCE])
    boot(project, "later")
    task = {"servers": ["db-1", "later"], "away_from": SOURCE, "allow_downtime": True, "max_parallel": 1}
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"flotilla.openstack.server_migrate": task}]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    project.faults(http=[{"body_match": '"unshelve"', "hang": 600}])
    with project.recording() as recording:
        run = project.spawn_playbook(tmp_path / "play.yml", role="admin")
        wait_until(lambda: recording.faulted)
    family = run.family()
    os.kill(run.pid, signal.SIGKILL)
    project.faults()
    try:
        wait_until(lambda: not any(map(is_running, family[-1:])), what="the module to end")
    finally:
        for pid in filter(is_running, family):
            os.kill(pid, signal.SIGKILL)
    assert hosts(project)["db-1"] == hosts(project)["db-2"] != SOURCE == hosts(project)["later"]
    assert (set(statuses(project).values()), marked(project), migrations(project)) == ({"ACTIVE"}, [], [])


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
