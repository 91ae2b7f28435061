# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Servers on a dead host that a plain evacuation does not recover."""

import pytest

from tests.integration.moves.scenes import boot_group, failure, hosts, kill_after, marked, migrations, statuses

pytestmark = pytest.mark.exclusive

HOST = "compute6"
TASK = {"role": "admin", "host": HOST, "allow_data_loss": True, "allow_downtime": True}


@pytest.fixture
def stranded(sandbox, project):
    project.act(boot_group(project, "db", "affinity", [HOST, HOST])[0]["id"], "os-stop")
    sandbox.force_down(HOST)


def assert_recovered(project):
    assert hosts(project)["db-1"] == hosts(project)["db-2"] != HOST
    assert (statuses(project), marked(project)) == ({"db-1": "SHUTOFF", "db-2": "ACTIVE"}, [])
    assert len(project.server_groups()[0]["members"]) == 2


@pytest.mark.more
def test_an_affinity_group_is_recovered_wherever_nova_allows(project, stranded):
    """Field report 71."""
    with project.recording() as recording:
        assert "set allow_downtime" in failure(project, "host_drain", **TASK | {"allow_downtime": False})["msg"]
        rehearsal = project.module("host_drain", check=True, **TASK)
    assert not recording.writes
    assert "forced evacuation" in str(rehearsal["warnings"])

    assert "disable_group_policy_check_upcall" in failure(project, "host_drain", **TASK)["msg"]
    assert (set(hosts(project).values()), len(migrations(project))) == ({HOST}, 1)
    assert (statuses(project), marked(project)) == ({"db-1": "SHUTOFF", "db-2": "ACTIVE"}, [])

    project.faults(late_policy_check=False)
    assert project.module("host_drain", **TASK)["plan"] == rehearsal["plan"][1:]
    assert_recovered(project)


@pytest.mark.soak
@pytest.mark.parametrize(("write", "skip"), [("flotilla:move", 0), ("evacuate", 0), ("evacuate", 1)])
def test_a_recovery_that_is_killed_is_finished_by_the_next_run(sandbox, project, stranded, wait_until, write, skip):
    sandbox.faults(late_policy_check=False)
    kill_after(project, wait_until, write, "host_drain", skip=skip, **TASK)
    project.module("host_drain", **TASK)
    assert_recovered(project)
    assert [migration["status"] for migration in migrations(project)] == ["done", "done"]


@pytest.mark.soak
def test_a_paused_server_is_told_a_way_out_that_works(sandbox, project):
    server = project.act(project.boot("app", HOST, network=False)["id"], "pause")
    sandbox.force_down(HOST)
    assert f"openstack server set --state error {server['id']}" in failure(project, "host_drain", **TASK)["msg"]
    project.act(server["id"], "os-resetState", {"state": "error"})
    project.module("host_drain", **TASK)
    assert (hosts(project)["app"] != HOST, statuses(project)) == (True, {"app": "ACTIVE"})
