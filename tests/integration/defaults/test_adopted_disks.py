# SPDX-License-Identifier: GPL-3.0-or-later
"""What was set up by hand on an adopted server is not lost."""

import pytest

from tests.integration.faults.test_kills import kill_after
from tests.integration.scaling.support import NEXT, SHORT_LEASE, assert_idle, ids, images, refused, run_as_forecast

ROLL = {"name": "web", "launch_spec": NEXT, "health_check": {"type": "status"}, "rollout": {"max_unavailable": 1}}
SNAPSHOT = {"match": "POST /v2.1/servers/.*/action$", "body_match": "createImage"}


def adopted(project):
    old = project.boot("old")
    project.module("scaling_group_adopt", group="web", servers=["old"], protected=False)
    return old["id"]


def snapshots(project):
    return {it["id"]: (it["instance_uuid"], it["status"]) for it in project.images()}


@pytest.mark.more
def test_the_disk_is_saved_before_a_rollout_and_kept_until_a_purge(project):
    """Field report 123."""
    old = adopted(project)
    assert "only guessed" in refused(project, "scaling_adjustment", group="web", adjustment=1)

    result = run_as_forecast(project, "scaling_group", **ROLL)

    ((image, saved),) = snapshots(project).items()
    assert (saved, images(project)) == ((old, "active"), {"web-1": "cirros-next"})
    assert result["retained"] == [{"type": "image", "id": image, "name": "web-1-adopted-disk", "slot": 1}]
    assert project.module("scaling_group", name="web", state="absent")["retained"] == result["retained"]
    assert list(snapshots(project)) == [image]
    project.module("scaling_group", name="web", state="absent", purge=True)
    assert (snapshots(project), project.records()) == ({}, [])


@pytest.mark.soak
@pytest.mark.parametrize("fault", ["kill", "lost"])
def test_a_kill_or_a_lost_reply_at_the_snapshot(project, wait_until, fault):
    old = adopted(project)
    if fault == "kill":
        assert kill_after(project, wait_until, SNAPSHOT, 1, "scaling_group", env=SHORT_LEASE, **ROLL)
    else:
        project.faults(http=[{**SNAPSHOT, "after": True, "status": 504}])

    result = project.module("scaling_group", **ROLL)

    assert (list(snapshots(project).values()), images(project)) == ([(old, "active")], {"web-1": "cirros-next"})
    assert [it["id"] for it in result["retained"]] == list(snapshots(project))
    assert_idle(project, "scaling_group", **ROLL)


@pytest.mark.soak
def test_a_teardown_leaves_a_server_whose_snapshot_fails(project):
    old = adopted(project)
    project.faults(fail_snapshot="old")

    assert "could not save the disk" in project.fail("scaling_group", name="web", state="absent")["msg"]

    assert (ids(project), snapshots(project)) == ({"old": old}, {})
    project.faults()
    project.module("scaling_group", name="web", state="absent")
    assert (ids(project), list(snapshots(project).values())) == ({}, [(old, "active")])


@pytest.mark.soak
def test_a_boot_volume_outlives_a_rollout_and_a_teardown(project):
    project.boot("old", volume_size=1)
    (disk,) = project.volumes()
    project.module("scaling_group_adopt", group="web", servers=["old"], protected=False)

    project.module("scaling_group", **ROLL)
    result = project.module("scaling_group", name="web", state="absent")

    assert [it["id"] for it in project.volumes()] == [it["id"] for it in result["retained"]] == [disk["id"]]
    assert snapshots(project) == {}
