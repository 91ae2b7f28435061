# SPDX-License-Identifier: GPL-3.0-or-later
"""Promise 12: with the role `reader`, nobody can read userdata or test a guess at it. Field report 112."""

import base64

import pytest

from tests.integration.defaults.readers import assert_hidden, digests, get, keys
from tests.integration.identity.scenes import userdata
from tests.integration.scaling.support import (
    NEXT,
    PUBLIC,
    SHORT_LEASE,
    SPEC,
    assert_idle,
    delete_server,
    ids,
    plain,
    refused,
)
from tests.integration.traffic.pools import POOL
from tests.integration.upgrade.conftest import installed, released  # noqa: F401 - fixtures
from tests.integration.upgrade.releases import SECOND, with_releases

SECRET, OLDER = "password=correct-horse-battery", "password=the-one-from-last-year"
RECIPE = {**SPEC, "userdata": SECRET}
OWN_KEY, WRONG_KEY = ({"FLOTILLA_KEY": base64.b64encode(bytes([n]) * 32).decode()} for n in (1, 2))
NO_UPLOADS = {"service": "glance", "match": "PUT /v2/images/.*/file", "status": 403, "times": -1}


@pytest.fixture
def project(new_project):
    return new_project(router=False)


@pytest.mark.more
def test_a_reader_finds_nothing_and_a_member_heals_until_the_key_is_gone(project, wait_until):
    """Field report 112."""
    results = [
        project.module("launch_config", name="app", diff=True, **RECIPE),
        project.module("scaling_group", name="web", launch_config="app", desired_capacity=2, diff=True),
    ]
    delete_server(project, wait_until, "web-1")
    project.module("scaling_group_heal", group="web")
    assert [userdata(it) for it in project.servers()] == [SECRET] * 2
    results += [project.module(it, role="reader") for it in ("launch_config_info", "scaling_group_info")]
    assert [it["outdated"] for it in results[-1]["scaling_groups"][0]["members"]] == [False] * 2
    assert_hidden(project, SECRET, results=results)

    [key], before = keys(project), ids(project)
    project.client().delete("glance", f"/images/{key['id']}")
    with project.recording() as log:
        failed = project.fail("scaling_group_member", group="web", members=[before["web-1"]], state="replaced")
    assert (log.writes, key["id"] in failed["msg"]) == ([], True)

    project.module("launch_config", name="app", **RECIPE)
    mended = project.module("scaling_group", name="web", launch_config="app", desired_capacity=3, rollout={})
    shown = [(it["outdated"], it["drift"]) for it in mended["scaling_group"]["members"]]
    assert shown == [(False, ["userdata"]), (False, ["userdata"]), (False, [])]
    assert before.items() < ids(project).items() and userdata(project.server("web-3")) == SECRET


@with_releases(first="soak", second="more")
def test_the_first_run_seals_what_a_release_stored_and_outdates_nobody(project, released):  # noqa: F811
    """Field report 112. web-1 runs the older version, and both have their recipe's digest on a boot volume too."""
    recipe = {**SPEC, "name": "app", "boot_from_volume": True, "volume_size": 1}
    for size, secret in enumerate((OLDER, SECRET), 1):
        project.module("launch_config", env=released, **recipe, userdata=secret)
        project.module("scaling_group", env=released, name="web", launch_config="app", desired_capacity=size)
    before, known = ids(project), {*digests(project), *(it["flotilla_sha256"] for it in project.records())}
    dates = [it["created_at"] for it in project.records() if it["flotilla_kind"] == "launch_config"]
    assert len(digests(project)) == 2

    sealed = project.module("scaling_group_heal", group="web")

    shown = [(it["launch_config_version"], it["outdated"], it["drift"]) for it in sealed["scaling_group"]["members"]]
    assert (sealed["changed"], shown, ids(project)) == (True, [(1, True, []), (2, False, [])], before)
    [config] = project.module("launch_config_info", role="reader")["launch_configs"]
    assert [it["created_at"] for it in config["versions"]] == dates
    assert_hidden(project, SECRET, OLDER, also=known, results=[sealed, config])
    assert_idle(project, "launch_config", **recipe, userdata=SECRET)


