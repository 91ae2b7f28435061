# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 4: what was kept, and what serves, is not destroyed in passing."""

import sqlite3
from contextlib import closing

import pytest

from tests.integration.harm.scenes import (
    IN_PLACE,
    SICK,
    add_volume,
    assert_refused,
    assert_warns,
    attach,
    holders,
    members,
    replacing,
    volume_in,
    with_data,
)
from tests.integration.scaling.support import NEXT, PUBLIC, SPEC, assert_idle, counts, ids, images, plain


def test_what_was_retained_goes_only_by_a_purge(project):
    """Field report 34, and the same for an address, and for a volume that the recipe no longer has."""
    project.module("launch_config", name="app", **with_data(retain=False))
    project.module("launch_config", name="app", **with_data(retain=True))
    project.module(
        "scaling_group", name="web", launch_config="app", desired_capacity=1, floating_ip={**PUBLIC, "retain": True}
    )
    kept = {it["id"] for it in (*project.volumes(), *project.floating_ips())}

    for change in (
        {"desired_capacity": 0},
        {"launch_config_version": 1},
        {"floating_ip": {**PUBLIC, "retain": False}},
        {"launch_spec": SPEC, "floating_ip": {"enabled": False}},
        {"state": "absent"},
    ):
        result = project.module("scaling_group", name="web", **change)
        assert {it["id"] for it in (*project.volumes(), *project.floating_ips())} == kept, change
        assert {it["id"] for it in result["retained"]} == kept, change

    project.module("scaling_group", name="web", state="absent", purge=True)
    project.module("launch_config", name="app", state="absent")
    assert counts(project) == {}


def test_a_volume_that_was_attached_by_hand_outlives_the_member(new_project):
    """Field reports 35 and 133, for healing, replacing and deleting."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1))
    sick, volume = ids(project), add_volume(project, "mine")
    attach(project, sick["web-1"], volume, delete_on_termination=True)
    project.act(sick["web-1"], "os-resetState", SICK)

    assert_warns(assert_idle(project, "scaling_group_heal", group="web"), "web-1", "mine")
    project.module("scaling_group_heal", group="web", with_volumes=True)
    assert ids(project) != sick and volume_in(project, volume, "available")

    attach(project, ids(project)["web-1"], volume, delete_on_termination=True)
    assert_refused(project, "scaling_group_member", "mine", **replacing(project, "web-1"))
    project.module("scaling_group", name="web", state="absent", purge=True)

    assert volume_in(project, volume, "available")
    assert counts(project) == {"volumes": 1}


@pytest.mark.more
def test_scale_in_takes_those_that_do_not_serve_first(new_project, wait_until):
    """Field report 36, and a paused member."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(4))
    servers = ids(project)
    for name, action in {"web-1": "os-stop", "web-2": "shelve", "web-3": "pause"}.items():
        project.act(servers[name], action)
    wait_until(lambda: project.server("web-2")["status"] == "SHELVED_OFFLOADED")

    project.module("scaling_group", name="web", desired_capacity=1)

    assert ids(project) == {"web-4": servers["web-4"]}


@pytest.mark.more
def test_a_volumes_size_and_retain_change_with_no_new_server(new_project):
    """Field report 37."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, launch_spec=with_data(retain=False), rolling_update=IN_PLACE))
    servers, [volume] = ids(project), project.volumes()

    for change in ({"size": 2, "retain": False}, {"size": 2, "retain": True}):
        result = project.module("scaling_group", name="web", launch_spec=with_data(**change))
        assert (ids(project), members(result, "outdated")) == (servers, {"web-1": False})
        assert [(it["id"], it["size"], holders(it)) for it in project.volumes()] == [
            (volume["id"], 2, [servers["web-1"]])
        ]
    assert_idle(project, "scaling_group", name="web")

    assert_warns(project.module("scaling_group", name="web", launch_spec=with_data(size=1)), "web-1-data", "GiB")
    assert ids(project) == servers
    other_type = with_data(size=2, volume_type="fast")
    assert_warns(project.module("scaling_group", name="web", launch_spec=other_type), "web-1-data", "type")

    project.module("scaling_group", name="web", desired_capacity=0)
    assert [(it["id"], it["size"]) for it in project.volumes()] == [(volume["id"], 2)]


@pytest.mark.more
def test_a_group_keeps_its_recipe_when_that_version_is_deleted(new_project):
    """Field report 38."""
    project = new_project(router=False)
    project.module("launch_config", name="app", **SPEC)
    project.module("launch_config", name="app", **NEXT)
    project.module("scaling_group", name="web", launch_config="app", desired_capacity=1, rolling_update=IN_PLACE)
    [newest] = [it for it in project.records() if it["name"] == f"flotilla/launch_config/app/{2:010}"]
    project.client().delete("glance", f"/images/{newest['id']}")

    result = assert_idle(project, "scaling_group", name="web", launch_config="app")

    assert_warns(result, "app", "version 2")
    assert images(project) == {"web-1": "cirros-next"}
    published = project.module("launch_config", name="app", **{**SPEC, "flavor": "m1.small"})
    assert published["launch_config"]["version"] == 3


@pytest.mark.more
def test_a_slot_does_not_return_in_another_zone_than_its_volume(sandbox, new_project):
    """Field report 57. The sandbox's Cinder has one zone, and no request moves a volume to another."""
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, launch_spec=with_data(), availability_zones=["az1"]))
    project.module("scaling_group", name="web", desired_capacity=0)
    [volume] = project.resources()["volumes"]
    with closing(sqlite3.connect(sandbox.layout.database("cinder"), timeout=60)) as database, database:
        database.execute("UPDATE volumes SET availability_zone = 'az1' WHERE id = ?", [volume])
    grow = {"name": "web", "desired_capacity": 1}

    assert_refused(project, "scaling_group", "web-1-data", "az1", **grow, availability_zones=["az2"])

    project.module("scaling_group", **grow, availability_zones=["az2", "az1"])
    [server] = project.servers()
    assert (server["OS-EXT-AZ:availability_zone"], holders(project.volumes()[0])) == ("az1", [server["id"]])
