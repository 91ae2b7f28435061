# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Live migrations that end as libvirt ends them: rolled back into ERROR, paused for the last copy, or in post-copy."""

import pytest

from tests.integration.moves.scenes import failure, hosts, marked, migrations, statuses
from tests.integration.moves.test_slow import SOURCE, boot, history, outcomes


@pytest.fixture
def newer_nova(sandbox):
    if sandbox.settings.is_old:
        pytest.skip("before Nova 32.2 a rollback leaves no ERROR")


def actions(result):
    return [step["action"] for step in result["plan"]]


def abort_by_hand(project, wait_until):
    wait_until(lambda: history(project)[-1:] == [("live-migration", "running")])
    migration = migrations(project)[-1]
    path = f"/servers/{migration['instance_uuid']}/migrations/{migration['id']}"
    project.admin.compute.delete(path, microversion="2.65").raise_for_status()


@pytest.mark.more
@pytest.mark.usefixtures("newer_nova")
def test_a_migration_that_was_left_and_rolled_back_is_reset_by_an_admins_next_run(project, wait_until):
    """Field report 148."""
    task = boot(project, "busy")
    project.faults(never_converge="busy")
    result = failure(project, "server_migrate", timeout=8, **task)
    assert "in this round. What the guest changes meanwhile takes another round" in result["msg"]
    abort_by_hand(project, wait_until)
    wait_until(lambda: statuses(project) == {"busy": "ERROR"})
    project.faults()

    with project.recording() as recording:
        refused = failure(project, "server_migrate", **task | {"role": "manager"})
        rehearsal = project.module("server_migrate", check=True, **task)
    assert (refused["code"], refused["changed"], recording.writes) == ("move_failed", False, [])
    assert f"openstack server set --state active {project.server('busy')['id']}" in refused["msg"]

    assert actions(project.module("server_migrate", **task)) == actions(rehearsal) == ["reset_state", "live_migrate"]
    assert (hosts(project)["busy"] != SOURCE, statuses(project), marked(project)) == (True, {"busy": "ACTIVE"}, [])


@pytest.mark.soak
@pytest.mark.usefixtures("newer_nova")
def test_a_managers_abort_says_what_to_ask_an_admin_for(project):
    """Field report 148."""
    task = boot(project, "busy") | {"role": "manager", "timeout": 10, "on_timeout": "cold"}
    project.faults(never_converge="busy")
    result = failure(project, "server_migrate", **task)
    assert (result["code"], result["intact"], "needs the admin role" in result["msg"]) == ("move_failed", False, True)
    assert (statuses(project), project.server("busy")["OS-EXT-STS:power_state"]) == ({"busy": "ERROR"}, 1)


@pytest.mark.soak
@pytest.mark.exclusive
@pytest.mark.usefixtures("newer_nova")
def test_a_balance_resets_a_server_whose_unmarked_migration_was_rolled_back(project, wait_until):
    """Field report 148. That is what a balance leaves if it is killed."""
    task = boot(project, "busy")
    project.faults(never_converge="busy")
    project.module("server_migrate", wait=False, **task)
    abort_by_hand(project, wait_until)
    wait_until(lambda: statuses(project) == {"busy": "ERROR"})
    balance = {"role": "admin", "threshold": 100}

    assert actions(project.module("host_balance", hosts=["compute2", "compute3"], **balance)) == []
    assert actions(project.module("host_balance", **balance)) == ["reset_state"]
    assert (hosts(project), statuses(project)) == ({"busy": SOURCE}, {"busy": "ACTIVE"})


@pytest.mark.soak
def test_a_paused_server_is_paused_after_its_rollback(project):
    """Field report 148."""
    task = boot(project, "app")
    project.act(project.server("app")["id"], "pause")
    project.faults(roll_back_to="compute2")
    assert failure(project, "server_migrate", role=task["role"], server="app", host="compute2")["code"] == "move_failed"
    assert (hosts(project), statuses(project)) == ({"app": SOURCE}, {"app": "PAUSED"})


@pytest.mark.soak
def test_no_other_host_is_tried_after_an_operators_abort(project, wait_until):
    """Field report 148."""
    task = boot(project, "busy")
    project.faults(never_converge="busy")
    run = project.spawn("server_migrate", **task)
    abort_by_hand(project, wait_until)
    assert "someone else aborted it" in run.result()["msg"]
    assert (len(history(project)), statuses(project)) == (1, {"busy": "ACTIVE"})


@pytest.mark.more
def test_an_error_without_a_rollback_is_never_reset(project):
    """Field report 148. Nova shows the same host, power state and status of the migration as after a rollback."""
    task = boot(project, "app")
    project.faults(lose_migration="app")
    assert "Find its guest" in failure(project, "server_migrate", **task)["msg"]
    assert not failure(project, "server_migrate", **task)["changed"]
    assert (statuses(project), history(project)) == ({"app": "ERROR"}, [("live-migration", "error")])


@pytest.mark.soak
@pytest.mark.parametrize("post_copy", [False, True], ids=["paused", "post-copy"])
def test_a_forced_migration_is_followed_for_as_long_as_it_advances(project, post_copy):
    """Field report 153."""
    task = boot(project, "busy") | {"timeout": 10, "on_timeout": "force_complete"}
    project.faults(never_converge="busy", forced_seconds=135, post_copy=post_copy)
    assert outcomes(project.spawn("server_migrate", **task).result(timeout=300)) == [("busy", "live", "done")]
    assert (history(project), statuses(project)) == ([("live-migration", "completed")], {"busy": "ACTIVE"})


@pytest.mark.soak
def test_a_migration_in_post_copy_is_followed_and_not_aborted(project, wait_until):
    """Field report 153."""
    task = boot(project, "busy") | {"timeout": 1}
    project.faults(never_converge="busy", forced_seconds=3000, post_copy=True)
    project.module("server_migrate", wait=False, **task)
    wait_until(lambda: history(project) == [("live-migration", "running")])
    (migration,) = migrations(project)
    path = f"/servers/{migration['instance_uuid']}/migrations/{migration['id']}/action"
    project.admin.compute.post(path, json={"force_complete": None}, microversion="2.65").raise_for_status()
    wait_until(lambda: history(project) == [("live-migration", "running (post-copy)")])
    assert "on the destination already" in failure(project, "server_migrate", **task)["msg"]

    with project.recording() as recording:
        run = project.spawn("server_migrate", on_timeout="cold", **task | {"timeout": 3})
        wait_until(lambda: sum(it.path.endswith("/migrations") for it in recording.requests) > 20 or not run.running)
        project.faults(post_copy=True)
        assert outcomes(run.result()) == [("busy", "live", "done")]
    assert (recording.writes, history(project)) == ([], [("live-migration", "completed")])
