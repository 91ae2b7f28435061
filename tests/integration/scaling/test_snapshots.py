# SPDX-License-Identifier: GPL-3.0-or-later
"""Sets of snapshots in Cinder, from the first to the purge, with a kill and a lost reply at each kind of write."""

from collections import Counter

import pytest

from tests.harness import wait_until
from tests.integration.harm.scenes import add_volume, kill_after, volume_in, with_data
from tests.integration.scaling.support import BY_STATUS, actions, assert_idle, counts, ids, plain, refused

pytestmark = pytest.mark.more

MODULE = "scaling_group_snapshot"
NIGHTLY = {"group": "web", "name": "nightly", "keep": 1}
PURGE = {"name": "web", "state": "absent", "purge": True}
CREATE, DELETE = {"match": "POST .*/snapshots$"}, {"match": "DELETE .*/snapshots/"}
RECORD = {"match": "POST /v2/images", "body_match": '"flotilla_kind": ?"scaling_group"'}
LOST = {"status": 504, "after": True}


def sets(project):
    """By the id of a set: how many available snapshots it has. None may be in another status."""
    snapshots = project.snapshots()
    assert {it["status"] for it in snapshots} <= {"available"}
    return dict(Counter(it["metadata"].get("flotilla_set") for it in snapshots))


def test_the_life_of_a_groups_snapshots(project):
    """Promises 2, 4, 6 and 7."""
    project.module("scaling_group", **plain(2, launch_spec=with_data(retain=False)))
    with project.recording() as before:
        project.module("scaling_group", name="web")
    first = project.run(f"flotilla.openstack.{MODULE}", **NIGHTLY)["set"]
    assert (sets(project), first["consistency"]) == ({first["id"]: 2}, "crash")
    assert {it["volume_id"] for it in project.snapshots()} == {it["id"] for it in project.volumes()}
    with project.recording() as after:
        project.module("scaling_group", name="web")
    assert len(after.requests) == len(before.requests) <= 22

    for quota in ({"snapshots": 3}, {"snapshots": -1, "gigabytes": 5}):
        project.quota(**quota)
        assert f"quota of {list(quota)[-1]} " in refused(project, MODULE, **NIGHTLY)
    project.quota(gigabytes=-1)

    copied = {key: project.snapshots()[0][key] for key in ("volume_id", "name", "metadata")}
    copy = project.client().create("cinder", "/snapshots", **copied, force=True)
    forecast = project.module(MODULE, check=True, **NIGHTLY, request_id="tuesday")
    second = project.module(MODULE, **NIGHTLY, request_id="tuesday")
    assert (sets(project), actions(second)) == ({first["id"]: 1, second["set"]["id"]: 2}, actions(forecast))
    assert copy["id"] in [it["id"] for it in project.snapshots()]
    assert assert_idle(project, MODULE, **NIGHTLY, request_id="tuesday")["set"] == second["set"]
    project.client().delete("cinder", f"/snapshots/{copy['id']}")

    kept = project.module("scaling_group", name="web", state="absent")["retained"]
    assert counts(project) == {"volumes": 2, "snapshots": 2, "records": 1}
    assert {it["id"] for it in kept} == {it["id"] for it in (*project.volumes(), *project.snapshots())}

    project.faults(http=[{**DELETE, **LOST}])
    project.module("scaling_group", **PURGE)
    assert counts(project) == {}


def test_kills_and_lost_replies_leave_one_set(project):
    """Promise 5."""
    project.module("scaling_group", **plain(1, launch_spec=with_data()))
    project.module(MODULE, **NIGHTLY)

    for day, write in enumerate((CREATE, {**RECORD, "skip": 1}, DELETE)):
        kill_after(project, write, MODULE, **NIGHTLY, request_id=f"day {day}")
        result = project.module(MODULE, **NIGHTLY, request_id=f"day {day}")
        assert sets(project) == {result["set"]["id"]: 1}

    project.faults(http=[{**it, **LOST} for it in (CREATE, DELETE, RECORD)])
    with project.recording() as log:
        result = project.module(MODULE, **NIGHTLY)
    assert (len(log.faulted), sets(project)) == (3, {result["set"]["id"]: 1})

    kill_after(project, DELETE, "scaling_group", **PURGE)
    project.module("scaling_group", **PURGE)
    assert counts(project) == {}


def test_two_tasks_with_one_request_id_take_one_set(project):
    project.module("scaling_group", **plain(1, launch_spec=with_data()))
    project.module("scaling_group", name="web", power="stopped")

    results = [it.result() for it in [project.spawn(MODULE, **NIGHTLY, request_id="today") for _ in range(2)]]

    assert sorted(it["changed"] for it in results) == [False, True]
    assert [({it["set"]["id"]: 1}, it["set"]["consistency"]) for it in results] == [(sets(project), "stopped")] * 2
    project.module(MODULE, group="web", name="nightly", state="absent")
    assert sets(project) == {}


def test_a_volume_that_was_swapped_in_by_hand_is_not_undone(project):
    """Field report 171."""
    project.module("scaling_group", **plain(1, launch_spec=with_data(), health_check=BY_STATUS))
    [own], path = project.volumes(), f"/servers/{ids(project)['web-1']}/os-volume_attachments"
    [snapshot] = project.module(MODULE, **NIGHTLY)["set"]["snapshots"]
    restored = add_volume(project, "restored", snapshot_id=snapshot["id"])
    project.client().delete("nova", f"{path}/{own['id']}")
    volume_in(project, own["id"], "available")
    wait_until(lambda: not project.server("web-1")["os-extended-volumes:volumes_attached"])
    project.client().call("POST", "nova", path, {"volumeAttachment": {"volumeId": restored}})
    volume_in(project, restored, "in-use")

    said = refused(project, "scaling_group", name="web", rollout={"drifted": True})

    assert all(it in said for it in (own["id"], restored, "rollout_action=restore", "rollout_snapshot"))
    assert {it["name"]: it["status"] for it in project.volumes()} == {"restored": "in-use", "web-1-data": "available"}
