# SPDX-License-Identifier: GPL-3.0-or-later
"""Each usual way of logging in reaches the same project."""

import pytest

from tests.integration.ecosystem.support import SPEC


def test_application_credentials_variables_and_clouds_yaml(project):
    auth = project.auth()
    user = project.api.find("keystone", "/users", name=auth["username"])[0]["id"]
    body = {"application_credential": {"name": "automation"}}
    made = project.client().call("POST", "keystone", f"/users/{user}/application_credentials", body)
    application = {
        "auth_url": auth["auth_url"],
        **{f"application_credential_{key}": made["application_credential"][key] for key in ("id", "secret")},
    }

    def variables(settings):
        return {f"OS_{key.upper()}": value for key, value in settings.items()}

    kind = {"auth_type": "v3applicationcredential"}
    ways = {
        "options": {"module_defaults": {"group/flotilla.openstack.openstack": {**kind, "auth": application}}},
        "application": {"environment": variables(kind | application)},
        "password": {"environment": variables(auth)},
        "file": {
            "environment": {"OS_CLIENT_CONFIG_FILE": project.env()["OS_CLIENT_CONFIG_FILE"], "OS_CLOUD": "sandbox"}
        },
    }
    (project.folder / "none.yaml").write_text("clouds: {}\n")
    publish = {"flotilla.openstack.launch_config": {"name": "web", **SPEC}}
    results = project.play(
        *(publish | way for way in ways.values()),
        env={"OS_CLIENT_CONFIG_FILE": str(project.folder / "none.yaml")},
        verbosity=3,
    )
    assert [(it["failed"], it["changed"]) for it in results] == [(False, True)] + [(False, False)] * 3, results.output
    assert project.records()
    assert application["application_credential_secret"] not in str(results[0])


@pytest.mark.more
def test_a_roles_cloud_hides_none_of_the_users_module_defaults(new_project):
    project = new_project(router=False)

    def audit(defaults):
        role = {"ansible.builtin.include_role": {"name": "flotilla.openstack.policy_compliance"}}
        tasks = {"block": [role], "module_defaults": defaults}
        return project.play(tasks, vars={"policy_compliance_cloud": "sandbox"}).output

    assert "elsewhere" not in audit({"group/flotilla.openstack.openstack": {"cloud": "elsewhere"}})
    assert "elsewhere" in audit({"flotilla.openstack.server_group_compliance_info": {"region_name": "elsewhere"}})
