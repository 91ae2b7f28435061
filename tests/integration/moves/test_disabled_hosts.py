# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Why a host was disabled outlasts a drain, and a kill at any of its writes."""

import pytest

from tests.integration.moves.scenes import boot_group, disabled, host_notes, hosts, kill_at, marked, statuses

pytestmark = pytest.mark.exclusive

HOST = "compute6"
TASK = {"role": "admin", "host": HOST}
RETREAT = {"role": "admin", "server": "db-1", "away_from": HOST, "allow_downtime": True}
LONGEST = "bad DIMM, {{ slot }} é ".ljust(255, "x")
SERVICE, NOTE = "^PUT /v2.1/os-services", "^POST /v2.1/os-aggregates"


@pytest.mark.more
def test_a_host_that_was_disabled_stays_so_until_it_is_asked_for(sandbox, project):
    """Field report 174."""
    sandbox.disable(HOST, reason="bad DIMM")
    project.module("host_drain", reason="Kernel upgrade", **TASK)
    assert disabled(sandbox) == {HOST: "bad DIMM"}
    for reason in ("bad DIMM", "bad DIMM, ticket 7"):
        sandbox.disable(HOST, reason=reason)
        result = project.module("host_drain", state="enabled", **TASK)
        assert (result["changed"], disabled(sandbox)) == (False, {HOST: reason})
        assert all(it in str(result["warnings"]) for it in ("stays disabled", reason, "keep_disabled: false"))
    project.module("host_drain", state="enabled", keep_disabled=False, **TASK)
    assert (disabled(sandbox), host_notes(project)) == ({}, [])


@pytest.mark.soak
def test_a_note_does_not_outlast_the_fault(sandbox, project):
    """Field report 174."""
    sandbox.disable(HOST, reason="bad DIMM")
    project.module("host_drain", **TASK)
    sandbox.enable(HOST)
    project.module("host_drain", reason="Kernel upgrade", **TASK)
    project.module("host_drain", state="enabled", **TASK)
    assert (disabled(sandbox), host_notes(project)) == ({}, [])


@pytest.mark.soak
def test_a_reason_that_is_given_during_a_drain_is_kept(sandbox, project, wait_until):
    """Field report 174."""
    project.boot("app", HOST, network=False)
    project.faults(migrate_seconds=600)
    drain = project.spawn("host_drain", **TASK)
    wait_until(lambda: statuses(project) == {"app": "MIGRATING"})
    sandbox.disable(HOST, reason="bad DIMM")
    project.faults()
    assert not drain.result().get("failed")
    project.module("host_drain", state="enabled", **TASK)
    assert disabled(sandbox) == {HOST: "bad DIMM"}


@pytest.mark.soak
def test_a_reason_that_is_given_while_a_heartbeat_is_awaited_is_kept(sandbox, project, wait_until):
    """Field report 174."""
    sandbox.disable(HOST, reason="Firmware")
    frozen = {"services": list(sandbox.services().values())}
    project.faults(http=[{"match": "GET /v2.1/os-services", "times": -1, "status": 200, "body": frozen}])
    with project.recording() as recording:
        enabling = project.spawn("host_drain", state="enabled", reason="Firmware", **TASK)
        wait_until(lambda: len(recording.faulted) > 1)
    sandbox.disable(HOST, reason="bad DIMM")
    project.faults()
    assert not enabling.result().get("failed")
    assert disabled(sandbox) == {HOST: "bad DIMM"}


def stage_a_retreat(sandbox, project, reason):
    """One of a pair cannot be shelved, so the other has to come back to the disabled host."""
    boot_group(project, "db", "affinity", [HOST, HOST])
    sandbox.disable(HOST, reason=reason)
    sandbox.faults(fail_snapshot="db-2")


@pytest.mark.soak
@pytest.mark.parametrize(
    ("write", "skip", "reason", "module", "task"),
    [
        (SERVICE, 0, "bad DIMM", "host_drain", TASK | {"allow_downtime": True}),
        (f"{NOTE}$", 0, "bad DIMM", "server_migrate", RETREAT),
        (f"{NOTE}/.*/action", 0, "bad DIMM", "server_migrate", RETREAT),
        (SERVICE, 0, None, "server_migrate", RETREAT),
        (SERVICE, 1, "bad DIMM", "server_migrate", RETREAT),
        ("^DELETE /v2.1/os-aggregates", 0, "bad DIMM", "server_migrate", RETREAT),
    ],
    ids=["enabled", "note made", "reason stored", "enabled, no reason", "disabled again", "note deleted"],
)
def test_a_kill_while_a_host_is_enabled_for_a_moment_loses_no_reason(
    sandbox, project, wait_until, write, skip, reason, module, task
):
    """Field report 178."""
    stage_a_retreat(sandbox, project, reason)
    kill_at(project, wait_until, write, module, skip=skip, **task)
    assert (HOST in disabled(sandbox)) == ((write, skip) != (SERVICE, 0))
    sandbox.faults()
    project.module(module, **task)
    assert disabled(sandbox) == {HOST: reason}
    assert hosts(project)["db-1"] == hosts(project)["db-2"] != HOST
    assert (set(statuses(project).values()), marked(project)) == ({"ACTIVE"}, [])
    assert not [name for name in host_notes(project) if "reopened" in name]


@pytest.mark.parametrize(
    "task",
    [
        pytest.param({"host": "compute4"}, marks=pytest.mark.more, id="another host"),
        pytest.param({"host": HOST, "state": "enabled"}, marks=pytest.mark.soak, id="giving up"),
    ],
)
def test_any_next_run_disables_the_host_again_and_check_mode_says_so(sandbox, project, wait_until, task):
    """Field report 178."""
    stage_a_retreat(sandbox, project, LONGEST)
    kill_at(project, wait_until, SERVICE, "host_drain", allow_downtime=True, **TASK)
    sandbox.faults()
    with project.recording() as recording:
        rehearsal = project.module("host_drain", role="admin", check=True, **task)
        forecast = project.module("host_maintenance_info", role="admin", finished_hosts=[HOST], hosts=[HOST])
    assert (recording.writes, disabled(sandbox)) == ([], {})
    assert f"stay disabled, as they are for another reason: {HOST}" in forecast["summary"]
    result = project.module("host_drain", role="admin", **task)
    assert disabled(sandbox)[HOST] == LONGEST
    assert rehearsal["summary"][0] == result["summary"][0] and result["summary"][0].startswith(f"disable {HOST}")


@pytest.mark.soak
def test_servers_come_back_although_nova_takes_no_note(sandbox, project):
    """Field report 178."""
    stage_a_retreat(sandbox, project, "bad DIMM")
    project.faults(http=[{"match": NOTE, "times": -1, "status": 403}])
    project.fail("server_migrate", **RETREAT)
    assert (set(statuses(project).values()), disabled(sandbox)) == ({"ACTIVE"}, {HOST: "bad DIMM"})


@pytest.mark.soak
def test_a_run_that_lives_is_left_to_bring_its_servers_back(sandbox, project, wait_until):
    """Field report 178."""
    stage_a_retreat(sandbox, project, "bad DIMM")
    project.faults(http=[{"match": SERVICE, "after": True, "hang": 3}])
    retreat = project.spawn("server_migrate", **RETREAT)
    wait_until(lambda: not disabled(sandbox))
    project.module("host_drain", role="admin", host="compute4", reason="Firmware")
    assert "brought back up" in retreat.result()["msg"]
    assert disabled(sandbox) == {HOST: "bad DIMM", "compute4": "Firmware"}
    assert set(statuses(project).values()) == {"ACTIVE"}
