# SPDX-License-Identifier: GPL-3.0-or-later
"""Records and marks that are foreign, missing, damaged or old, and secrets."""

import base64
import json
import random
import time
from pathlib import Path

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.connection import Cloud
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.resources.registry import KINDS
from ansible_collections.flotilla.openstack.plugins.module_utils._scaling.store import GroupStore

from tests.integration.scaling.support import SPEC, assert_idle, counts, ids, plain, refused, task, web, without_records
from tests.unit.scaling.records import largest_group

FORMAT_1 = json.loads((Path(__file__).parents[2] / "fixtures/format-1.json").read_text())


def patch(project, image_id, **properties):
    changes = [{"op": "replace", "path": f"/{name}", "value": value} for name, value in properties.items()]
    headers = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
    project.conn.image.patch(f"/images/{image_id}", data=json.dumps(changes), headers=headers).raise_for_status()


@pytest.mark.more
def test_an_admin_leaves_another_projects_group_of_the_same_name_alone(project, new_project):
    other = new_project()
    options = web(1, placement={"policy": "affinity"}, security_group_rules=[{}])
    other.module("scaling_group", **options)
    before = other.resources()

    assert project.module("scaling_group", role="admin", **options)["added"] == ["web-1"]
    assert counts(project) == counts(other)
    [found] = project.module("scaling_group_info", role="admin")["scaling_groups"]
    assert [member["id"] for member in found["members"]] == list(ids(project).values())
    project.module("scaling_group", role="admin", name="web", state="absent", purge=True)

    assert (counts(project), other.resources()) == ({}, before)


def test_a_record_that_is_newer_corrupt_or_gone_never_costs_a_member(new_project):
    project = new_project(router=False)
    project.module("scaling_group", **plain(1, placement={"policy": "affinity"}))
    before, [record] = without_records(project), project.records()

    patch(project, record["id"], flotilla_format="4")
    assert "Upgrade the collection" in project.fail("scaling_group", name="web", state="absent")["msg"]
    patch(
        project,
        record["id"],
        flotilla_format="3",
        flotilla_data_0=record["flotilla_data_0"].replace('"desired_capacity":1', '"desired_capacity":0'),
    )
    assert f"(hidden image {record['id']}) is corrupt" in project.fail("scaling_group", name="web")["msg"]
    project.api.delete("glance", f"/images/{record['id']}")
    assert "record of group 'web' is gone" in refused(project, "scaling_group", name="web", state="absent")
    project.module("scaling_group", **plain(0))
    assert without_records(project) == before

    project.module("scaling_group_member", group="web", members=["web-1"], protected=False)
    project.module("scaling_group", name="web", state="absent")
    assert counts(project) == {}


def test_records_of_format_1_are_found_and_read(new_project):
    project = new_project(router=False)
    for record in FORMAT_1["records"]:
        project.client().call("POST", "glance", "/images", record)

    [config] = project.module("launch_config_info", name="app", role="reader")["launch_configs"]
    [group] = project.module("scaling_group_info", name="web", role="reader")["scaling_groups"]

    assert (config["version"], config["used_by"], config["description"]) == (
        3,
        [{"group": "web", "version": 3}],
        "Сервер",
    )
    assert (group["desired_capacity"], group["vacant"], group["launch_spec"]["image"]) == (
        2,
        ["web-1", "web-2"],
        "cirros",
    )


@pytest.mark.soak
def test_a_group_that_would_outgrow_its_record_is_refused_before_the_first_write(new_project):
    """Its settings and slots fit. The ids of its volumes would not."""
    project = new_project(router=False)
    spec = {**SPEC, "data_volumes": [{"name": f"data{number}", "size": 1} for number in range(50)]}
    assert "may not exceed 1,040,000" in refused(project, "scaling_group", **plain(1000, launch_spec=spec))
    assert counts(project) == {}


@pytest.mark.more
def test_the_record_of_the_largest_group_passes_through_glance(new_project):
    project = new_project(router=False)
    access = project.conn.session.auth.get_access(project.conn.session)
    cloud, (group, notes) = Cloud(project.conn, access, read_only=False, clock=time.time), largest_group()
    GroupStore(cloud, group.name, KINDS).save(group, notes)

    store = GroupStore(cloud, group.name, KINDS)
    store.load()

    assert (store.group, store.notes) == (group, notes)
    [record] = project.records()
    assert len(json.dumps(record)) < 2**20


