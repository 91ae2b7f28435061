# SPDX-License-Identifier: GPL-3.0-or-later
"""Rollouts."""

from itertools import groupby

import pytest

from tests.integration.scaling.support import (
    BY_STATUS,
    HTTP,
    NEXT,
    SHORT_LEASE,
    SPEC,
    addresses,
    assert_idle,
    counts,
    ids,
    images,
    kill_at,
    plain,
    polling,
    refused,
    run_as_forecast,
    web,
    without_records,
)


def server_writes(log):
    return [it.method for it in log.writes if it.service == "nova" and "/servers" in it.path]


def test_a_surge_never_drops_below_the_size_and_keeps_each_address(project):
    """Field reports 16 and 18, as a client sees them."""
    project.module("scaling_group", **web(3, health_check=HTTP))
    old, own = ids(project), addresses(project)

    with project.recording() as log, polling(project, own.values(), pause=0.2) as seen:
        result = run_as_forecast(
            project,
            "scaling_group",
            name="web",
            launch_spec=NEXT,
            rolling_update={"max_surge": 1, "max_unavailable": 0},
        )

    new = ids(project)
    assert server_writes(log) == ["POST", "DELETE"] * 3
    assert [it.method for it in log.writes if "/floatingips/" in it.path] == ["PUT", "PUT", "DELETE"] * 3
    assert (addresses(project), set(images(project).values())) == (own, {"cirros-next"})
    for name, address in own.items():
        answers = [answer and answer["id"] for when, answer in seen[address]]
        assert [key for key, run in groupby(answers)] == [old[name], new[name]]
    assert result["replaced"] == ["web-1", "web-2", "web-3"]
    assert counts(project) == {"servers": 3, "ports": 3, "floating_ips": 3, "records": 1}
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.more
def test_a_sick_surge_server_never_gets_the_address(project):
    project.module("scaling_group", **web(1, health_check=HTTP))
    before, own = without_records(project), addresses(project)
    project.quota(instances=1)
    assert "`max_unavailable: 1`" in refused(
        project, "scaling_group", name="web", launch_spec=NEXT, rollout={"max_surge": 1}
    )
    project.quota(instances=2)
    project.faults(sick_image="cirros-next")

    with polling(project, own.values(), pause=0.2) as seen:
        result = project.fail("scaling_group", name="web", launch_spec=NEXT, rollout={"max_surge": "10%"})

    assert "failed its health check" in result["msg"] and "answered 503" in result["msg"]
    assert {answer and answer["id"] for when, answer in seen[own["web-1"]]} == before["servers"]
    assert (without_records(project), addresses(project)) == (before, own)


@pytest.mark.more
def test_a_run_killed_inside_the_handover_resumes_there(project, wait_until):
    project.module("scaling_group", **web(1, health_check=HTTP))
    old, own = ids(project)["web-1"], addresses(project)
    options = {"name": "web", "launch_spec": NEXT, "rolling_update": {"max_surge": 1}}
    kill_at(project, wait_until, {"match": "PUT /v2.0/floatingips/"}, "scaling_group", **options)
    [new] = {server["id"] for server in project.servers()} - {old}
    assert project.guest(own["web-1"])["id"] == old

    result = project.run("scaling_group", **options, env=SHORT_LEASE)

    assert result["plan"][0]["action"] == "attach_floating_ip"
    assert (ids(project), addresses(project)) == ({"web-1": new}, own)
    assert counts(project) == {"servers": 1, "ports": 1, "floating_ips": 1, "records": 1}
    history = project.module("scaling_group_info", name="web")["scaling_groups"][0]["history"]
    assert [(it["action"], it["outcome"]) for it in history] == [
        ("rollout", "succeeded"),
        ("rollout", "interrupted"),
        ("create", "succeeded"),
    ]


