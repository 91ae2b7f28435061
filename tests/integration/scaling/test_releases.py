# SPDX-License-Identifier: GPL-3.0-or-later
"""A held canary, a rollback and a fallback."""

import pytest

from tests.integration.harm.scenes import add_network, add_subnet, assert_refused
from tests.integration.scaling.support import (
    BY_STATUS,
    HTTP,
    NEXT,
    SHORT_LEASE,
    SPEC,
    addresses,
    assert_idle,
    counts,
    delete_server,
    ids,
    images,
    kill_at,
    plain,
    run_as_forecast,
    web,
)

OLD, NEW = "cirros", "cirros-next"


def zones(project):
    return [server["OS-EXT-AZ:availability_zone"] for server in project.servers()]


def test_a_held_canary_survives_scaling_and_healing_and_naming_the_stable_version_aborts_it(new_project, wait_until):
    """Field report 63."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(2, health_check=HTTP))
    project.module("scaling_group", name="web", launch_spec=NEXT, rollout={"canary": 1})

    run_as_forecast(project, "scaling_adjustment", group="web", adjustment=1)
    assert images(project) == {"web-1": NEW, "web-2": OLD, "web-3": OLD}
    project.module("scaling_adjustment", group="web", adjustment=-1)
    assert images(project) == {"web-1": NEW, "web-2": OLD}

    project.faults(sick="|".join(ids(project).values()))
    assert project.module("scaling_group_heal", group="web", max_unhealthy=2)["replaced"] == ["web-1", "web-2"]
    assert images(project) == {"web-1": NEW, "web-2": OLD}
    stable = ids(project)["web-2"]

    result = run_as_forecast(project, "scaling_group", name="web", launch_spec=SPEC)
    assert (images(project), ids(project)["web-2"]) == ({"web-1": OLD, "web-2": OLD}, stable)
    assert result["scaling_group"]["stable_version"] is None
    assert_idle(project, "scaling_group", name="web")


@pytest.mark.soak
def test_a_stored_canary_keeps_the_last_stable_member_until_it_is_promoted(new_project, wait_until):
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, rolling_update={"canary": 1}, health_check=BY_STATUS))
    run_as_forecast(project, "scaling_group", **plain(3, launch_spec=NEXT))
    assert sorted(images(project).values()) == [OLD, OLD, NEW]
    assert_idle(project, "scaling_group", **plain(3, launch_spec=NEXT))

    project.module("scaling_adjustment", group="web", adjustment=-2)
    assert images(project) == {"web-2": OLD}
    delete_server(project, wait_until, "web-2")
    project.module("scaling_group_heal", group="web")
    assert images(project) == {"web-2": OLD}

    project.module("scaling_group", name="web", desired_capacity=2, rolling_update={})
    assert set(images(project).values()) == {NEW}


@pytest.mark.soak
def test_the_canary_of_one_rollout_survives_tasks_that_set_the_power_or_the_size(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(2, rolling_update={}, health_check=BY_STATUS))
    project.module("scaling_group", name="web", launch_spec=NEXT, rollout={"canary": 1})

    project.module("scaling_group", name="web", power="stopped")
    project.module("scaling_group", name="web", power="running", desired_capacity=3)
    assert images(project) == {"web-1": NEW, "web-2": OLD, "web-3": OLD}

    project.module("scaling_group", name="web", launch_spec=NEXT, desired_capacity=2)
    assert set(images(project).values()) == {NEW}


def test_a_failed_rollout_returns_by_itself_and_reruns_leave_the_version_alone(project):
    project.module("launch_config", name="web", **SPEC)
    group = web(2, launch_config="web", health_check=HTTP, rolling_update={"rollback": True})
    del group["launch_spec"]
    project.module("scaling_group", **group)
    old, own = ids(project), addresses(project)
    project.module("launch_config", name="web", **NEXT)
    project.faults(sick_image=NEW)

    failed = project.fail("scaling_group", **group)

    assert failed["code"] == "unhealthy"
    assert "Version 2 has failed, and group 'web' went back to version 1" in failed["msg"]
    assert (set(images(project).values()), addresses(project), ids(project)["web-2"]) == ({OLD}, own, old["web-2"])
    assert {name: project.guest(address)["id"] for name, address in own.items()} == ids(project)
    assert_refused(project, "scaling_group", "version 2 was rolled back", code="rolled_back", **group)

    project.faults()
    result = project.module("scaling_group", **group, rollout={"canary": 1})
    assert (images(project), result["scaling_group"]["rolled_back"]) == ({"web-1": NEW, "web-2": OLD}, None)


@pytest.mark.soak
def test_a_canary_that_turns_sick_is_rolled_back_also_after_a_kill(new_project, wait_until):
    project = new_project(router=False)
    project.module("scaling_group", **plain(2, health_check=HTTP))
    task = {"name": "web", "launch_spec": NEXT, "rolling_update": {"canary": 1, "rollback": True}}
    project.module("scaling_group", **task)
    project.faults(sick_image=NEW)
    forecast = project.spawn("scaling_group", check=True, **task).result()
    assert (forecast["code"], forecast["replaced"]) == ("unhealthy", ["web-1"])

    project.faults(sick_image=NEW, http=[{"match": "^DELETE .*/servers/", "after": True, "hang": 600}])
    with project.recording() as log:
        process = project.spawn("scaling_group", env=SHORT_LEASE, **task)
        wait_until(lambda: log.faulted)
        process.kill()
    project.faults()

    assert "went back to version 1" in project.fail("scaling_group", **task)["msg"]
    assert (images(project), counts(project)["ports"]) == ({"web-1": OLD, "web-2": OLD}, 2)
    assert_refused(project, "scaling_group", code="rolled_back", **task)

    third = {**task, "launch_spec": {**SPEC, "metadata": {"mended": "yes"}}}
    assert project.module("scaling_group", **third)["scaling_group"]["launch_config_version"] == 3


@pytest.mark.more
def test_a_role_that_fails_on_the_new_version_rolls_it_back(new_project):
    project = new_project(router=False)
    hook = project.folder / "added.yml"
    hook.write_text("- ansible.builtin.assert: {that: scaled_service_member.launch_config_version == 1}\n")
    service = {"scaled_service_name": "web", "scaled_service_on_added": str(hook), "scaled_service_desired_capacity": 2}
    assert project.playbook("flotilla.openstack.deploy", {**service, "scaled_service_launch_config": SPEC}).rc == 0
    old = ids(project)
    project.module("launch_config", name="web", **NEXT)

    rollout = {"rollout_group": "web", "rollout_rollback": "true", "rollout_on_added": str(hook)}
    failed = project.playbook("flotilla.openstack.rollout", rollout)

    assert failed.rc != 0 and "went back to version 1" in failed.output, failed
    assert (set(images(project).values()), ids(project)["web-2"]) == ({OLD}, old["web-2"])
    again = project.playbook("flotilla.openstack.deploy", {**service, "scaled_service_launch_config": NEXT})
    assert (again.stats["scaled_service"]["code"], set(images(project).values())) == ("rolled_back", {OLD}), again


@pytest.mark.exclusive
def test_a_zone_without_room_and_the_zones_level_out_again(sandbox, new_project):
    """Field report 64."""
    project = new_project(router=False)
    group = plain(2, availability_zones=["az1", "az2"], fallback={"zones": True}, health_check=BY_STATUS)
    sandbox.disable(*(host for host, zone in sandbox.zones.items() if zone == "az1"))

    members = run_as_forecast(project, "scaling_group", **group)["scaling_group"]["members"]

    assert zones(project) == ["az2", "az2"]
    assert [(it["fallback"], it["outdated"]) for it in members] == [(["zone"], False), ([], False)]
    sandbox.restore()
    assert_idle(project, "scaling_group", **group, rollout={})
    members = project.module("scaling_group", name="web", desired_capacity=4)["scaling_group"]["members"]
    assert (zones(project), [it["fallback"] for it in members]) == (["az2", "az2", "az1", "az1"], [[]] * 4)


def add_huge_flavor(project):
    return project.client("admin").create("nova", "/flavors", name=f"huge-{project.id}", ram=2**22, vcpus=1, disk=1)


@pytest.mark.more
def test_a_flavor_without_room_is_tried_in_every_zone_and_then_the_next(new_project, wait_until):
    project = new_project(router=False)
    huge = add_huge_flavor(project)
    spec = {**SPEC, "flavor": huge["id"], "data_volumes": [{"name": "data", "size": 1, "retain": False}]}
    fallback = {"zones": True, "flavors": ["m1.tiny"]}
    group = plain(1, launch_spec=spec, availability_zones=["az1", "az2"], fallback=fallback, health_check=BY_STATUS)

    kill_at(project, wait_until, {"match": "POST /v2.1/servers$", "skip": 1}, "scaling_group", **group)
    with project.recording() as log:
        result = project.module("scaling_group", **group)

    (member,) = result["scaling_group"]["members"]
    assert len([it for it in log.writes if it.path.endswith("/servers")]) >= 3
    assert (zones(project), project.server("web-1")["flavor"]["original_name"]) == (["az1"], "m1.tiny")
    assert (member["fallback"], member["outdated"], member["drift"]) == (["flavor"], False, [])
    assert counts(project) == {"servers": 1, "ports": 1, "volumes": 1, "records": 1}
    assert_idle(project, "scaling_group", **group, rollout={"drifted": True})
    project.api.delete("nova", f"/flavors/{huge['id']}")


@pytest.mark.soak
def test_a_member_on_a_fallback_flavor_is_put_back_on_it(project):
    huge = add_huge_flavor(project)
    spec = {**SPEC, "flavor": huge["id"]}
    project.module(
        "scaling_group", **plain(1, launch_spec=spec, fallback={"flavors": ["m1.tiny"]}, health_check=BY_STATUS)
    )
    project.faults(fail_boot_image=NEW)

    failed = project.fail(
        "scaling_group",
        name="web",
        launch_spec={**spec, "image": NEW},
        rollout={"max_unavailable": 1, "rollback": False},
    )

    server = project.server("web-1")
    project.api.delete("nova", f"/flavors/{huge['id']}")
    assert "was put back" in failed["msg"]
    assert (server["status"], server["flavor"]["original_name"], images(project)) == (
        "ACTIVE",
        "m1.tiny",
        {"web-1": OLD},
    )


@pytest.mark.soak
def test_the_group_goes_on_after_the_rollback_of_a_version_that_came_with_fixed_addresses(project):
    project.module("scaling_group", **plain(1, health_check=BY_STATUS))
    add_subnet(project, add_network(project, "back"))
    address = f"127.80.{project.cidr.split('.')[2]}.11"
    spec = {"image": NEW, "flavor": "m1.tiny", "nics": [{"net-name": "private"}, {"net-name": "back"}]}
    task = {"launch_spec": spec, "fixed_ips": {"back": [address]}, "rolling_update": {"max_unavailable": 1}}
    project.faults(fail_boot_image=NEW)
    assert "went back to version" in project.fail("scaling_group", name="web", **task)["msg"]

    assert_refused(project, "scaling_group", code="rolled_back", name="web", **task)
    assert_idle(project, "scaling_group", name="web")
    assert images(project) == {"web-1": OLD}
