# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 8: no state of the cloud leaves a group stuck for good."""

import json

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    SICK,
    assert_refused,
    assert_says,
    assert_warns,
    failure,
    record_of,
    replacing,
    with_data,
)
from tests.integration.scaling.support import BY_STATUS, NEXT, SPEC, assert_idle, counts, ids, images, plain


@pytest.mark.more
def test_a_member_that_a_move_left_in_error_can_be_healed_and_replaced(new_project):
    """Field report 46."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1))
    mark = {
        "format": 1,
        "method": "cold",
        "from": "compute1",
        "to": "compute3",
        "power": "ACTIVE",
        "job": "0",
        "run": "0",
    }

    def wreck():
        server = ids(project)["web-1"]
        project.client().call(
            "POST", "nova", f"/servers/{server}/metadata", {"metadata": {"flotilla:move": json.dumps(mark)}}
        )
        return project.act(server, "os-resetState", SICK)["id"]

    def assert_mended(wrecked):
        assert [(it["id"] == wrecked, it["status"]) for it in project.servers()] == [(False, "ACTIVE")]

    wrecked = wreck()
    project.module("scaling_group_heal", group="web")
    assert_mended(wrecked)
    wrecked = wreck()
    project.module("scaling_group_member", **replacing(project, "web-1"))
    assert_mended(wrecked)
    wrecked = wreck()
    project.module("scaling_group", name="web", launch_spec=NEXT, rollout=IN_PLACE)
    assert_mended(wrecked)


@pytest.mark.more
def test_a_volume_that_has_a_snapshot_holds_nothing_else_up(new_project, wait_until):
    """Field report 47."""
    project = new_project(router=False)
    project.module(
        "scaling_group",
        **plain(2, launch_spec=with_data(retain=False), rolling_update=IN_PLACE, health_check=BY_STATUS),
    )
    volume = project.volumes()[1]["id"]
    snapshot = project.client().create("cinder", "/snapshots", volume_id=volume)["id"]
    wait_until(lambda: project.client().find("cinder", "/snapshots", status="available"))

    assert_warns(project.module("scaling_group", name="web", desired_capacity=1), "web-2-data", "snapshot")
    project.module("scaling_group", name="web", launch_spec=with_data(NEXT, retain=False))

    assert images(project) == {"web-1": "cirros-next"}
    assert volume in project.resources()["volumes"]
    assert_idle(project, "scaling_group", name="web")
    project.client().delete("cinder", f"/snapshots/{snapshot}")
    wait_until(lambda: not project.client().find("cinder", "/snapshots"))
    project.module("scaling_group", name="web", state="absent", purge=True)
    assert counts(project) == {}


@pytest.mark.more
def test_a_deleted_affinity_group_is_named_at_once_and_there_is_a_way_out(new_project):
    """Field report 48."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, placement={"policy": "affinity"}))
    project.client().delete("nova", f"/os-server-groups/{project.server_groups()[0]['id']}")

    assert_refused(project, "scaling_group", "server group", "web-1", name="web", desired_capacity=2)

    project.module("scaling_group", name="web", desired_capacity=0)
    project.module("scaling_group", name="web", desired_capacity=1)
    assert [it["members"] for it in project.server_groups()] == [[ids(project)["web-1"]]]


@pytest.mark.more
def test_a_protocol_is_the_same_by_name_and_by_number(new_project):
    """Field report 49, and the other things that Neutron takes for equal."""
    project = new_project(router=False)
    by_name = [{"protocol": "vrrp"}, {"protocol": "GRE"}, {"protocol": "icmpv6", "ether_type": "IPv6"}]
    by_number = [
        {"protocol": "112"},
        {"protocol": "47", "remote_ip_prefix": "0.0.0.0/0"},
        {"protocol": "58", "ether_type": "IPv6"},
    ]
    project.module("scaling_group", **plain(1, security_group_rules=by_name))

    def rules():
        return {rule["id"] for rule in project.security_groups()[0]["security_group_rules"]}

    before = rules()
    for spelling in (by_number, by_name + by_number):
        project.module("scaling_group", name="web", security_group_rules=spelling)
        assert rules() == before
    assert_idle(project, "scaling_group", name="web", security_group_rules=by_name)


@pytest.mark.soak
def test_a_deletion_that_does_not_end_is_asked_for_again(new_project, wait_until):
    """Field report 50. A host that is busy with the boot leaves the server `deleting`, as a dead one does."""
    project = new_project(router=False)
    project.faults(boot_seconds=600)
    project.module("scaling_group", **plain(1), wait=False)
    wait_until(lambda: project.server("web-1")["OS-EXT-STS:task_state"] == "spawning")
    assert failure(project, "scaling_group", name="web", state="absent", timeout=1)["code"] == "timeout"
    assert project.server("web-1")["OS-EXT-STS:task_state"] == "deleting"

    with project.recording() as log:
        run = project.spawn("scaling_group", name="web", state="absent")
        wait_until(
            lambda: sum(it.call.startswith("DELETE /v2.1/servers/") for it in log.writes) >= 2, what="two DELETEs"
        )
    project.faults()

    assert not run.result()["failed"]
    assert counts(project) == {}


@pytest.mark.more
def test_lifting_the_protection_that_alone_kept_a_member_can_be_repeated(new_project):
    """Promise 6."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1))
    member = {"group": "web", "members": ["web-1"]}
    project.module("scaling_group_member", **member, protected=True)
    project.module("scaling_group", name="web", desired_capacity=0)

    project.module("scaling_group_member", **member, protected=False)

    assert project.servers() == []
    assert_warns(assert_idle(project, "scaling_group_member", **member, protected=False), "web-1", "not a member")
    assert_refused(project, "scaling_group_member", "web-1", code="invalid_input", **member, protected=True)


def test_a_corrupt_record_fails_only_its_own_group(new_project):
    """Field report 51."""
    project = new_project(router=False)
    project.module("launch_config", name="app", **SPEC)
    for name in ("web", "broken"):
        project.module("scaling_group", name=name, launch_config="app", desired_capacity=0)
    record = record_of(project, "broken")
    copy = {key: it for key, it in record.items() if key.startswith("flotilla_") or key in ("name", "os_hidden")}
    project.client().delete("glance", f"/images/{record['id']}")
    corrupt = project.client().call("POST", "glance", "/images", {**copy, "flotilla_data_0": "{"})["id"]

    result = project.module("launch_config_info", name="app")

    assert result["launch_configs"][0]["used_by"] == [{"group": "web", "version": 1}]
    assert_warns(result, "broken")
    assert project.module("launch_config", name="app", **NEXT)["launch_config"]["version"] == 2
    assert project.module("scaling_group", name="web", rollout={})["scaling_group"]["launch_config_version"] == 2
    result = failure(project, "scaling_group", name="broken")
    assert result["code"] == "bad_record"
    assert_says(result["msg"], corrupt)
