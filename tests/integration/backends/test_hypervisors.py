# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Scaling groups on hosts that behave as libvirt's do."""

import pytest

from tests.integration.backends.test_rollbacks import abort_by_hand
from tests.integration.harm.scenes import attach, volume_in
from tests.integration.moves.scenes import failure, migrations, statuses
from tests.integration.scaling.support import BY_STATUS, HTTP, SPEC, ids, plain

WITH_EPHEMERAL = {**SPEC, "flavor": "m1.ephemeral"}


@pytest.mark.more
def test_healing_leaves_a_member_whose_migration_was_rolled_back(sandbox, project, wait_until):
    """Field report 148."""
    if sandbox.settings.is_old:
        pytest.skip("before Nova 32.2 a rollback leaves no ERROR")
    project.module("scaling_group", **plain(1, health_check={**HTTP, "use_fixed_ip": True}))
    before = ids(project)
    project.faults(never_converge="web")
    body = {"os-migrateLive": {"host": None, "block_migration": "auto"}}
    project.admin.compute.post(f"/servers/{before['web-1']}/action", json=body, microversion="2.67").raise_for_status()
    abort_by_hand(project, wait_until)
    wait_until(lambda: statuses(project) == {"web-1": "ERROR"})

    result = project.module("scaling_group_heal", group="web")

    assert (ids(project), "since its guest runs" in str(result["warnings"])) == (before, True)
    project.module("scaling_group", name="web", power="stopped")
    assert statuses(project) == {"web-1": "SHUTOFF"}


@pytest.mark.soak
def test_no_resize_is_sent_that_would_take_an_ephemeral_disk_away(project):
    """Field report 152."""
    group = plain(1, health_check=BY_STATUS, rolling_update={"max_unavailable": 1, "method": "auto"})
    project.module("scaling_group", **group | {"launch_spec": WITH_EPHEMERAL})
    before = ids(project)["web-1"]
    assert "no ephemeral disk" in failure(project, "server_resize", server=before, flavor="m1.tiny")["msg"]
    assert migrations(project) == []

    with project.recording() as recording:
        project.module("scaling_group", **group)

    server = project.server("web-1")
    assert (server["id"] != before, server["flavor"]["original_name"]) == (True, "m1.tiny")
    assert not [it for it in recording.writes if it.path.endswith("/action")]


@pytest.mark.soak
def test_a_resize_that_the_host_refuses_leaves_the_server_as_it_was(project):
    """Field report 152."""
    disks = {"disk": 1, "OS-FLV-EXT-DATA:ephemeral": 2}
    admin = project.client("admin")
    flavor = admin.create("nova", "/flavors", name=f"scratch-{project.id}", ram=512, vcpus=1, **disks)
    try:
        project.boot("app", network=False, flavorRef=flavor["id"])
        result = failure(project, "server_resize", role="admin", server="app", flavor="m1.ephemeral")
    finally:
        admin.call("DELETE", "nova", f"/flavors/{flavor['id']}")
    assert "Unable to resize disk down" in result["msg"]
    assert (result["intact"], statuses(project)) == (True, {"app": "ACTIVE"})
    assert project.server("app")["flavor"]["ephemeral"] == 2


@pytest.mark.soak
def test_a_member_in_error_is_healed_where_the_cloud_hides_its_actions(project):
    project.module("scaling_group", **plain(1, health_check=BY_STATUS))
    before = ids(project)["web-1"]
    project.act(before, "os-resetState", {"state": "error"})
    project.faults(http=[{"match": "^GET .*/os-instance-actions", "status": 403}])

    project.module("scaling_group_heal", group="web")

    assert (ids(project)["web-1"] != before, statuses(project)) == (True, {"web-1": "ACTIVE"})


@pytest.mark.parametrize(
    "method",
    [
        pytest.param("cold", marks=pytest.mark.more),
        pytest.param("shelve", marks=pytest.mark.soak),
        pytest.param("resize", marks=pytest.mark.soak),
    ],
)
def test_no_server_is_stopped_for_a_move_that_its_failed_volume_would_break(project, method):
    """Field report 161."""
    project.boot("app", "compute1", network=False)
    volume = project.client().create("cinder", "/volumes", name="data", size=1)["id"]
    volume_in(project, volume, "available")
    attach(project, project.server("app")["id"], volume)
    action = f"/volumes/{volume}/action"
    project.api.call("POST", "cinder", action, {"os-reset_status": {"status": "error_extending"}})
    module, task = "server_migrate", {"away_from": "compute1", "method": method, "allow_downtime": True}
    if method == "resize":
        module, task = "server_resize", {"flavor": "m1.small"}

    result = failure(project, module, role="admin", server="app", **task)

    assert (statuses(project), migrations(project)) == ({"app": "ACTIVE"}, [])
    assert (result["code"], f"--state in-use {volume}" in result["msg"]) == ("blocked", True), result["msg"]
    project.api.call("POST", "cinder", action, {"os-reset_status": {"status": "in-use"}})
    assert project.module(module, role="admin", server="app", **task)["changed"]


@pytest.mark.soak
@pytest.mark.parametrize(
    ("where", "fault"),
    [
        pytest.param(
            {"availability_zones": ["az1"]}, "Exhausted all hosts", marks=[pytest.mark.more, pytest.mark.exclusive]
        ),
        pytest.param({}, "cannot set CPU affinity", marks=pytest.mark.soak),
    ],
    ids=["one-host", "many-hosts"],
)
def test_an_error_of_the_hypervisor_is_no_lack_of_room(sandbox, project, where, fault):
    """Field report 154."""
    if where:
        sandbox.disable(*[host for host, zone in sandbox.zones.items() if zone == "az1"][1:])
    project.faults(fail_spawn="web")
    with project.recording() as recording:
        result = failure(project, "scaling_group", **plain(1, fallback={"flavors": ["m1.small"]}, **where))
    assert (result["code"], fault in result["msg"], project.servers()) == ("boot_failed", True, [])
    # A fallback would get attempts of its own.
    assert sum(it.path.endswith("/servers") for it in recording.writes) == (3 if where else 1)
