# SPDX-License-Identifier: GPL-3.0-or-later
"""Options and clouds as people have them."""

import uuid

import pytest
import yaml

from tests.harness.zones import Zone
from tests.integration.harm.scenes import add_image
from tests.integration.scaling.support import SPEC, assert_idle, ids, plain, refused, task

pytestmark = pytest.mark.more


def test_units_capitals_and_a_check_with_only_a_path(project):
    """Field reports 114, 139 and 143."""
    recipe = {**SPEC, "metadata": {"flotilla:migration": "cold"}}
    typed = {"path": "/ready", "port": 8080, "grace_period": "0s", "interval": "1 sec"}
    made = project.module("scaling_group", **plain(1, launch_spec=recipe, health_check=typed, timeout="5m"))
    assert made["scaling_group"]["health_check"]["type"] == "http"
    assert project.server("web-1")["metadata"]["flotilla:migration"] == "cold"
    spelt = {**typed, "type": " HTTP", "grace_period": 0, "interval": 1}
    assert_idle(project, "scaling_group", name="web", state="Present", health_check=spelt)

    project.faults(sick=ids(project)["web-1"])
    (group,) = project.module("scaling_group_info", health=True)["scaling_groups"]
    assert group["members"][0]["health"] == "unhealthy"


def test_the_active_one_of_two_images_of_a_name(new_project):
    """Field report 137."""
    project = new_project(router=False)
    old, new = (add_image(project, "app") for _ in range(2))
    project.client().call("POST", "glance", f"/images/{old}/actions/deactivate")
    project.module("scaling_group", **plain(1, launch_spec={**SPEC, "image": "app"}))
    assert project.server("web-1")["image"]["id"] == new
    assert "is deactivated" in refused(project, "launch_config", name="app", **{**SPEC, "image": old.upper()})


@pytest.mark.traffic
@pytest.mark.soak
def test_a_zone_with_capitals(project):
    """Field report 140."""
    zone = Zone(project.client(), f"Zone-{uuid.uuid4().hex[:10]}.Test.")
    made = project.module("scaling_group", **plain(1, dns={"zone": zone.name.lower()}))
    assert [it["name"] for it in zone.recordsets()] == [f"web-1.{zone.name}"]
    assert f"{made['scaling_group']['members'][0]['dns_name']}." == f"web-1.{zone.name}"
    assert_idle(project, "scaling_group", name="web", dns={"zone": zone.name.upper()})
    project.module("scaling_group", name="web", state="absent")
    assert zone.recordsets() == []


def test_old_api_versions_in_clouds_yaml(new_project):
    """Field report 141."""
    project = new_project(router=False)
    old = {"block_storage_api_version": 2, "volume_api_version": 1, "image_api_version": 1, "dns_api_version": 1}
    clouds = project.folder / "vendor.yaml"
    clouds.write_text(yaml.safe_dump({"clouds": {"vendor": {"auth": project.auth(), **old}}}))
    recipe = {**SPEC, "data_volumes": [{"name": "data", "size": 1}]}
    project.module("scaling_group", env={"OS_CLIENT_CONFIG_FILE": str(clouds)}, **plain(1, launch_spec=recipe))
    assert [it["status"] for it in project.volumes()] == ["in-use"]


def test_userdata_in_the_wrong_place_is_not_echoed(project):
    secret = "{{ secret }}"
    wrong = [
        task("scaling_group", name="web", launch_config={**SPEC, "userdata": secret}),
        task("launch_config", name="web", **SPEC, **{"user-data": secret}),
    ]
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [{**it, "ignore_errors": True} for it in wrong]}
    (project.folder / "vars.yml").write_text(yaml.safe_dump({"secret": "#!/bin/sh\npassword=the-misplaced-secret"}))
    (project.folder / "play.yml").write_text(yaml.safe_dump([play]))

    said = project.playbook(project.folder / "play.yml", args=["-vvv", "-e", f"@{project.folder}/vars.yml"]).output

    assert ("goes into `launch_spec`" in said, "user-data" in said, "misplaced-secret" in said) == (True, True, False)
