# SPDX-License-Identifier: GPL-3.0-or-later
"""A task works in the cloud and the project that it names, whatever the machine's default cloud is."""

import pytest
import yaml

from tests.integration.ecosystem.support import SPEC

pytestmark = pytest.mark.more


def default_cloud(project, **settings):
    path = project.folder / "default.yaml"
    path.write_text(yaml.safe_dump({"clouds": {"sandbox": settings}}))
    return {"OS_CLIENT_CONFIG_FILE": str(path)}


def test_a_project_id_that_the_task_never_gave_does_not_redirect_it(new_project):
    production, staging = new_project(router=False), new_project(router=False)
    env = default_cloud(production, auth=production.auth() | {"project_id": production.id})
    named = production.auth() | {"project_name": staging.name}
    for login in ({"auth": named}, {"cloud": {"auth": named}}, {"cloud": "sandbox", "auth": {"project_name": "other"}}):
        refused = production.fail("launch_config", name="web", **SPEC, **login, env=env)
        assert f"but leads to '{production.name}'" in refused["msg"]
    assert not production.records()
    production.module("launch_config", name="web", **SPEC, auth={"project_name": production.name.upper()}, env=env)
    assert production.records()


def test_a_task_borrows_only_from_a_default_cloud_with_the_same_keystone(new_project):
    project = new_project(router=False)
    auth = project.auth()
    without_password = {key: value for key, value in auth.items() if key != "password"}
    project.module("scaling_group_info", auth=without_password, env=default_cloud(project, auth=auth))

    other = auth | {"auth_url": auth["auth_url"].replace("127.0.0.1", "localhost"), "project_id": "0" * 32}
    env = default_cloud(project, auth=other, region_name="elsewhere")
    refused = project.fail("scaling_group_info", auth=without_password, env=env)
    assert "give the whole login in the task" in refused["msg"]
    project.module("launch_config", name="web", **SPEC, cloud={"auth": auth}, env=env)
    assert project.records()