@with_releases(second="soak")
def test_the_marks_of_a_stopped_group_and_of_a_retired_disk_are_rewritten(project, released):  # noqa: F811
    disk = {"boot_from_volume": True, "volume_size": 1, "terminate_volume": False}
    for secret in (OLDER, SECRET):
        options = plain(1, launch_spec={**SPEC, **disk, "userdata": secret})
        project.module("scaling_group", env=released, **options, rolling_update={"max_unavailable": 1})
    project.module("scaling_group", env=released, name="web", power="stopped")
    before, known = ids(project), digests(project)
    assert len(known) == 2

    project.module("scaling_group", **options)

    assert_hidden(project, SECRET, OLDER, also=known)
    assert_idle(project, "scaling_group", **options)
    [member] = project.module("scaling_group", **options, power="running")["scaling_group"]["members"]
    assert (member["outdated"], ids(project), len(project.volumes())) == (False, before, 2)


@pytest.mark.soak
def test_where_uploads_are_forbidden_the_key_comes_from_the_environment(project):
    project.faults(http=[NO_UPLOADS])
    group = plain(1, launch_spec=RECIPE)
    assert "FLOTILLA_KEY" in project.fail("scaling_group", **group)["msg"]
    assert "FLOTILLA_KEY" in project.fail("launch_config", name="app", **RECIPE)["msg"]
    assert not any(project.resources().values())
    assert "at least 32" in refused(project, "scaling_group", env={"FLOTILLA_KEY": "hunter2"}, **group)

    project.module("scaling_group", env=OWN_KEY, **group)
    assert "is not set" in refused(project, "scaling_group", **group)
    assert "is not the key" in refused(project, "scaling_adjustment", env=WRONG_KEY, group="web", adjustment=1)
    project.module("scaling_adjustment", env=OWN_KEY, group="web", adjustment=1)
    assert ([userdata(it) for it in project.servers()], keys(project)) == ([SECRET] * 2, [])
    assert_hidden(project, SECRET, OWN_KEY["FLOTILLA_KEY"])


@pytest.mark.soak
def test_a_saved_key_serves_as_the_variable(project):
    project.module("scaling_group", **plain(0, launch_spec=RECIPE))
    [key] = keys(project)
    saved = get(project, "member", "glance", f"/images/{key['id']}/file").text
    project.client().delete("glance", f"/images/{key['id']}")

    project.module("scaling_adjustment", env={"FLOTILLA_KEY": saved}, group="web", adjustment=1)
    assert userdata(project.server("web-1")) == SECRET


@pytest.mark.soak
def test_runs_that_need_the_key_at_once_make_one(project):
    runs = [project.spawn("launch_config", name=f"app{n}", **RECIPE) for n in range(3)]
    runs += [project.spawn("scaling_group", **plain(1, name=f"web{n}", launch_spec=RECIPE)) for n in range(2)]

    assert [it.result().get("msg") for it in runs] == [None] * 5
    assert [it["status"] for it in keys(project)] == ["active"]
    for n in range(3):
        assert_idle(project, "launch_config", name=f"app{n}", **RECIPE)
    assert [userdata(it) for it in project.servers()] == [SECRET] * 2


@pytest.mark.soak
@pytest.mark.traffic
def test_a_run_with_no_change_makes_at_most_22_requests(new_project):
    project = new_project()
    project.balancer(monitor=True)
    traffic = {"floating_ip": PUBLIC, "load_balancers": [POOL], "dns": {"zone": project.zone().name, "ptr": True}}
    project.module("scaling_group", **plain(1, launch_spec=RECIPE, **traffic))
    with project.recording() as log:
        assert_idle(project, "scaling_group", **plain(1, launch_spec=RECIPE, **traffic))
    assert len(log.requests) <= 22 - 5, log.requests  # the login and discovery belong to no project


@pytest.mark.soak
def test_a_recipe_without_userdata_needs_no_key(project):
    with project.recording() as log:
        project.module("launch_config", name="app", **NEXT)
        project.module("scaling_group", name="web", launch_config="app", desired_capacity=1)
    assert (keys(project), [it for it in log.requests if it.path.endswith("/file")]) == ([], [])


