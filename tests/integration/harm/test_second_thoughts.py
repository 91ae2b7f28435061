# Copyright (c) The flotilla.openstack contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Things that change between a decision and the deletion that follows from it."""

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    assert_refused,
    assert_serving,
    assert_warns,
    failure,
    kill_after,
    volume_in,
)
from tests.integration.scaling.support import (
    BY_STATUS,
    HTTP,
    NEXT,
    SHORT_LEASE,
    SPEC,
    addresses,
    counts,
    ids,
    images,
    plain,
    web,
)

pytestmark = pytest.mark.more


@pytest.mark.parametrize("fate", ["sick", "deleted"])
def test_a_handover_that_was_killed_is_undone_if_the_new_server_is_no_good(project, wait_until, fate):
    project.module("scaling_group", **web(1, health_check=HTTP))
    old, own = ids(project), addresses(project)
    roll = {"name": "web", "launch_spec": NEXT, "rolling_update": {"max_surge": 1}}
    kill_after(project, {"match": "PUT /v2.0/floatingips/", "skip": 1}, "scaling_group", **roll)
    [new] = project.resources()["servers"] - {old["web-1"]}

    if fate == "sick":
        project.faults(sick=new)
        assert failure(project, "scaling_group", env=SHORT_LEASE, **roll)["code"] == "unhealthy"
        assert ids(project) == old
    else:
        project.client().delete("nova", f"/servers/{new}")
        wait_until(lambda: new not in project.resources()["servers"])
        project.module("scaling_group", env=SHORT_LEASE, **roll)
        assert images(project) == {"web-1": "cirros-next"}

    assert_serving(project, own)
    assert counts(project) == {"servers": 1, "ports": 1, "floating_ips": 1, "records": 1}


def test_a_boot_volume_is_saved_by_a_later_terminate_volume(new_project):
    project = new_project(router=False)
    root = {**SPEC, "boot_from_volume": True, "volume_size": 1}
    project.module("scaling_group", **plain(1, launch_spec=root, rolling_update=IN_PLACE, health_check=BY_STATUS))
    [volume] = project.volumes()

    result = project.module("scaling_group", name="web", launch_spec={**root, **NEXT, "terminate_volume": False})

    assert [it["id"] for it in result["retained"]] == [volume["id"]]
    assert {it["id"] == volume["id"]: it["status"] for it in project.volumes()} == {True: "available", False: "in-use"}
    project.module("scaling_group", name="web", state="absent", purge=True)
    assert counts(project) == {}


def test_a_boot_volume_that_was_saved_later_outlives_a_deletion_by_hand(new_project, wait_until):
    project = new_project(router=False)
    root = {**SPEC, "boot_from_volume": True, "volume_size": 1}
    project.module("scaling_group", **plain(1, launch_spec=root))
    [volume], before = project.volumes(), ids(project)
    project.module("scaling_group", name="web", launch_spec={**root, "terminate_volume": False})
    assert not project.module("scaling_group", name="web")["changed"]

    project.client().delete("nova", f"/servers/{before['web-1']}")

    wait_until(lambda: not project.servers(), what="the deletion")
    assert volume_in(project, volume["id"], "available")


def test_a_rollout_fails_and_deletes_nothing_if_nova_will_not_keep_the_boot_volumes(new_project):
    project = new_project(router=False)
    root = {**SPEC, "boot_from_volume": True, "volume_size": 1}
    project.module("scaling_group", **plain(2, launch_spec=root, rolling_update=IN_PLACE, health_check=BY_STATUS))
    before = project.resources()
    project.faults(http=[{"match": "PUT .*/os-volume_attachments/", "status": 403, "times": -1}])

    result = failure(project, "scaling_group", name="web", launch_spec={**root, **NEXT, "terminate_volume": False})

    assert "keep volume" in result["msg"]
    assert [project.resources()[it] for it in ("servers", "volumes")] == [before["servers"], before["volumes"]]


def test_booleans_are_refused_by_name_and_a_server_group_in_use_stays(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, placement={"policy": "soft-affinity"}))
    for name in ("max_size", "heal"):
        assert_refused(project, "scaling_group", name, code="invalid_input", name="web", **{name: False})
    [group] = project.server_groups()
    project.boot("theirs", group=group, network=False)

    assert_warns(project.module("scaling_group", name="web", state="absent"), group["id"])

    assert (list(ids(project)), len(project.server_groups())) == (["theirs"], 1)