@pytest.mark.more
def test_a_group_whose_record_is_packed(new_project):
    project = new_project(router=False)
    options = plain(1, launch_spec={**SPEC, "userdata": random.Random(1).randbytes(24_500).hex()})
    project.module("scaling_group", **options)

    assert project.records()[-1]["flotilla_data_0"].startswith("packed:")
    assert_idle(project, "scaling_group", **options)
    project.module("scaling_group", name="web", state="absent")
    assert (counts(project), project.records()[0]["flotilla_kind"]) == ({"records": 1}, "key")


@pytest.mark.soak
def test_versions_are_limited(new_project):
    project, most = new_project(router=False), 500
    project.module("launch_config", name="app", **SPEC)
    [first] = project.records()
    copy = {key: it for key, it in first.items() if key.startswith("flotilla_") or key in ("os_hidden", "visibility")}
    for version in range(2, most + 1):
        name = f"flotilla/launch_config/app/{version:010}"
        project.client().call("POST", "glance", "/images", {**copy, "name": name, "flotilla_generation": str(version)})
    newer = {**SPEC, "name": "app", "flavor": "m1.small"}

    assert f"has {most} versions" in refused(project, "launch_config", **newer)
    assert project.module("launch_config", **newer, keep_versions=2)["launch_config"]["version"] == most + 1
    assert len(project.records()) == 2


@pytest.mark.more
def test_no_secret_is_shown_even_at_the_highest_verbosity(new_project):
    """The secrets come from the environment, because Ansible itself quotes the lines of a task that fails."""
    project = new_project(router=False)
    secrets = {
        "CREDENTIAL": "the-credential-secret",
        "PASSWORD": "the-wrong-password",
        "TOKEN": project.client().token,
        "USERDATA": "#!/bin/sh\necho the-userdata-secret",
    }
    made = project.conn.identity.create_application_credential(
        project.conn.current_user_id, "ci", secret=secrets["CREDENTIAL"]
    )
    url = {"auth_url": project.auth()["auth_url"]}
    auth = {
        **url,
        "application_credential_id": made.id,
        "application_credential_secret": "{{ lookup('env', 'CREDENTIAL') }}",
    }
    cloud = {"auth": auth, "auth_type": "v3applicationcredential"}
    by_token = {**url, "token": "{{ lookup('env', 'TOKEN') }}", "project_id": project.id}
    spec = {**SPEC, "userdata": "{{ lookup('env', 'USERDATA') }}"}
    log = {"sdk_log_path": str(project.folder / "sdk.log"), "sdk_log_level": "DEBUG"}
    (project.folder / "none.yaml").write_text("clouds: {}")
    project.faults(fail_boot="web-1")

    results = project.play(
        task("launch_config", name="app", **spec, **log, cloud=cloud),
        task("scaling_group", **plain(1, launch_spec=spec), **log, auth=by_token, auth_type="v3token"),
        task("scaling_group", **plain(1, launch_spec=spec), auth=auth, no_such_option=1),
        task("launch_config_info", **log, auth={**project.auth(), "password": "{{ lookup('env', 'PASSWORD') }}"}),
        task("launch_config_info", **log, auth=project.auth()),
        {"ansible.builtin.include_role": {"name": "flotilla.openstack.scaled_service"}},
        vars={"scaled_service_name": "shop", "scaled_service_launch_config": spec, "scaled_service_cloud": cloud},
        env={**secrets, "OS_CLIENT_CONFIG_FILE": str(project.folder / "none.yaml")},
        verbosity=4,
        diff=True,
    )

    failures = {index: result.get("msg") for index, result in enumerate(results) if result["failed"]}
    assert list(failures) == [1, 2, 3], failures
    assert "failed to boot" in failures[1]
    logged = (project.folder / "sdk.log").read_text()
    assert "POST" in logged and "/v2.1/servers" in logged
    encoded = base64.b64encode(secrets["USERDATA"].encode()).decode()
    passwords = ('"password": "sandbox"', "the-wrong-password")
    for secret in ("the-credential-secret", "the-userdata-secret", encoded, "gAAAA", *passwords):
        assert secret not in results.output + json.dumps(results) + logged
