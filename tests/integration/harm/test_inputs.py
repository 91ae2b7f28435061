# SPDX-License-Identifier: GPL-3.0-or-later
"""Ordinary inputs are read as their author meant them."""

import base64
import json
from pathlib import Path

import pytest
import yaml

from tests.integration.harm.scenes import add_image, add_network, add_subnet, assert_refused, assert_says, failure
from tests.integration.scaling.support import BY_STATUS, NEXT, RULES, SPEC, images, plain, web


def published(project, **options):
    return project.module("launch_config", name="app", **options)["launch_config"]


@pytest.mark.more
def test_any_image_that_nova_could_boot_is_found_by_name(new_project):
    """Field report 52."""
    project, owner = new_project(router=False), new_project(router=False)
    hidden = add_image(project, f"{project.name}-hidden", os_hidden=True)
    community = add_image(owner, f"{project.name}-community", visibility="community")
    shared = add_image(owner, f"{project.name}-shared", visibility="shared")
    owner.client().call("POST", "glance", f"/images/{shared}/members", {"member": project.id})
    project.client().call("PUT", "glance", f"/images/{shared}/members/{project.id}", {"status": "accepted"})

    for kind, image, role in (
        ("hidden", hidden, "member"),
        ("community", community, "member"),
        ("shared", shared, "admin"),
    ):
        assert published(project, **{**SPEC, "image": f"{project.name}-{kind}"}, role=role)["image_id"] == image


@pytest.mark.more
def test_flavor_ram_takes_a_flavor_that_the_project_can_boot(new_project, add_flavor):
    """Field report 23: smaller ones have no disk, or are another project's."""
    project, other = new_project(router=False), new_project(router=False)
    mark = f"{project.id}-fit"
    add_flavor(project, f"{mark}-diskless", ram=700, disk=0)
    add_flavor(other, f"{mark}-private", ram=710)
    usable = add_flavor(project, f"{mark}-usable", ram=720)
    spec = {"image": "cirros", "network": "private", "flavor_ram": 700, "flavor_include": mark}

    assert [published(project, **spec, role=role)["flavor_id"] for role in ("member", "admin")] == [usable["id"]] * 2


@pytest.mark.more
def test_the_networks_of_clouds_yaml_are_honoured(project):
    """Field report 53."""
    front = add_network(project, "front")
    add_subnet(project, front, routed=True)
    clouds = yaml.safe_load(Path(project.env()["OS_CLIENT_CONFIG_FILE"]).read_text())
    clouds["clouds"]["sandbox"]["networks"] = [{"name": "front", "default_interface": True, "nat_destination": True}]
    path = project.folder / "with-networks.yaml"
    path.write_text(yaml.safe_dump(clouds))
    env, spec = {"OS_CLIENT_CONFIG_FILE": str(path)}, {"image": "cirros", "flavor": "m1.tiny"}

    project.module("scaling_group", name="worker", launch_spec=spec, desired_capacity=1, env=env)
    assert [port["network_id"] for port in project.ports()] == [front]

    nics = [{"net-name": "private"}, {"net-name": "front"}]
    project.module("scaling_group", **web(1, launch_spec={**spec, "nics": nics}), env=env)
    [address] = project.floating_ips()
    assert [port["network_id"] for port in project.ports() if port["id"] == address["port_id"]] == [front]


@pytest.mark.more
def test_another_groups_name_novas_spelling_and_a_partial_rollout(new_project):
    """Field reports 54, 55 and 56."""
    project = new_project(router=False)
    script = "#!/bin/sh\necho the-userdata-secret"
    options = plain(
        1,
        launch_spec={**SPEC, "user_data": script},
        security_group_rules=RULES,
        rolling_update={"max_surge": 1},
        health_check=BY_STATUS,
    )

    result = project.module("scaling_group", **options)
    assert base64.b64decode(project.server("web-1")["OS-EXT-SRV-ATTR:user_data"]).decode() == script
    assert "the-userdata-secret" not in json.dumps(result)

    with project.recording() as log:
        result = failure(project, "scaling_group", **options, floating_ip="public")
    assert (log.writes, result["code"]) == ([], "invalid_input")
    assert_says(result["msg"], "floating_ip")
    assert "the-userdata-secret" not in json.dumps(result)

    with project.recording() as log:
        project.module("scaling_group", name="web", launch_spec=NEXT, rollout={"max_unavailable": 0})
    assert [it.method for it in log.writes if it.path.startswith("/v2.1/servers")] == ["POST", "DELETE"]
    assert images(project) == {"web-1": "cirros-next"}
    assert_refused(
        project,
        "scaling_group",
        "max_surge",
        code="invalid_input",
        name="web",
        rollout={"max_unavailable": 0, "max_surge": 0},
    )

    [webs] = project.security_groups()
    rules = [{"protocol": "tcp", "port_range_min": 5432, "remote_group": "web"}]
    project.module("scaling_group", name="db", launch_spec=SPEC, desired_capacity=1, security_group_rules=rules)
    [dbs] = [it for it in project.security_groups() if it["id"] != webs["id"]]
    assert [it["remote_group_id"] for it in dbs["security_group_rules"] if it["direction"] == "ingress"] == [webs["id"]]
