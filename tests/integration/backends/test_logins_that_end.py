# SPDX-License-Identifier: GPL-3.0-or-later
"""Logins that Keystone will not renew beyond a certain time."""

from datetime import UTC, datetime, timedelta

import pytest
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.connection import connect
from ansible_collections.flotilla.openstack.plugins.module_utils._cloud.login import BY_THEMSELVES
from ansible_collections.flotilla.openstack.plugins.module_utils._core.errors import LoginEnded
from keystoneauth1.identity import v3
from keystoneauth1.session import Session

from tests.integration.scaling.support import BY_STATUS, SPEC, ids, plain

pytestmark = pytest.mark.more

ROLLING = {"health_check": BY_STATUS, "rolling_update": {"max_unavailable": 1, "max_surge": 0, "method": "replace"}}
NEXT = SPEC | {"flavor": "m1.small"}


@pytest.fixture(autouse=True)
def new_token_at_each_login(project):
    """The sandbox repeats tokens to save CPU, except in a project that has a rule with 401."""
    project.faults(http=[{"match": "^no request$", "status": 401}])


def credential(project, seconds):
    """The login of an application credential that expires."""
    auth = project.auth()
    path = f"/users/{project.api.find('keystone', '/users', name=auth['username'])[0]['id']}/application_credentials"
    ends = (datetime.now(UTC) + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%S")
    body = {"application_credential": {"name": ends, "expires_at": ends}}
    made = project.client().call("POST", "keystone", path, body)["application_credential"]
    auth = {"auth_url": auth["auth_url"], **{f"application_credential_{key}": made[key] for key in ("id", "secret")}}
    return {"auth_type": "v3applicationcredential", "auth": auth}


def alone(project, login):
    (project.folder / "none.yaml").write_text("clouds: {}\n")
    return {"cloud": login, "env": {"OS_CLIENT_CONFIG_FILE": str(project.folder / "none.yaml")}}


def test_no_server_goes_down_shortly_before_the_login_ends(project):
    """Field report 160."""
    project.module("scaling_group", **plain(1, **ROLLING))
    before, login = ids(project), alone(project, credential(project, 900))

    rollout = project.fail("scaling_group", **plain(1, **ROLLING, launch_spec=NEXT), **login)
    resize = project.fail("server_resize", server="web-1", flavor="m1.small", **login)

    for result in (rollout, resize):
        assert (result["code"], "the login ends at" in result["msg"]) == ("unauthorized", True), result["msg"]
    assert [(it["id"], it["status"], it["flavor"]["original_name"]) for it in project.servers()] == [
        (before["web-1"], "ACTIVE", SPEC["flavor"])
    ]
    project.module("scaling_group", **plain(1, **ROLLING, launch_spec=NEXT), **login, timeout=300)
    assert ids(project)["web-1"] != before["web-1"]


def by_token(project, token):
    return {
        "auth_type": "v3token",
        "auth": {"auth_url": project.auth()["auth_url"], "token": token, "project_id": project.id},
    }


@pytest.mark.soak
def test_a_token_has_an_end_and_a_password_has_none(project):
    """Field report 160. The sandbox's tokens last a day."""
    password = connect({"auth": project.auth(), **BY_THEMSELVES})
    token = connect(by_token(project, Session(v3.Password(**project.auth())).get_token()) | BY_THEMSELVES)
    now, day = token.compute.now(), 86400

    assert [it.lifetime.end_within(day / 2, now) for it in (password, token)] == [None, None]
    assert [it.lifetime.end_within(day * 2, now) for it in (password, token)] == [None, token.lifetime.expiry()]


@pytest.mark.soak
def test_a_login_that_has_ended_is_named(project, wait_until):
    """Field report 160."""
    cloud = connect(credential(project, 20) | BY_THEMSELVES)
    assert cloud.compute.get("/servers") == {"servers": []}
    wait_until(lambda: datetime.now(UTC).timestamp() > cloud.lifetime.expiry())

    with pytest.raises(LoginEnded, match="The login has ended") as ended:
        cloud.compute.post("/servers", {})
    assert (ended.value.code, "Nova" in str(ended.value)) == ("unauthorized", False)

    result = project.fail("scaling_group_info", **alone(project, by_token(project, "one-that-has-expired")))
    assert (result["code"], "expired" in result["msg"]) == ("unauthorized", True), result["msg"]