@pytest.mark.more
def test_cloud_check_asks_as_a_reader_and_leaves_nothing(project):
    found = project.module("cloud_check", probe=True)

    assert found["readers_see_userdata"] is False
    assert found["features"]["userdata"] == {"usable": True, "reason": None, "remedy": None, "limits": []}
    [user] = project.api.find("keystone", "/users", name=project.auth()["username"])
    left = project.client().call("GET", "keystone", f"/users/{user['id']}/application_credentials")
    assert (project.records(), left["application_credentials"]) == ([], [])


@pytest.mark.soak
def test_cloud_check_tells_what_stands_in_the_way(project):
    def userdata_feature(*rules, **options):
        project.faults(http=list(rules))
        found = project.module("cloud_check", **options)
        return found["readers_see_userdata"], str(found["features"]["userdata"])

    def assert_says(found, seen, words):
        assert found[0] is seen and words in found[1], found

    assert_says(userdata_feature(), None, "is not known")
    assert_says(userdata_feature(NO_UPLOADS, probe=True), None, "'usable': False")
    assert_says(userdata_feature(NO_UPLOADS, probe=True, env=OWN_KEY), False, "'limits': []")
    no_credentials = {"match": "POST .*application_credentials", "status": 403}
    assert_says(userdata_feature(no_credentials, probe=True), None, "is not known")
    lax = {"match": "GET /v2/images/.*/file", "skip": 2, "status": 200}  # the first two are the member's own
    assert_says(userdata_feature(lax, probe=True), True, "lets a reader download")
    assert project.records() == []
    project.faults()
    project.module("launch_config", name="app", **SPEC)
    assert project.module("cloud_check", role="reader")["readers_see_userdata"] is False


def _kind(kind):
    return {"match": "POST /v2/images$", "body_match": f'"flotilla_kind": ?"{kind}"'}


# Each write of the run that seals a release's group, with its two versions.
NEW_WRITES = {
    **{kind: _kind(kind) for kind in ("key_lease", "key", "launch_config_lease", "launch_config", "scaling_group")},
    "second version": {**_kind("launch_config"), "skip": 1},
    "upload": {"match": "PUT /v2/images/.*/file"},
    "mark": {"match": "POST /v2.1/servers/.*/metadata"},
    **{f"deletion {n + 1}": {"match": "DELETE /v2/images", "skip": n} for n in range(5)},
}
TROUBLES = [(write, how) for write in NEW_WRITES for how in ("kill", "lost reply")]


@pytest.mark.parametrize("release", [SECOND])
@pytest.mark.parametrize(
    ("write", "how"),
    [pytest.param(*it, marks=pytest.mark.more if it == ("key", "kill") else pytest.mark.soak) for it in TROUBLES],
)
def test_trouble_at_each_new_write(project, wait_until, released, write, how):  # noqa: F811
    for secret in (OLDER, SECRET):
        project.module("launch_config", env=released, name="app", **SPEC, userdata=secret)
    project.module("scaling_group", env=released, name="web", launch_config="app", desired_capacity=1)
    before, known = ids(project), digests(project)

    project.faults(http=[{**NEW_WRITES[write], "after": True, **({"hang": 600} if how == "kill" else {"drop": True})}])
    with project.recording() as log:
        run = project.spawn("scaling_group_heal", env=SHORT_LEASE, group="web")
        wait_until(lambda: log.faulted, timeout=200)
        run.kill() if how == "kill" else run.result()
    project.faults()
    assert how == "kill" or not run.result()["failed"]
    grown = project.module("scaling_adjustment", group="web", adjustment=1)

    assert [it["outdated"] for it in grown["scaling_group"]["members"]] == [False] * 2
    assert before.items() < ids(project).items() and userdata(project.server("web-2")) == SECRET
    left = [(it["flotilla_kind"], it["status"]) for it in project.records()]
    assert left == [("key", "active"), *[("launch_config", "queued")] * 2, ("scaling_group", "queued")]
    assert_hidden(project, SECRET, OLDER, also=known)