@pytest.mark.more
def test_in_place_the_slot_keeps_its_port_and_volumes(project):
    disks = {"data_volumes": [{"name": "data", "size": 1}], "boot_from_volume": True, "volume_size": 1}
    project.module("scaling_group", **web(1, launch_spec={**SPEC, **disks}, health_check=BY_STATUS))
    before, own, [boot, data] = without_records(project), addresses(project), project.volumes()
    assert "data_volumes" in refused(project, "scaling_group", name="web", rolling_update={"max_surge": 1})

    run_as_forecast(
        project, "scaling_group", name="web", launch_spec={**NEXT, **disks}, rolling_update={"max_unavailable": 1}
    )

    [new_boot, same_data] = project.volumes()
    assert (project.resources()["ports"], addresses(project)) == (before["ports"], own)
    assert (same_data["id"], same_data["attachments"][0]["server_id"]) == (data["id"], ids(project)["web-1"])
    assert new_boot["id"] != boot["id"] and new_boot["volume_image_metadata"]["image_name"] == "cirros-next"


def test_a_bad_image_stops_at_the_first_batch_and_pinning_rolls_back(project):
    project.module("launch_config", name="app", **SPEC)
    project.module("scaling_group", name="web", launch_config="app", desired_capacity=3, health_check=HTTP)
    project.module("launch_config", name="app", **NEXT)
    project.faults(sick_image="cirros-next")

    assert (
        "web-1"
        in project.fail("scaling_group", name="web", rolling_update={"max_unavailable": 1, "rollback": False})["msg"]
    )
    assert images(project) == {"web-1": "cirros-next", "web-2": "cirros", "web-3": "cirros"}
    stopped = ids(project)
    assert (
        "web-1"
        in project.fail("scaling_group", name="web", rolling_update={"max_unavailable": 3, "rollback": False})["msg"]
    )
    assert "undo: true" in refused(project, "scaling_group", name="web")
    assert ids(project) == stopped

    assert project.run("scaling_group", name="web", launch_config_version=1)["replaced"] == ["web-1"]
    assert set(images(project).values()) == {"cirros"}
    assert [name for name, key in ids(project).items() if key != stopped[name]] == ["web-1"]


@pytest.mark.more
def test_a_failed_second_batch_stops_the_rollout_and_a_rerun_resumes(project):
    """Field report 17, and the canary."""
    project.module("scaling_group", **plain(3, min_size=3, max_size=3, health_check=BY_STATUS))
    project.faults(fail_boot="web-2")

    result = project.fail("scaling_group", name="web", launch_spec=NEXT, rolling_update={"pause": 1, "rollback": False})

    assert images(project) == {"web-1": "cirros-next", "web-3": "cirros"}
    assert [result["scaling_group"][key] for key in ("desired_capacity", "min_size", "max_size")] == [3, 3, 3]
    first = ids(project)["web-1"]
    project.faults()
    project.run("scaling_group", name="web", rolling_update={"canary": 2})
    assert images(project) == {"web-1": "cirros-next", "web-2": "cirros-next", "web-3": "cirros"}
    assert_idle(project, "scaling_group", name="web")
    project.module("scaling_group", name="web", rolling_update={"max_surge": 1})
    assert (set(images(project).values()), ids(project)["web-1"]) == ({"cirros-next"}, first)
    assert counts(project) == {"servers": 3, "ports": 3, "records": 1}


@pytest.mark.soak
def test_stopped_and_locked_members_are_passed_over_and_count_as_unavailable(project):
    project.module("scaling_group", **plain(3, health_check=BY_STATUS))
    before = ids(project)
    project.act(before["web-1"], "os-stop")
    project.act(before["web-2"], "lock")

    result = project.fail("scaling_group", name="web", launch_spec=NEXT, rolling_update={"max_unavailable": 1})
    assert "web-1 (its status is SHUTOFF)" in result["msg"]
    assert ids(project) == before

    wider = {"launch_spec": NEXT, "rolling_update": {"max_unavailable": "67%"}}
    result = project.module("scaling_group", name="web", **wider, role="admin")
    assert images(project) == {"web-1": "cirros", "web-2": "cirros", "web-3": "cirros-next"}
    assert "because it is locked" in str(result["warnings"])
