# SPDX-License-Identifier: GPL-3.0-or-later
"""Listings of several pages."""

from urllib.parse import parse_qs

import pytest

from tests.integration.scaling.support import SPEC, assert_idle, counts, ids, plain, task, web, without_records


@pytest.mark.more
def test_every_listing_is_paged(project):
    for name in ("a", "b"):
        project.server_group(name, "affinity")
    project.faults(page_size=1)
    spec = {**SPEC, "data_volumes": [{"name": "data", "size": 1, "retain": False}]}
    options = web(2, placement={"policy": "anti-affinity"}, security_group_rules=[{}], launch_config="app")
    del options["launch_spec"]
    project.module("launch_config", name="app", **SPEC)
    project.module("launch_config", name="app", **spec)
    project.module("scaling_group", **options)
    before = without_records(project)

    assert assert_idle(project, "scaling_group", **options)["scaling_group"]["launch_config_version"] == 2
    [found] = project.play(task("scaling_group_info"))
    assert {it["name"]: it["id"] for it in found["scaling_groups"][0]["members"]} == ids(project)
    assert without_records(project) == before
    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {"server_groups": 2, "records": 2}


@pytest.mark.more
def test_a_listing_goes_on_when_the_item_that_marks_a_page_is_deleted(new_project, wait_until):
    project = new_project(router=False)

    def with_marker_deleted(module, service, path):
        project.faults(page_size=1, http=[{"match": f"^GET .*{path}$", "skip": 1, "hang": 600}])
        with project.recording() as log:
            running = project.spawn(module)
            wait_until(lambda: log.faulted)
            [marker] = parse_qs(log.faulted[0].query)["marker"]
            project.api.call("DELETE", service, f"{path}/{marker}")
            project.faults(page_size=1)
            result = running.result()
        assert not result["failed"], result["msg"]
        return result

    for name in "abc":
        project.module("launch_config", name=name, **SPEC)
    found = with_marker_deleted("launch_config_info", "glance", "/images")
    assert len({it["name"] for it in found["launch_configs"]}) == counts(project)["records"] == 2

    project.faults()
    project.module("scaling_group", **plain(2))
    [group] = with_marker_deleted("scaling_group_info", "neutron", "/ports")["scaling_groups"]
    [port] = project.ports()
    assert {it["fixed_ip"] for it in group["members"]} == {port["fixed_ips"][0]["ip_address"], None}


def test_a_page_that_is_refused_twice_ends_the_run(new_project):
    project = new_project(router=False)
    project.module("launch_config", name="app", **SPEC)
    project.faults(page_size=1, http=[{"match": "^GET /v2/images$", "skip": skip, "status": 400} for skip in (1, 2)])

    assert "Glance answered GET /images with 400" in project.fail("launch_config_info")["msg"]
